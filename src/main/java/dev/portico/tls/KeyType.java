package dev.portico.tls;

import java.util.Arrays;
import java.util.Optional;
import org.bouncycastle.asn1.ASN1ObjectIdentifier;
import org.bouncycastle.asn1.x509.AlgorithmIdentifier;
import org.bouncycastle.asn1.x9.X9ObjectIdentifiers;

/** The keys that TLS 1.3 can sign with, and that Kubernetes' tools can read. */
public enum KeyType {
  RSA("RSA", "1.2.840.113549.1.1.1"),
  P256("EC", "1.2.840.10045.3.1.7"),
  P384("EC", "1.3.132.0.34"),
  P521("EC", "1.3.132.0.35"),
  ED25519("EdDSA", "1.3.101.112");

  private final String algorithm;

  /** The OID of the curve for ECDSA, and otherwise of the algorithm. */
  private final String oid;

  KeyType(String algorithm, String oid) {
    this.algorithm = algorithm;
    this.oid = oid;
  }

  /** The key algorithm's name in the JDK. */
  public String algorithm() {
    return algorithm;
  }

  static Optional<KeyType> of(AlgorithmIdentifier identifier) {
    ASN1ObjectIdentifier named =
        identifier.getAlgorithm().equals(X9ObjectIdentifiers.id_ecPublicKey)
                && identifier.getParameters() instanceof ASN1ObjectIdentifier curve
            ? curve
            : identifier.getAlgorithm();
    return Arrays.stream(values()).filter(type -> type.oid.equals(named.getId())).findFirst();
  }
}

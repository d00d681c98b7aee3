package dev.portico.tls;

import java.io.IOException;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.Optional;
import java.util.stream.Stream;
import org.bouncycastle.asn1.ASN1InputStream;
import org.bouncycastle.asn1.ASN1ObjectIdentifier;
import org.bouncycastle.asn1.ASN1OctetString;
import org.bouncycastle.asn1.ASN1Primitive;
import org.bouncycastle.asn1.ASN1Sequence;
import org.bouncycastle.asn1.pkcs.PrivateKeyInfo;
import org.bouncycastle.asn1.pkcs.RSAPrivateKey;
import org.bouncycastle.asn1.pkcs.RSAPublicKey;
import org.bouncycastle.asn1.sec.ECPrivateKey;
import org.bouncycastle.asn1.x509.SubjectPublicKeyInfo;
import org.bouncycastle.asn1.x9.X9ECParameters;
import org.bouncycastle.crypto.ec.CustomNamedCurves;
import org.bouncycastle.crypto.params.Ed25519PrivateKeyParameters;
import org.bouncycastle.math.ec.FixedPointCombMultiplier;

/** A private key in PKCS #8, PKCS #1 or SEC 1. As in Go, the content tells which, not the label. */
final class ParsedKey {
  /** The algorithm's own structure, which is what PKCS #8 wraps. */
  private final ASN1Primitive key;

  private ParsedKey(byte[] der) throws IOException {
    try (ASN1InputStream input = new ASN1InputStream(der)) {
      ASN1Sequence outer = ASN1Sequence.getInstance(input.readObject());
      key =
          outer.getObjectAt(1) instanceof ASN1Sequence
              ? PrivateKeyInfo.getInstance(outer).parsePrivateKey().toASN1Primitive()
              : outer;
    }
  }

  /** Empty if it is malformed. */
  static Optional<ParsedKey> of(byte[] der) {
    return DerParsing.ifWellFormed(() -> new ParsedKey(der));
  }

  boolean belongsTo(ParsedCertificate certificate) {
    return certificate
        .keyType()
        .flatMap(type -> DerParsing.ifWellFormed(() -> matches(type, certificate)))
        .orElse(false);
  }

  /** As PKCS #8, with the algorithm and curve that its certificate names. */
  String pem(ParsedCertificate certificate) {
    return Pem.encode(
        "PRIVATE KEY",
        DerParsing.ifWellFormed(
                () -> new PrivateKeyInfo(certificate.publicKey().getAlgorithm(), key).getEncoded())
            .orElseThrow());
  }

  private boolean matches(KeyType type, ParsedCertificate certificate) {
    SubjectPublicKeyInfo info = certificate.publicKey();
    byte[] point = info.getPublicKeyData().getOctets();
    return switch (type) {
      case RSA -> certificate.rsaKey().filter(this::matchesRsa).isPresent();
      case P256, P384, P521 -> {
        X9ECParameters curve =
            CustomNamedCurves.getByOID(
                ASN1ObjectIdentifier.getInstance(info.getAlgorithm().getParameters()));
        yield new FixedPointCombMultiplier()
            .multiply(curve.getG(), ECPrivateKey.getInstance(key).getKey())
            .equals(curve.getCurve().decodePoint(point));
      }
      case ED25519 ->
          Arrays.equals(
              point, new Ed25519PrivateKeyParameters(seed()).generatePublicKey().getEncoded());
    };
  }

  /** The same modulus alone would let a key with a damaged exponent or prime through. */
  private boolean matchesRsa(RSAPublicKey publicKey) {
    RSAPrivateKey rsa = RSAPrivateKey.getInstance(key);
    BigInteger product = rsa.getPrivateExponent().multiply(publicKey.getPublicExponent());
    return rsa.getModulus().equals(publicKey.getModulus())
        && Stream.of(rsa.getPrime1(), rsa.getPrime2())
            .allMatch(
                prime ->
                    rsa.getModulus().mod(prime).signum() == 0
                        && product.mod(prime.subtract(BigInteger.ONE)).equals(BigInteger.ONE));
  }

  private byte[] seed() {
    return ASN1OctetString.getInstance(key).getOctets();
  }
}

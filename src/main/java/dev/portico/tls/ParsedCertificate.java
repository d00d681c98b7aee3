package dev.portico.tls;

import java.io.IOException;
import java.security.AlgorithmParameters;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.Signature;
import java.security.spec.PSSParameterSpec;
import java.security.spec.X509EncodedKeySpec;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import javax.security.auth.x500.X500Principal;
import org.bouncycastle.asn1.ASN1IA5String;
import org.bouncycastle.asn1.ASN1ObjectIdentifier;
import org.bouncycastle.asn1.pkcs.PKCSObjectIdentifiers;
import org.bouncycastle.asn1.pkcs.RSAPublicKey;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x509.AlgorithmIdentifier;
import org.bouncycastle.asn1.x509.Certificate;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.Extensions;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralNames;
import org.bouncycastle.asn1.x509.SubjectPublicKeyInfo;
import org.jspecify.annotations.Nullable;

/**
 * An X.509 certificate. The JDK's own type cannot hold some that Go and OpenSSL take, such as one
 * with an empty issuer.
 */
public final class ParsedCertificate {
  static final String LABEL = "CERTIFICATE";

  private static final Map<String, String> WEAK_SIGNATURES =
      Map.of(
          "1.2.840.113549.1.1.2", "MD2withRSA",
          "1.2.840.113549.1.1.3", "MD4withRSA",
          "1.2.840.113549.1.1.4", "MD5withRSA",
          "1.2.840.113549.1.1.5", "SHA1withRSA",
          "1.3.14.3.2.29", "SHA1withRSA",
          "1.2.840.10045.4.1", "SHA1withECDSA",
          "1.2.840.10040.4.3", "SHA1withDSA");

  private final Certificate structure;
  private final byte[] der;
  private final Instant notBefore;
  private final Instant notAfter;

  private ParsedCertificate(byte[] encoded) throws IOException {
    structure = Certificate.getInstance(encoded);
    der = structure.getEncoded();
    notBefore = structure.getStartDate().getDate().toInstant();
    notAfter = structure.getEndDate().getDate().toInstant();
  }

  /** Empty if it is malformed. */
  public static Optional<ParsedCertificate> of(byte[] der) {
    return DerParsing.ifWellFormed(() -> new ParsedCertificate(der));
  }

  /** Skips what it cannot read, as Go does with a bundle of CAs. */
  public static List<ParsedCertificate> allIn(String pem) {
    return Pem.blocks(pem, LABEL::equals).stream()
        .flatMap(block -> block.content().flatMap(ParsedCertificate::of).stream())
        .toList();
  }

  public byte[] der() {
    return der.clone();
  }

  public Instant notBefore() {
    return notBefore;
  }

  public Instant notAfter() {
    return notAfter;
  }

  public boolean isValidAt(Instant time) {
    return !time.isBefore(notBefore) && !time.isAfter(notAfter);
  }

  /** As in RFC 2253; it may be empty. */
  public String subject() {
    return describe(structure.getSubject());
  }

  public String issuer() {
    return describe(structure.getIssuer());
  }

  public int version() {
    return structure.getVersionNumber();
  }

  /** Empty for a key that TLS cannot use. */
  public Optional<KeyType> keyType() {
    return KeyType.of(publicKey().getAlgorithm());
  }

  public List<String> dnsNames() {
    return extension(Extension.subjectAlternativeName, GeneralNames::getInstance).stream()
        .flatMap(names -> Arrays.stream(names.getNames()))
        .filter(name -> name.getTagNo() == GeneralName.dNSName)
        .map(name -> ASN1IA5String.getInstance(name.getName()).getString())
        .toList();
  }

  /** Empty if it is absent or malformed. */
  public <T> Optional<T> extension(ASN1ObjectIdentifier id, Function<Object, T> reader) {
    return extensions()
        .map(all -> all.getExtension(id))
        .flatMap(found -> DerParsing.ifWellFormed(() -> reader.apply(found.getParsedValue())));
  }

  public List<ASN1ObjectIdentifier> criticalExtensions() {
    return extensions().map(all -> List.of(all.getCriticalExtensionOIDs())).orElse(List.of());
  }

  /** The name of its signature's algorithm, if that is a broken one. */
  public Optional<String> weakSignature() {
    return Optional.ofNullable(
        WEAK_SIGNATURES.get(structure.getSignatureAlgorithm().getAlgorithm().getId()));
  }

  /** Compares the issuer's name only, and not the signature. */
  public boolean isIssuedBy(ParsedCertificate other) {
    return DerParsing.ifWellFormed(() -> structure.getIssuer().equals(other.structure.getSubject()))
        .orElse(false);
  }

  public boolean isSignedBy(ParsedCertificate other) {
    return other
        .keyType()
        .flatMap(type -> DerParsing.ifWellFormed(() -> verify(type, other.publicKey())))
        .orElse(false);
  }

  private boolean verify(KeyType type, SubjectPublicKeyInfo issuerKey)
      throws IOException, GeneralSecurityException {
    AlgorithmIdentifier algorithm = structure.getSignatureAlgorithm();
    Signature signature = Signature.getInstance(algorithm.getAlgorithm().getId());
    if (algorithm.getAlgorithm().equals(PKCSObjectIdentifiers.id_RSASSA_PSS)) {
      AlgorithmParameters pss = AlgorithmParameters.getInstance("RSASSA-PSS");
      pss.init(algorithm.getParameters().toASN1Primitive().getEncoded());
      signature.setParameter(pss.getParameterSpec(PSSParameterSpec.class));
    }
    X509EncodedKeySpec key = new X509EncodedKeySpec(issuerKey.getEncoded());
    signature.initVerify(KeyFactory.getInstance(type.algorithm()).generatePublic(key));
    signature.update(structure.getTBSCertificate().getEncoded());
    return signature.verify(structure.getSignature().getOctets());
  }

  SubjectPublicKeyInfo publicKey() {
    return structure.getSubjectPublicKeyInfo();
  }

  Optional<RSAPublicKey> rsaKey() {
    return keyType()
        .filter(KeyType.RSA::equals)
        .flatMap(
            rsa ->
                DerParsing.ifWellFormed(
                    () -> RSAPublicKey.getInstance(publicKey().parsePublicKey())));
  }

  public String pem() {
    return Pem.encode(LABEL, der);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof ParsedCertificate certificate && Arrays.equals(der, certificate.der);
  }

  @Override
  public int hashCode() {
    return Arrays.hashCode(der);
  }

  private Optional<Extensions> extensions() {
    return Optional.ofNullable(structure.getTBSCertificate().getExtensions());
  }

  private static String describe(X500Name name) {
    return DerParsing.ifWellFormed(() -> new X500Principal(name.getEncoded()).getName()).orElse("");
  }
}

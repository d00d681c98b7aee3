package dev.portico.tls;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.portico.routing.Host;
import dev.portico.routing.Parsed;
import io.fabric8.kubernetes.api.model.Secret;
import java.io.ByteArrayInputStream;
import java.security.GeneralSecurityException;
import java.security.InvalidKeyException;
import java.security.KeyFactory;
import java.security.PrivateKey;
import java.security.ProviderException;
import java.security.PublicKey;
import java.security.Signature;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.security.interfaces.RSAPublicKey;
import java.security.spec.PKCS8EncodedKeySpec;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * A certificate chain and the key that belongs to it. The PEM is written afresh from what was
 * parsed, so none of the Secret's own text reaches a load balancer.
 *
 * @param names the DNS names that the certificate lists
 */
public record TlsKeyPair(
    String chainPem, String keyPem, Instant notBefore, Instant notAfter, List<String> names) {
  public static final String CERTIFICATE_KEY = "tls.crt";
  public static final String PRIVATE_KEY_KEY = "tls.key";

  private static final int MAX_CHAIN = 10;
  private static final int MIN_RSA_BITS = 2048;
  private static final int DNS_NAME = 2;
  private static final Map<String, String> SIGNATURES =
      Map.of("RSA", "SHA256withRSA", "EC", "SHA256withECDSA", "EdDSA", "EdDSA");

  public static Parsed<TlsKeyPair> parse(Secret secret) {
    String certificates = text(secret, CERTIFICATE_KEY);
    List<X509Certificate> chain = chain(certificates);
    if (chain.isEmpty()) {
      return new Parsed.Invalid<>("has no PEM certificate in " + CERTIFICATE_KEY);
    }
    if (chain.size() < Pem.count(certificates, "CERTIFICATE")) {
      return new Parsed.Invalid<>("has a certificate in " + CERTIFICATE_KEY + " that is cut short");
    }
    Optional<String> weakness = weakness(chain);
    if (weakness.isPresent()) {
      return new Parsed.Invalid<>(weakness.get());
    }
    X509Certificate leaf = chain.get(0);
    try {
      Optional<byte[]> encoded = privateKey(text(secret, PRIVATE_KEY_KEY), leaf.getPublicKey());
      if (encoded.isEmpty()) {
        return new Parsed.Invalid<>("has no unencrypted PEM key in " + PRIVATE_KEY_KEY);
      }
      PrivateKey key =
          KeyFactory.getInstance(leaf.getPublicKey().getAlgorithm())
              .generatePrivate(new PKCS8EncodedKeySpec(encoded.get()));
      requireMatch(key, leaf.getPublicKey());
      StringBuilder chainPem = new StringBuilder();
      for (X509Certificate certificate : chain) {
        chainPem.append(Pem.encode("CERTIFICATE", certificate.getEncoded()));
      }
      return new Parsed.Valid<>(
          new TlsKeyPair(
              chainPem.toString(),
              Pem.encode("PRIVATE KEY", key.getEncoded()),
              leaf.getNotBefore().toInstant(),
              leaf.getNotAfter().toInstant(),
              names(leaf)));
    } catch (GeneralSecurityException | IllegalArgumentException | ProviderException e) {
      return new Parsed.Invalid<>(
          "has a "
              + PRIVATE_KEY_KEY
              + " that does not belong to the first certificate in "
              + CERTIFICATE_KEY);
    }
  }

  /** Any RSA or EC key as PKCS #8, with the name of its algorithm, which the certificate tells. */
  public static Optional<Pkcs8> asPkcs8(String certificatePem, String keyPem) {
    return chain(certificatePem).stream()
        .findFirst()
        .map(X509Certificate::getPublicKey)
        .flatMap(
            publicKey ->
                privateKey(keyPem, publicKey)
                    .map(
                        der ->
                            new Pkcs8(publicKey.getAlgorithm(), Pem.encode("PRIVATE KEY", der))));
  }

  public record Pkcs8(String algorithm, String pem) {}

  public boolean lists(Host host) {
    return names.stream()
        .flatMap(name -> Host.parse(name).ifValid().stream())
        .anyMatch(listed -> listed.covers(host));
  }

  public Map<String, String> secretData() {
    Base64.Encoder base64 = Base64.getEncoder();
    return Map.of(
        CERTIFICATE_KEY,
        base64.encodeToString(chainPem.getBytes(UTF_8)),
        PRIVATE_KEY_KEY,
        base64.encodeToString(keyPem.getBytes(UTF_8)));
  }

  /** Keeps the key out of logs. */
  @Override
  public String toString() {
    return "key pair for " + names + " until " + notAfter;
  }

  private static String text(Secret secret, String key) {
    return new String(
        Base64.getMimeDecoder().decode(requireNonNullElse(secret.getData().get(key), "")), UTF_8);
  }

  private static List<X509Certificate> chain(String pem) {
    try {
      CertificateFactory factory = CertificateFactory.getInstance("X.509");
      List<X509Certificate> chain = new ArrayList<>();
      for (byte[] der : Pem.decode(pem, "CERTIFICATE")) {
        chain.add((X509Certificate) factory.generateCertificate(new ByteArrayInputStream(der)));
      }
      return chain;
    } catch (CertificateException | IllegalArgumentException e) {
      return List.of();
    }
  }

  /** What OpenSSL would refuse, and so must never replace the last good copy. */
  private static Optional<String> weakness(List<X509Certificate> chain) {
    if (chain.size() > MAX_CHAIN) {
      return Optional.of("has more than the limit of " + MAX_CHAIN + " certificates");
    }
    if (!SIGNATURES.containsKey(chain.get(0).getPublicKey().getAlgorithm())) {
      return Optional.of("has a key that is not RSA, ECDSA or EdDSA");
    }
    for (X509Certificate certificate : chain) {
      if (certificate.getPublicKey() instanceof RSAPublicKey rsa
          && rsa.getModulus().bitLength() < MIN_RSA_BITS) {
        return Optional.of("has an RSA key of under " + MIN_RSA_BITS + " bits");
      }
      boolean selfSigned =
          certificate.getSubjectX500Principal().equals(certificate.getIssuerX500Principal());
      if (!selfSigned && certificate.getSigAlgName().matches("(?i)(MD\\d|SHA1)with.*")) {
        return Optional.of(
            "has a certificate signed with " + certificate.getSigAlgName() + ", which is too weak");
      }
    }
    return Optional.empty();
  }

  private static Optional<byte[]> privateKey(String pem, PublicKey publicKey) {
    return Stream.concat(
            Pem.decode(pem, "PRIVATE KEY").stream(),
            Stream.of("RSA PRIVATE KEY", "EC PRIVATE KEY")
                .flatMap(label -> Pem.decode(pem, label).stream())
                .map(der -> Pem.toPkcs8(der, publicKey)))
        .findFirst();
  }

  private static void requireMatch(PrivateKey key, PublicKey publicKey)
      throws GeneralSecurityException {
    Signature signature = Signature.getInstance(SIGNATURES.get(publicKey.getAlgorithm()));
    signature.initSign(key);
    signature.update(publicKey.getEncoded());
    byte[] signed = signature.sign();
    signature.initVerify(publicKey);
    signature.update(publicKey.getEncoded());
    if (!signature.verify(signed)) {
      throw new InvalidKeyException("Another certificate's key");
    }
  }

  private static List<String> names(X509Certificate leaf) throws CertificateException {
    Collection<List<?>> alternatives =
        requireNonNullElse(leaf.getSubjectAlternativeNames(), List.of());
    return alternatives.stream()
        .filter(name -> name.get(0).equals(DNS_NAME))
        .map(name -> name.get(1).toString().toLowerCase(Locale.ROOT))
        .toList();
  }
}

package dev.portico.tls;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.portico.problem.Parsed;
import dev.portico.routing.Host;
import io.fabric8.kubernetes.api.model.Secret;
import java.time.Instant;
import java.util.Base64;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.WeakHashMap;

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

  private static final int MIN_RSA_BITS = 2048;

  /** Checking a key takes milliseconds, and hundreds of Ingresses may name one Secret. */
  private record Checked(String key, Parsed<TlsKeyPair> result) {}

  /** By the Secret's own text of its certificates, so that an entry goes with the Secret. */
  private static final Map<String, Checked> CHECKED =
      Collections.synchronizedMap(new WeakHashMap<>());

  public static Parsed<TlsKeyPair> parse(Secret secret) {
    String certificates = secret.getData().getOrDefault(CERTIFICATE_KEY, "");
    String key = requireNonNullElse(secret.getData().get(PRIVATE_KEY_KEY), "");
    Checked checked = CHECKED.get(certificates);
    if (checked == null || !checked.key().equals(key)) {
      checked =
          new Checked(
              key,
              read(text(secret, CERTIFICATE_KEY), text(secret, PRIVATE_KEY_KEY))
                  .flatMap(TlsKeyPair::ifStrong));
      CHECKED.put(certificates, checked);
    }
    return checked.result();
  }

  private static Parsed<TlsKeyPair> ifStrong(CertifiedKey pair) {
    Optional<String> weakness =
        pair.chain().stream().flatMap(each -> weakness(each).stream()).findFirst();
    if (weakness.isPresent()) {
      return new Parsed.Invalid<>(weakness.get());
    }
    ParsedCertificate leaf = pair.chain().get(0);
    return new Parsed.Valid<>(
        new TlsKeyPair(
            pair.chainPem(),
            pair.keyPem(),
            leaf.notBefore(),
            leaf.notAfter(),
            leaf.dnsNames().stream().map(name -> name.toLowerCase(Locale.ROOT)).toList()));
  }

  /** Parses a Secret's tls.crt and tls.key, without checking their strength. */
  public static Parsed<CertifiedKey> read(String certificates, String key) {
    return CertifiedKey.parse(
        new CertifiedKey.PemFile(CERTIFICATE_KEY, certificates),
        new CertifiedKey.PemFile(PRIVATE_KEY_KEY, key));
  }

  public CertifiedKey parsed() {
    return read(chainPem, keyPem).ifValid().orElseThrow();
  }

  public boolean lists(Host host) {
    return names.contains(host.name())
        || host.wildcard().map(Host::name).filter(names::contains).isPresent();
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

  /** Finds a weakness that OpenSSL would refuse. Such a pair must not replace the last good one. */
  private static Optional<String> weakness(ParsedCertificate certificate) {
    if (certificate
        .rsaKey()
        .filter(rsa -> rsa.getModulus().bitLength() < MIN_RSA_BITS)
        .isPresent()) {
      return Optional.of("has an RSA key of under " + MIN_RSA_BITS + " bits");
    }
    return certificate
        .weakSignature()
        .filter(unused -> !certificate.isIssuedBy(certificate))
        .map(name -> "has a certificate signed with " + name + ", which is too weak");
  }
}

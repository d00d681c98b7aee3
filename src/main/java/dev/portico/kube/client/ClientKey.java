package dev.portico.kube.client;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Objects.requireNonNullElse;

import dev.portico.problem.Parsed;
import dev.portico.tls.CertifiedKey;
import dev.portico.tls.KeyType;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.internal.CertUtils;
import java.io.IOException;
import java.io.InputStream;
import org.jspecify.annotations.Nullable;

/**
 * Hands the client its key pair in the one form that it reads well. It takes every PKCS #8 key for
 * RSA, every SEC 1 key for one on P-256, and the first block of a file for the key.
 */
final class ClientKey {
  private ClientKey() {}

  /** Throws {@link UnusableClientKey}. */
  static void normalise(Config config) {
    String certificate = text(config.getClientCertData(), config.getClientCertFile());
    if (certificate.isEmpty()) {
      return;
    }
    String key = text(config.getClientKeyData(), config.getClientKeyFile());
    Parsed<CertifiedKey> parsed =
        CertifiedKey.parse(
            new CertifiedKey.PemFile("client-certificate", certificate),
            new CertifiedKey.PemFile("client-key", key));
    if (parsed instanceof Parsed.Invalid<CertifiedKey> invalid) {
      throw new UnusableClientKey(invalid.fault());
    }
    CertifiedKey pair = parsed.ifValid().orElseThrow();
    if (pair.keyType() == KeyType.ED25519) {
      throw new UnusableClientKey(
          "has an Ed25519 key, but Portico signs in only with RSA or ECDSA");
    }
    if (pair.chain().stream().anyMatch(each -> each.issuer().isEmpty())) {
      throw new UnusableClientKey(
          "has a certificate from a CA without a subject, which Portico cannot sign in with");
    }
    config.setClientCertData(pair.chainPem());
    config.setClientKeyAlgo(pair.keyType().algorithm());
    config.setClientKeyData(pair.keyPem());
  }

  private static String text(@Nullable String data, @Nullable String file) {
    boolean hasData = !requireNonNullElse(data, "").isEmpty();
    if (!hasData && requireNonNullElse(file, "").isEmpty()) {
      return "";
    }
    try (InputStream content =
        CertUtils.getInputStreamFromDataOrFile(hasData ? data : null, file)) {
      return new String(content.readAllBytes(), US_ASCII);
    } catch (IOException e) {
      throw new UnusableClientKey("names the file " + file + ", which cannot be read");
    }
  }
}

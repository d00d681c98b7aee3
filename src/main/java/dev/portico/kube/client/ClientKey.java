package dev.portico.kube.client;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.portico.tls.TlsKeyPair;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.internal.CertUtils;
import java.io.IOException;
import java.io.InputStream;
import org.jspecify.annotations.Nullable;

/** The client takes every PKCS #8 key for RSA, and every traditional EC key for one on P-256. */
final class ClientKey {
  private ClientKey() {}

  /** What cannot be read is left for the client to report. */
  static void normalise(Config config) {
    String certificate = text(config.getClientCertData(), config.getClientCertFile());
    String key = text(config.getClientKeyData(), config.getClientKeyFile());
    TlsKeyPair.asPkcs8(certificate, key)
        .ifPresent(
            pkcs8 -> {
              config.setClientKeyAlgo(pkcs8.algorithm());
              config.setClientKeyData(pkcs8.pem());
            });
  }

  private static String text(@Nullable String data, @Nullable String file) {
    if (data == null && file == null) {
      return "";
    }
    try (InputStream content = CertUtils.getInputStreamFromDataOrFile(data, file)) {
      return new String(content.readAllBytes(), US_ASCII);
    } catch (IOException unreadable) {
      return "";
    }
  }
}

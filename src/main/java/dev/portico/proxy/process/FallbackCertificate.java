package dev.portico.proxy.process;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.portico.proxy.config.PemBundle;
import java.io.IOException;
import java.util.List;
import java.util.Optional;

/** The certificate of last resort. The JDK has no public way to make one, so openssl does. */
public final class FallbackCertificate {
  private static final String OWNER = "self-signed";
  private static final String COMMAND =
      "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 3650"
          + " -subj /CN=portico.invalid -keyout - -out -";

  private FallbackCertificate() {}

  /** The one that an earlier run made, or a new one. */
  public static PemBundle among(List<PemBundle> lastGood) throws IOException {
    Optional<PemBundle> earlier =
        lastGood.stream().filter(pair -> pair.owner().equals(OWNER)).findFirst();
    if (earlier.isPresent()) {
      return earlier.get();
    }
    Process openssl = new ProcessBuilder(COMMAND.split(" ", -1)).start();
    String pem = new String(openssl.getInputStream().readAllBytes(), US_ASCII);
    String errors = new String(openssl.getErrorStream().readAllBytes(), US_ASCII);
    return PemBundle.parse(OWNER, pem, pem)
        .ifValid()
        .orElseThrow(() -> new IOException("openssl made no certificate: " + errors.strip()));
  }
}

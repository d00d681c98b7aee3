package dev.portico.testing;

import io.fabric8.kubernetes.api.model.Secret;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** The files tls.crt and tls.key as the real openssl writes them, in forms that the JDK refuses. */
public record OpenSslPair(Path folder) {
  /** As from cert-manager's SelfSigned issuer, for a Certificate with only dnsNames. */
  public static final String NAMELESS =
      "ec P-256; subject=/; cert -addext basicConstraints=critical,CA:FALSE";

  private static final String FUNCTIONS =
      """
      subject=/CN=$NAME
      ec() { openssl genpkey -algorithm EC -pkeyopt ec_paramgen_curve:$1 -out tls.key; }
      rsa() { openssl genrsa -out tls.key "$@"; }
      cert() { openssl req -x509 -config /dev/null -days 90 -key tls.key -subj $subject -addext subjectAltName=DNS:$NAME -out tls.crt "$@"; }
      ca() { openssl req -x509 -days 90 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout ca.key -subj /CN=ca -out ca.crt "$@"; }
      issued() { cert -CA ca.crt -CAkey ca.key "$@"; }
      rewrite() { file=$1; shift; "$@" >next; mv next $file; }
      traditional() { rewrite tls.key openssl pkey -in tls.key -traditional "$@"; }
      label() { sed -i -E "s/(BEGIN|END) .*KEY/\\1 $1/" tls.key; }
      """;

  /** The script may use the functions above. */
  public static OpenSslPair make(String dnsName, String script) {
    Path folder = Processes.scratchDirectory();
    Processes.run(
            FUNCTIONS + script + "\n",
            List.of("env", "--chdir", folder.toString(), "NAME=" + dnsName, "bash", "-e"))
        .orThrow();
    return new OpenSslPair(folder);
  }

  public String read(String file) {
    try {
      return Files.readString(folder.resolve(file));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public Secret secret(String namespace, String name) {
    return TestCertificates.tlsSecret(namespace, name, read("tls.crt"), read("tls.key"));
  }
}

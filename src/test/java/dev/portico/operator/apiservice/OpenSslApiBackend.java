package dev.portico.operator.apiservice;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThatNoException;

import dev.portico.testing.Cluster;
import dev.portico.testing.OpenSslPair;
import dev.portico.testing.Processes;
import java.io.IOException;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.Map;

/** A healthy aggregated API behind HAProxy's TLS, for key pairs that the JDK cannot serve. */
public final class OpenSslApiBackend implements AutoCloseable {
  private final int port = Processes.freePort();
  private final OpenSslPair pair;
  private final Process haproxy;

  public OpenSslApiBackend(OpenSslPair pair, String groupVersion, String bindOptions)
      throws IOException {
    this.pair = pair;
    Path pem =
        Files.writeString(
            pair.folder().resolve("both.pem"), pair.read("tls.crt") + pair.read("tls.key"));
    Path config =
        Files.writeString(
            pair.folder().resolve("haproxy.cfg"),
            """
            global
              maxconn 100
            frontend api
              mode http
              timeout client 10s
              bind %s:%d ssl crt %s %s
              http-request return content-type application/json string '{"kind":"APIResourceList","groupVersion":"%s","resources":[]}'
            """
                .formatted(ApiBackend.ADDRESS, port, pem, bindOptions, groupVersion));
    haproxy =
        Processes.start(
            Processes.LOGS.resolve("api-backend-" + port + ".log"),
            Map.of(),
            List.of("haproxy", "-db", "-f", config.toString()));
    Cluster.eventually(
        () ->
            assertThatNoException().isThrownBy(() -> new Socket(ApiBackend.ADDRESS, port).close()));
  }

  public int port() {
    return port;
  }

  /** Its own certificate, as in spec.caBundle. */
  public String bundle() {
    return Base64.getEncoder().encodeToString(pair.read("tls.crt").getBytes(UTF_8));
  }

  @Override
  public void close() {
    Processes.kill(haproxy);
  }
}

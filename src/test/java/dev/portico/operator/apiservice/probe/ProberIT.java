package dev.portico.operator.apiservice.probe;

import static dev.portico.operator.apiservice.ApiBackend.HEALTHY;
import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.operator.apiservice.ApiBackend;
import dev.portico.operator.apiservice.OpenSslApiBackend;
import dev.portico.operator.apiservice.diagnosis.ApiServiceReason;
import dev.portico.operator.apiservice.diagnosis.ProbeResult;
import dev.portico.operator.apiservice.diagnosis.ProbeTarget;
import dev.portico.testing.Cluster;
import dev.portico.testing.ControlPlane;
import dev.portico.testing.OpenSslPair;
import dev.portico.testing.Processes;
import dev.portico.testing.TestCertificates;
import dev.portico.testing.TestCertificates.Issued;
import dev.portico.tls.ParsedCertificate;
import dev.portico.tls.TlsKeyPair;
import io.vertx.core.Handler;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.ClientAuth;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.http.HttpServerRequest;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ProberIT {
  private static final String NAME = "api.shop.svc";
  private static final Issued CERTIFICATE = TestCertificates.ec(NAME);
  private static final Prober PROBER = new Prober(ApiBackend.VERTX, Clock.systemUTC());

  @Test
  void eachProbeIsOneAnonymousRequestOnAConnectionOfItsOwn() {
    try (ApiBackend backend = new ApiBackend(CERTIFICATE, ApiBackend.status(302))) {
      assertThat(probe(backend).finding()).isEqualTo("answers HTTP 302, a redirect");
      backend.become(HEALTHY);
      assertThat(probe(backend).chain()).containsExactly(CERTIFICATE.parsed());
      assertThat(probe(backend).chain()).containsExactly(CERTIFICATE.parsed());

      assertThat(backend.probes())
          .extracting(ApiBackend.Probe::port)
          .hasSize(3)
          .doesNotHaveDuplicates();
      for (ApiBackend.Probe probe : backend.probes()) {
        assertThat(probe.path()).isEqualTo("/apis/shop.test/v1");
        assertThat(probe.serverName()).isEqualTo(NAME);
        assertThat(probe.headers().names())
            .map(name -> name.toLowerCase(Locale.ROOT))
            .containsOnly("host", "accept", "user-agent", "connection");
      }
    }
  }

  @ParameterizedTest
  @CsvSource({
    "401, REACHABLE, CLIENT_CERTIFICATE_REJECTED",
    "403, REACHABLE, CLIENT_CERTIFICATE_REJECTED",
    "404, BAD_STATUS, BAD_STATUS",
    "429, BAD_STATUS, BAD_STATUS",
    "204, BAD_DISCOVERY_DOCUMENT, BAD_DISCOVERY_DOCUMENT"
  })
  void aRefusalCountsAsAnAnswerOnlyWithoutACertificate(
      int code, ApiServiceReason without, ApiServiceReason with) {
    try (ApiBackend backend = new ApiBackend(CERTIFICATE, ApiBackend.status(code))) {
      assertThat(probe(backend).reason()).isEqualTo(without);
      assertThat(probeAs(TestCertificates.ec("probe"), backend).reason()).isEqualTo(with);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"TLSv1.2", "TLSv1.3"})
  void aBackendThatDemandsACertificateInTheHandshakeIsReachable(String version) {
    HttpServerOptions strict =
        ApiBackend.tls(CERTIFICATE)
            .setClientAuth(ClientAuth.REQUIRED)
            .setEnabledSecureTransportProtocols(Set.of(version));
    try (ApiBackend backend = new ApiBackend(ApiBackend.ADDRESS, strict, HEALTHY)) {
      assertThat(probe(backend).finding()).isEqualTo("demands a client certificate");
      assertThat(probeAs(TestCertificates.rsa("probe"), backend).status()).isEqualTo(200);
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          TLSv1.3 | ec P-256; subject=/; cert -addext basicConstraints=CA:TRUE
          TLSv1.2 | ec P-256; subject=/; cert -addext basicConstraints=CA:TRUE
          TLSv1.2 | ec P-521; cert
          TLSv1.3 | ec P-384; cert
          TLSv1.3 | rsa; cert
          TLSv1.2 | rsa; cert
          TLSv1.3 | openssl genpkey -algorithm ed25519 -out tls.key; cert
          """)
  void bothSidesMayHaveAnyKeyPairOfOpenSsl(String version, String script) throws IOException {
    OpenSslPair pair = OpenSslPair.make(NAME, script);
    String options =
        "ssl-max-ver %s verify required ca-file %s"
            .formatted(version, pair.folder().resolve("tls.crt"));
    try (OpenSslApiBackend backend = new OpenSslApiBackend(pair, "shop.test/v1", options)) {
      ProbeResult reading =
          probe(
              ApiBackend.ADDRESS,
              backend.port(),
              60,
              TlsKeyPair.parse(pair.secret("a", "b")).ifValid());

      assertThat(reading.finding()).isEqualTo("serves a valid discovery document");
      assertThat(reading.chain()).isEqualTo(ParsedCertificate.allIn(pair.read("tls.crt")));
    }
  }

  @Test
  void theKeyUsageOfAServerIsIgnoredAsInGo() throws IOException {
    OpenSslPair pair = OpenSslPair.make(NAME, "rsa; cert -addext keyUsage=keyEncipherment");
    try (OpenSslApiBackend backend = new OpenSslApiBackend(pair, "shop.test/v1", "")) {
      assertThat(probe(ApiBackend.ADDRESS, backend.port(), 60, Optional.empty()).status())
          .isEqualTo(200);
    }
  }

  /** Aggregated APIs are mostly built from the API server's own code. */
  @Test
  @Tag("slow")
  void aRealApiServerAnswers() {
    try (ControlPlane server =
        new ControlPlane(Processes.LOGS.resolve("ProberIT"), "--bind-address=0.0.0.0")) {
      ProbeResult reading = probe(ApiBackend.ADDRESS, server.port(), 60, Optional.empty());

      assertThat(reading.finding()).endsWith("to a probe without credentials");
      assertThat(reading.chain()).isNotEmpty();
    }
  }

  @Test
  void anEndlessDocumentIsCutOffAndItsConnectionClosed() {
    AtomicBoolean closed = new AtomicBoolean();
    Buffer padding = Buffer.buffer(" ".repeat(1 << 20));
    Handler<HttpServerRequest> endless =
        request -> {
          request.connection().closeHandler(unused -> closed.set(true));
          request.response().setChunked(true).write("{");
          request
              .response()
              .drainHandler(unused -> request.response().write(padding))
              .write(padding);
        };
    try (ApiBackend backend = new ApiBackend(CERTIFICATE, endless)) {
      assertThat(probe(backend).finding()).endsWith("is larger than 16 MiB");
      Cluster.eventually(() -> assertThat(closed).isTrue());
    }
  }

  @Test
  void aListenerThatSaysNothingTimesOutAndIsHungUpOn() throws IOException {
    try (ServerSocket silent = new ServerSocket(0, 1, InetAddress.getByName(ApiBackend.ADDRESS))) {
      ProbeResult reading = probe(ApiBackend.ADDRESS, silent.getLocalPort(), 2, Optional.empty());
      assertThat(reading.finding()).isEqualTo("completes no TLS handshake within 2 s");
      try (Socket accepted = silent.accept()) {
        accepted.setSoTimeout(60_000);
        assertThat(accepted.getInputStream().readAllBytes()).isNotEmpty();
      }
    }
  }

  @Test
  void otherFailuresAreToldApart() {
    try (ApiBackend plain = new ApiBackend(ApiBackend.ADDRESS, new HttpServerOptions(), HEALTHY);
        ApiBackend rude = new ApiBackend(CERTIFICATE, request -> request.connection().close())) {
      assertThat(probe(plain).reason()).isEqualTo(ApiServiceReason.HANDSHAKE_FAILED);
      assertThat(probe(rude).reason()).isEqualTo(ApiServiceReason.CONNECTION_FAILED);
    }
    // A label of this length fails before any query is sent.
    assertThat(probe("x".repeat(64) + ".test", 443, 60, Optional.empty()).reason())
        .isEqualTo(ApiServiceReason.NAME_NOT_RESOLVED);
  }

  @Test
  void theOperatorsOwnLoopbackIsNotProbed() {
    try (ApiBackend local = new ApiBackend("127.0.0.1", ApiBackend.tls(CERTIFICATE), HEALTHY)) {
      for (String host : List.of("127.0.0.1", "localhost")) {
        assertThat(probe(host, local.port(), 60, Optional.empty()).reason())
            .isEqualTo(ApiServiceReason.ADDRESS_NOT_PROBED);
      }
      assertThat(local.probes()).isEmpty();
    }
  }

  private static ProbeResult probe(ApiBackend backend) {
    return probe(ApiBackend.ADDRESS, backend.port(), 60, Optional.empty());
  }

  private static ProbeResult probeAs(Issued client, ApiBackend backend) {
    return probe(
        ApiBackend.ADDRESS,
        backend.port(),
        60,
        TlsKeyPair.parse(client.secret("a", "b")).ifValid());
  }

  private static ProbeResult probe(
      String host, int port, int seconds, Optional<TlsKeyPair> identity) {
    return PROBER
        .probe(
            new ProbeTarget(host, port, Optional.empty()),
            new ProbeRequest(
                NAME, "/apis/shop.test/v1", "shop.test/v1", Duration.ofSeconds(seconds), identity))
        .join();
  }
}

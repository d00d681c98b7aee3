package dev.portico.proxy;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.portico.testing.EchoBackend;
import dev.portico.testing.HttpCall;
import dev.portico.testing.HttpLink;
import dev.portico.testing.Processes;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpVersion;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.RandomAccessFile;
import java.io.UncheckedIOException;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Clients, backends and log readers that go away in the middle of things. */
class BrokenConnectionsIT {
  private static final String UNANSWERED = "portico.haproxy.unanswered.requests";

  @TempDir Path directory;

  @Test
  void aClientThatLeavesALongPollFreesTheBackend() throws IOException {
    try (TestProxy proxy = serving()) {
      EchoBackend web = proxy.service("shop/web");
      try (Socket client = new Socket(TestProxy.ADDRESS, proxy.httpPort)) {
        client
            .getOutputStream()
            .write(get(proxy).header(EchoBackend.HOLD_HEADER, "1").toString().getBytes(US_ASCII));
        await().until(() -> web.heldRequests() == 1);
      }
      // Well before the response timeout would end it.
      await().atMost(Duration.ofSeconds(20)).until(() -> web.heldRequests() == 0);
    }
  }

  @Test
  void aSafeRequestOutlivesABackendThatClosesIdleConnections() throws IOException {
    try (TestProxy proxy = serving();
        ServerSocket backend = new ServerSocket(0)) {
      new Thread(() -> answerOnceOnEachConnection(backend)).start();
      proxy.endpoints(
          "shop/web", Set.of(FakeSources.endpoint(TestProxy.POD_ADDRESS, backend.getLocalPort())));

      try (HttpLink link = get(proxy).connect()) {
        assertThat(IntStream.range(0, 20).map(i -> link.send(get(proxy)).status()))
            .containsOnly(204);
      }
      await().untilAsserted(() -> assertThat(proxy.accessLog).content().contains("retries=1"));
      assertThat(proxy.count(UNANSWERED)).isZero();
    }
  }

  @Test
  void aRequestWithoutAnAnswerIsCountedAndAnUnsafeOneIsNotSentAgain() {
    try (TestProxy proxy = serving()) {
      EchoBackend web = proxy.service("shop/web");
      HttpCall fatal = get(proxy).method("POST").header(EchoBackend.HANG_UP_HEADER, "1");

      assertThat(fatal.send().status()).isEqualTo(502);
      try (HttpLink link = get(proxy).connect()) {
        link.send(get(proxy));
        assertThatThrownBy(() -> link.send(fatal)).isInstanceOf(UncheckedIOException.class);
      }
      assertThat(postFatalOverHttp2(proxy)).isEqualTo(502);

      await().untilAsserted(() -> assertThat(proxy.count(UNANSWERED)).isOne());
      assertThat(proxy.count("portico.haproxy.responses", "code", "5xx")).isEqualTo(3);
      assertThat(web.hangUps()).isEqualTo(3);
    }
  }

  @Test
  void logLinesThatNobodyReadsAreCounted() throws IOException {
    Path log = directory.resolve("access.log");
    Processes.run("", List.of("mkfifo", log.toString())).orThrow();
    try (RandomAccessFile unread = new RandomAccessFile(log.toFile(), "rw");
        TestProxy proxy = serving();
        HttpLink link = get(proxy).connect()) {
      proxy.service("shop/web");

      // A line has over 1 KiB, and the pipes on its way hold at most 192 KiB.
      IntStream.range(0, 400).forEach(i -> link.send(get(proxy).path("/" + "p".repeat(2000))));

      await()
          .untilAsserted(
              () ->
                  assertThat(proxy.count("portico.haproxy.dropped.log.lines")).isBetween(200, 399));
    }
  }

  private TestProxy serving() {
    return TestProxy.serving(directory, new TestSettings())
        .put(TestTable.named("shop/web").prefix("*", "/", "web"));
  }

  private static HttpCall get(TestProxy proxy) {
    return proxy.http("shop.test", "/");
  }

  private static int postFatalOverHttp2(TestProxy proxy) {
    Vertx vertx = Vertx.vertx();
    try {
      return vertx
          .createHttpClient(
              new HttpClientOptions()
                  .setProtocolVersion(HttpVersion.HTTP_2)
                  .setHttp2ClearTextUpgrade(false))
          .request(HttpMethod.POST, proxy.httpPort, TestProxy.ADDRESS, "/")
          .compose(request -> request.putHeader(EchoBackend.HANG_UP_HEADER, "1").send())
          .map(HttpClientResponse::statusCode)
          .toCompletionStage()
          .toCompletableFuture()
          .join();
    } finally {
      vertx.close();
    }
  }

  /** Closing as the next request arrives is what an idle timeout looks like at the worst moment. */
  private static void answerOnceOnEachConnection(ServerSocket server) {
    while (!server.isClosed()) {
      try {
        Socket connection = server.accept();
        new Thread(() -> answerOnce(connection)).start();
      } catch (IOException closed) {
        return;
      }
    }
  }

  private static void answerOnce(Socket connection) {
    try (connection) {
      BufferedReader lines =
          new BufferedReader(new InputStreamReader(connection.getInputStream(), US_ASCII));
      lines.lines().anyMatch(String::isEmpty);
      connection.getOutputStream().write("HTTP/1.1 204 No Content\r\n\r\n".getBytes(US_ASCII));
      lines.lines().anyMatch(String::isEmpty);
    } catch (IOException | UncheckedIOException gone) {
      // HAProxy closed it first.
    }
  }
}

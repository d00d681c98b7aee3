package dev.portico.cli;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.portico.kube.client.ApiConnection;
import dev.portico.kube.client.LineStream;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.quarkus.test.common.http.TestHTTPResource;
import io.quarkus.test.junit.QuarkusTest;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.FutureTask;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import java.util.logging.StreamHandler;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** A reset connection is handled by whoever used it, so Vert.x must not log it as an error. */
@QuarkusTest
@Timeout(60)
class ConnectionResetTest {
  private static final String PATH = "/api/v1/pods";

  private final List<String> errors = new CopyOnWriteArrayList<>();
  private final StreamHandler errorLog =
      new StreamHandler() {
        @Override
        public void publish(LogRecord entry) {
          if (entry.getLevel().intValue() >= Level.SEVERE.intValue()) {
            errors.add(entry.getLoggerName() + ": " + entry.getMessage());
          }
        }
      };

  @TestHTTPResource URI statusPort;

  @BeforeEach
  void recordErrors() {
    Logger.getLogger("").addHandler(errorLog);
    Logger.getLogger("io.vertx").severe("recording");
  }

  @AfterEach
  void stopRecording() {
    Logger.getLogger("").removeHandler(errorLog);
  }

  @Test
  void aResetWatchEndsItsStream() throws Exception {
    try (ServerSocket server = listen();
        ApiConnection api = connect(server)) {
      FutureTask<LineStream> watch = start(() -> api.stream(PATH));
      Socket accepted = answer(server, "Transfer-Encoding: chunked\r\n\r\n3\r\n{}\n\r\n");
      try (LineStream lines = watch.get()) {
        assertThat(lines.next(Duration.ofMinutes(2))).isPresent();
        reset(accepted);
        assertThat(lines.next(Duration.ofMinutes(2))).isEmpty();
      }
      assertNoErrorIsLogged();
    }
  }

  @Test
  void aResetReadIsRepeated() throws Exception {
    try (ServerSocket server = listen();
        ApiConnection api = connect(server)) {
      FutureTask<byte[]> read = start(() -> api.get(PATH));
      reset(answer(server, "Content-Length: 100\r\n\r\n{"));
      // The first of these is the probe that rules an outage out.
      for (int request = 0; request < 2; request++) {
        answer(server, "Connection: close\r\nContent-Length: 2\r\n\r\n{}").close();
      }
      assertThat(read.get()).asString(US_ASCII).isEqualTo("{}");
      assertNoErrorIsLogged();
    }
  }

  @Test
  void aClientMayResetItsConnectionToTheStatusPort() throws IOException {
    Socket client = new Socket(statusPort.getHost(), statusPort.getPort());
    client.getOutputStream().write("GET /healthz HTTP/1.1\r\nHost: a\r\n\r\n".getBytes(US_ASCII));
    assertThat(readHead(client)).isEqualTo("HTTP/1.1 200 OK");
    reset(client);
    assertNoErrorIsLogged();
  }

  private void assertNoErrorIsLogged() {
    await()
        .during(Duration.ofMillis(500))
        .untilAsserted(() -> assertThat(errors).containsExactly("io.vertx: recording"));
  }

  private static ServerSocket listen() throws IOException {
    return new ServerSocket(0, 5, InetAddress.getByName("127.0.0.1"));
  }

  private static ApiConnection connect(ServerSocket server) {
    return EmptyApiServer.connect(server.getLocalPort(), new SimpleMeterRegistry());
  }

  private static <T> FutureTask<T> start(Callable<T> request) {
    FutureTask<T> task = new FutureTask<>(request);
    new Thread(task).start();
    return task;
  }

  private static Socket answer(ServerSocket server, String headersAndBody) throws IOException {
    server.setSoTimeout(30_000);
    Socket accepted = server.accept();
    readHead(accepted);
    accepted.getOutputStream().write(("HTTP/1.1 200 OK\r\n" + headersAndBody).getBytes(US_ASCII));
    return accepted;
  }

  /** Reads up to the blank line, and returns the first line. */
  private static String readHead(Socket socket) throws IOException {
    BufferedReader in =
        new BufferedReader(new InputStreamReader(socket.getInputStream(), US_ASCII));
    return in.lines().takeWhile(line -> !line.isEmpty()).toList().get(0);
  }

  private static void reset(Socket socket) throws IOException {
    socket.setSoLinger(true, 0);
    socket.close();
  }
}

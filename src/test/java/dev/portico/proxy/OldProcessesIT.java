package dev.portico.proxy;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.portico.api.Listener;
import dev.portico.api.ServiceBackend.Protocol;
import dev.portico.proxy.process.OldWorkers;
import dev.portico.testing.EchoBackend;
import dev.portico.testing.HttpAnswer;
import dev.portico.testing.HttpCall;
import dev.portico.testing.HttpLink;
import dev.portico.testing.Processes;
import java.io.IOException;
import java.net.ConnectException;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What becomes of the connections that a reload, or the end of the pod, leaves behind. */
class OldProcessesIT {
  private static final String OUTSIDER = "192.0.2.5";

  private final List<AutoCloseable> clients = new ArrayList<>();
  private TestProxy proxy;
  private EchoBackend web;
  private int generation;

  @BeforeEach
  void start(@TempDir Path directory) {
    proxy = TestProxy.serving(directory, new TestSettings());
    web = proxy.service("shop/web");
    proxy.service("chat/room");
    proxy.put(shop(), TestTable.named("chat/room").prefix("chat.test", "/", "room"));
    await().until(() -> proxy.processes().size() == 1);
  }

  @AfterEach
  void stop() throws Exception {
    for (AutoCloseable client : clients) {
      client.close();
    }
    proxy.close();
  }

  @Test
  void keptConnectionsFollowEndpointsAndProtections() {
    openWebSocket();
    HttpCall call = proxy.http("shop.test", "/").from(OUTSIDER);
    List<HttpLink> first = IntStream.range(0, 20).mapToObj(i -> keptAlive(call)).toList();
    List<HttpLink> second = IntStream.range(0, 20).mapToObj(i -> keptAlive(call)).toList();
    reload();
    reload();

    proxy.endpoints("shop/web", proxy.pod("successor", "192.0.2.3", Protocol.HTTP));
    web.close();
    assertThat(first).map(link -> link.send(call).outcome()).containsOnly("successor");

    proxy.put(shop().onlyFrom("203.0.113.0/24"));
    assertThat(second).map(link -> link.send(call).outcome()).containsOnly("403");
  }

  @Test
  void aRequestThatIsHandedOnLooksLikeAnyOtherAndIsLoggedOnce() throws IOException {
    proxy.put(
        shop()
            .onlyFrom(OUTSIDER)
            .with(
                """
                filters:
                - requestHeaders:
                    set:
                    - name: x-seen
                      value: '{client_encrypted},{client_protocol},{tls_version},{tls_sni_hostname}'
                """));
    openWebSocket();
    List<HttpCall> calls =
        Stream.of(proxy.http("shop.test", "/a//b?c"), proxy.https("shop.test", "/a//b?c"))
            .map(call -> call.from(OUTSIDER).header("X-Forwarded-For", "203.0.113.9"))
            .toList();
    List<HttpLink> links = calls.stream().map(this::keptAlive).toList();
    SlowHttp2Client http2 = keep(new SlowHttp2Client(TestProxy.ADDRESS, proxy.httpPort));
    http2.get("chat.test", "/");
    http2.body();
    reload();

    for (int i = 0; i < calls.size(); i++) {
      HttpAnswer handedOn = links.get(i).send(calls.get(i));
      assertThat(handedOn.received("x-seen")).hasSize(1);
      assertThat(handedOn.body()).isEqualTo(calls.get(i).send().body());
    }
    http2.get("chat.test", "/");
    SlowHttp2Client direct = keep(new SlowHttp2Client(TestProxy.ADDRESS, proxy.httpPort));
    direct.get("chat.test", "/");
    assertThat(http2.body()).isEqualTo(direct.body());
    proxy.get("shop.test", "/last");
    await().until(() -> logged("path=\"/last\"") == 1);
    assertThat(logged("path=\"/a//b\"")).isEqualTo(6);
    assertThat(logged("host=\"chat.test\"", "version=HTTP/2")).isEqualTo(3);
  }

  @Test
  void aProxiedClientKeepsItsAddressAndCanUpgrade() throws IOException {
    TestSettings settings = new TestSettings().trusting(TestProxy.ADDRESS).proxyProtocol();
    proxy.reconfigure(settings).put(shop().onlyFrom("203.0.113.7"));
    HttpLink link = keptAlive(proxy.http("shop.test", "/").proxying("203.0.113.7"));
    // An answer that is still awaited keeps the process from ending with its idle connection.
    HttpCall held =
        proxy.http("shop.test", "/").proxying("203.0.113.7").header(EchoBackend.HOLD_HEADER, "1");
    keep(held.connect()).write(held.toString());
    await().until(() -> web.heldRequests() == 1);

    proxy.reconfigure(settings.onlyTls13());

    assertThat(link.send(proxy.http("shop.test", "/").webSocket()).status()).isEqualTo(101);
    assertEchoes(link);
  }

  @Test
  void aStreamThatBeginsAfterAReloadFollowsItsEndpoints() throws IOException {
    int port = Processes.freePort();
    TestSettings settings = new TestSettings().listening("tls", 8444, port, Listener.Type.TLS);
    proxy.reconfigure(settings).endpoints("db/main", proxy.pod("old", "192.0.2.3", Protocol.HTTPS));
    proxy.put(
        TestTable.named("db/main")
            .on("tls")
            .with("streams: [{listener: tls, host: db.test, to: main}]"));
    Socket silent = keep(new Socket(TestProxy.ADDRESS, port));
    await().until(() -> proxy.ask("show sess").contains("fe=main-tls"));

    proxy.reconfigure(settings.onlyTls13());
    proxy.endpoints("db/main", proxy.pod("new", "192.0.2.4", Protocol.HTTPS));

    Socket tls =
        HttpLink.trustingEveryone().getSocketFactory().createSocket(silent, "db.test", port, true);
    tls.getOutputStream().write("GET / HTTP/1.0\r\n\r\n".getBytes(US_ASCII));
    assertThat(new String(tls.getInputStream().readAllBytes(), US_ASCII))
        .contains("x-backend: new");
  }

  @Test
  void slowClientsGetTheirWholeAnswers() throws IOException {
    SlowHttp2Client reader = keep(new SlowHttp2Client(TestProxy.ADDRESS, proxy.httpPort));
    reader.get("shop.test", EchoBackend.PADDED_PATH + 930_000);
    await().until(() -> proxy.ask("show fd").contains("mux=H2"));
    reload();
    HttpCall call = proxy.http("shop.test", "/");
    HttpLink writer = keptAlive(call);
    writer.write(call.toString().substring(0, 20));
    reload();
    HttpLink early = keep(call.connect());
    await().until(() -> proxy.ask("show info").contains("\nCurrConns: 1\n"));
    reload();

    // Once this younger process has gone, the others have outlived their time for idle connections.
    HttpLink idle = keptAlive(call);
    reload();
    assertThat(idle.read()).isEqualTo(-1);

    assertThat(reader.body()).endsWith("x".repeat(930_000));
    writer.write(call.toString().substring(20));
    assertThat(writer.receive().outcome()).isEqualTo("web");
    assertThat(early.send(call).outcome()).isEqualTo("web");
    reader.close();
    await().until(() -> proxy.processes().size() == 1);
  }

  @Test
  void onlyAFewOldProcessesStayAndTheOldestClosesItsConnections() throws IOException {
    List<HttpLink> sockets = new ArrayList<>();
    for (int round = 0; round < 11; round++) {
      sockets.add(openWebSocket());
      reload();
      assertThat(proxy.processes()).hasSizeLessThanOrEqualTo(OldWorkers.MAX_COUNT + 1);
    }

    int ended = sockets.size() - OldWorkers.MAX_COUNT;
    for (HttpLink socket : sockets.subList(0, ended)) {
      assertThat(socket.read()).isEqualTo(-1);
    }
    for (HttpLink socket : sockets.subList(ended, sockets.size())) {
      assertEchoes(socket);
    }
    assertThat(proxy.count("portico.haproxy.evicted.processes")).isEqualTo(ended);
    assertThat(logged("service=chat/room", "end=K")).isEqualTo(ended);
  }

  @Test
  void theMemoryLimitLeavesRoomForFewer() throws IOException {
    long one = Processes.anonymousBytes(proxy.processes().get(0).pid());
    proxy.stop();
    // Half of it holds three processes, and not four.
    proxy
        .limitMemory(7 * one)
        .start()
        .sync(new TestSettings(), TestTable.named("chat/room").prefix("chat.test", "/", "room"));

    List<HttpLink> sockets = new ArrayList<>();
    for (int round = 0; round < 4; round++) {
      sockets.add(openWebSocket());
      reload();
    }

    assertThat(proxy.processes()).hasSize(3);
    assertThat(sockets.get(1).read()).isEqualTo(-1);
    assertEchoes(sockets.get(2));
  }

  @Test
  void aStoppingPodFollowsEndpointsUntilItsLastClientIsDone() {
    HttpLink socket = openWebSocket();
    HttpCall call = proxy.http("shop.test", "/");
    HttpLink older = keptAlive(call);
    reload();
    HttpLink holder = openWebSocket();
    HttpLink newer = keptAlive(call);

    proxy.drain();
    await()
        .untilAsserted(
            () -> assertThatThrownBy(call::send).hasCauseInstanceOf(ConnectException.class));
    proxy.endpoints("shop/web", proxy.pod("successor", "192.0.2.3", Protocol.HTTP));

    assertThat(older.send(call).outcome()).isEqualTo("successor");
    assertThat(newer.send(call).outcome()).isEqualTo("successor");
    assertThat(proxy.hasEnded()).isFalse();
    socket.close();
    holder.close();
    await().until(proxy::hasEnded);
  }

  @Test
  void aStoppingPodWaitsForWhatTheKernelHasYetToSend() {
    HttpCall call =
        proxy.http("shop.test", EchoBackend.PADDED_PATH + 600_000).header("Connection", "close");
    HttpLink slow = keep(call.connect());
    slow.write(call.toString());
    await().until(() -> logged("status=200") == 1);

    proxy.drain();
    await().until(() -> proxy.processes().size() == 1);
    // The supervisor has taken a further step by the time that this returns.
    proxy.put(shop()).put(shop());
    assertThat(proxy.hasEnded()).isFalse();

    assertThat(slow.receive().body()).hasSizeGreaterThan(600_000);
    await().until(proxy::hasEnded);
  }

  private static TestTable shop() {
    return TestTable.named("shop/web").prefix("shop.test", "/", "web");
  }

  private void reload() {
    proxy.reconfigure(new TestSettings().trusting("198.51.100." + ++generation));
  }

  private HttpLink keptAlive(HttpCall call) {
    HttpLink link = keep(call.connect());
    assertThat(link.send(call).status()).isEqualTo(200);
    return link;
  }

  private HttpLink openWebSocket() {
    HttpCall call = proxy.http("chat.test", "/").webSocket();
    HttpLink link = keep(call.connect());
    assertThat(link.send(call).status()).isEqualTo(101);
    return link;
  }

  /** Sends a text frame with a mask of zeros, and expects the start of one. */
  private static void assertEchoes(HttpLink socket) throws IOException {
    socket.write("\u0081\u0081\0\0\0\0?");
    assertThat(socket.read()).isEqualTo(0x81);
  }

  private long logged(String... texts) throws IOException {
    return Files.readAllLines(proxy.accessLog).stream()
        .filter(line -> Stream.of(texts).allMatch(line::contains))
        .count();
  }

  private <T extends AutoCloseable> T keep(T client) {
    clients.add(client);
    return client;
  }
}

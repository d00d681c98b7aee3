package dev.portico.proxy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.portico.api.PathType;
import dev.portico.api.ServiceBackend;
import dev.portico.api.ServiceBackend.Protocol;
import dev.portico.net.IpAddress;
import dev.portico.proxy.engine.ReloadReason;
import dev.portico.testing.EchoBackend;
import dev.portico.testing.Processes;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class EndpointsIT {
  private TestProxy proxy;

  @BeforeEach
  void start(@TempDir Path directory) {
    proxy = new TestProxy(directory, 4).start().sync(new TestSettings());
  }

  @AfterEach
  void stop() {
    proxy.close();
  }

  @Test
  void spreadsOverBothFamiliesAndAnswers503WithoutEndpoints() {
    proxy.put(TestTable.named("shop/web").prefix("shop.test", "/", "web"));
    assertThat(outcomes("shop.test")).containsExactly("503");

    proxy.endpoints(
        "shop/web",
        proxy.pod("four", "192.0.2.3", Protocol.HTTP),
        proxy.pod("six", "2001:db8::1", Protocol.HTTP));
    assertThat(outcomes("shop.test")).containsExactly("four", "six");

    proxy.endpoints("shop/web");
    assertThat(outcomes("shop.test")).containsExactly("503");
    assertThat(proxy.reloads()).isZero();
  }

  @Test
  void triesAnotherEndpointWhenOneRefusesTheConnection() {
    EchoBackend dead = proxy.pod("dead", "192.0.2.3", Protocol.HTTP);
    proxy.endpoints("shop/web", dead, proxy.pod("alive", "192.0.2.4", Protocol.HTTP));
    proxy.put(TestTable.named("shop/web").prefix("shop.test", "/", "web"));

    dead.close();

    assertThat(outcomes("shop.test")).containsExactly("alive");
  }

  @Test
  void thousandsOfEndpointsComeAndGoWithoutLeavingServers() {
    EchoBackend last = proxy.service("shop/web");
    proxy.put(TestTable.named("shop/web").prefix("shop.test", "/", "web"));

    proxy.endpoints(
        "shop/web",
        IntStream.range(1, 5001)
            .mapToObj(port -> FakeSources.endpoint("192.0.2.9", port))
            .collect(Collectors.toSet()));
    assertThat(proxy.ask("show servers conn b0").lines().count()).isGreaterThan(5000);
    proxy.endpoints("shop/web", last);

    await().until(() -> proxy.ask("show servers conn b0").strip().lines().count() == 2);
    assertThat(outcomes("shop.test")).containsExactly("web");
    assertThat(proxy.reloads()).isZero();
  }

  @Test
  void aBackendIsLentAgainOnlyAfterItsLastRequest() {
    EchoBackend first = proxy.service("a/first");
    proxy.put(TestTable.named("a/t").prefix("a.test", "/", "first"));
    var open =
        CompletableFuture.supplyAsync(
            () -> proxy.http("a.test", "/").header(EchoBackend.HOLD_HEADER, "1").send());
    await().until(() -> first.heldRequests() == 1);

    proxy.remove("a/t");
    await().until(() -> proxy.ask("show stat b0 4 -1").contains("MAINT"));
    proxy.service("b/second");
    proxy.put(TestTable.named("b/t").prefix("b.test", "/", "second"));
    assertThat(proxy.ask("show map routes.map")).contains("|b1|b/second");

    first.release();
    assertThat(open.join().outcome()).isEqualTo("first");
    // Its idle connection goes first, which takes HAProxy two purges.
    await()
        .atMost(Duration.ofSeconds(30))
        .until(() -> !proxy.ask("show stat b0 4 -1").contains("MAINT"));

    // The backend itself is free a sweep later, and nothing shows when.
    AtomicInteger tries = new AtomicInteger();
    await().until(() -> lendsFirstBackend(tries.incrementAndGet()));

    assertThat(outcomes("c.test")).containsExactly("third");
  }

  @Test
  void thePoolGrowsAheadOfNeedAndAtOnceForABurst() {
    EchoBackend pod = proxy.pod("any", TestProxy.POD_ADDRESS, Protocol.HTTP);
    IntStream.range(0, 40).forEach(i -> proxy.endpoints("shop/s" + i, pod));
    IntFunction<TestTable> table =
        i -> TestTable.named("shop/t" + i).prefix("h" + i + ".test", "/", "s" + i);

    proxy.put(IntStream.range(0, 4).mapToObj(table).toArray(TestTable[]::new));
    await().until(() -> proxy.reloads(ReloadReason.BACKENDS) == 1);
    proxy.put(IntStream.range(4, 40).mapToObj(table).toArray(TestTable[]::new));

    assertThat(IntStream.range(0, 40).mapToObj(i -> proxy.get("h" + i + ".test", "/")))
        .containsOnly("any");
    assertThat(proxy.reloads()).isEqualTo(2);
  }

  @Test
  void http2EndpointsChangeLive() {
    EchoBackend four = proxy.pod("four", "192.0.2.3", Protocol.H2C);
    EchoBackend six = proxy.pod("six", "2001:db8::1", Protocol.H2C);
    proxy.endpoints("shop/web", four);
    proxy.put(
        TestTable.named("shop/web")
            .route("shop.test", PathType.PREFIX, "/", TestTable.service("web", Protocol.H2C)));

    assertThat(outcomes("shop.test")).containsExactly("four");
    proxy.endpoints("shop/web", six);
    assertThat(outcomes("shop.test")).containsExactly("six");
    assertThat(proxy.reloads()).isZero();

    proxy.endpoints(
        "shop/web",
        IntStream.range(0, 20)
            .mapToObj(i -> proxy.pod("many", TestProxy.POD_ADDRESS, Protocol.H2C))
            .toArray(EchoBackend[]::new));
    assertThat(outcomes("shop.test")).containsExactly("many");
    proxy.endpoints("shop/web", four);
    assertThat(outcomes("shop.test")).containsExactly("four");
    assertThat(proxy.reloads()).isZero();
  }

  @Test
  void followsAnExternalNameButNeverToLoopback() {
    int port = Processes.freePort();
    try (EchoBackend one = EchoBackend.start("one", "192.0.2.3", port, Protocol.HTTP);
        EchoBackend two = EchoBackend.start("two", "192.0.2.4", port, Protocol.HTTP);
        EchoBackend local = EchoBackend.start("local", "127.0.0.1", port, Protocol.HTTP)) {
      resolveTo(one);
      proxy.put(
          TestTable.named("shop/web")
              .route(
                  "shop.test",
                  PathType.PREFIX,
                  "/",
                  new ServiceBackend("far", port, "", Protocol.HTTP, "far.test")));
      assertThat(outcomes("shop.test")).containsExactly("503");

      proxy.sync(new TestSettings().allowingExternalName());
      assertThat(outcomes("shop.test")).containsExactly("one");
      resolveTo(two);
      await().until(() -> outcomes("shop.test").equals(Set.of("two")));
      resolveTo(local);
      await().until(() -> outcomes("shop.test").equals(Set.of("503")));
      assertThat(local.connections()).isZero();
      awaitFault("ExternalNameForbidden");

      resolveTo(one);
      await().until(() -> proxy.report().externalNameFaults().isEmpty());
      proxy.dns.remove("far.test");
      awaitFault("ExternalNameStale");
      assertThat(outcomes("shop.test")).containsExactly("one");
    }
  }

  private boolean lendsFirstBackend(int attempt) {
    proxy.endpoints("c/s" + attempt, proxy.pod("third", TestProxy.POD_ADDRESS, Protocol.HTTP));
    proxy.put(TestTable.named("c/t").prefix("c.test", "/", "s" + attempt));
    return proxy.ask("show map routes.map").contains("|b0|c/");
  }

  private void awaitFault(String code) {
    await().until(() -> code.equals(proxy.report().externalNameFaults().get("far.test")));
  }

  private void resolveTo(EchoBackend backend) {
    proxy.dns.put("far.test", List.of(IpAddress.parse(backend.address()).orElseThrow()));
  }

  private SortedSet<String> outcomes(String host) {
    return IntStream.range(0, 8)
        .mapToObj(i -> proxy.get(host, "/"))
        .collect(Collectors.toCollection(TreeSet::new));
  }
}

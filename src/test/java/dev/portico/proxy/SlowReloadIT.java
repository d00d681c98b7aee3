package dev.portico.proxy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.portico.api.BackendSettings;
import dev.portico.api.HealthCheck;
import dev.portico.api.Listener;
import dev.portico.api.ServiceBackend.Protocol;
import dev.portico.testing.EchoBackend;
import dev.portico.testing.HttpAnswer;
import dev.portico.testing.HttpCall;
import dev.portico.testing.Processes;
import dev.portico.testing.TestCertificates;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * What goes on changing while a new process takes long to start, as it does with many key pairs.
 */
class SlowReloadIT {
  private static final HealthCheck CHECK =
      new HealthCheck(
          HealthCheck.Source.BACKEND_CONFIG,
          new HealthCheck.Request(HealthCheck.Type.HTTP, null, "/", null, null),
          5,
          5,
          2,
          2,
          null,
          null);

  private TestProxy proxy;
  private EchoBackend web;

  @BeforeEach
  void start(@TempDir Path directory) {
    proxy = new TestProxy(directory, 64).start().sync(new TestSettings());
    web = proxy.service("shop/web");
    proxy.service("bank/vault");
    proxy.put(shop(), bank());
    await().until(() -> proxy.processes().size() == 1);
  }

  @AfterEach
  void stop() {
    proxy.close();
  }

  @Test
  void everyChangeIsLiveAtOnceAndIsNeverUndoneByTheNewProcess() throws IOException {
    proxy.endpoints("shop/web", web, proxy.pod("leaving", "192.0.2.4", Protocol.HTTP));
    HttpCall held = proxy.http("shop.test", "/").header(EchoBackend.HOLD_HEADER, "1");
    List.of(held, held)
        .forEach(call -> CompletableFuture.runAsync(call::send, task -> new Thread(task).start()));
    await().until(() -> web.heldRequests() == 1);
    EchoBackend interim = proxy.pod("interim", "192.0.2.3", Protocol.HTTP);
    proxy.endpoints("shop/web", interim);
    Runnable finish = proxy.stallReload(() -> proxy.sync(new TestSettings().onlyTls13()));

    // This endpoint was draining when the new process's files were written.
    proxy.endpoints("shop/web", web);
    interim.close();
    TestCertificates.Issued pair = TestCertificates.ec("new.test");
    proxy.service("new/site");
    proxy.secret("new/pair", pair);
    proxy.put(
        bank().onlyFrom("203.0.113.0/24"),
        TestTable.named("new/site").prefix("new.test", "/", "site").tls("pair", "new.test"));
    // Many commands keep the new process from catching up at once.
    IntStream.range(0, 50)
        .forEach(i -> proxy.put(TestTable.named("new/busy").prefix("busy.test", "/" + i, "site")));
    proxy.put(
        TestTable.named("bank/late").prefix("bank.test", "/late", "vault").onlyFrom("203.0.113.7"));

    try (Load shop = new Load(proxy.http("shop.test", "/").header("Connection", "close"));
        Load outsider = new Load(proxy.http("bank.test", "/").header("Connection", "close"));
        Load added = new Load(proxy.http("new.test", "/").header("Connection", "close"))) {
      shop.awaitProgress();
      assertThat(proxy.certificateFor("new.test")).isEqualTo(pair.certificate());
      finish.run();
      assertThat(shop.outcomes()).containsOnly("web");
      assertThat(outsider.outcomes()).containsOnly("403");
      assertThat(added.outcomes()).containsOnly("site");
    }
    assertThat(proxy.certificateFor("new.test")).isEqualTo(pair.certificate());
    assertThat(proxy.reloads()).isOne();
  }

  @Test
  void aRouteWithANewHealthCheckServesAtOnceAndIsCheckedAfterTheReload() throws IOException {
    Runnable finish =
        proxy.stallReload(
            () ->
                proxy.put(
                    shop().rewrite("/v2").settings("web", BackendSettings.Traffic.DEFAULT, CHECK)));

    proxy.endpoints("shop/web", proxy.pod("successor", "192.0.2.3", Protocol.HTTP));
    HttpAnswer meanwhile = proxy.http("shop.test", "/a").send();
    assertThat(meanwhile.outcome()).isEqualTo("successor");
    assertThat(meanwhile.receivedTarget()).isEqualTo("/v2/a");
    assertThat(proxy.ask("show stat")).doesNotContain("L4OK", "L7OK");

    finish.run();
    await().until(() -> proxy.ask("show stat").contains("L7OK"));
    assertThat(proxy.reloads()).isOne();
  }

  @Test
  void onlyTheHostThatLacksABackendWaitsForTheReload() throws IOException {
    TestTable grown = shop().rewrite("/v2");
    IntStream.range(0, 70).forEach(i -> grown.prefix("shop.test", "/s" + i, "s" + i));
    AtomicLong revision = new AtomicLong();
    Runnable finish = proxy.stallReload(() -> revision.set(proxy.submit(grown)));

    EchoBackend successor = proxy.pod("successor", "192.0.2.3", Protocol.HTTP);
    proxy.submitEndpoints(
        "shop/web", Set.of(FakeSources.endpoint(successor.address(), successor.port())));
    proxy.submit(bank().onlyFrom("203.0.113.0/24"));
    await().until(() -> proxy.get("bank.test", "/").equals("403"));
    HttpAnswer meanwhile = proxy.http("shop.test", "/a").send();
    assertThat(meanwhile.outcome()).isEqualTo("successor");
    assertThat(meanwhile.receivedTarget()).isEqualTo("/a");
    assertThat(proxy.report().revision()).isLessThan(revision.get());

    finish.run();
    HttpAnswer after = proxy.http("shop.test", "/a").send();
    assertThat(after.outcome()).isEqualTo("successor");
    assertThat(after.receivedTarget()).isEqualTo("/v2/a");
    await().until(() -> proxy.report().revision() > revision.get());
    assertThat(proxy.reloads()).isOne();
  }

  @Test
  void aTcpListenerLosesNoConnection() {
    int port = Processes.freePort();
    TestSettings settings = new TestSettings().listening("tcp", 5432, port, Listener.Type.TCP);
    proxy
        .reconfigure(settings)
        .put(TestTable.named("shop/db").with("streams: [{listener: tcp, host: '*', to: web}]"));

    try (Load load = new Load(HttpCall.to(TestProxy.ADDRESS, port).header("Connection", "close"))) {
      for (int round = 0; round < 10; round++) {
        proxy.reconfigure(settings.trusting("198.51.100." + round));
        load.awaitProgress();
      }
      assertThat(load.outcomes()).containsOnly("web");
    }
  }

  @Test
  void oneNamespacesBurstLeavesSpareBackendsForAnother() throws IOException {
    proxy.service("new/site");
    IntStream.range(0, 100).forEach(i -> proxy.endpoints("burst/s" + i, web));
    TestTable[] burst =
        IntStream.range(0, 100)
            .mapToObj(i -> TestTable.named("burst/t" + i).prefix("h" + i + ".test", "/", "s" + i))
            .toArray(TestTable[]::new);
    Runnable finish = proxy.stallReload(() -> proxy.submit(burst));

    proxy.submit(TestTable.named("new/site").prefix("new.test", "/", "site"));
    await().until(() -> proxy.get("new.test", "/").equals("site"));
    assertThat(IntStream.range(0, 100).mapToObj(i -> proxy.get("h" + i + ".test", "/")))
        .containsOnly("web", "404");

    finish.run();
    assertThat(IntStream.range(0, 100).mapToObj(i -> proxy.get("h" + i + ".test", "/")))
        .containsOnly("web");
  }

  @Test
  void aProcessThatDiesMeanwhileIsReplaced() throws IOException {

    ProcessHandle only = proxy.processes().get(0);
    Runnable finish = proxy.stallReload(() -> proxy.sync(new TestSettings().onlyTls13()));

    only.destroyForcibly();
    await().until(() -> !proxy.isReady());
    finish.run();

    assertThat(proxy.get("shop.test", "/")).isEqualTo("web");
    assertThat(proxy.hasEnded()).isFalse();
  }

  private static TestTable shop() {
    return TestTable.named("shop/web").prefix("shop.test", "/", "web");
  }

  private static TestTable bank() {
    return TestTable.named("bank/vault").prefix("bank.test", "/", "vault");
  }
}

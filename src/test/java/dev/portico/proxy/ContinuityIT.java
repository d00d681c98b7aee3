package dev.portico.proxy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;

import dev.portico.api.ServiceBackend.Protocol;
import dev.portico.proxy.engine.ReloadReason;
import dev.portico.testing.EchoBackend;
import dev.portico.testing.HttpCall;
import dev.portico.testing.HttpLink;
import dev.portico.testing.TestCertificates;
import java.io.IOException;
import java.net.ConnectException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ContinuityIT {
  private static final TestTable SHOP =
      TestTable.named("shop/web").prefix("shop.test", "/", "web").tls("pair", "shop.test");

  private TestProxy proxy;
  private EchoBackend web;

  @BeforeEach
  void start(@TempDir Path directory) {
    proxy = TestProxy.serving(directory, new TestSettings().withoutAccessLog());
    web = proxy.service("shop/web");
    proxy.secret("shop/pair", TestCertificates.ec("shop.test")).put(SHOP);
  }

  @AfterEach
  void stop() {
    proxy.close();
  }

  @Test
  void trafficIsCountedAcrossReloads() {
    proxy.get("shop.test", "/");
    proxy.get("unknown.test", "/");
    await().until(() -> proxy.count("portico.haproxy.responses", "code", "4xx") == 1);

    proxy.reconfigure(new TestSettings().withoutAccessLog().onlyTls13());
    proxy.get("shop.test", "/");

    await().until(() -> proxy.count("portico.haproxy.responses", "code", "2xx") == 2);
    assertThat(proxy.count("portico.haproxy.requests")).isEqualTo(3);
    assertThat(proxy.count("portico.haproxy.sent.bytes")).isPositive();
  }

  @Test
  void trafficIsCountedWhileANeededReloadKeepsFailing() throws IOException {
    Files.writeString(proxy.sabotage, "global\n  no-such-keyword\n");
    proxy.ask("del map routes.map shop.test/");
    proxy.submit(TestTable.named("shop/web").prefix("shop.test", "/", "web").rewrite("/v2"));
    await().until(() -> proxy.report().error() != null);

    proxy.get("unknown.test", "/");

    await().until(() -> proxy.count("portico.haproxy.responses", "code", "4xx") == 1);
  }

  @Test
  void churnLosesNoRequestAndNeedsNoReload() {
    proxy.service("other/wrong");
    proxy.put(TestTable.named("other/wide").prefix("*.test", "/", "wrong"));
    TestTable admin =
        TestTable.named("shop/admin")
            .prefix("shop.test", "/admin", "web")
            .onlyFrom("203.0.113.0/24");
    proxy.put(admin);
    try (Load plain = new Load(proxy.http("shop.test", "/a/b"));
        Load secure = new Load(proxy.https("shop.test", "/"));
        Load outsider = new Load(proxy.http("shop.test", "/admin/users"))) {
      EchoBackend pod = web;
      for (int round = 0; round < 50; round++) {
        EchoBackend successor = proxy.pod("web", "192.0.2." + (2 + round % 7), Protocol.HTTP);
        proxy.endpoints("shop/web", successor).endpoints("shop/s" + round, pod);
        pod = successor;
        proxy.secret("shop/pair", TestCertificates.ec("shop.test"));
        proxy.put(
            TestTable.named("shop/extra")
                .prefix("shop.test", round % 2 == 0 ? "/a" : "/a/b", "s" + round),
            TestTable.named("shop/admin")
                .prefix("shop.test", round % 2 == 0 ? "/admin/users" : "/admin", "s" + round)
                .onlyFrom("203.0.113." + round));
        plain.awaitProgress();
      }

      assertThat(plain.outcomes()).containsOnly("web");
      assertThat(secure.outcomes()).containsOnly("web");
      assertThat(outsider.outcomes()).containsOnly("403");
    }
    assertThat(proxy.reloads()).isZero();
    await()
        .untilAsserted(() -> assertThat(proxy.ask("show map ranges.map").strip()).hasLineCount(1));
    await()
        .atMost(Duration.ofSeconds(40))
        .untilAsserted(
            () ->
                assertThat(proxy.ask("show stat -1 4 -1"))
                    .doesNotContainPattern("(?m)^b\\d+,.*MAINT"));
  }

  @Test
  void reloadsLoseNoRequest() {
    var held =
        CompletableFuture.supplyAsync(
            () -> proxy.http("shop.test", "/").header(EchoBackend.HOLD_HEADER, "1").send());
    await().until(() -> web.heldRequests() == 1);
    try (Load plain = new Load(proxy.http("shop.test", "/"));
        Load secure = new Load(proxy.https("shop.test", "/"))) {
      for (int round = 0; round < 10; round++) {
        proxy.reconfigure(new TestSettings().withoutAccessLog().trusting("198.51.100." + round));
        secure.awaitProgress();
      }

      assertThat(plain.outcomes()).containsOnly("web");
      assertThat(secure.outcomes()).containsOnly("web");
    }
    web.release();
    assertThat(held.join().outcome()).isEqualTo("web");
    await().until(() -> proxy.processes().size() == 1);
  }

  @Test
  void anIdleConnectionDoesNotKeepAnOldProcessAlive() {
    HttpCall call = proxy.http("shop.test", "/");
    try (HttpLink idle = call.connect()) {
      idle.send(call);

      proxy.reconfigure(new TestSettings());

      await().until(() -> proxy.processes().size() == 1);
    }
  }

  @Test
  void aRejectedConfigurationReplacesNothingAndHoldsUpNoRoute() throws IOException {
    Files.writeString(proxy.sabotage, "global\n  no-such-keyword\n");
    proxy.sync(new TestSettings().onlyTls13());
    await().untilAsserted(() -> assertThat(proxy.report().error()).contains("no-such-keyword"));

    proxy.put(TestTable.named("shop/new").prefix("new.test", "/", "web"));
    assertThat(proxy.get("new.test", "/")).isEqualTo("web");
    await().untilAsserted(() -> assertThat(saved("routes.map")).contains("new.test/"));
    assertThat(saved("haproxy.cfg")).contains("TLSv1.2");

    Files.delete(proxy.sabotage);
    await().until(() -> proxy.report().error() == null);
    assertThat(saved("haproxy.cfg")).contains("TLSv1.3");
  }

  @Test
  void aFailedLiveUpdateIsFixedByAReloadAndReportedOnlyThen() throws IOException {
    Files.writeString(proxy.sabotage, "global\n  no-such-keyword\n");
    proxy.ask("del map routes.map shop.test/");
    long revision =
        proxy.submit(TestTable.named("shop/web").prefix("shop.test", "/", "web").rewrite("/v2"));
    await().until(() -> proxy.report().error() != null);
    assertThat(proxy.report().revision()).isLessThan(revision);

    Files.delete(proxy.sabotage);

    await().until(() -> proxy.report().revision() == revision);
    assertThat(proxy.http("shop.test", "/a").send().receivedTarget()).isEqualTo("/v2/a");
    assertThat(proxy.reloads(ReloadReason.FAILED_UPDATE)).isEqualTo(1);
  }

  @Test
  void aRestartServesTheLastGoodFilesAndThenTakesOverWithoutLoss() throws IOException {
    X509Certificate certificate = proxy.certificateFor("shop.test");
    await().untilAsserted(() -> assertThat(saved("certificates.list")).contains("shop.test"));
    proxy.stop();

    proxy.start();

    await().until(proxy::isReady);
    assertThat(proxy.certificateFor("shop.test")).isEqualTo(certificate);
    try (Load load = new Load(proxy.https("shop.test", "/"))) {
      load.awaitProgress();
      proxy.sync(new TestSettings(), SHOP);
      assertThat(load.outcomes()).containsOnly("web");
    }
    try (Stream<Path> keys = Files.list(proxy.state.resolve("keys"))) {
      assertThat(keys.map(key -> assertDoesNotThrow(() -> Files.getPosixFilePermissions(key))))
          .containsOnly(PosixFilePermissions.fromString("rw-------"));
    }
  }

  @Test
  void withDamagedFilesNoPortOpensBeforeTheCachesHaveSynced() throws IOException {
    proxy.stop();
    Files.writeString(proxy.state.resolve("current/haproxy.cfg"), "damaged\n");

    proxy.start();

    await().ignoreExceptions().until(() -> proxy.ask("show info").contains("Pid"));
    assertThat(proxy.isReady()).isFalse();
    assertThatThrownBy(() -> proxy.get("shop.test", "/"))
        .hasCauseInstanceOf(ConnectException.class);
    proxy.sync(new TestSettings(), SHOP);
    assertThat(proxy.isReady()).isTrue();
    assertThat(proxy.get("shop.test", "/")).isEqualTo("web");
  }

  @Test
  void restartsHaproxyWhenItDiesAndGivesUpIfItCannot() throws IOException {
    proxy.processes().forEach(ProcessHandle::destroyForcibly);
    await().until(() -> proxy.reloads(ReloadReason.DIED) == 1);
    assertThat(proxy.get("shop.test", "/")).isEqualTo("web");

    Files.writeString(proxy.sabotage, "global\n  no-such-keyword\n");
    proxy.processes().forEach(ProcessHandle::destroyForcibly);
    await().until(proxy::hasEnded);
    assertThat(proxy.isReady()).isFalse();
  }

  private String saved(String file) {
    try {
      return Files.readString(proxy.state.resolve("current").resolve(file));
    } catch (IOException beingReplaced) {
      return "";
    }
  }
}

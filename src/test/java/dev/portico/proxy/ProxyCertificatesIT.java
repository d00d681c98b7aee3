package dev.portico.proxy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.portico.problem.ObjectKey;
import dev.portico.routing.DomainPins;
import dev.portico.routing.ParsedRouteTable;
import dev.portico.routing.Router;
import dev.portico.testing.HttpCall;
import dev.portico.testing.TestCertificates;
import dev.portico.testing.TestCertificates.Issued;
import java.nio.file.Path;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import javax.net.ssl.SSLException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ProxyCertificatesIT {
  private static final String SELF_SIGNED = "CN=portico.invalid";

  private TestProxy proxy;

  @BeforeEach
  void start(@TempDir Path directory) {
    proxy = TestProxy.serving(directory, new TestSettings());
  }

  @AfterEach
  void stop() {
    proxy.close();
  }

  @Test
  void addsRotatesAndRemovesLive() {
    Issued first = TestCertificates.ec("shop.test", "bank.test");
    Issued second = TestCertificates.rsa("shop.test");

    proxy.put(TestTable.named("shop/web").tls("pair", "shop.test", "www.shop.test"));
    assertThat(proxy.report().pendingKeyPairs()).containsExactly("shop/pair");
    assertThat(subjectFor("shop.test")).isEqualTo(SELF_SIGNED);

    proxy.secret("shop/pair", first);
    assertThat(proxy.report().pendingKeyPairs()).isEmpty();
    assertThat(proxy.certificateFor("SHOP.test")).isEqualTo(first.certificate());
    assertThat(subjectFor("bank.test")).isEqualTo(SELF_SIGNED);

    proxy.secret("shop/pair", second);
    assertThat(proxy.certificateFor("www.shop.test")).isEqualTo(second.certificate());

    proxy.remove("shop/web");
    assertThat(subjectFor("shop.test")).isEqualTo(SELF_SIGNED);
    assertThat(proxy.ask("show ssl cert")).doesNotContain("tls-", "trial");
    assertThat(proxy.reloads()).isZero();
  }

  @Test
  void aNamesOwnRsaPairBeatsAnEcdsaWildcard() {
    proxy.secret("a/wide", TestCertificates.ec("*.shop.test"));
    proxy.secret("b/own", TestCertificates.rsa("pay.shop.test"));
    proxy.put(TestTable.named("a/t").tls("wide", "*.shop.test"));
    proxy.put(TestTable.named("b/t").tls("own", "pay.shop.test"));

    assertThat(subjectFor("pay.shop.test")).isEqualTo("CN=pay.shop.test");
    assertThat(subjectFor("www.shop.test")).isEqualTo("CN=*.shop.test");
  }

  @Test
  void agreesWithTheRouterThroughRandomChanges() {
    List<String> hosts = List.of("a.x.test", "b.x.test", "*.x.test", "x.test", "*.test", "*");
    List<String> names =
        List.of("a.x.test", "b.x.test", "c.x.test", "d.c.x.test", "x.test", "y.test", "");
    List<Issued> pairs =
        IntStream.range(0, 6)
            .mapToObj(
                i ->
                    i % 2 == 0
                        ? TestCertificates.ec("p" + i, "a.x.test")
                        : TestCertificates.rsa("p" + i, "*.x.test"))
            .toList();
    Map<ObjectKey, Issued> secrets = new HashMap<>();
    Map<ObjectKey, ParsedRouteTable> members = new HashMap<>();
    Random random = new Random(3);
    List<String> secretNames = List.of("infra/default", "a/s0", "a/s1", "b/s0", "b/s1");
    for (int round = -secretNames.size(); round < 50; round++) {
      if (round < 0 || random.nextInt(4) == 0) {
        String secret =
            secretNames.get(round < 0 ? -round - 1 : random.nextInt(secretNames.size()));
        secrets.put(ObjectKey.parse(secret), pairs.get(random.nextInt(pairs.size())));
        proxy.secret(secret, secrets.get(ObjectKey.parse(secret)));
      } else {
        TestTable table =
            TestTable.named((random.nextBoolean() ? "a/t" : "b/t") + random.nextInt(2));
        for (String host : hosts) {
          int choice = random.nextInt(10);
          if (choice < 2) {
            table.tls("s" + choice, host);
          } else if (choice == 2) {
            table.prefix(host, "/", "web");
          }
        }
        members.put(table.key, table.member());
        proxy.put(table);
      }
      if (round == 0) {
        proxy.sync(new TestSettings().defaultCertificate("infra", "default"));
      } else if (round == 30) {
        proxy.reconfigure(
            new TestSettings().defaultCertificate("infra", "default").withoutAccessLog());
      }
      Router router = Router.merge(members.values(), false, DomainPins.NONE);
      for (String name : round < 0 ? List.<String>of() : names) {
        ObjectKey secret = router.keyPair(name).orElse(new ObjectKey("infra", "default"));
        assertThat(subjectFor(name))
            .as("%s in round %d", name, round)
            .isEqualTo(secrets.get(secret).certificate().getSubjectX500Principal().getName());
      }
    }
    assertThat(proxy.reloads()).isEqualTo(1);
  }

  @Test
  void aRefusedPairLeavesTheLastGoodOneAndHoldsUpNothing() {
    Issued good = TestCertificates.ec("shop.test");
    Issued weak = TestCertificates.issue("RSA", 512, Instant.now().plusSeconds(60), "weak.test");
    TestTable shop = TestTable.named("shop/web").tls("pair", "shop.test");
    TestTable bank = TestTable.named("bank/web").tls("pair", "bank.test");
    proxy.secret("shop/pair", good).put(shop);

    proxy.secret("shop/pair", good.certificatePem(), TestCertificates.ec("other.test").keyPem());
    assertThat(proxy.report().refusedKeyPairs()).containsOnlyKeys("shop/pair");
    proxy.secret("shop/pair", "no PEM", "at all");
    assertThat(proxy.report().refusedKeyPairs().get("shop/pair")).contains("no PEM certificate");
    proxy.secret("shop/pair", weak).secret("bank/pair", TestCertificates.ec("bank.test")).put(bank);

    assertThat(proxy.report().refusedKeyPairs()).containsOnlyKeys("shop/pair");
    assertThat(proxy.certificateFor("shop.test")).isEqualTo(good.certificate());
    assertThat(subjectFor("bank.test")).isEqualTo("CN=bank.test");
    assertThat(proxy.reloads()).isZero();

    proxy.reconfigure(new TestSettings().withoutAccessLog()).stop();
    proxy.start().sync(new TestSettings(), shop, bank);
    assertThat(proxy.certificateFor("shop.test")).isEqualTo(good.certificate());

    proxy.secret("shop/pair", good);
    assertThat(proxy.report().refusedKeyPairs()).isEmpty();
  }

  @Test
  void aHostKeepsItsPairUntilTheNextSecretArrives() {
    proxy
        .secret("shop/old", TestCertificates.ec("old"))
        .put(TestTable.named("shop/web").tls("old", "shop.test"));

    proxy.put(TestTable.named("shop/web").tls("new", "shop.test"));
    assertThat(subjectFor("shop.test")).isEqualTo("CN=old");

    proxy.secret("shop/new", TestCertificates.ec("new"));
    assertThat(subjectFor("shop.test")).isEqualTo("CN=new");
  }

  @Test
  void manyPairsAreAllInPlaceByTheTimeThatTheirTableIsReported() {
    TestTable table = TestTable.named("shop/web");
    for (int i = 0; i < 30; i++) {
      proxy.secret("shop/pair" + i, TestCertificates.ec("h" + i + ".test"));
      table.tls("pair" + i, "h" + i + ".test");
    }

    proxy.put(table);

    IntStream.range(0, 30)
        .forEach(
            i ->
                assertThat(subjectFor("h" + (29 - i) + ".test"))
                    .isEqualTo("CN=h" + (29 - i) + ".test"));
  }

  @Test
  void enforcesTheMinimumVersion() {
    HttpCall old = proxy.https("shop.test", "/").tlsVersion("TLSv1.2");
    proxy
        .secret("shop/pair", TestCertificates.rsa("shop.test"))
        .put(TestTable.named("shop/web").tls("pair", "shop.test"));
    assertThat(old.send().status()).isEqualTo(404);

    proxy.reconfigure(new TestSettings().onlyTls13());
    await().until(() -> proxy.processes().size() == 1);
    assertThatThrownBy(old::send).hasCauseInstanceOf(SSLException.class);

    proxy.secret("shop/pair", TestCertificates.rsa("added.live"));
    assertThatThrownBy(old::send).hasCauseInstanceOf(SSLException.class);
    assertThat(subjectFor("shop.test")).isEqualTo("CN=added.live");
  }

  private String subjectFor(String serverName) {
    return proxy.certificateFor(serverName).getSubjectX500Principal().getName();
  }
}

package dev.portico.proxy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.portico.api.Listener;
import dev.portico.api.ServiceBackend.Protocol;
import dev.portico.testing.EchoBackend;
import dev.portico.testing.HttpAnswer;
import dev.portico.testing.HttpCall;
import dev.portico.testing.Processes;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Ports besides http and https: for rules, and for streams. */
class ListenersIT {
  private final int adminPort = Processes.freePort();
  private final int tlsPort = Processes.freePort();
  private final int tcpPort = Processes.freePort();
  private TestProxy proxy;

  @BeforeEach
  void start(@TempDir Path directory) {
    proxy =
        TestProxy.serving(
            directory,
            new TestSettings()
                .pinning("pinned.test", "shop")
                .listening("admin", 8000, adminPort, Listener.Type.HTTP)
                .listening("tls", 6443, tlsPort, Listener.Type.TLS)
                .listening("tcp", 5432, tcpPort, Listener.Type.TCP));
    proxy.service("shop/web");
    proxy.service("shop/admin");
  }

  @AfterEach
  void stop() {
    int reloads = proxy.reloads();
    proxy.close();
    assertThat(reloads).as("reloads").isZero();
  }

  @Test
  void aRuleServesOnlyOnItsTablesListeners() {
    proxy.put(
        TestTable.named("shop/web")
            .prefix("shop.test", "/", "web")
            .prefix("other.test", "/", "web"),
        TestTable.named("shop/admin").on("admin", "https").prefix("shop.test", "/admin", "admin"));

    assertThat(proxy.get("shop.test", "/admin")).isEqualTo("web");
    assertThat(proxy.https("shop.test", "/admin").send().outcome()).isEqualTo("admin");
    HttpAnswer answer = on(adminPort, "shop.test").path("/admin").send();
    assertThat(answer.outcome()).isEqualTo("admin");
    assertThat(answer.received("x-forwarded-port")).containsExactly("8000");
    for (String host : List.of("shop.test", "shop.test:8000", "other.test", "OTHER.test")) {
      assertThat(on(adminPort, host).path("/").send().outcome()).as(host).isEqualTo("404");
    }
  }

  @Test
  void aTcpListenerPassesConnectionsOnUntouched() {
    assertThatThrownBy(() -> on(tcpPort, "any.test").send())
        .isInstanceOf(UncheckedIOException.class);

    proxy.put(TestTable.named("shop/db").with("streams: [{listener: tcp, host: '*', to: web}]"));

    HttpAnswer answer = on(tcpPort, "any.test").send();
    assertThat(answer.outcome()).isEqualTo("web");
    assertThat(answer.received("x-forwarded-for")).isEmpty();
    assertThat(proxy.get("any.test", "/")).isEqualTo("404");
  }

  @Test
  void aTlsListenerGoesByTheServerNameAndKeepsAHostWithItsHolder() {
    proxy.endpoints("shop/secure", proxy.pod("secure", TestProxy.POD_ADDRESS, Protocol.HTTPS));
    proxy.endpoints("team/rest", proxy.pod("rest", TestProxy.POD_ADDRESS, Protocol.HTTPS));
    proxy.put(
        TestTable.named("shop/secure")
            .with("streams: [{listener: tls, host: '*.shop.test', to: secure}]"),
        TestTable.named("shop/site").prefix("site.test", "/", "web"),
        TestTable.named("team/rest").with("streams: [{listener: tls, host: '*', to: rest}]"));

    HttpAnswer answer = on(tlsPort, "a.shop.test").tls("A.shop.test").send();
    assertThat(answer.outcome()).isEqualTo("secure");
    assertThat(answer.certificate()).contains(EchoBackend.KEY_PAIR.certificate());
    assertThat(on(tlsPort, "x.test").tls("x.test").send().outcome()).isEqualTo("rest");
    for (String held : List.of("site.test", "a.pinned.test")) {
      assertThatThrownBy(() -> on(tlsPort, held).tls(held).send())
          .as(held)
          .isInstanceOf(UncheckedIOException.class);
    }
  }

  private static HttpCall on(int port, String host) {
    return HttpCall.to(TestProxy.ADDRESS, port).host(host);
  }
}

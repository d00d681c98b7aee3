package dev.portico.testing.net;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.testing.Cluster;
import dev.portico.testing.EchoBackend;
import dev.portico.testing.HttpCall;
import dev.portico.testing.Processes;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class NetworkIT {
  private final Network network = new Network(Processes.LOGS.resolve("network"));

  @AfterEach
  void close() {
    network.close();
  }

  @Test
  void hostsOnASegmentReachEachOtherUntilOneIsDisconnected() {
    Segment segment = network.segment("lan");
    NetworkHost client = network.host("client");
    NetworkHost server = network.host("server");
    segment.plug(client, "eth0", "2001:db8:1::1/64");
    segment.plug(server, "eth0", "2001:db8:1::2/64");
    NamespacedProcess greeter =
        server.start("greeter", List.of("socat", "TCP6-LISTEN:80,fork", "SYSTEM:echo hello"));
    List<String> call = List.of("socat", "-u", "TCP6:[2001:db8:1::2]:80,connect-timeout=1", "-");

    Cluster.eventually(() -> assertThat(client.run("", call).output()).isEqualTo("hello\n"));
    segment.setConnected(server, false);
    assertThat(client.run("", call).output()).contains("timed out");

    network.close();
    assertThat(greeter.isRunning()).isFalse();
  }

  @Test
  void aHostHasItsOwnRunDirectoryAndReachesOnlyImportedPorts() throws Exception {
    NetworkHost host = network.host("node");
    assertThat(host.run("ls", "-A", "/run")).doesNotContain("lock");
    try (EchoBackend backend = EchoBackend.start("outside", "127.0.0.1")) {
      List<String> call =
          List.of("curl", "-sSi", "--noproxy", "*", "http://127.0.0.1:" + backend.port());
      assertThat(host.run("", call).status()).isNotZero();

      Relay relay = host.importPort(backend.port());
      assertThat(host.run("", call).orThrow()).contains("outside");
      assertThat(HttpCall.to("127.0.0.1", host.exportPort(backend.port())).send().outcome())
          .isEqualTo("outside");

      relay.cut();
      assertThat(host.run("", call).status()).isNotZero();
      relay.restore();
      assertThat(host.run("", call).orThrow()).contains("outside");
    }
  }
}

package dev.portico.kube.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.portico.testing.Processes;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.ConfigBuilder;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Threads outlive the connection by a moment, and must end as quietly as when interrupted. */
@Timeout(60)
class ClosedConnectionTest {
  private static final String PATH = "/api/v1/namespaces/probe";

  private final MeterRegistry metrics = new SimpleMeterRegistry();

  @Test
  void aLateRequestIsWithdrawn() {
    ApiConnection api = connect(Processes.freePort());
    api.close();

    assertThatThrownBy(() -> api.get(PATH)).isInstanceOf(InterruptedException.class);
    assertThatThrownBy(() -> api.stream(PATH)).isInstanceOf(InterruptedException.class);
  }

  @Test
  void aRequestThatTheCloseCutsShortIsNoFailureOfTheServer() throws IOException {
    try (ServerSocket silent = new ServerSocket(0, 1, InetAddress.getByName("127.0.0.1"))) {
      ApiConnection api = connect(silent.getLocalPort());
      FutureTask<byte[]> read = new FutureTask<>(() -> api.get(PATH));
      new Thread(read).start();

      try (Socket accepted = silent.accept()) {
        assertThat(accepted.getInputStream().read()).isPositive();
        api.close();

        assertThatThrownBy(read::get).cause().isInstanceOf(InterruptedException.class);
      }
    }
    assertThat(metrics.find("portico.api.requests").counters()).isEmpty();
  }

  private ApiConnection connect(int port) {
    Config config =
        new ConfigBuilder(Config.empty()).withMasterUrl("http://127.0.0.1:" + port).build();
    return new ApiConnection(config, PATH, 100, metrics);
  }
}

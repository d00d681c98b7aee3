package dev.portico.testing.net;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.testing.Cluster;
import dev.portico.testing.HttpAnswer;
import dev.portico.testing.HttpCall;
import dev.portico.testing.PorticoProcess;
import dev.portico.testing.Processes;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The built executable on a {@link NetworkHost}, with its status port within the tests' reach. */
public record HostedPortico(NamespacedProcess process, int statusPort) implements AutoCloseable {
  /** The kubeconfig's server must have been made reachable with {@link NetworkHost#importPort}. */
  public static HostedPortico start(NetworkHost host, Path kubeconfig, String... arguments) {
    int port = Processes.freePort();
    int exported = host.exportPort(port);
    List<String> command =
        new ArrayList<>(List.of("env", "KUBECONFIG=" + kubeconfig, "PORTICO_STATUS_PORT=" + port));
    command.addAll(PorticoProcess.command(arguments));
    return new HostedPortico(host.start(arguments[0], command), exported);
  }

  public HttpAnswer get(String path) {
    return HttpCall.to("127.0.0.1", statusPort).path(path).send();
  }

  public HostedPortico awaitReady() {
    Cluster.eventually(() -> assertThat(get("/readyz").status()).isEqualTo(200));
    return this;
  }

  public double metric(String name, String... labels) {
    return PorticoProcess.metric(statusPort, name, labels);
  }

  @Override
  public void close() {
    process.close();
  }
}

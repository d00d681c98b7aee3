package dev.portico.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.testing.PorticoProcess;
import dev.portico.testing.Processes;
import java.io.IOException;
import java.net.ServerSocket;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** What only the real executable shows: its main method decides on the port and the log. */
class ExecutableIT {
  private static Processes.Result run(String environment, String... arguments) {
    return Processes.run(
        "",
        Stream.concat(
                Stream.of("timeout", "60", "env", environment),
                PorticoProcess.command(arguments).stream())
            .toList());
  }

  @Test
  void aCommandOpensNoPortAndPrintsNoLog() throws IOException {
    try (ServerSocket taken = new ServerSocket(0)) {
      String output = run("PORTICO_STATUS_PORT=" + taken.getLocalPort(), "--version").orThrow();

      assertThat(output).matches("portico \\d+\\.\\d+\\.\\d+\n");
    }
  }

  @Test
  void aDaemonWithoutAClusterSaysSoInOneLine() {
    assertThat(run("KUBECONFIG=/nonexistent", "operator"))
        .isEqualTo(
            new Processes.Result(
                2,
                "portico: No cluster is configured. Set KUBECONFIG to a file that has a current"
                    + " context.\n"));
  }
}

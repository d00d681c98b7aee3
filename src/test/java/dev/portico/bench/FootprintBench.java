package dev.portico.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.portico.testing.ControlPlane;
import dev.portico.testing.PorticoProcess;
import dev.portico.testing.Processes;
import dev.portico.testing.TestLauncher;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;

/**
 * How soon a command answers, beside kubectl; and how soon the operator is ready, in how much
 * memory.
 */
public final class FootprintBench {
  private static final int COMMAND_ROUNDS = 21;
  private static final int OPERATOR_ROUNDS = 3;

  /** Long enough for the young generation to have filled more than once. */
  private static final Duration IDLE = Duration.ofSeconds(Long.getLong("idle", 60));

  private FootprintBench() {}

  public static void main(String[] arguments) throws Exception {
    System.out.printf(
        "%s%nPortico %s%n%n",
        BenchMachine.describe(), TestLauncher.executable().orElse("on the JVM"));
    Path logs = Processes.LOGS.resolve("bench");
    try (ControlPlane controlPlane = new ControlPlane(logs)) {
      Path admin = controlPlane.cluster().kubeconfig();
      System.out.println("| Command | Milliseconds |\n|---|---|");
      for (String command :
          List.of(
              "--version",
              "plan --provider haproxy -f examples/ingress.yaml -f examples/tea.yaml -f"
                  + " examples/coffee.yaml",
              "status")) {
        time("portico " + command, admin, PorticoProcess.command(command.split(" ")));
      }
      time("kubectl get ingresses -A", admin, List.of("kubectl", "get", "ingresses", "-A"));
      operator(
          logs,
          controlPlane.kubeconfigOf(
              "portico-operator", "https://127.0.0.1:" + controlPlane.port()));
    }
    System.exit(0);
  }

  private static void time(String title, Path kubeconfig, List<String> command) {
    List<String> whole =
        Stream.concat(Stream.of("env", "KUBECONFIG=" + kubeconfig), command.stream()).toList();
    List<Double> times = new ArrayList<>();
    for (int round = 0; round < COMMAND_ROUNDS; round++) {
      long start = System.nanoTime();
      Processes.Result result = Processes.run("", whole);
      times.add((System.nanoTime() - start) / 1e6);
      assertThat(result.status()).as(result.output()).isLessThan(2);
    }
    System.out.printf("| `%s` | %s |%n", title, Spread.of(times).format(0));
  }

  private static void operator(Path logs, Path kubeconfig) throws Exception {
    List<Double> times = new ArrayList<>();
    double anonymous = 0;
    for (int round = 1; round <= OPERATOR_ROUNDS; round++) {
      long start = System.nanoTime();
      try (PorticoProcess operator =
          new PorticoProcess(logs, kubeconfig, Map.of("POD_NAME", "operator-0"), "operator")) {
        await()
            .pollDelay(Duration.ZERO)
            .pollInterval(Duration.ofMillis(5))
            .atMost(Duration.ofMinutes(1))
            .ignoreExceptions()
            .until(() -> operator.probe("/readyz") == 200);
        times.add((System.nanoTime() - start) / 1e6);
        for (long second = 0; round == OPERATOR_ROUNDS && second < IDLE.toSeconds(); second++) {
          Thread.sleep(1000);
          assertThat(operator.metric("portico_leader")).isBetween(second < 10 ? 0.0 : 1.0, 1.0);
          anonymous = Math.max(anonymous, BenchMachine.anonymousMebibytes(operator.pid()));
        }
      }
    }
    System.out.printf("%nOperator, start to ready: %s ms%n", Spread.of(times).format(0));
    System.out.printf(
        Locale.ROOT,
        "Operator, most anonymous memory while it leads idly for %d s: %.0f MiB%n",
        IDLE.toSeconds(),
        anonymous);
  }
}

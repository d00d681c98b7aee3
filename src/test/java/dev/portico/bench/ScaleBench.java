package dev.portico.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.testing.Cluster;
import dev.portico.testing.ControlPlane;
import dev.portico.testing.SteadyRequests;
import dev.portico.testing.TestLauncher;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** What grows with the number of Ingresses. docs/benchmarks.md gives the method. */
@Command(name = "hack/bench scale", showDefaultValues = true, sortOptions = false)
public final class ScaleBench implements Callable<Integer> {
  private static final int OPERATOR_STARTS = 3;

  @Option(names = "--few", description = "The smaller number of Ingresses.")
  int few = 1_000;

  @Option(names = "--many", description = "The larger number.")
  int many = 10_000;

  @Option(names = "--changes", description = "Timed new Ingresses at each size.")
  int changes = 11;

  @Option(names = "--unrelated", description = "Secrets, and as many Pods, that nothing uses.")
  int unrelated = 5_000;

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Show this help.")
  boolean help;

  private final BenchMachine machine = new BenchMachine();

  public static void main(String[] arguments) {
    System.exit(new CommandLine(new ScaleBench()).execute(arguments));
  }

  @Override
  public Integer call() throws Exception {
    if (changes < 1 || few < 1 || many < few + changes) {
      System.err.println("Counts must be positive, and --few + --changes <= --many");
      return 2;
    }
    System.out.printf(
        "%s%nPortico %s%n%n",
        BenchMachine.describe(), TestLauncher.executable().orElse("on the JVM"));
    try (ControlPlane controlPlane = new ControlPlane(Sites.LOGS);
        PlainHaproxy backend = PlainHaproxy.backend()) {
      Sites sites = new Sites(controlPlane.cluster(), backend);
      PorticoController portico = new PorticoController(controlPlane);
      portico.claimClass();
      portico.start();
      sites.addServicesUpTo(1);
      sites.timeNewIngress(portico.port(), 0);
      System.out.println(
          "| Ingresses | New Ingress to first 200, ms | Operator's CPU for it, ms"
              + " | Peak MiB: operator | Supervisor | HAProxy |\n|---|---|---|---|---|---|");
      try (SteadyRequests steady = new SteadyRequests(Sites.call(portico.port(), 0))) {
        measure(portico, sites, 1, few);
        measure(portico, sites, few + changes, many);
        steady.assertNoneLost();
        System.out.printf("%nNone of %d requests failed meanwhile.%n", steady.answered());
      }
      Spread without = peakAfterStart(portico);
      BenchProgress.say("Creating %d Secrets and Pods", unrelated);
      Bystanders.create(controlPlane.cluster(), unrelated);
      Spread with = peakAfterStart(portico);
      System.out.printf(
          "A new operator's peak: %s MiB; beside %d unrelated Secrets and Pods each: %s MiB;"
              + " ratio %s.%n%s%n",
          without.format(0),
          unrelated,
          with.format(0),
          with.over(without).format(2),
          machine.disturbance());
      portico.stop();
    }
    return 0;
  }

  private void measure(PorticoController portico, Sites sites, int from, int size)
      throws InterruptedException {
    BenchProgress.say("Creating Services up to %d", size);
    sites.addServicesUpTo(size + changes);
    BenchProgress.say("Creating Ingresses");
    Sites.timeUntilServed(portico.port(), from, size, () -> sites.addIngresses(from, size));
    BenchProgress.say("  all serve");
    portico.settle(sites);
    BenchProgress.say("  all have an address");
    machine.awaitQuiet();
    long operator = portico.operator().pid();
    Duration cpuBefore = BenchMachine.cpuTime(operator);
    double millis = sites.medianMillisToServe(portico.port(), size, changes, machine);
    machine.awaitQuiet();
    long supervisor = portico.haproxy().pid();
    System.out.printf(
        Locale.ROOT,
        "| %d | %.0f | %d | %.0f | %.0f | %.0f |%n",
        size,
        millis,
        BenchMachine.cpuTime(operator).minus(cpuBefore).dividedBy(changes).toMillis(),
        BenchMachine.peakMebibytes(operator),
        BenchMachine.peakMebibytes(supervisor),
        ProcessHandle.of(supervisor).stream()
            .flatMap(ProcessHandle::children)
            .mapToDouble(child -> BenchMachine.peakMebibytes(child.pid()))
            .max()
            .orElseThrow());
  }

  /** By the time that it has listed everything, and reconciled each Ingress once. */
  private Spread peakAfterStart(PorticoController portico) throws InterruptedException {
    List<Double> peaks = new ArrayList<>();
    for (int start = 0; start < OPERATOR_STARTS; start++) {
      portico.restartOperator();
      Cluster.eventually(
          () ->
              assertThat(portico.operator().metric("reconciliations_success_total", "\"ingress\""))
                  .isGreaterThanOrEqualTo(many));
      machine.awaitQuiet();
      peaks.add(BenchMachine.peakMebibytes(portico.operator().pid()));
      BenchProgress.say("  a new operator reached %.0f MiB", peaks.get(start));
    }
    return Spread.of(peaks);
  }
}

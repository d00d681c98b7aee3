package dev.portico.bench;

import dev.portico.testing.ControlPlane;
import dev.portico.testing.SteadyRequests;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Portico and Traefik in turn on one API server. docs/benchmarks.md gives the method. */
@Command(name = "hack/bench ingress", showDefaultValues = true, sortOptions = false)
public final class IngressBench implements Callable<Integer> {
  private static final Figure ALL = Figure.cost("All created to all serving, s", 1);
  private static final Figure RESTART = Figure.cost("Start to all serving, s", 2);
  private static final Figure NEW = Figure.cost("New Ingress to first 200, ms", 0);

  private static final Figure NEW_HEADER = Figure.cost("With a new header name, ms", 0);

  @Option(names = "--ingresses", description = "Each has a Service of its own.")
  int ingresses = 1_000;

  @Option(names = "--rounds", description = "Times that each controller is measured.")
  int rounds = 3;

  @Option(names = "--changes", description = "Timed new Ingresses in each round.")
  int changes = 5;

  @Option(
      names = "--peers",
      split = ",",
      arity = "0..1",
      description = "Traefik's settings: any of ${COMPLETION-CANDIDATES}, or nothing.")
  List<Traefik.Setting> peers = new ArrayList<>(List.of(Traefik.Setting.values()));

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Show this help.")
  boolean help;

  private final BenchMachine machine = new BenchMachine();
  private final Results results = new Results("Portico");
  private int steadyAnswers;

  public static void main(String[] arguments) {
    System.exit(
        new CommandLine(new IngressBench())
            .setCaseInsensitiveEnumValuesAllowed(true)
            .execute(arguments));
  }

  @Override
  public Integer call() throws Exception {
    if (Math.min(ingresses, Math.min(rounds, changes)) < 1) {
      System.err.println("Counts must be positive");
      return 2;
    }
    System.out.println(BenchMachine.describeWithProxies());
    try (ControlPlane controlPlane = new ControlPlane(Sites.LOGS);
        PlainHaproxy backend = PlainHaproxy.backend();
        Throughput one = Throughput.toOneSite(backend);
        Throughput all = Throughput.toAllSites(ingresses, backend);
        Throughput filtered = Throughput.toFilteredSite()) {
      Sites sites = new Sites(controlPlane.cluster(), backend);
      sites.addServicesUpTo(ingresses + 2 * changes + 1);
      List<Controller> order = new ArrayList<>(List.of(new PorticoController(controlPlane)));
      peers.forEach(setting -> order.add(new Traefik(controlPlane.cluster(), setting, backend)));
      for (int round = 1; round <= rounds; round++) {
        for (Controller controller : order) {
          BenchProgress.say("Round %d: %s", round, controller.title());
          measure(controller, sites, List.of(one, all, filtered));
        }
        Collections.rotate(order, 1);
      }
      System.out.printf(
          "%n%d Ingresses; median (range) of %d rounds%n%n%s%n%s%n%s%n",
          ingresses, rounds, results.table(), one.besidePlain(), all.besidePlain());
    }
    System.out.printf(
        "No request failed, of wrk's or of %d others. %s%n", steadyAnswers, machine.disturbance());
    return 0;
  }

  private void measure(Controller controller, Sites sites, List<Throughput> loads)
      throws Exception {
    int port = controller.port();
    int witness = ingresses + 2 * changes;
    controller.claimClass();
    controller.start();
    sites.timeNewIngress(port, witness);
    machine.awaitQuiet();
    try (SteadyRequests steady = new SteadyRequests(Sites.call(port, witness))) {
      Duration all =
          Sites.timeUntilServed(port, 0, ingresses, () -> sites.addIngresses(0, ingresses));
      note(controller, ALL, all.toMillis() / 1e3);
      controller.settle(sites);
      note(controller, NEW, sites.medianMillisToServe(port, ingresses, changes, machine));
      note(
          controller,
          NEW_HEADER,
          sites.medianMillisToServeNewHeader(port, ingresses + changes, changes, machine));
      controller.addFilteredSite();
      FilteredSite.awaitServed(port);
      machine.awaitQuiet();
      for (Throughput load : loads) {
        note(controller, load.figure(), load.requestsPerSecond(controller));
      }
      steady.assertNoneLost();
      steadyAnswers += steady.answered();
    }
    controller.stop();
    machine.awaitQuiet();
    Duration restart = Sites.timeUntilServed(port, 0, ingresses, controller::start);
    note(controller, RESTART, restart.toMillis() / 1e3);
    sites.deleteIngresses();
    controller.stop();
  }

  private void note(Controller controller, Figure figure, double value) {
    BenchProgress.say("  %s: %.2f", figure.heading(), value);
    results.add(controller.title(), figure, value);
  }
}

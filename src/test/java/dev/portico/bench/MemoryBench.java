package dev.portico.bench;

import dev.portico.testing.ControlPlane;
import dev.portico.testing.TestLauncher;
import java.util.List;
import java.util.Locale;

/** The anonymous memory of a proxy pod's processes. docs/benchmarks.md gives the method. */
public final class MemoryBench {
  private static final List<Integer> ROUTES = List.of(10, 5_000);

  private MemoryBench() {}

  public static void main(String[] arguments) throws Exception {
    System.out.printf(
        "%s%nPortico %s%n%n| Routes | Supervisor, MiB | HAProxy | Together |%n|---|---|---|---|%n",
        BenchMachine.describe(), TestLauncher.executable().orElse("on the JVM"));
    try (ControlPlane controlPlane = new ControlPlane(Sites.LOGS);
        PlainHaproxy backend = PlainHaproxy.backend()) {
      Sites sites = new Sites(controlPlane.cluster(), backend);
      PorticoController portico = new PorticoController(controlPlane);
      portico.claimClass();
      portico.start();
      int served = 0;
      for (int routes : ROUTES) {
        int from = served;
        sites.addServicesUpTo(routes);
        Sites.timeUntilServed(portico.port(), from, routes, () -> sites.addIngresses(from, routes));
        portico.settle(sites);
        Wrk.toSites(routes).requestsPerSecond(portico.port());
        new BenchMachine().awaitQuiet();
        print(routes, ProcessHandle.of(portico.haproxy().pid()).orElseThrow());
        served = routes;
      }
      portico.stop();
    }
    System.exit(0);
  }

  private static void print(int routes, ProcessHandle supervisor) {
    double own = BenchMachine.anonymousMebibytes(supervisor.pid());
    double haproxy =
        supervisor
            .descendants()
            .mapToDouble(child -> BenchMachine.anonymousMebibytes(child.pid()))
            .sum();
    System.out.printf(
        Locale.ROOT, "| %d | %.0f | %.0f | %.0f |%n", routes, own, haproxy, own + haproxy);
  }
}

package dev.portico.bench;

import dev.portico.testing.Manifests;
import dev.portico.testing.PorticoProcess;
import dev.portico.testing.Processes;
import dev.portico.testing.TenantLoad;
import dev.portico.testing.TestIngress;
import dev.portico.testing.TestLauncher;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/**
 * The CPU time for a tenant's objects, and for ten times as many. docs/benchmarks.md gives the
 * method.
 */
@Command(name = "hack/bench growth", showDefaultValues = true, sortOptions = false)
public final class GrowthBench implements Callable<Integer> {
  private static final Map<TenantLoad, Integer> SMALLER =
      new EnumMap<>(
          Map.of(
              TenantLoad.INGRESSES, 200,
              TenantLoad.HOSTS, 500,
              TenantLoad.PATHS_ON_ONE_HOST, 100,
              TenantLoad.ENDPOINTS, 500,
              TenantLoad.CERTIFICATES, 100,
              TenantLoad.SERVICES, 500));

  @Option(names = "--loads", split = ",", description = "What to make more of.")
  List<TenantLoad> loads = List.copyOf(SMALLER.keySet());

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Show this help.")
  boolean help;

  public static void main(String[] arguments) {
    System.exit(
        new CommandLine(new GrowthBench())
            .setCaseInsensitiveEnumValuesAllowed(true)
            .execute(arguments));
  }

  @Override
  public Integer call() throws Exception {
    System.out.printf(
        "%s%nPortico %s%n%n| CPU seconds | Operator | Supervisor | HAProxy | `plan`"
            + " |%n|---|---|---|---|---|%n",
        BenchMachine.describe(), TestLauncher.executable().orElse("on the JVM"));
    for (TenantLoad load : loads) {
      int size = SMALLER.getOrDefault(load, 1);
      double[] few = measure(LoadedCluster.objects(load, size));
      double[] many = measure(LoadedCluster.objects(load, 10 * size));
      System.out.printf(Locale.ROOT, "| %s: %,d and %,d |", load.title(), size, 10 * size);
      for (int i = 0; i < few.length; i++) {
        System.out.printf(
            Locale.ROOT,
            " %.2f, %.2f (%.1fx) |",
            few[i],
            many[i],
            many[i] / Math.max(few[i], 0.01));
      }
      System.out.println();
    }
    List<HasMetadata> sites = new ArrayList<>();
    for (int i = 0; i < 10_000; i++) {
      sites.add(Manifests.service("default", "site-" + i));
      sites.add(
          TestIngress.named("default", "site-" + i).route(Sites.host(i), "/", "site-" + i).build());
    }
    System.out.printf(
        Locale.ROOT,
        "%n`plan` of 10,000 Ingresses with their Services: %.1f s%n",
        planSeconds(sites));
    return 0;
  }

  private static double[] measure(List<HasMetadata> objects) throws Exception {
    double plan = planSeconds(objects);
    try (LoadedCluster loaded = new LoadedCluster()) {
      double[] before = loaded.cpuSeconds();
      loaded.create(objects);
      loaded.awaitIdle();
      double[] after = loaded.cpuSeconds();
      return new double[] {after[0] - before[0], after[1] - before[1], after[2] - before[2], plan};
    }
  }

  private static double planSeconds(List<HasMetadata> objects) throws IOException {
    KubernetesSerialization yaml = new KubernetesSerialization();
    Path file = Processes.scratchDirectory().resolve("objects.yaml");
    Files.writeString(file, objects.stream().map(yaml::asYaml).collect(Collectors.joining()));
    long self = ProcessHandle.current().pid();
    double before = BenchMachine.endedChildrenSeconds(self);
    Processes.run(
            "", PorticoProcess.command("plan", "--provider", "haproxy", "-f", file.toString()))
        .orThrow();
    return BenchMachine.endedChildrenSeconds(self) - before;
  }
}

package dev.portico.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.portico.problem.ObjectKey;
import dev.portico.testing.EchoBackend;
import dev.portico.testing.Manifests;
import dev.portico.testing.TenantLoad;
import dev.portico.testing.TestIngress;
import dev.portico.testing.TestLauncher;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.discovery.v1.EndpointSlice;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/** How long one tenant waits while another makes much work. docs/benchmarks.md gives the method. */
public final class NeighbourBench {
  private static final String QUIET = "quiet";
  private static final ObjectKey SERVICE = new ObjectKey(QUIET, "web");
  private static final Duration BETWEEN_CHANGES = Duration.ofMillis(150);

  private final LoadedCluster loaded;
  private final List<EchoBackend> pods;
  private int sites;
  private int changes;

  private NeighbourBench(LoadedCluster loaded, List<EchoBackend> pods) {
    this.loaded = loaded;
    this.pods = pods;
    loaded.cluster.namespace(QUIET);
    loaded.create(List.of(Manifests.service(QUIET, SERVICE.name()), endpoints()));
    // The first requests also warm up this client.
    for (int i = 0; i < 5; i++) {
      timeNewIngress();
      timeEndpointChange();
    }
  }

  public static void main(String[] arguments) throws Exception {
    System.out.printf(
        "%s%nPortico %s%n%n| While another tenant makes | Endpoint change, ms | New Ingress, ms |"
            + " Samples | CPU seconds: operator | Supervisor |%n|---|---|---|---|---|---|%n",
        BenchMachine.describe(), TestLauncher.executable().orElse("on the JVM"));
    List<EchoBackend> pods =
        List.of(EchoBackend.start("one", "192.0.2.2"), EchoBackend.start("two", "192.0.2.3"));
    for (Map.Entry<TenantLoad, Integer> load :
        List.of(
            Map.entry(TenantLoad.PATHS_ON_ONE_HOST, 300),
            Map.entry(TenantLoad.ENDPOINTS, 5_000),
            Map.entry(TenantLoad.INGRESSES_AT_THE_LIMITS, 9),
            Map.entry(TenantLoad.CERTIFICATES, 1_000))) {
      List<HasMetadata> objects = LoadedCluster.objects(load.getKey(), load.getValue());
      try (LoadedCluster loaded = new LoadedCluster()) {
        NeighbourBench bench = new NeighbourBench(loaded, pods);
        bench.measure(
            String.format(Locale.ROOT, "%s: %,d", load.getKey().title(), load.getValue()),
            () -> loaded.create(objects));
        if (load.getKey() == TenantLoad.CERTIFICATES) {
          bench.measure(
              "Five reloads with those",
              () -> IntStream.range(0, 5).forEach(loaded.portico::reload));
        }
        assertThat(loaded.portico.operator().log("Lost the Lease")).isEmpty();
      }
    }
    System.exit(0);
  }

  /** Until the tenant is done and all of its tables are ready, and for at least five seconds. */
  private void measure(String title, Runnable disturbance) throws InterruptedException {
    loaded.awaitIdle();
    double[] before = loaded.cpuSeconds();
    long end = System.nanoTime() + Duration.ofSeconds(5).toNanos();
    CompletableFuture<Void> done = CompletableFuture.runAsync(disturbance);
    List<Double> endpoints = new ArrayList<>();
    List<Double> ingresses = new ArrayList<>();
    while (!done.isDone() || System.nanoTime() - end < 0 || loaded.isCatchingUp()) {
      endpoints.add(timeEndpointChange());
      Thread.sleep(BETWEEN_CHANGES.toMillis());
      ingresses.add(timeNewIngress());
      Thread.sleep(BETWEEN_CHANGES.toMillis());
    }
    done.join();
    loaded.awaitIdle();
    double[] after = loaded.cpuSeconds();
    System.out.printf(
        Locale.ROOT,
        "| %s | %s | %s | %d | %.1f | %.1f |%n",
        title,
        Spread.of(endpoints).format(0),
        Spread.of(ingresses).format(0),
        endpoints.size(),
        after[0] - before[0],
        after[1] - before[1]);
  }

  private double timeEndpointChange() {
    changes++;
    return millisUntil(0, endpoints());
  }

  private double timeNewIngress() {
    Ingress ingress =
        TestIngress.named(QUIET, "site-" + sites)
            .ofClass(Sites.CLASS)
            .route(Sites.host(sites), "/", SERVICE.name())
            .build();
    return millisUntil(sites++, ingress);
  }

  private EndpointSlice endpoints() {
    EchoBackend pod = pods.get(changes % 2);
    return Manifests.endpoints(SERVICE, "http", pod.address(), pod.port());
  }

  private double millisUntil(int site, HasMetadata write) {
    String answer = changes % 2 == 0 ? "one" : "two";
    long start = System.nanoTime();
    loaded.cluster.apply(write);
    await()
        .pollInSameThread()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(3))
        .atMost(Duration.ofMinutes(2))
        .until(() -> Sites.call(loaded.portico.port(), site).send().outcome().equals(answer));
    return (System.nanoTime() - start) / 1e6;
  }
}

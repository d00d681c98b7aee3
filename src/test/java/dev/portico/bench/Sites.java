package dev.portico.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.portico.problem.ObjectKey;
import dev.portico.testing.Cluster;
import dev.portico.testing.HttpCall;
import dev.portico.testing.HttpLink;
import dev.portico.testing.Manifests;
import dev.portico.testing.Processes;
import dev.portico.testing.Rig;
import dev.portico.testing.TestIngress;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntFunction;

/** Numbered Ingresses, each with a host, a Service and an EndpointSlice of its own. */
final class Sites {
  static final Path LOGS = Processes.LOGS.resolve("bench");
  static final String CLASS = "bench";
  static final String NAMESPACE = "default";

  /** Longer than Traefik's default throttle, so that no change is held back by the one before. */
  private static final Duration BETWEEN_CHANGES = Duration.ofMillis(2100);

  private static final Duration PATIENCE = Duration.ofMinutes(20);

  private final Cluster cluster;
  private final int backendPort;
  private int services;

  Sites(Cluster cluster, PlainHaproxy backend) {
    this.cluster = cluster;
    backendPort = backend.port();
  }

  static String host(int number) {
    return name(number) + ".example.com";
  }

  static HttpCall call(int port, int number) {
    return HttpCall.to(Rig.ADDRESS, port).host(host(number));
  }

  void addServicesUpTo(int count) {
    Writers.forEach(
        services,
        count,
        number -> {
          ObjectKey key = new ObjectKey(NAMESPACE, name(number));
          create(Manifests.service(NAMESPACE, key.name()));
          create(Manifests.endpoints(key, "http", PlainHaproxy.BACKEND_ADDRESS, backendPort));
        });
    services = Math.max(services, count);
  }

  void addIngresses(int from, int to) {
    Writers.forEach(from, to, number -> create(ingress(number).build()));
  }

  /** Adds Ingresses one at a time, each on a quiet machine. */
  double medianMillisToServe(int port, int from, int count, BenchMachine machine)
      throws InterruptedException {
    return medianMillisToServe(port, from, count, machine, Sites::ingress);
  }

  /** Each changes a header that no other names. Only Portico reads that annotation. */
  double medianMillisToServeNewHeader(int port, int from, int count, BenchMachine machine)
      throws InterruptedException {
    return medianMillisToServe(
        port,
        from,
        count,
        machine,
        number ->
            ingress(number)
                .annotated("portico.dev/request-headers", "set X-Site-" + number + ": new"));
  }

  private double medianMillisToServe(
      int port, int from, int count, BenchMachine machine, IntFunction<TestIngress> ingresses)
      throws InterruptedException {
    List<Double> millis = new ArrayList<>();
    for (int number = from; number < from + count; number++) {
      Thread.sleep(BETWEEN_CHANGES.minus(BenchMachine.GLANCE).toMillis());
      machine.awaitQuiet();
      millis.add(timeNewIngress(port, number, ingresses.apply(number).build()).toNanos() / 1e6);
    }
    BenchProgress.say("  new Ingresses took %s ms", millis.stream().map(Math::round).toList());
    return Spread.of(millis).median();
  }

  /** From just before the write until the first 200. */
  Duration timeNewIngress(int port, int number) {
    return timeNewIngress(port, number, ingress(number).build());
  }

  private Duration timeNewIngress(int port, int number, Ingress ingress) {
    return timeUntilServed(port, number, number + 1, () -> create(ingress));
  }

  /** Pauses for a hundredth of the time so far, which bounds both the error and the CPU taken. */
  static Duration timeUntilServed(int port, int from, int to, Runnable cause) {
    long start = System.nanoTime();
    CompletableFuture<Void> caused = CompletableFuture.runAsync(cause);
    for (int number = from; number < to; ) {
      long waited = System.nanoTime() - start;
      number = firstUnserved(port, number, to);
      if (number < to) {
        assertThat(caused).isNotCompletedExceptionally();
        assertThat(Duration.ofNanos(waited))
            .as("waiting for %s", host(number))
            .isLessThan(PATIENCE);
        LockSupport.parkNanos(Math.max(1_000_000, waited / 100));
      }
    }
    Duration took = Duration.ofNanos(System.nanoTime() - start);
    caused.join();
    return took;
  }

  /** Waits until the controller has written what it owes: an address in every Ingress. */
  void awaitAddresses() {
    awaitAddresses(PATIENCE);
  }

  void awaitAddresses(Duration patience) {
    await("an address in every Ingress")
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofSeconds(2))
        .atMost(patience)
        .until(
            () ->
                ingresses().stream()
                    .noneMatch(each -> each.getStatus().getLoadBalancer().getIngress().isEmpty()));
  }

  void deleteIngresses() {
    // One request for all of them would outlast the client's patience.
    List<Ingress> all = ingresses();
    Writers.forEach(0, all.size(), each -> cluster.client().resource(all.get(each)).delete());
    await().pollInterval(Duration.ofSeconds(1)).atMost(PATIENCE).until(() -> ingresses().isEmpty());
  }

  private List<Ingress> ingresses() {
    return cluster.client().network().v1().ingresses().inNamespace(NAMESPACE).list().getItems();
  }

  private static int firstUnserved(int port, int from, int to) {
    int number = from;
    try (HttpLink link = call(port, from).connect()) {
      while (number < to && link.send(call(port, number)).status() == 200) {
        number++;
      }
      return number;
    } catch (UncheckedIOException notListening) {
      return number;
    }
  }

  private void create(HasMetadata object) {
    cluster.client().resource(object).create();
  }

  private static TestIngress ingress(int number) {
    return TestIngress.named(NAMESPACE, name(number))
        .ofClass(CLASS)
        .route(host(number), "/", name(number));
  }

  static String name(int number) {
    return "site-" + number;
  }
}

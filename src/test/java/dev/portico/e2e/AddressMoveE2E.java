package dev.portico.e2e;

import static dev.portico.e2e.Sandbox.CLUSTER;
import static dev.portico.testing.Cluster.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.api.AddressPool;
import dev.portico.api.LoadBalancerClass;
import dev.portico.testing.HttpCall;
import dev.portico.testing.Manifests;
import dev.portico.testing.PoolManifests;
import dev.portico.testing.SteadyRequests;
import dev.portico.testing.TestIngress;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import io.fabric8.kubernetes.api.model.networking.v1.IngressClass;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Moves a pool's address from the old controller's Service to a class, and back. */
@Tag("slow")
class AddressMoveE2E {
  private static final String NAME = "moving";
  private static final String HOST = "moving.example.com";
  private static final String OLD = "192.0.2.240";
  private static final String INTERIM = "192.0.2.241";
  private static final HttpCall CALL = HttpCall.to(OLD, 80).host(HOST);

  @Test
  void theAddressMovesAndComesBackAfterAShortGap() throws Exception {
    // Its pods stand in for the old controller's.
    Sandbox.deployEcho(NAME, "old");
    Sandbox.deployEcho(NAME, "app");
    AddressPool pool =
        PoolManifests.pool(
            NAME, "addresses: [%s-%s], assignment: OnRequest".formatted(OLD, INTERIM));
    IngressClass theirs =
        Manifests.parse(
            IngressClass.class,
            "metadata: {name: moving}\nspec: {controller: k8s.io/ingress-nginx}");
    Ingress ingress = TestIngress.named(NAME, "app").ofClass(NAME).route(HOST, "/", "app").build();
    Service old = oldService();
    try {
      CLUSTER.apply(pool, old, theirs, ingress, classAt(INTERIM));
      CLUSTER.awaitReady(ingress);
      eventually(() -> assertThat(Sandbox.pod(CALL)).startsWith("old-"));
      eventually(
          () -> assertThat(Sandbox.pod(HttpCall.to(INTERIM, 80).host(HOST))).startsWith("app-"));

      try (SteadyRequests requests =
          new SteadyRequests(CALL, HttpCall.to(INTERIM, 80).host(HOST))) {
        CLUSTER.apply(classAt(OLD));
        awaitRefusal(() -> CLUSTER.own(Service.class, "haproxy-" + NAME));
        requests.assertNoneLost();
      }
      assertGapIsShort(AddressMoveE2E::giveUpTheAddress, "app-");
      eventually(
          () ->
              assertThat(CLUSTER.loadBalancer(NAME).getStatus().addresses()).containsExactly(OLD));

      CLUSTER.apply(old);
      awaitRefusal(() -> CLUSTER.reread(old));
      assertGapIsShort(() -> CLUSTER.apply(classAt(INTERIM)), "old-");
    } finally {
      CLUSTER.delete(ingress, theirs, classAt(INTERIM), old, pool);
      CLUSTER.client().namespaces().withName(NAME).delete();
    }
  }

  private static void awaitRefusal(Supplier<Service> service) {
    eventually(
        () ->
            assertThat(service.get().getStatus().getConditions())
                .anyMatch(
                    each ->
                        each.getMessage().contains(OLD) && !each.getReason().equals("Assigned")));
  }

  /** The gap is the longest time between two answers, on new connections and on a kept one. */
  private static void assertGapIsShort(Runnable move, String newPods) throws InterruptedException {
    Queue<Instant> answers = new ConcurrentLinkedQueue<>();
    try (SteadyRequests requests =
        new SteadyRequests(
            answer -> answer.status() == 200 && answers.add(Instant.now()),
            Duration.ofMillis(10),
            CALL)) {
      move.run();
      eventually(() -> assertThat(Sandbox.pod(CALL)).startsWith(newPods));
      requests.awaitMoreOnEachConnection();
      List<Instant> times = answers.stream().sorted().toList();
      Duration gap =
          IntStream.range(1, times.size())
              .mapToObj(i -> Duration.between(times.get(i - 1), times.get(i)))
              .max(Comparator.naturalOrder())
              .orElseThrow();
      System.out.printf(
          "A gap of %d ms, and %d failed requests: %s%n",
          gap.toMillis(),
          requests.failures().size(),
          requests.failures().stream().limit(3).toList());
      assertThat(gap).isLessThan(Duration.ofSeconds(15));
    }
  }

  private static void giveUpTheAddress() {
    Sandbox.kubectl(
        "",
        "-n",
        NAME,
        "patch",
        "service",
        "controller",
        "-p",
        "{\"spec\":{\"type\":\"ClusterIP\"}}");
  }

  private static Service oldService() {
    return PoolManifests.service(
        NAME + "/controller",
        PoolManifests.OF_POOL_CLASS
            + ", selector: {app: old}, ports: [{port: 80, targetPort: web}]",
        "portico.dev/addresses: " + OLD);
  }

  private static LoadBalancerClass classAt(String address) {
    return Manifests.loadBalancerClass(
        NAME,
        """
        foreignIngressClasses: [%s],
          haproxy: {replicas: 1, exposure: {loadBalancerClass: portico.dev/pool, ipFamilyPolicy: SingleStack,
            serviceAnnotations: {portico.dev/addresses: %s}}}
        """
            .formatted(NAME, address)
            .strip());
  }
}

package dev.portico.operator.loadbalancer.gcp;

import static dev.portico.testing.Cluster.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.portico.api.CloudStatus;
import dev.portico.api.LoadBalancer;
import dev.portico.api.RouteTable;
import dev.portico.api.StatusCondition;
import dev.portico.problem.ConditionTypes;
import dev.portico.problem.ObjectKey;
import dev.portico.testing.Cluster;
import dev.portico.testing.FaultProxy;
import dev.portico.testing.PorticoProcess;
import dev.portico.testing.TestIngress;
import dev.portico.testing.gcp.GcpRig;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * What one change among 1,000 served Ingresses makes the operator write, and the cloud do. Most are
 * in groups of 100, since a load balancer takes eight cloud resources and a member two.
 */
@Tag("slow")
class GcpScaleIT {
  private static final int TOTAL = 1000;
  private static final int GROUP_SIZE = 100;

  /** How many have a load balancer to themselves. */
  private static final int ALONE = 100;

  private static final Duration QUIET = Duration.ofSeconds(5);

  private static GcpRig gcp;
  private static Cluster cluster;

  /** The operator's requests, as plural/name, and the cloud's changes. */
  private record Cost(List<String> writes, List<String> cloud) {}

  @BeforeAll
  static void serveThemAll() {
    gcp = new GcpRig("gcp-scale");
    cluster = gcp.cluster;
    gcp.addClass("gce", "", "");
    gcp.addServices(
        "shop", IntStream.range(0, TOTAL).mapToObj(GcpScaleIT::name).toArray(String[]::new));
    gcp.addServices("shop", "spare-a", "spare-b");
    IntStream.range(0, TOTAL).forEach(i -> cluster.apply(ingress(i, name(i))));
    IntStream.range(0, TOTAL)
        .forEach(
            i ->
                await()
                    .pollDelay(Duration.ZERO)
                    .pollInterval(Duration.ofSeconds(1))
                    .atMost(Duration.ofMinutes(30))
                    .until(() -> isReady(i)));
    awaitQuiet();
    System.out.printf(
        "%d Ingresses are served by %d cloud resources, after %d writes.%n",
        TOTAL, gcp.cloud.made().size(), gcp.rig.proxy.requests(GcpScaleIT::isCounted).size());
  }

  @AfterAll
  static void stop() throws Exception {
    gcp.close();
  }

  @AfterEach
  void theCloudWasNeverAskedTheImpossible() {
    assertThat(gcp.cloud.mistakes()).isEmpty();
  }

  @Test
  void anIngressOnItsOwnGetsAnotherBackend() {
    assertRoutingElsewhereStaysLocal("Another backend, alone", 0, "spare-a");
  }

  @Test
  void aMemberOfAGroupGetsAnotherBackend() {
    assertRoutingElsewhereStaysLocal("Another backend, in a group", TOTAL - 1, "spare-b");
  }

  /** The firewall rule is every load balancer's, so its change wakes them all. */
  @Test
  void aNewPortCostsTheOthersNothing() {
    Cost cost =
        costOf(
            "A new target port",
            () -> {
              cluster
                  .kubectl(
                      "",
                      "patch",
                      "service",
                      name(1),
                      "-n",
                      "shop",
                      "-p",
                      "{\"spec\": {\"ports\": [{\"port\": 80, \"targetPort\": 8080}]}}")
                  .orThrow();
              eventually(() -> assertThat(gcp.cloud.all("firewalls").toString()).contains("8080"));
            });

    assertThat(cost.writes())
        .isNotEmpty()
        .allMatch(ownedBy(1, name(1)).or(write -> write.startsWith("computefirewalls/")));
    assertThat(cost.cloud()).singleElement().asString().contains("/firewalls/");
  }

  @Test
  void aRestartWritesNothing() {
    Cost cost =
        costOf(
            "A restart",
            () -> {
              gcp.rig.operator().close();
              PorticoProcess operator = gcp.rig.startOperator().awaitReady();
              int primaries =
                  TOTAL + cluster.client().resources(LoadBalancer.class).list().getItems().size();
              eventually(
                  () ->
                      assertThat(operator.metric("reconciliations_success_total"))
                          .isGreaterThan(primaries));
            });

    assertThat(cost).isEqualTo(new Cost(List.of(), List.of()));
  }

  private static void assertRoutingElsewhereStaysLocal(String title, int i, String service) {
    Ingress changed = ingress(i, service).build();
    String address = gcp.awaitAddress(changed);

    Cost cost =
        costOf(
            title,
            () -> {
              cluster.apply(changed);
              eventually(
                  () ->
                      assertThat(gcp.traffic.answer(address, 80, name(i) + ".test", "/"))
                          .isEqualTo("shop/" + service + ":http"));
              eventually(
                  () ->
                      assertThat(gcp.cloud.made())
                          .isNotEmpty()
                          .noneMatch(path -> path.contains("-shop-" + name(i) + "-80-")));
              cluster.awaitReady(changed);
            });

    assertThat(cost.writes()).isNotEmpty().allMatch(ownedBy(i, service));
    assertThat(cost.cloud())
        .extracting(change -> change.replaceFirst("projects/.*/(\\w+)/[^/]+", "$1"))
        .containsExactly(
            "create healthChecks",
            "create backendServices",
            "update urlMaps",
            "delete backendServices",
            "delete healthChecks");
  }

  /** Its table, its load balancer with the URL map, and the objects of its old and new Service. */
  private static Predicate<String> ownedBy(int i, String service) {
    String loadBalancer = table(i).getSpec().attachments().get(0).loadBalancer();
    String map =
        cluster
            .loadBalancer(loadBalancer)
            .statusOrEmpty()
            .cloudOrNone()
            .annotations()
            .get(CloudStatus.URL_MAP);
    Set<String> own =
        Set.of("routetables/" + name(i), "loadbalancers/" + loadBalancer, "computeurlmaps/" + map);
    return write ->
        own.contains(write)
            || write.matches(
                "compute\\w+/portico-(be|hc)-shop-(" + name(i) + "|" + service + ")-80-.*");
  }

  private static Cost costOf(String title, Runnable change) {
    int before = gcp.cloud.journal().size();
    Supplier<List<FaultProxy.Request>> writes = gcp.rig.proxy.recording(GcpScaleIT::isCounted);
    change.run();
    awaitQuiet();
    List<String> journal = gcp.cloud.journal();
    Cost cost =
        new Cost(
            writes.get().stream()
                .map(
                    request ->
                        request
                            .uri()
                            .replaceFirst("(/status)?(\\?.*)?$", "")
                            .replaceFirst(".*/([^/]+/[^/]+)", "$1"))
                .toList(),
            journal.subList(before, journal.size()));
    System.out.printf(
        "%s: %d writes %s, and %d changes in the cloud.%n",
        title,
        cost.writes().size(),
        cost.writes().stream()
            .collect(
                Collectors.groupingBy(
                    write -> write.replaceFirst("/.*", ""), TreeMap::new, Collectors.counting())),
        cost.cloud().size());
    return cost;
  }

  /** No write, and no pass that could still make one. */
  private static void awaitQuiet() {
    AtomicReference<List<Number>> last = new AtomicReference<>(List.of());
    await()
        .pollInterval(QUIET)
        .atMost(Duration.ofMinutes(5))
        .until(
            () -> {
              List<Number> now =
                  List.of(
                      gcp.rig.proxy.requests(GcpScaleIT::isCounted).size(),
                      gcp.rig.operator().metric("reconciliations_success_total"));
              return now.equals(last.getAndSet(now));
            });
  }

  private static boolean isCounted(FaultProxy.Request request) {
    return request.isWrite() && !request.isFor("leases");
  }

  private static boolean isReady(int i) {
    RouteTable table = table(i);
    return table != null
        && StatusCondition.holds(table.statusOrEmpty().conditions(), ConditionTypes.READY);
  }

  private static RouteTable table(int i) {
    return cluster.get(RouteTable.class, new ObjectKey("shop", name(i)));
  }

  private static TestIngress ingress(int i, String service) {
    TestIngress ingress =
        TestIngress.named("shop", name(i)).ofClass("gce").route(name(i) + ".test", "/", service);
    return i < ALONE ? ingress : ingress.annotated("portico.dev/group", "g" + i / GROUP_SIZE);
  }

  private static String name(int i) {
    return "app" + i;
  }
}

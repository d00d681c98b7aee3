package dev.portico.e2e;

import static dev.portico.e2e.Agents.AGENT;
import static dev.portico.e2e.Sandbox.CLUSTER;
import static dev.portico.e2e.Sandbox.kubectl;
import static dev.portico.testing.Cluster.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.portico.api.RouteTable;
import dev.portico.compatibility.MetricLabels;
import dev.portico.testing.Cluster;
import dev.portico.testing.PoolManifests;
import dev.portico.testing.PorticoBuild;
import dev.portico.testing.Processes;
import dev.portico.testing.SteadyRequests;
import dev.portico.testing.ValueHistory;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestMethodOrder;

/**
 * Upgrades the first release to the working tree under traffic, as docs/installing.md says. For a
 * sandbox from {@code up --nodes 3 --no-kube-proxy --no-cloud --bare}.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class SandboxUpgrade {
  private static final String PODS = "app.kubernetes.io/name=portico";
  private static final String FINALIZED =
      "ingresses,loadbalancers.portico.dev,addresspools,nodeagents";
  private static final Duration PAUSE = Duration.ofMillis(50);

  private final UpgradeWorkload workload = new UpgradeWorkload();
  private final Map<String, SteadyRequests> traffic = new LinkedHashMap<>();
  private final ValueHistory owners = new ValueHistory(CLUSTER);
  private Set<String> releasedMetrics;

  @BeforeAll
  void upgradeUnderTraffic() throws IOException {
    PorticoBuild release = PorticoBuild.firstRelease();
    loadImage(release);
    loadImage(PorticoBuild.WORKING_TREE);
    Sandbox.deploy(release, "localhost/portico:first-release");
    workload.create(release);
    assertThat(finalizers()).hasSize(10).allMatch(line -> line.contains("portico.dev/cleanup"));
    releasedMetrics = MetricLabels.in(new MonitoringE2E().scrapeAfterHealthCheck());

    for (UpgradeWorkload.Probe probe : workload.probes()) {
      eventually(() -> assertThat(probe.call().send()).as(probe.name()).matches(probe.isRight()));
      traffic.put(probe.name(), new SteadyRequests(probe.isRight(), PAUSE, probe.call()));
    }
    owners
        .watch(Service.class, PoolManifests::addresses)
        .watch(Ingress.class, ingress -> ingress.getStatus().getLoadBalancer().getIngress())
        .watch(RouteTable.class, table -> table.statusOrEmpty().hostsOn("default"));

    System.out.println(Instant.now() + " upgrading " + placement());
    Sandbox.deploy(PorticoBuild.WORKING_TREE, Sandbox.PORTICO_IMAGE);
    awaitImage(Sandbox.PORTICO_IMAGE);
    System.out.println(Instant.now() + " upgraded " + placement());
    workload.awaitConditions();
  }

  @AfterAll
  void stopWatching() throws InterruptedException {
    owners.close();
    stopTraffic();
  }

  @Test
  @Order(1)
  void noRequestIsLostMisroutedOrLetIn() {
    Map<String, List<String>> failures = new LinkedHashMap<>();
    traffic.forEach(
        (name, requests) -> {
          requests.awaitMoreOnEachConnection();
          System.out.println(name + ": " + requests.answered() + " right answers");
          failures.put(name, requests.failures());
        });
    failures.values().removeIf(List::isEmpty);
    assertThat(failures).isEmpty();
  }

  @Test
  @Order(2)
  void noAddressOrHostChangesOwner() {
    assertThat(owners.changes()).isEmpty();
  }

  @Test
  @Order(3)
  void theNewPodsRunWithoutARestartAndServeANewIngress() {
    assertThat(Sandbox.restarts(PODS))
        .isNotEmpty()
        .allSatisfy((pod, count) -> assertThat(count).as(pod).isZero());
    CLUSTER.awaitReady(
        CLUSTER.apply(UpgradeWorkload.shop("new").route("new.example.com", "/", "web")));
    assertThat(workload.http("new.example.com").send()).matches(UpgradeWorkload.from("web"));
  }

  @Test
  @Order(4)
  void everyMetricAndLabelOfTheReleaseIsListedAndStillExported() throws IOException {
    assertThat(releasedMetrics)
        .filteredOn(line -> line.startsWith("portico_") && !line.contains("="))
        .contains("portico_haproxy_responses_total{code}")
        .isSubsetOf(MetricLabels.listed());

    // The new operator counts a transition once it writes the conditions of an API.
    kubectl("", "delete", "apiservice", "v1.monitored.example.com");
    kubectl(MonitoringE2E.SUBJECTS, "apply", "-f", "-");
    new MonitoringE2E().awaitListedMetrics();
  }

  @Test
  @Order(5)
  void theChecksNoticeAWrongAnswerAndANewOwner() {
    Map<String, Integer> before = new LinkedHashMap<>();
    traffic.forEach((name, requests) -> before.put(name, requests.failures().size()));

    workload.spoil();

    traffic.forEach(
        (name, requests) ->
            eventually(
                () ->
                    assertThat(requests.failures()).as(name).hasSizeGreaterThan(before.get(name))));
    eventually(
        () ->
            assertThat(owners.changes())
                .containsKeys(
                    "Service shop/pooled", "Ingress shop/holder", "RouteTable rival/rival"));
  }

  @Test
  @Order(6)
  void whatTheReleaseMadeGoesWhenItIsDeleted() throws InterruptedException {
    stopTraffic();
    assertThat(Sandbox.traces()).contains("PORTICO-", "192.0.2.202/32");

    kubectl("", "delete", "--wait=false", "ingresses", "--all", "--all-namespaces");
    kubectl("", "delete", "--wait=false", "ingressclasses,loadbalancerclasses", "--all");
    eventually(
        () -> assertThat(names("ingresses,routetables,loadbalancers.portico.dev")).isEmpty());
    eventually(
        () ->
            assertThat(names("deployments,services,poddisruptionbudgets,secrets"))
                .isNotEmpty()
                .noneMatch(name -> name.matches(".*/(haproxy|tls)-.*")));
    kubectl("", "delete", "--wait=false", "addresspools,apiservicemonitors,nodeagents", "--all");
    AGENT.confirm();

    eventually(() -> assertThat(finalizers()).isEmpty());
    eventually(
        () -> assertThat(Sandbox.traces()).doesNotContain("portico.dev/", "PORTICO", "192.0.2.20"));
  }

  private void stopTraffic() throws InterruptedException {
    for (SteadyRequests requests : traffic.values()) {
      requests.close();
    }
  }

  private static void loadImage(PorticoBuild build) {
    String archive = build.file("target/portico-image.tar");
    Processes.run("", List.of("hack/lib/sandbox/load-image", archive)).orThrow();
  }

  /** Also waits until the old pods are gone. */
  private static void awaitImage(String image) {
    await()
        .atMost(Duration.ofMinutes(10))
        .pollInterval(Duration.ofSeconds(1))
        .untilAsserted(
            () ->
                assertThat(Sandbox.pods(Cluster.SYSTEM, PODS))
                    .extracting(pod -> pod.getSpec().getContainers().get(0).getImage())
                    .containsOnly(image));
    Sandbox.awaitRollout(Cluster.SYSTEM, "haproxy-default");
  }

  private static List<String> placement() {
    return Sandbox.pods(Cluster.SYSTEM, PODS).stream()
        .map(pod -> pod.getMetadata().getName() + " on " + pod.getSpec().getNodeName())
        .toList();
  }

  /** A line for each object of the kinds that the release gives a finalizer. */
  private static List<String> finalizers() {
    return kubectl(
            "",
            "get",
            FINALIZED,
            "--all-namespaces",
            "-ojsonpath={range .items[*]}{.kind} {.metadata.name} {.metadata.finalizers}{'\\n"
                + "'}{end}")
        .lines()
        .toList();
  }

  private static List<String> names(String kinds) {
    return kubectl("", "get", kinds, "--all-namespaces", "-oname").lines().toList();
  }
}

package dev.portico.e2e;

import static dev.portico.e2e.Sandbox.CLUSTER;
import static dev.portico.testing.Cluster.eventually;
import static dev.portico.testing.Cluster.steadily;
import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.api.LoadBalancerStatus;
import dev.portico.api.core.Pods;
import dev.portico.testing.Cluster;
import dev.portico.testing.EchoBackend;
import dev.portico.testing.HttpAnswer;
import dev.portico.testing.HttpCall;
import dev.portico.testing.Manifests;
import dev.portico.testing.PoolManifests;
import dev.portico.testing.SteadyRequests;
import dev.portico.testing.TestIngress;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * Replacing the HAProxy pods, with default settings but for the exposure. The backend is on the
 * client host, where the test decides when it answers.
 */
@Tag("slow")
class RolloutE2E {
  private static final String NAME = "rollout";
  private static final String HOST = "rollout.example.com";
  private static final List<String> POOLED = SandboxFamily.onSegment(240);
  private static final String FROM_POOL =
      "loadBalancerClass: portico.dev/pool, serviceAnnotations: {portico.dev/address-pool:"
          + " rollout}";

  private final EchoBackend backend = EchoBackend.start("web", "192.0.2.1");
  private final ExecutorService clients = Executors.newCachedThreadPool();
  private Ingress ingress;
  private String exposure;

  @BeforeEach
  void addBackend() {
    CLUSTER.namespace(NAME);
    Sandbox.kubectl(
        """
        apiVersion: v1
        kind: Service
        metadata: {namespace: rollout, name: web}
        spec: {ports: [{name: http, port: 80}]}
        ---
        apiVersion: discovery.k8s.io/v1
        kind: EndpointSlice
        metadata: {namespace: rollout, name: web, labels: {kubernetes.io/service-name: web}}
        addressType: IPv4
        ports: [{name: http, port: %d}]
        endpoints: [{addresses: [192.0.2.1]}]
        """
            .formatted(backend.port()),
        "apply",
        "-f",
        "-");
  }

  @AfterEach
  void removeAll() {
    Sandbox.kubectl("", "uncordon", "node1", "node2", "node3");
    clients.shutdownNow();
    backend.close();
    CLUSTER.deleteAndWait(ingress, Manifests.loadBalancerClass(NAME, ""));
    eventually(() -> assertThat(CLUSTER.loadBalancer(NAME)).isNull());
    Sandbox.kubectl("", "delete", "--ignore-not-found", "addresspool", NAME);
    Sandbox.kubectl(
        "", "-n", Cluster.SYSTEM, "delete", "pods", "--now", "-lportico.dev/load-balancer=" + NAME);
  }

  @Test
  void aRolloutUnderAPoolLosesNoRequestAndMovesNothing() throws Exception {
    exposeFromPool();
    List<String> nodes = nodesOfPods();
    assertThat(nodes).hasSize(2).doesNotHaveDuplicates();
    String owner = holder(POOLED.get(0));

    underLongAndShortRequests(this::rollOut);

    assertThat(nodesOfPods()).isEqualTo(nodes);
    assertThat(holder(POOLED.get(0))).isEqualTo(owner);
  }

  @Test
  void aDrainUnderAPoolLosesNoRequest() throws Exception {
    exposeFromPool();
    String owner = holder(POOLED.get(0));
    String ours = "--pod-selector=portico.dev/load-balancer=" + NAME;

    underLongAndShortRequests(
        () -> {
          Sandbox.kubectl("", "drain", owner, "--delete-emptydir-data", ours);
          Sandbox.awaitRollout(Cluster.SYSTEM, "haproxy-" + NAME);
        });

    assertThat(POOLED).map(RolloutE2E::holder).doesNotContain(owner);
    assertThat(nodesOfPods()).doesNotContain(owner).doesNotHaveDuplicates();
  }

  @Test
  void replicasOnOneNodeSpreadAgainAndOnlyThenChangeTheirNodePortAddresses() throws Exception {
    Sandbox.kubectl("", "cordon", "node2", "node3");
    expose("type: NodePort");
    assertThat(nodesOfPods()).containsExactly("node1", "node1");
    Sandbox.kubectl("", "uncordon", "node2", "node3");

    rollOut();
    assertThat(nodesOfPods()).contains("node1").hasSize(2).doesNotHaveDuplicates();
    awaitAddressesOfPods();

    List<String> before = status().addresses();
    underLongAndShortRequests(
        () -> rollOut(() -> assertThat(status().addresses()).isEqualTo(before)));
  }

  @Test
  void hostPortsStayOnTheirNodesAndFinishTheirRequests() {
    expose("type: HostPort, httpPort: 8010, httpsPort: 8011");
    awaitAddressesOfPods();
    List<String> before = status().addresses();
    List<CompletableFuture<HttpAnswer>> open = calls().stream().map(this::hold).toList();
    eventually(() -> assertThat(backend.heldRequests()).isEqualTo(open.size()));

    rollOut(
        () -> {
          assertThat(status().addresses()).isEqualTo(before);
          if (pods().stream().anyMatch(Pod::isMarkedForDeletion)) {
            backend.release();
          }
        });

    assertThat(open)
        .isNotEmpty()
        .allSatisfy(answer -> assertThat(answer.join().status()).isEqualTo(200));
    awaitAddressesOfPods();
    assertThat(status().addresses()).isEqualTo(before);
    calls().forEach(call -> assertThat(call.send().status()).isEqualTo(200));
  }

  /** A cloud's balancer goes on using a node until several health checks have failed. */
  @Test
  void aStoppingPodServesItsNodeWhileHealthChecksNotice() throws Exception {
    expose("type: NodePort");
    Pod stopping = pods().get(0);
    String node = stopping.getSpec().getNodeName();
    HttpCall call = HttpCall.to(SandboxFamily.ofNode(node).get(0), status().httpPort()).host(HOST);
    Sandbox.kubectl("", "cordon", node);

    try (SteadyRequests requests = new SteadyRequests(call)) {
      CLUSTER.delete(stopping);
      steadily(Duration.ofSeconds(35), requests::assertNoneLost);
    }
  }

  private void exposeFromPool() {
    CLUSTER.apply(
        PoolManifests.pool(
            NAME, "assignment: OnRequest, addresses: " + SandboxFamily.yaml(POOLED)));
    expose(FROM_POOL);
    assertThat(CLUSTER.addresses(ingress)).isEqualTo(POOLED);
  }

  private void expose(String fields) {
    exposure = fields;
    CLUSTER.apply(
        Manifests.loadBalancerClass(NAME, "haproxy: {exposure: {" + exposure + "}}"),
        Manifests.ingressClass(NAME, NAME));
    ingress = CLUSTER.apply(TestIngress.named(NAME, "web").ofClass(NAME).route(HOST, "/", "web"));
    CLUSTER.awaitReady(ingress);
    Sandbox.awaitRollout(Cluster.SYSTEM, "haproxy-" + NAME);
    eventually(() -> calls().forEach(call -> assertThat(call.send().status()).isEqualTo(200)));
  }

  private void rollOut() {
    rollOut(() -> {});
  }

  /** Changes the class's resources, and waits until the old pods are gone. */
  private void rollOut(Runnable meanwhile) {
    List<Pod> old = pods();
    int cpu =
        old.get(0)
            .getSpec()
            .getContainers()
            .get(0)
            .getResources()
            .getRequests()
            .get("cpu")
            .getNumericalAmount()
            .movePointRight(3)
            .intValue();
    CLUSTER.apply(
        Manifests.loadBalancerClass(
            NAME,
            "haproxy: {resources: {requests: {cpu: %dm}}, exposure: {%s}}"
                .formatted(cpu + 1, exposure)));
    long deadline = System.nanoTime() + Duration.ofMinutes(5).toNanos();
    while (old.stream().anyMatch(pod -> CLUSTER.reread(pod) != null) || !allReady()) {
      assertThat(System.nanoTime() - deadline).as("the rollout ends").isNegative();
      steadily(Duration.ofSeconds(1), meanwhile::run);
    }
  }

  /** Each address always has a request that has been open for several seconds. */
  private void underLongAndShortRequests(Runnable change) throws InterruptedException {
    List<CompletableFuture<HttpAnswer>> open = new ArrayList<>();
    try (SteadyRequests requests = new SteadyRequests(calls().toArray(HttpCall[]::new))) {
      CompletableFuture<Void> changed = CompletableFuture.runAsync(change, clients);
      while (!changed.isDone()) {
        calls().forEach(call -> open.add(hold(call)));
        steadily(Duration.ofSeconds(10), requests::assertNoneLost);
        backend.release();
      }
      changed.join();
      requests.assertNoneLost();
    }
    assertThat(open)
        .isNotEmpty()
        .allSatisfy(answer -> assertThat(answer.join().status()).isEqualTo(200));
  }

  private CompletableFuture<HttpAnswer> hold(HttpCall call) {
    return CompletableFuture.supplyAsync(
        call.header(EchoBackend.HOLD_HEADER, "yes")::send, clients);
  }

  private void awaitAddressesOfPods() {
    List<String> expected =
        nodesOfPods().stream().flatMap(node -> SandboxFamily.ofNode(node).stream()).toList();
    eventually(() -> assertThat(CLUSTER.addresses(ingress)).hasSameElementsAs(expected));
  }

  private static List<HttpCall> calls() {
    LoadBalancerStatus status = status();
    return status.addresses().stream()
        .map(address -> HttpCall.to(address, status.httpPort()).host(HOST))
        .toList();
  }

  private static LoadBalancerStatus status() {
    return CLUSTER.loadBalancer(NAME).getStatus();
  }

  private static boolean allReady() {
    return pods().stream().filter(pod -> Pods.isReady(pod.getStatus())).count() == 2;
  }

  private static List<Pod> pods() {
    return Sandbox.pods(Cluster.SYSTEM, "portico.dev/load-balancer=" + NAME);
  }

  private static List<String> nodesOfPods() {
    return pods().stream().map(pod -> pod.getSpec().getNodeName()).sorted().toList();
  }

  private static String holder(String address) {
    return Agents.holders(address).get(0);
  }
}

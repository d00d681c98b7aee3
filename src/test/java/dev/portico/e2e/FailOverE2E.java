package dev.portico.e2e;

import static dev.portico.e2e.Sandbox.CLUSTER;
import static dev.portico.testing.Cluster.eventually;
import static dev.portico.testing.Cluster.steadily;
import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.kube.client.DaemonThreads;
import dev.portico.problem.ObjectKey;
import dev.portico.testing.Cluster;
import dev.portico.testing.Manifests;
import dev.portico.testing.Processes;
import dev.portico.testing.net.Root;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.Service;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * A pool address as the client host sees it, with three nodes and no kube-proxy. The backend is on
 * the client host too, so that it outlives any node, and it says which node a connection came by.
 */
class FailOverE2E {
  private static final String ADDRESS = "192.0.2.249";
  private static final String CLIENT = "192.0.2.1";
  private static final Duration PAST_EXPIRY = Duration.ofSeconds(12);
  private static final List<String> NODES = List.of("node1", "node2", "node3");

  private static ServerSocket backend;
  private static List<HasMetadata> objects;

  private String owner;

  @BeforeAll
  static void serve() throws IOException {
    backend = new ServerSocket(0, 50, InetAddress.getByName(CLIENT));
    new Thread(FailOverE2E::answer).start();
    CLUSTER.namespace("fail-over");
    objects =
        Manifests.parseAll(
            """
            apiVersion: v1
            kind: Service
            metadata: {namespace: fail-over, name: web, annotations: {portico.dev/addresses: %1$s}}
            spec: {type: LoadBalancer, loadBalancerClass: portico.dev/pool, ports: [{port: 80}]}
            ---
            apiVersion: discovery.k8s.io/v1
            kind: EndpointSlice
            metadata: {namespace: fail-over, name: web, labels: {kubernetes.io/service-name: web}}
            addressType: IPv4
            ports: [{name: '', port: %3$d}]
            endpoints: [{addresses: [%2$s]}]
            ---
            apiVersion: portico.dev/v1alpha1
            kind: AddressPool
            metadata: {name: fail-over}
            spec: {addresses: [%1$s], assignment: OnRequest}
            """
                .formatted(ADDRESS, CLIENT, backend.getLocalPort()));
    objects.forEach(CLUSTER::apply);
  }

  @BeforeEach
  void findOwner() {
    owner = awaitCalm();
  }

  @AfterAll
  static void remove() throws IOException {
    backend.close();
    objects.forEach(CLUSTER::deleteAndWait);
  }

  @Test
  void aStoppedAgentHandsOver() {
    Pod agent = agentOn(owner);
    timeMove("from the deletion of the agent's pod", () -> CLUSTER.delete(agent));
    eventually(() -> assertThat(CLUSTER.reread(agent)).isNull());
    assertThat(awaitCalm()).isNotEqualTo(owner);
  }

  @Test
  @Tag("slow")
  void aRolloutKeepsTheAddressAndItsConnections() throws IOException {
    try (Socket connection = connect(Duration.ofSeconds(5))) {
      Sandbox.kubectl("", "-n", Cluster.SYSTEM, "rollout", "restart", "daemonset/portico-agent");
      Sandbox.kubectl(
          "", "-n", Cluster.SYSTEM, "rollout", "status", "daemonset/portico-agent", "--timeout=5m");
      assertThat(awaitCalm()).isEqualTo(owner);
      assertThat(ask(connection)).isEqualTo(owner);
    }
  }

  @Test
  @Tag("slow")
  void aDeadNodeIsReplacedAndTakesNothingBack() {
    String next;
    try {
      next = timeMove("from the node's death", () -> Sandbox.run("stop", owner));
    } finally {
      Sandbox.run("start", owner);
    }
    assertThat(awaitCalm()).isEqualTo(next);
  }

  @Test
  @Tag("slow")
  void anOwnerWithoutTheApiServerStays() {
    String rule = " OUTPUT -t raw -d " + CLIENT + " -p tcp --dport 6443 -j DROP";
    Sandbox.run("node", owner, "sh", "-c", "iptables -I" + rule);
    try {
      eventually(() -> assertThat(nodesThatSay("answered")).isNotEmpty());
      assertOwnerServesFor(PAST_EXPIRY);
    } finally {
      Sandbox.run("node", owner, "sh", "-c", "iptables -D" + rule);
    }
    assertThat(awaitCalm()).isEqualTo(owner);
  }

  @Test
  @Tag("slow")
  void nodesThatCannotHearEachOtherKeepOneOwner() {
    NODES.forEach(node -> ip("link set dev " + node + " type bridge_slave isolated on"));
    try {
      assertOwnerServesFor(PAST_EXPIRY);
      assertThat(holders()).containsExactly(owner);
    } finally {
      NODES.forEach(node -> ip("link set dev " + node + " type bridge_slave isolated off"));
    }
    assertThat(awaitCalm()).isEqualTo(owner);
  }

  @Test
  @Tag("slow")
  void aFullPartitionHealsToOneOwner() {
    try {
      String next =
          timeMove("from a full partition", () -> ip("link set dev " + owner + " nomaster"));
      assertThat(holders()).containsExactlyInAnyOrder(owner, next);
    } finally {
      ip("link set dev " + owner + " master eth0");
    }
    long healed = System.nanoTime();
    eventually(() -> assertThat(holders()).hasSize(1));
    System.out.printf("One owner %d ms after healing%n", (System.nanoTime() - healed) / 1_000_000);
    owner = awaitCalm();
    assertOwnerServesFor(Duration.ofSeconds(6));
  }

  @Test
  @Tag("slow")
  void theAddressAnswersThroughAnApiOutageAndAnAgentsCrash() {
    String agent = Cluster.SYSTEM + "/" + agentOn(owner).getMetadata().getName();
    Sandbox.run("stop", "kube-apiserver");
    try {
      assertOwnerServesFor(Duration.ofSeconds(30));
      Sandbox.run("kill", agent);
      assertOwnerServesFor(Duration.ofSeconds(30));
    } finally {
      Sandbox.run("start", "kube-apiserver");
    }
    assertThat(awaitCalm()).isEqualTo(owner);
  }

  /** Waits until every agent is back, and the client, the nodes and the Service name one owner. */
  private static String awaitCalm() {
    AtomicReference<String> found = new AtomicReference<>();
    Map<String, String> before = renewals();
    eventually(
        () -> {
          String node = reached();
          assertThat(renewals().entrySet()).isNotEmpty().noneMatch(before.entrySet()::contains);
          assertThat(nodesThatSay("standby")).hasSize(2).doesNotContain(node);
          assertThat(holders()).containsExactly(node);
          assertThat(
                  CLUSTER
                      .get(Service.class, new ObjectKey("fail-over", "web"))
                      .getStatus()
                      .getConditions())
              .anyMatch(each -> each.getMessage().endsWith("is announced by node " + node + "."));
          found.set(node);
        });
    return found.get();
  }

  private String timeMove(String what, Runnable fault) {
    long start = System.nanoTime();
    fault.run();
    AtomicReference<String> next = new AtomicReference<>();
    eventually(() -> assertThat(next.updateAndGet(last -> reached())).isNotEqualTo(owner));
    System.out.printf("Fail-over %d ms %s%n", (System.nanoTime() - start) / 1_000_000, what);
    return next.get();
  }

  /** The client has to ask for the address anew each time. */
  private void assertOwnerServesFor(Duration duration) {
    steadily(
        duration,
        () -> {
          ip("neighbour flush to " + ADDRESS);
          assertThat(reached(Duration.ofSeconds(5))).isEqualTo(owner);
        });
  }

  private static Map<String, String> renewals() {
    return Agents.AGENT.announcerLeases().stream()
        .collect(
            Collectors.toMap(
                lease -> lease.getSpec().getHolderIdentity(),
                lease -> lease.getMetadata().getResourceVersion()));
  }

  private static List<String> nodesThatSay(String standing) {
    String key = "announce.portico.dev/" + standing;
    return Agents.AGENT.announcerLeases().stream()
        .filter(
            lease -> lease.getMetadata().getAnnotations().getOrDefault(key, "").contains(ADDRESS))
        .map(lease -> lease.getSpec().getHolderIdentity())
        .toList();
  }

  private static List<String> holders() {
    return NODES.stream()
        .filter(node -> Sandbox.run("node", node, "ip", "address", "show").contains(ADDRESS))
        .toList();
  }

  private static Pod agentOn(String node) {
    return Agents.pods().stream()
        .filter(pod -> node.equals(pod.getSpec().getNodeName()))
        .findFirst()
        .orElseThrow();
  }

  /** On the client host, which is also the switch. */
  private static void ip(String words) {
    Processes.run(words + "\n", Root.command(List.of("ip", "-batch", "-"))).orThrow();
  }

  private static String reached() {
    return reached(Duration.ofMillis(200));
  }

  private static String reached(Duration patience) {
    try (Socket socket = connect(patience)) {
      return ask(socket);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static Socket connect(Duration patience) throws IOException {
    Socket socket = new Socket();
    socket.connect(new InetSocketAddress(ADDRESS, 80), (int) patience.toMillis());
    socket.setSoTimeout(10 * (int) patience.toMillis());
    return socket;
  }

  private static String ask(Socket socket) throws IOException {
    socket.getOutputStream().write(0);
    int lastOctet = socket.getInputStream().read();
    assertThat(lastOctet).isBetween(11, 13);
    return "node" + (lastOctet - 10);
  }

  /** Answers a connection's first byte with the last one of its source address. */
  private static void answer() {
    while (!backend.isClosed()) {
      try {
        Socket socket = backend.accept();
        DaemonThreads.named("backend").newThread(() -> answer(socket)).start();
      } catch (IOException closed) {
        return;
      }
    }
  }

  private static void answer(Socket socket) {
    try (socket) {
      if (socket.getInputStream().read() == 0) {
        socket.getOutputStream().write(socket.getInetAddress().getAddress()[3]);
      }
    } catch (IOException e) {
      System.out.println("A connection broke: " + e.getMessage());
    }
  }
}

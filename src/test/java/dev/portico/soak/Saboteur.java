package dev.portico.soak;

import static dev.portico.testing.Cluster.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.portico.testing.Cluster;
import dev.portico.testing.HttpCall;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.coordination.v1.Lease;
import io.fabric8.kubernetes.api.model.coordination.v1.LeaseSpec;
import io.fabric8.kubernetes.api.model.discovery.v1.EndpointSlice;
import java.time.Duration;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;

/** Causes each fault, and waits until it is over. */
final class Saboteur {
  /** As a firewall's reload does it. The rules of the kubelet and the network plugin come back. */
  private static final String FLUSH =
      """
      rules=$(iptables-save)
      grep -q PORTICO- <<<"$rules"
      grep -v PORTICO- <<<"$rules" | iptables-restore --wait
      """;

  private final Cluster cluster;
  private final Stage stage;
  private final Timeline timeline;
  private final Map<String, Integer> expectedRestarts;

  Saboteur(Cluster cluster, Stage stage, Timeline timeline) {
    this.cluster = cluster;
    this.stage = stage;
    this.timeline = timeline;
    expectedRestarts = new ConcurrentHashMap<>(restarts());
  }

  Hit cause(Fault fault) {
    return switch (fault.kind()) {
      case KILL_LEADER -> killLeader(fault);
      case RESTART_API_SERVER -> stop(fault, "kube-apiserver");
      case STOP_ETCD -> stop(fault, "etcd");
      case KILL_AGENT -> killAgent(fault);
      case KILL_HAPROXY -> killHaproxy(fault);
      case FLUSH_IPTABLES -> flush(fault);
    };
  }

  /** No fault may make a process exit that it was not aimed at. */
  List<String> judgeRestarts() {
    Map<String, Integer> found = restarts();
    return found.equals(expectedRestarts)
        ? List.of()
        : List.of("the pods' restarts are " + found + ", not " + new TreeMap<>(expectedRestarts));
  }

  private Hit killLeader(Fault fault) {
    String leader = awaitLeader();
    return hit(
        fault, leader, Set.of(), () -> kill(leader), this::awaitLeader, () -> awaitBack(leader));
  }

  private Hit stop(Fault fault, String component) {
    return hit(
        fault,
        component,
        Set.of(),
        () -> Stage.sandbox("stop", component),
        () -> {
          timeline.sleepUntil(timeline.now().plus(fault.outage()));
          Stage.sandbox("start", component);
        },
        () -> {});
  }

  /** One that has an address to lose. */
  private Hit killAgent(Fault fault) {
    String node =
        fault.among(stage.nodes().stream().filter(Saboteur::announcesFromSteadyPool).toList());
    String pod = stage.agentOn(node).getMetadata().getName();
    return hit(
        fault, node, Census.announced(node), () -> kill(pod), () -> awaitBack(pod), () -> {});
  }

  private static boolean announcesFromSteadyPool(String node) {
    return Census.announced(node).stream().anyMatch(Cast.blockOf(Cast.STEADY_POOL)::contains);
  }

  private Hit killHaproxy(Fault fault) {
    String node = fault.among(stage.nodes());
    String pod = stage.proxyOn(node).getMetadata().getName();
    HttpCall direct = stage.toProxyPod(node, false);
    return hit(
        fault,
        node,
        Set.of(),
        () -> kill(pod),
        () -> {
          eventually(() -> assertThatThrownBy(direct::send));
          eventually(direct::send);
        },
        () -> {
          awaitBack(pod);
          eventually(() -> assertThat(readyProxies()).contains(pod));
          eventually(stage.toNodePort(node)::send);
        });
  }

  private Hit flush(Fault fault) {
    String node = fault.among(stage.nodes());
    return hit(
        fault,
        node,
        Census.announced(node),
        () -> Stage.onNode(node, FLUSH),
        () -> eventually(stage.toNodePort(node)::send),
        () -> {});
  }

  private Hit hit(
      Fault fault,
      String victim,
      Set<String> announced,
      Runnable strike,
      Runnable awaitRunning,
      Runnable awaitOver) {
    timeline.say(fault.kind() + " " + victim + (announced.isEmpty() ? "" : " " + announced));
    Duration start = timeline.now();
    strike.run();
    awaitRunning.run();
    Duration running = timeline.now();
    awaitOver.run();
    Hit hit = new Hit(fault.kind(), victim, announced, start, running, timeline.now());
    timeline.say(
        "%s is over after %s; it worked again after %s"
            .formatted(
                fault.kind(),
                Timeline.seconds(hit.over().minus(start)),
                Timeline.seconds(running.minus(start))));
    return hit;
  }

  private void kill(String pod) {
    Stage.sandbox("kill", Cluster.SYSTEM + "/" + pod);
    expectedRestarts.merge(pod, 1, Integer::sum);
  }

  private void awaitBack(String name) {
    eventually(
        () -> {
          Pod pod = cluster.own(Pod.class, name);
          assertThat(restartsOf(pod)).as(name).isGreaterThanOrEqualTo(expectedRestarts.get(name));
          assertThat(Stage.isReady(pod)).as("%s is ready", name).isTrue();
        });
  }

  /** Whoever renews the Lease from now on. */
  private String awaitLeader() {
    ZonedDateTime now = ZonedDateTime.now(ZoneOffset.UTC);
    AtomicReference<String> leader = new AtomicReference<>();
    eventually(
        () -> {
          LeaseSpec lease = cluster.own(Lease.class, "portico-operator").getSpec();
          assertThat(lease.getRenewTime()).as("the leader's renewal").isAfter(now);
          leader.set(lease.getHolderIdentity());
        });
    return leader.get();
  }

  private List<String> readyProxies() {
    return cluster
        .client()
        .resources(EndpointSlice.class)
        .inNamespace(Cluster.SYSTEM)
        .withLabel("kubernetes.io/service-name", Stage.PROXY_SERVICE)
        .list()
        .getItems()
        .stream()
        .flatMap(slice -> slice.getEndpoints().stream())
        .filter(endpoint -> endpoint.getConditions().getReady())
        .map(endpoint -> endpoint.getTargetRef().getName())
        .toList();
  }

  private Map<String, Integer> restarts() {
    Map<String, Integer> restarts = new TreeMap<>();
    stage.lastingPods().forEach(pod -> restarts.put(pod.getMetadata().getName(), restartsOf(pod)));
    return restarts;
  }

  private static int restartsOf(Pod pod) {
    return pod.getStatus().getContainerStatuses().get(0).getRestartCount();
  }
}

package dev.portico.soak;

import static dev.portico.testing.Cluster.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.portico.testing.Cluster;
import dev.portico.testing.HttpCall;
import io.fabric8.kubernetes.api.model.Pod;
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
final class FaultInjector {
  /** Removes Portico's rules, as a firewall reload would. All other rules stay. */
  private static final String FLUSH =
      """
      rules=$(iptables-save)
      grep -q PORTICO- <<<"$rules"
      grep -v PORTICO- <<<"$rules" | iptables-restore --wait
      """;

  private final Cluster cluster;
  private final SoakCluster sandbox;
  private final Timeline timeline;
  private final SoakDisturbances disturbances;
  private final Map<String, Integer> expectedRestarts;

  FaultInjector(Cluster cluster, SoakCluster sandbox, Timeline timeline) {
    this.cluster = cluster;
    this.sandbox = sandbox;
    this.timeline = timeline;
    disturbances = new SoakDisturbances(cluster, timeline);
    expectedRestarts = new ConcurrentHashMap<>(restarts());
  }

  FaultRecord inject(InjectedFault fault) {
    return switch (fault.kind()) {
      case KILL_LEADER -> killLeader(fault);
      case RESTART_API_SERVER -> stop(fault, "kube-apiserver");
      case STOP_ETCD -> stop(fault, "etcd");
      case KILL_AGENT -> killAgent(fault);
      case KILL_HAPROXY -> killHaproxy(fault);
      case FLUSH_IPTABLES -> flush(fault);
      case RELOADS ->
          injectAndAwait(
              fault,
              "every HAProxy pod",
              Set.of(),
              disturbances::reloadRepeatedly,
              () -> {},
              () -> {});
      case NOISY_TENANT ->
          injectAndAwait(
              fault, "", Set.of(), disturbances::createLoads, () -> {}, disturbances::deleteLoads);
    };
  }

  /** Only the containers that were killed may have restarted. */
  List<String> checkRestarts() {
    Map<String, Integer> found = restarts();
    return found.equals(expectedRestarts)
        ? List.of()
        : List.of("the pods' restarts are " + found + ", not " + new TreeMap<>(expectedRestarts));
  }

  private FaultRecord killLeader(InjectedFault fault) {
    String leader = awaitLeader();
    return injectAndAwait(
        fault,
        leader,
        Set.of(),
        () -> kill(leader),
        this::awaitLeader,
        () -> awaitRestarted(leader));
  }

  private FaultRecord stop(InjectedFault fault, String component) {
    return injectAndAwait(
        fault,
        component,
        Set.of(),
        () -> SoakCluster.sandbox("stop", component),
        () -> {
          timeline.sleepUntil(timeline.now().plus(fault.outage()));
          SoakCluster.sandbox("start", component);
        },
        () -> {});
  }

  /** Picks an agent that announces an address of the steady pool. */
  private FaultRecord killAgent(InjectedFault fault) {
    String node =
        fault.pickNode(
            sandbox.nodes().stream().filter(FaultInjector::announcesFromSteadyPool).toList());
    String pod = sandbox.agentOn(node).getMetadata().getName();
    return injectAndAwait(
        fault,
        node,
        SoakObserver.announced(node),
        () -> kill(pod),
        () -> awaitRestarted(pod),
        () -> {});
  }

  private static boolean announcesFromSteadyPool(String node) {
    return SoakObserver.announced(node).stream()
        .anyMatch(SoakObjects.blockOf(SoakObjects.STEADY_POOL)::contains);
  }

  private FaultRecord killHaproxy(InjectedFault fault) {
    String node = fault.pickNode(sandbox.nodes());
    String pod = sandbox.proxyOn(node).getMetadata().getName();
    HttpCall direct = sandbox.toProxyPod(node, false);
    return injectAndAwait(
        fault,
        node,
        Set.of(),
        () -> kill(pod),
        () -> {
          eventually(() -> assertThatThrownBy(direct::send));
          eventually(direct::send);
        },
        () -> {
          awaitRestarted(pod);
          eventually(() -> assertThat(readyProxies()).contains(pod));
          eventually(sandbox.toNodePort(node)::send);
        });
  }

  private FaultRecord flush(InjectedFault fault) {
    String node = fault.pickNode(sandbox.nodes());
    return injectAndAwait(
        fault,
        node,
        SoakObserver.announced(node),
        () -> SoakCluster.onNode(node, FLUSH),
        () -> eventually(sandbox.toNodePort(node)::send),
        () -> {});
  }

  private FaultRecord injectAndAwait(
      InjectedFault fault,
      String target,
      Set<String> announced,
      Runnable inject,
      Runnable awaitRunning,
      Runnable awaitRecovered) {
    timeline.print(fault.kind() + " " + target + (announced.isEmpty() ? "" : " " + announced));
    Duration start = timeline.now();
    inject.run();
    awaitRunning.run();
    Duration running = timeline.now();
    awaitRecovered.run();
    FaultRecord outcome =
        new FaultRecord(fault.kind(), target, announced, start, running, timeline.now());
    timeline.print(
        "%s: the cluster recovered after %s; the target ran again after %s"
            .formatted(
                fault.kind(),
                Timeline.seconds(outcome.recovered().minus(start)),
                Timeline.seconds(running.minus(start))));
    return outcome;
  }

  private void kill(String pod) {
    SoakCluster.sandbox("kill", Cluster.SYSTEM + "/" + pod);
    expectedRestarts.merge(pod, 1, Integer::sum);
  }

  private void awaitRestarted(String name) {
    eventually(
        () -> {
          Pod pod = cluster.own(Pod.class, name);
          assertThat(restartsOf(pod)).as(name).isGreaterThanOrEqualTo(expectedRestarts.get(name));
          assertThat(SoakCluster.isReady(pod)).as("%s is ready", name).isTrue();
        });
  }

  /** Waits for the next renewal of the Lease, and returns the holder's pod. */
  private String awaitLeader() {
    ZonedDateTime now = ZonedDateTime.now(ZoneOffset.UTC);
    AtomicReference<String> leader = new AtomicReference<>();
    eventually(
        () -> {
          LeaseSpec lease = sandbox.operatorLease();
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
        .withLabel("kubernetes.io/service-name", SoakCluster.PROXY_SERVICE)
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
    sandbox
        .permanentPods()
        .forEach(pod -> restarts.put(pod.getMetadata().getName(), restartsOf(pod)));
    return restarts;
  }

  private static int restartsOf(Pod pod) {
    return pod.getStatus().getContainerStatuses().get(0).getRestartCount();
  }
}

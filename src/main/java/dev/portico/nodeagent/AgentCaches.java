package dev.portico.nodeagent;

import dev.portico.api.NodeAgent;
import dev.portico.api.NodeAgentNames;
import dev.portico.api.ObjectKey;
import dev.portico.balancer.haproxy.HaproxyImage;
import dev.portico.kube.OperatorCaches;
import dev.portico.kube.PodEnvironment;
import dev.portico.kube.reconcile.Trigger;
import dev.portico.kube.watch.Index;
import dev.portico.kube.watch.WatchCache;
import dev.portico.kube.watch.WatchSpec;
import dev.portico.kube.watch.Watches;
import dev.portico.nodeagent.plan.AgentNode;
import dev.portico.nodeagent.plan.Installation;
import dev.portico.nodeagent.plan.Snapshot;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.apps.DaemonSet;
import io.javaoperatorsdk.operator.processing.event.source.EventSource;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** The caches that the NodeAgent's decisions are made from. */
@Singleton
final class AgentCaches {
  private enum Kind {
    AGENT,
    KUBE_PROXY
  }

  final WatchCache<NodeAgent> resources;
  final WatchCache<DaemonSet> daemonSets;

  private final OperatorCaches shared;
  private final Installation installation;
  private final Index<Kind, Pod> pods;

  AgentCaches(Watches watches, OperatorCaches shared, HaproxyImage image) {
    this.shared = shared;
    installation =
        new Installation(shared.namespace(), image.reference(), PodEnvironment.inherited());
    // Agents outlive a deleted CRD, and so must the operator.
    resources = watches.shared(NodeAgent.class);
    daemonSets =
        watches.add(
            WatchSpec.of(DaemonSet.class)
                .inNamespace(shared.namespace())
                .labelled(NodeAgentNames.LABEL)
                .prunedBy(set -> {})); // matching a dependent takes its managed fields
    pods = shared.pods().index(this::kind);
  }

  Snapshot snapshot(Optional<NodeAgent> resource) {
    return new Snapshot(
        installation,
        resource,
        daemonSets.get(shared.own(NodeAgentNames.AGENTS)),
        daemonSets.get(shared.own(NodeAgentNames.REMOVERS)),
        AgentNode.all(shared.nodes().list(), pods.get(Kind.AGENT)),
        pods.get(Kind.KUBE_PROXY).stream().map(ObjectKey::of).sorted().toList());
  }

  List<EventSource<?, NodeAgent>> eventSources() {
    return List.of(
        Trigger.on(daemonSets, change -> wake(true)),
        Trigger.on(
            shared.pods(), change -> wake(change.versions().anyMatch(pod -> !kind(pod).isEmpty()))),
        Trigger.on(
            shared.nodes(), change -> wake(change.alters(node -> AgentNode.of(node, List.of())))));
  }

  private Stream<ObjectKey> wake(boolean concerned) {
    return concerned ? Trigger.keys(resources.list()) : Stream.empty();
  }

  private List<Kind> kind(Pod pod) {
    String namespace = pod.getMetadata().getNamespace();
    Map<String, String> labels = pod.getMetadata().getLabels();
    if (namespace.equals(shared.namespace()) && labels.containsKey(NodeAgentNames.LABEL)) {
      return List.of(Kind.AGENT);
    }
    // A DaemonSet's pods have the first label, and static pods the second.
    boolean kubeProxy =
        namespace.equals("kube-system")
            && ("kube-proxy".equals(labels.get("k8s-app"))
                || "kube-proxy".equals(labels.get("component")));
    return kubeProxy ? List.of(Kind.KUBE_PROXY) : List.of();
  }
}

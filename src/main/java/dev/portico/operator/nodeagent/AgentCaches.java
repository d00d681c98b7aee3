package dev.portico.operator.nodeagent;

import dev.portico.api.NodeAgent;
import dev.portico.api.NodeAgentNames;
import dev.portico.api.agent.NodeReport;
import dev.portico.kube.watch.CacheIndex;
import dev.portico.kube.watch.WatchCache;
import dev.portico.kube.watch.WatchSpec;
import dev.portico.kube.watch.Watches;
import dev.portico.operator.cache.OperatorCaches;
import dev.portico.operator.nodeagent.rollout.AgentInstallation;
import dev.portico.operator.nodeagent.rollout.AgentNode;
import dev.portico.operator.nodeagent.rollout.AgentSnapshot;
import dev.portico.operator.workload.OperatorImage;
import dev.portico.operator.workload.PodEnvironment;
import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.apps.DaemonSet;
import io.fabric8.kubernetes.api.model.coordination.v1.Lease;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The caches that the NodeAgent's decisions are made from. */
@Singleton
final class AgentCaches {
  private enum Kind {
    AGENT,
    KUBE_PROXY
  }

  final WatchCache<NodeAgent> resources;
  final WatchCache<DaemonSet> daemonSets;
  final WatchCache<Lease> reports;

  private final OperatorCaches shared;
  private final AgentInstallation installation;
  private final CacheIndex<Kind, Pod> pods;

  AgentCaches(Watches watches, OperatorCaches shared, OperatorImage image) {
    this.shared = shared;
    installation =
        new AgentInstallation(shared.namespace(), image.reference(), PodEnvironment.inherited());
    // Agents outlive a deleted CRD, and so must the operator.
    resources = watches.shared(NodeAgent.class);
    daemonSets = shared.daemonSets();
    reports =
        watches.addSecondary(
            WatchSpec.of(Lease.class).inNamespace(shared.namespace()).labelled(NodeReport.LABEL),
            "node-reports");
    pods = shared.pods().index(this::kind);
  }

  AgentSnapshot snapshot(Optional<NodeAgent> resource) {
    return new AgentSnapshot(
        installation,
        resource,
        daemonSets.get(shared.own(NodeAgentNames.AGENTS)),
        daemonSets.get(shared.own(NodeAgentNames.REMOVERS)),
        AgentNode.all(shared.nodes().list(), pods.get(Kind.AGENT)),
        pods.get(Kind.KUBE_PROXY).stream().map(ObjectKey::of).sorted().toList(),
        reports.list().stream().map(NodeReport::of).toList());
  }

  /** Whether the pod is an agent, a remover or kube-proxy. */
  boolean isRelevant(Pod pod) {
    return !kind(pod).isEmpty();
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

package dev.portico.operator.nodeagent.rollout;

import dev.portico.api.NodeAgent;
import dev.portico.api.NodeAgentNames;
import dev.portico.api.agent.NodeReport;
import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.apps.DaemonSet;
import java.util.List;
import java.util.Optional;

/**
 * Everything that the plan is made from.
 *
 * @param resource empty if it went without waiting for its finalizer
 * @param kubeProxyPods those that carry kube-proxy's usual labels, sorted
 * @param reports of the agents whose nodes have faults
 */
public record AgentSnapshot(
    AgentInstallation installation,
    Optional<NodeAgent> resource,
    Optional<DaemonSet> agents,
    Optional<DaemonSet> removers,
    List<AgentNode> nodes,
    List<ObjectKey> kubeProxyPods,
    List<NodeReport> reports) {

  boolean isDeleting() {
    return resource.map(NodeAgent::isMarkedForDeletion).orElse(true);
  }

  /** While the status names a mode, a missing DaemonSet would be made again. */
  boolean statusNamesMode() {
    return resource.map(each -> each.statusOrEmpty().mode()).isPresent();
  }

  /** What an administrator annotates, and where problems are reported. */
  public HasMetadata subject() {
    return resource.<HasMetadata>map(found -> found).or(() -> agents).orElseThrow();
  }

  String annotation(String key) {
    return subject().getMetadata().getAnnotations().getOrDefault(key, "").strip();
  }

  /** The command that sets an annotation. */
  String annotate(String key, String value) {
    String object =
        resource.isPresent()
            ? "nodeagent " + NodeAgent.NAME
            : "-n " + installation.namespace() + " daemonset " + NodeAgentNames.AGENTS;
    return "`kubectl annotate --overwrite " + object + " " + key + "=" + value + "`";
  }
}

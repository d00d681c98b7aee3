package dev.portico.agent;

import dev.portico.agent.conntrack.ConntrackLimits;
import dev.portico.agent.iptables.Iptables;
import dev.portico.api.NodeAgentSpec;
import dev.portico.api.agent.NodeFault;
import dev.portico.api.agent.NodeReport;
import java.io.IOException;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/** Sets the node's conntrack limits, and collects its faults. */
final class NodeChecks {
  private final AgentProcess.Setup setup;
  private final List<Iptables> families;
  private final PodRanges podRanges;
  private volatile List<String> refusedLimits = List.of();
  private volatile Map<NodeFault, String> ofPlugin = Map.of();

  NodeChecks(AgentProcess.Setup setup, List<Iptables> families, PodRanges podRanges) {
    this.setup = setup;
    this.families = families;
    this.podRanges = podRanges;
  }

  /** Call it once rules are in force, since those load conntrack's module and its sysctls. */
  void run() throws IOException, InterruptedException {
    // Beside kube-proxy, the limits are kube-proxy's.
    if (setup.proxy().mode() == NodeAgentSpec.Mode.REPLACE) {
      refusedLimits = ConntrackLimits.ofThisNode(setup.netfilterSysctls()).apply();
    }
    ofPlugin = NetworkPlugins.faults(families);
  }

  /** Omits network plugin faults if the agent only announces, which works with any plugin. */
  NodeReport report(boolean servesServices) {
    Map<NodeFault, String> faults = new EnumMap<>(NodeFault.class);
    if (servesServices) {
      faults.putAll(ofPlugin);
      podRanges.mismatch().ifPresent(pods -> faults.put(NodeFault.PODS_OUTSIDE_NODE_RANGE, pods));
    }
    List<String> refused = refusedLimits;
    if (!refused.isEmpty()) {
      faults.put(NodeFault.CONNTRACK_NOT_TUNED, String.join(", ", refused));
    }
    return new NodeReport(setup.nodeName(), faults);
  }
}

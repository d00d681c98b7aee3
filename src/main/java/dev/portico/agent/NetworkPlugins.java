package dev.portico.agent;

import dev.portico.agent.iptables.Iptables;
import dev.portico.agent.iptables.rules.IptablesTable;
import dev.portico.agent.node.IpCommand;
import dev.portico.agent.services.NodeNetwork;
import dev.portico.api.agent.NodeFault;
import java.io.IOException;
import java.util.List;
import java.util.Map;

/** Recognises, by what they leave on a node, the plugins that route pods' traffic past iptables. */
final class NetworkPlugins {
  private NetworkPlugins() {}

  static Map<NodeFault, String> faults(List<Iptables> families)
      throws IOException, InterruptedException {
    NodeNetwork network = IpCommand.network();
    if (network.hasInterface("ovn-k8s-mp0")) {
      return Map.of(NodeFault.RULES_BYPASSED, "the interface ovn-k8s-mp0 is OVN-Kubernetes's");
    }
    if (network.hasInterface("bpfin.cali")) {
      return Map.of(
          NodeFault.RULES_MAY_BE_BYPASSED,
          "the interface bpfin.cali is Calico's eBPF data plane's");
    }
    // Chained behind another plugin, Cilium names no pod's interface and routes nothing.
    if (network.hasInterface("cilium_host")
        && network.kinds().keySet().stream().anyMatch(name -> name.startsWith("lxc"))
        && !ciliumMasquerades(families)) {
      return Map.of(
          NodeFault.RULES_MAY_BE_BYPASSED,
          "Cilium has no masquerading rule in iptables, as with eBPF host routing");
    }
    return Map.of();
  }

  /** While Cilium masquerades with iptables, it routes through the host's stack. */
  private static boolean ciliumMasquerades(List<Iptables> families)
      throws IOException, InterruptedException {
    for (Iptables iptables : families) {
      if (iptables
          .list(IptablesTable.NAT, "CILIUM_POST_nat")
          .orElse("")
          .contains("cilium masquerade")) {
        return true;
      }
    }
    return false;
  }
}

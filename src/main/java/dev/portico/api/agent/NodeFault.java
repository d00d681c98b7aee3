package dev.portico.api.agent;

import dev.portico.problem.ObjectField;
import dev.portico.problem.Problem;
import dev.portico.problem.Reason;
import io.fabric8.kubernetes.api.model.HasMetadata;

/** What an agent can find wrong with its node. The codes are the NodeAgent's reasons. */
public enum NodeFault {
  RULES_BYPASSED(
      Reason.RULES_BYPASSED,
      "pods' traffic to Services never meets Portico's rules",
      "Leave Services to the network plugin: use mode Alongside, and take the label"
          + " service.kubernetes.io/service-proxy-name off them"),
  RULES_MAY_BE_BYPASSED(
      Reason.RULES_MAY_BE_BYPASSED,
      "pods' traffic to Services probably never meets Portico's rules",
      "Have the plugin route through iptables (Cilium's bpf.hostLegacyRouting with iptables"
          + " masquerading, Calico's Iptables data plane), or leave Services to the plugin"),
  PODS_OUTSIDE_NODE_RANGE(
      Reason.PODS_OUTSIDE_NODE_RANGE,
      "pods lie outside the Node's podCIDRs, so the agent cannot tell them from outside clients",
      "Set spec.podCIDRs of the NodeAgent to the network plugin's ranges"),
  CONNTRACK_NOT_TUNED(
      Reason.CONNTRACK_NOT_TUNED,
      "the agent may not set conntrack's limits",
      "Set them in the node's own sysctl configuration");

  private final Reason reason;
  private final String fault;
  private final String remedy;

  NodeFault(Reason reason, String fault, String remedy) {
    this.reason = reason;
    this.fault = fault;
    this.remedy = remedy;
  }

  public String code() {
    return reason.code();
  }

  /** The problem of a NodeAgent, with the evidence from one of these nodes. */
  public Problem on(HasMetadata agent, String nodes, String evidence) {
    return reason.at(ObjectField.of(agent, ""), "on " + nodes + ", " + describe(evidence), remedy);
  }

  public String describe(String evidence) {
    return fault + " (" + evidence + ")";
  }

  public String remedy() {
    return remedy;
  }
}

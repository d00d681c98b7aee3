package dev.portico.packets;

import java.util.List;

/** One configuration, in the flags of both programs. */
enum LabSettings {
  USUAL(Lab.NODE, "--external-ips=all", "--detect-local-mode=NodeCIDR"),
  /** The agent's default for external IPs. The pod range leaves out {@link ClientLocation#POD}. */
  STRICT(
      Lab.NODE,
      "--masquerade-all --node-port-addresses=primary --pod-cidr=198.19.1.0/25"
          + " --pod-cidr=2001:db8:a1::/80",
      "--masquerade-all --nodeport-addresses=primary"
          + " --cluster-cidr=198.19.1.0/25,2001:db8:a1::/80"),
  NO_POD_DETECTION(
      Lab.BARE_NODE,
      "--external-ips=none --node-port-addresses=198.51.100.0/24",
      "--nodeport-addresses=198.51.100.0/24");

  private final String node;
  private final String agentFlags;
  private final String kubeProxyFlags;

  LabSettings(String node, String agentFlags, String kubeProxyFlags) {
    this.node = node;
    this.agentFlags = agentFlags;
    this.kubeProxyFlags = kubeProxyFlags;
  }

  String node() {
    return node;
  }

  List<String> flags(ProxyUnderTest proxy) {
    return List.of(proxy.choose(agentFlags, kubeProxyFlags).split(" "));
  }
}

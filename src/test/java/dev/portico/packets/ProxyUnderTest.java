package dev.portico.packets;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.testing.Cluster;
import dev.portico.testing.PorticoProcess;
import dev.portico.testing.net.HostedPortico;
import dev.portico.testing.net.KubeProxy;
import dev.portico.testing.net.NamespacedProcess;
import java.util.ArrayList;
import java.util.List;

/** The program under test. */
enum ProxyUnderTest {
  AGENT_ON_NFT("iptables-nft"),
  AGENT_ON_LEGACY("iptables-legacy"),
  /** On whichever backend the machine's iptables is. */
  KUBE_PROXY("iptables");

  private final String iptables;

  ProxyUnderTest(String iptables) {
    this.iptables = iptables;
  }

  /** A proxy that was started. */
  record Running(NamespacedProcess process, Runnable readiness) {
    /** Waits until its first rules are in place. */
    Running awaitReady() {
      readiness.run();
      return this;
    }
  }

  String iptables() {
    return iptables;
  }

  /** Marks a deliberate difference. Each one is in docs/kube-proxy-differences.md. */
  <T> T choose(T portico, T kubeProxy) {
    return this == KUBE_PROXY ? kubeProxy : portico;
  }

  /** Leaves the chain by which kubelet shows its backend. The agent is told nothing else. */
  void playKubelet(Testbed bed) {
    bed.iptables(iptables, "-t mangle -N KUBE-IPTABLES-HINT");
  }

  /** As the node's only proxy. */
  Running start(Testbed bed, LabSettings settings) {
    if (this != KUBE_PROXY) {
      return startAgent(bed, settings, "--mode=replace");
    }
    NamespacedProcess process =
        bed.node.start(
            "kube-proxy",
            KubeProxy.command(Lab.shared().adminKubeconfig, settings.node(), settings.flags(this)));
    return new Running(
        process,
        () ->
            Cluster.eventually(
                () ->
                    assertThat(
                            bed.peer(ClientLocation.NODE)
                                .get("127.0.0.1", 10_249, "/metrics")
                                .body()
                                .lines())
                        .filteredOn(
                            line ->
                                line.matches(
                                    "kubeproxy_sync_proxy_rules_last_timestamp_seconds\\S*"
                                        + " [1-9].*"))
                        .hasSize(TestFamily.values().length)));
  }

  /** As an administrator would on a node, with no API server. */
  static void removeAgentRules(Testbed bed) {
    bed.node.run("", PorticoProcess.command("agent", "--remove", "--once")).orThrow();
  }

  static Running startAgent(Testbed bed, LabSettings settings, String... more) {
    List<String> arguments = new ArrayList<>(List.of("agent", "--node-name=" + settings.node()));
    arguments.addAll(settings.flags(AGENT_ON_NFT));
    arguments.addAll(List.of(more));
    HostedPortico agent =
        HostedPortico.start(
            bed.node, Lab.shared().agentKubeconfig(), arguments.toArray(String[]::new));
    return new Running(agent.process(), agent::awaitReady);
  }
}

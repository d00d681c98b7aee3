package dev.portico.e2e;

import static dev.portico.e2e.Agents.AGENT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.testing.Cluster;
import dev.portico.testing.HttpCall;
import dev.portico.testing.SteadyRequests;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The steps of docs/node-agent.md, under traffic. The way back comes first, to get kube-proxy. */
@Tag("slow")
class KubeProxyMoveE2E {
  private static final String NAMESPACE = "move";

  /** The first words of the chains that have a rule for the Service's address. */
  private static List<String> servedBy(String node) {
    String destination = "-d " + Agents.clusterIp(NAMESPACE) + "/32";
    return Agents.rules(node)
        .lines()
        .filter(rule -> rule.contains(destination))
        .map(rule -> rule.split("[ -]+", -1)[2])
        .distinct()
        .toList();
  }

  private static void assertServedBy(String... prefixes) {
    for (String node : Sandbox.nodes()) {
      Cluster.eventually(() -> assertThat(servedBy(node)).containsExactlyInAnyOrder(prefixes));
    }
  }

  @Test
  void aLiveClusterMovesToKubeProxyAndBackWithoutLosingARequest() throws Exception {
    HttpCall call = Agents.echo(NAMESPACE);
    try (SteadyRequests requests = new SteadyRequests(call)) {
      Sandbox.run("start", "kube-proxy");
      assertServedBy("KUBE", "PORTICO");
      AGENT.apply(Agents.ALONGSIDE);
      AGENT.confirm();
      AGENT.await("Ready", "Ready");
      assertServedBy("KUBE");
      requests.assertNoneLost();

      Sandbox.kubectl("", "delete", "nodeagent", "cluster", "--wait=false");
      AGENT.awaitGone();
      Sandbox.nodes().forEach(node -> assertThat(Agents.rules(node)).doesNotContain("PORTICO"));
      requests.assertNoneLost();

      Agents.rollOut(Agents.REPLACE);
      assertServedBy("KUBE", "PORTICO");
      Sandbox.run("stop", "kube-proxy");
      requests.assertNoneLost();
    }

    // kube-proxy's rules now lead to pods that are gone.
    Sandbox.restart(NAMESPACE, "echo", "app=echo");
    try (SteadyRequests requests = new SteadyRequests(call)) {
      Agents.rollOut(Agents.REPLACE + ", removeKubeProxyRules: true");
      assertServedBy("PORTICO");
      for (String node : Sandbox.nodes()) {
        assertThat(Agents.rules(node))
            .doesNotContain("KUBE-SERVICES", "KUBE-SVC-", "KUBE-SEP-", "KUBE-FORWARD")
            .as("the kubelet's")
            .contains("KUBE-IPTABLES-HINT");
        Cluster.eventually(
            () -> Sandbox.run("node", node, "curl", "-fm2", "http://127.0.0.1:10256/healthz"));
      }
      requests.assertNoneLost();
    }
    Agents.rollOut(Agents.REPLACE);
  }
}

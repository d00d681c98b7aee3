package dev.portico.e2e;

import static dev.portico.e2e.Sandbox.CLUSTER;

import dev.portico.api.NodeAgentNames;
import dev.portico.problem.ObjectKey;
import dev.portico.testing.Cluster;
import dev.portico.testing.HttpCall;
import dev.portico.testing.NodeAgents;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.Service;
import java.util.List;

/** The node agents of a sandbox that was started with --no-kube-proxy. */
final class Agents {
  static final NodeAgents AGENT = new NodeAgents(CLUSTER);
  static final String ALONGSIDE =
      "podCIDRs: "
          + SandboxFamily.yaml(SandboxFamily.all().stream().map(SandboxFamily::podRange).toList());
  static final String REPLACE = ALONGSIDE + ", mode: Replace, apiServer: 'https://192.0.2.1:6443'";

  private Agents() {}

  static void rollOut(String spec) {
    AGENT.apply(spec);
    AGENT.await("Ready", "Ready");
  }

  static List<Pod> pods() {
    return Sandbox.pods(Cluster.SYSTEM, NodeAgentNames.LABEL);
  }

  /** Of both families. */
  static String rules(String node) {
    return Sandbox.run("node", node, "sh", "-c", "iptables-save && ip6tables-save");
  }

  /** The nodes that answer for a pool's address. */
  static List<String> holders(String address) {
    return Sandbox.nodes().stream()
        .filter(node -> Sandbox.run("node", node, "ip", "address").contains(address + "/"))
        .toList();
  }

  /** The client's connections to a cluster IP are spread over all nodes. */
  static HttpCall echo(String namespace) {
    Sandbox.deployEcho(namespace, "echo");
    HttpCall call = HttpCall.to(clusterIp(namespace), 80);
    for (String node : Sandbox.nodes()) {
      Cluster.eventually(
          () -> Sandbox.run("node", node, "curl", "-fm2", "http://" + clusterIp(namespace)));
    }
    return call;
  }

  static String clusterIp(String namespace) {
    return CLUSTER.get(Service.class, new ObjectKey(namespace, "echo")).getSpec().getClusterIP();
  }
}

package dev.portico.packets;

import dev.portico.testing.Cluster;
import dev.portico.testing.ControlPlane;
import dev.portico.testing.Manifests;
import dev.portico.testing.Processes;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;

/**
 * The API server that all packet tests share. No operator runs, so nothing edits their Services.
 */
final class Lab {
  static final String NODE = "node";

  /** A second name for the node, under which it has no pod CIDRs. */
  static final String BARE_NODE = "bare";

  private static Lab shared;

  final ControlPlane controlPlane =
      new ControlPlane(Processes.LOGS.resolve("packets-" + System.currentTimeMillis()));
  final Cluster cluster = controlPlane.cluster();
  final Path adminKubeconfig = controlPlane.adminKubeconfig(server());

  private final Map<String, CaseTable> tables = new HashMap<>();

  private Lab() {
    addNode(NODE, "{podCIDRs: [198.19.1.0/24, '2001:db8:a1::/64']}");
    addNode(BARE_NODE, "{}");
  }

  static synchronized Lab shared() {
    if (shared == null) {
      shared = new Lab();
    }
    return shared;
  }

  /** With exactly the agent's rights. */
  Path agentKubeconfig() {
    return controlPlane.kubeconfigOf("portico-agent", server());
  }

  /** The cases of a file in resources/packets. Their Services are created the first time. */
  CaseTable table(String file) {
    return tables.computeIfAbsent(file, key -> new CaseTable(cluster, file, shape -> shape));
  }

  TestService service(String name, String loadBalancerSpec) {
    return new TestService(cluster, name, TestService.Shape.loadBalancer(loadBalancerSpec));
  }

  /** The patch is YAML. */
  void patchNode(String patch) {
    cluster.client().nodes().withName(NODE).patch(PatchContext.of(PatchType.JSON_MERGE), patch);
  }

  private String server() {
    return "https://127.0.0.1:" + controlPlane.port();
  }

  private void addNode(String name, String spec) {
    cluster
        .client()
        .resource(
            Manifests.parse(
                Node.class,
                """
                metadata: {name: %s, labels: {topology.kubernetes.io/zone: here}}
                spec: %s
                status: {addresses: [{type: InternalIP, address: %s}, {type: InternalIP, address: '%s'}]}
                """,
                name,
                spec,
                ClientLocation.HOST.address(TestFamily.IPv4),
                ClientLocation.HOST.address(TestFamily.IPv6)))
        .create();
  }
}

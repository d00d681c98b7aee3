package dev.portico.e2e;

import static dev.portico.e2e.Sandbox.CLUSTER;
import static dev.portico.testing.Cluster.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.portico.api.AddressPool;
import dev.portico.testing.AddressRace;
import dev.portico.testing.Cluster;
import dev.portico.testing.HttpCall;
import dev.portico.testing.HttpLink;
import dev.portico.testing.PoolManifests;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.coordination.v1.Lease;
import java.net.ConnectException;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** For a sandbox from {@code up --nodes 3 --no-kube-proxy}. */
class AddressPoolE2E {
  private static final String POOLED = "192.0.2.180";
  private static final String NODE = "192.0.2.11";
  private static final String POLICY = "kubernetes/external-ip-policy";

  @AfterAll
  static void removeAll() {
    Sandbox.kubectl("", "delete", "--ignore-not-found", "--kustomize", POLICY);
    for (String namespace : List.of("rogue", "fair", "race")) {
      Sandbox.kubectl("", "delete", "--ignore-not-found", "--wait=false", "namespace", namespace);
    }
    Sandbox.kubectl(
        "", "delete", "--ignore-not-found", "--wait=false", "addresspool", "fair", "race");
  }

  @ParameterizedTest
  @MethodSource("dev.portico.e2e.SandboxFamily#all")
  void anAddressIsAnnouncedAndLeavesACordonedNodeWithItsConnections(SandboxFamily family) {
    String address = family.segment() + 230;
    Sandbox.deployEcho("fair", "fair");
    AddressPool pool =
        PoolManifests.pool("cordon", "addresses: ['%s'], assignment: OnRequest".formatted(address));
    Service service =
        PoolManifests.service(
            "fair/cordon",
            "type: LoadBalancer, loadBalancerClass: portico.dev/pool, selector: {app: fair},"
                + " ipFamilyPolicy: PreferDualStack, ports: [{port: 8099, targetPort: web}]",
            "portico.dev/address-pool: cordon");
    CLUSTER.apply(pool, service);
    HttpCall call = HttpCall.to(address, 8099);
    eventually(() -> assertThat(Agents.holders(address)).hasSize(1));
    eventually(() -> assertThat(Sandbox.pod(call)).startsWith("fair-"));
    eventually(
        () -> assertThat(PoolManifests.reason(CLUSTER.reread(service))).isEqualTo("Assigned"));
    String first = Agents.holders(address).get(0);

    try (HttpLink link = call.connect()) {
      String answer = link.send(call).body();
      Sandbox.kubectl("", "cordon", first);
      eventually(() -> assertThat(Agents.holders(address)).hasSize(1).doesNotContain(first));
      assertThat(Sandbox.pod(call)).startsWith("fair-");
      assertThat(link.send(call).body()).isEqualTo(answer);
    } finally {
      Sandbox.kubectl("", "uncordon", first);
      CLUSTER.deleteAndWait(service, pool);
    }
  }

  @Test
  @Tag("slow")
  void aClaimOutsideATenantsPoolsGetsNoTrafficAndThePolicyRefusesTheNext() {
    Sandbox.deployEcho("rogue", "rogue");
    Sandbox.deployEcho("fair", "fair");
    CLUSTER.apply(
        PoolManifests.pool(
            "fair",
            "addresses: [%s], allowExternalIPs: true, allowedNamespaces: [fair]"
                .formatted(POOLED)));
    // The older of the two, and on addresses whose packets do reach a node.
    Service rogue = claim("rogue", "claim", POOLED + ", " + NODE);
    CLUSTER.apply(rogue, claim("fair", "claim", POOLED));

    String clusterIp = CLUSTER.reread(rogue).getSpec().getClusterIP();
    eventually(() -> assertThat(podAt(POOLED)).startsWith("fair-"));
    eventually(() -> assertThat(podAt(clusterIp)).startsWith("rogue-"));
    for (int tries = 0; tries < 10; tries++) {
      assertThat(podAt(POOLED)).startsWith("fair-");
      assertThatThrownBy(() -> podAt(NODE)).hasRootCauseInstanceOf(ConnectException.class);
    }
    PoolManifests.awaitEvent(
        CLUSTER, rogue, "ExternalIPNotAllowed", NODE + " is in no AddressPool");
    PoolManifests.awaitEvent(CLUSTER, rogue, "ExternalIPNotAllowed", "not allow namespace rogue");

    Sandbox.kubectl("", "apply", "--kustomize", POLICY);
    eventually(
        () ->
            assertThatThrownBy(
                    () -> CLUSTER.client().resource(claim("rogue", "next", NODE)).dryRun().create())
                .hasMessageContaining(NODE + " is in no AddressPool"));
  }

  @Test
  @Tag("slow")
  void twoHundredServicesShareOutAHundredAddressesThoughTheOperatorIsKilled() {
    AddressRace.run(CLUSTER, "race", () -> Sandbox.run("kill", Cluster.SYSTEM + "/" + leader()));
  }

  private static String leader() {
    return CLUSTER.own(Lease.class, "portico-operator").getSpec().getHolderIdentity();
  }

  private static Service claim(String namespace, String name, String addresses) {
    return PoolManifests.service(
        namespace + "/" + name,
        "selector: {app: %s}, ports: [{port: 8099, targetPort: web}], externalIPs: [%s]"
            .formatted(namespace, addresses));
  }

  private static String podAt(String address) {
    return Sandbox.pod(HttpCall.to(address, 8099));
  }
}

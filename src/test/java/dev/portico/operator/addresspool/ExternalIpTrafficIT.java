package dev.portico.operator.addresspool;

import static dev.portico.testing.Cluster.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.portico.problem.ObjectKey;
import dev.portico.testing.Cluster;
import dev.portico.testing.Manifests;
import dev.portico.testing.PoolManifests;
import dev.portico.testing.Processes;
import dev.portico.testing.Rig;
import dev.portico.testing.net.HostedPortico;
import dev.portico.testing.net.KubeProxy;
import dev.portico.testing.net.NamespacedProcess;
import dev.portico.testing.net.Network;
import dev.portico.testing.net.NetworkHost;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Service;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A client, a node with the agent or kube-proxy, and a pod with one port for each Service. */
class ExternalIpTrafficIT {
  private static final String POOLED = "198.19.99.181";
  private static final String BYSTANDER = "198.19.99.189";
  private static final String POD = "198.19.251.2";
  private static final String POOL =
      "addresses: [%s], allowExternalIPs: true, allowedNamespaces: [%s], announcement: {mode:"
          + " Routed}";

  private final Rig rig = Rig.shared();
  private final Cluster cluster = rig.cluster;
  private final Network network = new Network(Processes.LOGS.resolve("external-ips"));
  private final NetworkHost client = network.host("client");
  private final NetworkHost node = network.host("node");
  private final NetworkHost pod = network.host("pod");
  private final List<HasMetadata> made = new ArrayList<>();

  @AfterEach
  void removeAll() {
    network.close();
    cluster.deleteAndWait(made.toArray(HasMetadata[]::new));
  }

  @Test
  void onlyAClaimThatAPoolAllowsGetsTraffic() {
    connectNetwork();
    answer(BYSTANDER, 80, "bystander");
    Service rogue = claim("claim-rogue/web", 8001, POOLED + ", " + BYSTANDER);
    Service first = claim("claim-fair/a", 8002, POOLED);
    claim("claim-fair/b", 8003, POOLED);
    make(PoolManifests.pool("claims", POOL.formatted(POOLED, "claim-fair")));
    startAgent();

    awaitAnswer(POOLED, "claim-fair/a");
    awaitAnswer(cluster.reread(rogue).getSpec().getClusterIP(), "claim-rogue/web");
    assertThat(call(BYSTANDER)).isEqualTo("bystander");

    cluster.delete(first);
    awaitAnswer(POOLED, "claim-fair/b");

    cluster.apply(PoolManifests.pool("claims", POOL.formatted(POOLED, "claim-rogue")));
    awaitAnswer(POOLED, "claim-rogue/web");
    assertThat(call(BYSTANDER)).isEqualTo("bystander");

    cluster.apply(PoolManifests.pool("claims", POOL.formatted(POOLED, "nobody")));
    eventually(() -> assertThat(call(POOLED)).containsAnyOf("unreachable", "timed out"));
  }

  @Test
  @Tag("slow")
  void besideKubeProxyOnlyThePolicyStopsAClaim() {
    connectNetwork();
    answer(BYSTANDER, 80, "bystander");
    make(PoolManifests.pool("claims", POOL.formatted(POOLED, "claim-fair")));
    startKubeProxy();
    Service rogue = claim("claim-rogue/web", 8001, BYSTANDER);
    awaitAnswer(BYSTANDER, "claim-rogue/web");
    cluster.delete(rogue);

    Runnable claimAgain = () -> cluster.client().resource(rogue).dryRun().create();
    cluster.kubectl("", "apply", "--kustomize", ExternalIpAdmissionIT.POLICY).orThrow();
    try {
      eventually(() -> assertThatThrownBy(claimAgain::run).hasMessageContaining("no AddressPool"));
      claim("claim-fair/a", 8002, POOLED);

      awaitAnswer(POOLED, "claim-fair/a");
      awaitAnswer(BYSTANDER, "bystander");
    } finally {
      cluster.kubectl("", "delete", "--kustomize", ExternalIpAdmissionIT.POLICY).orThrow();
      eventually(claimAgain::run);
    }
  }

  private void connectNetwork() {
    client.cable("eth0", node, "eth0");
    client.addAddresses("eth0", "192.0.2.1/24");
    node.addAddresses("eth0", "192.0.2.11/24");
    node.cable("pod0", pod, "eth0");
    node.addAddresses("pod0", "198.19.251.1/24");
    pod.addAddresses("eth0", POD + "/24", BYSTANDER + "/32");
    client.ip("route add default via 192.0.2.11");
    pod.ip("route add default via 198.19.251.1");
    node.ip("route add " + BYSTANDER + " via " + POD);
    node.enableForwarding();
  }

  private void startAgent() {
    make(Manifests.parse(Node.class, "metadata: {name: claims}"));
    int api = rig.controlPlane.port();
    node.importPort(api);
    Path kubeconfig = rig.controlPlane.kubeconfigOf("portico-agent", "https://127.0.0.1:" + api);
    HostedPortico.start(node, kubeconfig, "agent", "--node-name", "claims", "--mode", "replace")
        .awaitReady();
  }

  private void startKubeProxy() {
    String manifest =
        "metadata: {name: claims}\nstatus: {addresses: [{type: InternalIP, address: 192.0.2.11}]}";
    made.add(cluster.client().resource(Manifests.parse(Node.class, manifest)).create());
    int api = rig.controlPlane.port();
    node.importPort(api);
    Path kubeconfig = rig.controlPlane.adminKubeconfig("https://127.0.0.1:" + api);
    node.start("kube-proxy", KubeProxy.command(kubeconfig, "claims", List.of()));
  }

  private Service claim(String key, int podPort, String addresses) {
    ObjectKey parsed = ObjectKey.parse(key);
    cluster.namespace(parsed.namespace());
    answer(POD, podPort, key);
    make(Manifests.endpoints(parsed, "http", POD, podPort));
    return make(
        PoolManifests.service(
            key, "ports: [{name: http, port: 80}], externalIPs: [" + addresses + "]"));
  }

  private void answer(String address, int port, String name) {
    String listen = "TCP4-LISTEN:%d,bind=%s,fork".formatted(port, address);
    NamespacedProcess server =
        pod.start("server", List.of("socat", "-d", "-d", listen, "SYSTEM:echo " + name));
    eventually(() -> assertThat(server.log("listening on")).isNotEmpty());
  }

  private void awaitAnswer(String address, String name) {
    eventually(() -> assertThat(call(address)).isEqualTo(name));
  }

  private String call(String address) {
    String target = "TCP4:" + address + ":80,connect-timeout=2";
    return client.run("", List.of("socat", "-u", target, "-")).output().strip();
  }

  private <T extends HasMetadata> T make(T object) {
    cluster.apply(object);
    made.add(object);
    return object;
  }
}

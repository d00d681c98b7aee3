package dev.portico.agent.layer2;

import static dev.portico.testing.Cluster.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.api.AddressPool;
import dev.portico.testing.Cluster;
import dev.portico.testing.Manifests;
import dev.portico.testing.NodeAgents;
import dev.portico.testing.Processes;
import dev.portico.testing.Rig;
import dev.portico.testing.net.HostedPortico;
import dev.portico.testing.net.NamespacedProcess;
import dev.portico.testing.net.Network;
import dev.portico.testing.net.NetworkHost;
import dev.portico.testing.net.Relay;
import dev.portico.testing.net.Segment;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.coordination.v1.Lease;
import io.fabric8.kubernetes.api.model.discovery.v1.EndpointSlice;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * Three nodes with real agents, a client and a backend on one segment. The backend answers with the
 * source address that it sees, which is that of the node that the client reached.
 */
final class Lan implements AutoCloseable {
  static final String NAMESPACE = "announce";

  final Rig rig = Rig.shared();
  final Cluster cluster = rig.cluster;
  final Network network = new Network(Processes.LOGS.resolve("lan-" + System.currentTimeMillis()));
  final Segment segment = network.segment("lan");
  final NetworkHost client = plug("client", 1);
  final List<Member> members;

  private final Path kubeconfig =
      rig.controlPlane.kubeconfigOf(
          "portico-agent", "https://127.0.0.1:" + rig.controlPlane.port());

  final class Member {
    final int number;
    final String name;
    final NetworkHost host;
    HostedPortico agent;

    private final Relay api;
    private boolean reachesApi = true;

    Member(int number) {
      this.number = number;
      name = "announce" + number;
      host = plug(name, 10 + number);
      host.enableForwarding();
      api = host.importPort(rig.controlPlane.port());
      cluster.apply(node(""));
      start();
    }

    Node node(String moreLabels) {
      return Manifests.parse(
          Node.class, "metadata: {name: %s, labels: {lan: announce, %s}}", name, moreLabels);
    }

    void start() {
      String mode = number == 1 ? "replace" : "alongside";
      agent = HostedPortico.start(host, kubeconfig, "agent", "--node-name", name, "--mode", mode);
    }

    void setApi(boolean reachable) {
      if (reachable && !reachesApi) {
        api.restore();
      } else if (!reachable) {
        api.cut();
      }
      reachesApi = reachable;
    }

    List<String> held() {
      return Pattern.compile("(\\S+)/\\d+ metric 28783")
          .matcher(host.ip("address show"))
          .results()
          .map(match -> match.group(1))
          .toList();
    }

    double role(String label) {
      return agent.metric("portico_announce_addresses", '"' + label + '"');
    }

    @Override
    public String toString() {
      return name;
    }
  }

  Lan() {
    NetworkHost backend = plug("backend", 2);
    for (String listen : List.of("TCP4-LISTEN:8080", "TCP6-LISTEN:8080,ipv6only")) {
      backend.start(
          "echo", List.of("socat", listen + ",fork,reuseaddr", "SYSTEM:echo $SOCAT_PEERADDR; cat"));
    }
    cluster.namespace(NAMESPACE);
    cluster.apply(
        Manifests.parse(
            AddressPool.class,
            """
            metadata: {name: announce}
            spec:
              addresses: [203.0.113.100-203.0.113.220, '2001:db8:a::100/120', 198.51.100.253]
              allowedNamespaces: [announce]
              assignment: OnRequest
              allowExternalIPs: true
              announcement: {nodeSelector: {lan: announce}}
            """));
    members = IntStream.rangeClosed(1, 3).mapToObj(Member::new).toList();
  }

  /** Undoes every fault, and waits until each agent would take an address. */
  void heal() {
    for (Member member : members) {
      member.setApi(true);
      segment.setConnected(member.host, true);
      cluster.apply(member.node(""));
      if (!member.agent.process().isRunning()) {
        member.start();
      }
    }
    for (Member member : members) {
      eventually(() -> assertThat(member.role("holding") + member.role("standby")).isEqualTo(2));
    }
  }

  /** A dual-stack Service on port 80. The rest of its spec is YAML. */
  Service serve(String name, String annotations, String spec) {
    Service service =
        Manifests.parse(
            Service.class,
            """
            metadata:
              {namespace: announce, name: %s, annotations: {%s}, labels: {service.kubernetes.io/service-proxy-name: portico}}
            spec: {ipFamilyPolicy: RequireDualStack, ports: [{port: 80}], %s}
            """,
            name,
            annotations,
            spec);
    cluster.apply(service);
    return service;
  }

  /** The backend, as if it ran on this node. */
  void setEndpoints(String service, String node) {
    Map.of("IPv4", "203.0.113.2", "IPv6", "2001:db8:a::2")
        .forEach(
            (family, address) ->
                cluster.apply(
                    Manifests.parse(
                        EndpointSlice.class,
                        """
                        metadata: {namespace: announce, name: %s-%s, labels: {kubernetes.io/service-name: %1$s}}
                        addressType: %s
                        ports: [{name: '', port: 8080}]
                        endpoints: [{addresses: ['%s'], nodeName: %s}]
                        """,
                        service,
                        family.toLowerCase(Locale.ROOT),
                        family,
                        address,
                        node)));
  }

  Processes.Result call(String address, int port) {
    return client.run(
        "", List.of("socat", "-t5", "-", target(address, port) + ",connect-timeout=0.5"));
  }

  /** The node that a new connection goes through. */
  Member reached(String address) {
    String source = call(address, 80).orThrow().strip().replace("]", "");
    return members.get(source.charAt(source.length() - 1) - '1');
  }

  /** A connection that echoes lines. */
  NamespacedProcess connect(String address) {
    NamespacedProcess connection =
        client.converse("call", List.of("socat", "-", target(address, 80)));
    connection.readLine();
    return connection;
  }

  List<Member> holders(String address) {
    return members.stream().filter(member -> member.held().contains(address)).toList();
  }

  /** Waits until one node has the address, and the client reaches that one. */
  Member awaitOwner(String address) {
    AtomicReference<Member> owner = new AtomicReference<>();
    eventually(
        () -> {
          owner.set(reached(address));
          assertThat(holders(address)).containsExactly(owner.get());
        });
    return owner.get();
  }

  void awaitCondition(Service service, String reason, String words) {
    eventually(
        () ->
            assertThat(cluster.reread(service).getStatus().getConditions())
                .filteredOn(each -> each.getType().equals("portico.dev/Announced"))
                .singleElement()
                .satisfies(each -> assertThat(each.getReason()).isEqualTo(reason))
                .satisfies(each -> assertThat(each.getMessage()).contains(words)));
  }

  List<Lease> leases() {
    return new NodeAgents(cluster).announcerLeases();
  }

  @Override
  public void close() {
    network.close();
    cluster.kubectl("", "-n", NAMESPACE, "delete", "services,endpointslices", "--all").orThrow();
    cluster.kubectl("", "delete", "addresspool", "announce").orThrow();
    members.forEach(member -> cluster.delete(member.node("")));
    leases().forEach(cluster::delete);
  }

  private NetworkHost plug(String name, int number) {
    NetworkHost host = network.host(name);
    segment.plug(host, "eth0", "203.0.113." + number + "/24", "2001:db8:a::" + number + "/64");
    return host;
  }

  private static String target(String address, int port) {
    return "TCP:" + (address.contains(":") ? "[" + address + "]" : address) + ":" + port;
  }
}

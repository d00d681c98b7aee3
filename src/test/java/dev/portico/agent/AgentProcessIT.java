package dev.portico.agent;

import static dev.portico.testing.Cluster.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.agent.node.NodeCaches;
import dev.portico.agent.services.ServiceBuilding;
import dev.portico.api.NodeAgentNames;
import dev.portico.api.agent.NodeFault;
import dev.portico.api.agent.NodeReport;
import dev.portico.testing.Cluster;
import dev.portico.testing.ControlPlane;
import dev.portico.testing.HttpAnswer;
import dev.portico.testing.HttpCall;
import dev.portico.testing.Manifests;
import dev.portico.testing.PorticoProcess;
import dev.portico.testing.Processes;
import dev.portico.testing.Rig;
import dev.portico.testing.net.HostedPortico;
import dev.portico.testing.net.NamespacedProcess;
import dev.portico.testing.net.Network;
import dev.portico.testing.net.NetworkHost;
import io.fabric8.kubernetes.api.model.Event;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.coordination.v1.Lease;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The agent's process, in what is not a matter of packets. */
class AgentProcessIT {
  private static final String UDP_PORT = "{name: '', protocol: UDP, port: 5353}";

  private final ControlPlane controlPlane = Rig.shared().controlPlane;
  private final Cluster cluster = controlPlane.cluster();
  private final Network network = new Network(Processes.LOGS.resolve("agent"));
  private final NetworkHost host = network.host("node");
  private final List<HasMetadata> made = new ArrayList<>();

  @AfterEach
  void close() {
    network.close();
    made.add(report());
    cluster.delete(made.toArray(HasMetadata[]::new));
  }

  @Test
  void followsKubeletsBackendAndWaitsOutAHeldLockWithNothingLost() {
    host.shell(
        """
        iptables-legacy -t mangle -N KUBE-IPTABLES-HINT
        iptables-nft -t nat -N PORTICO-SERVICES
        """);
    ServiceBuilding dns = ServiceBuilding.of("locked", "ports: [{port: 53, protocol: UDP}]");
    String clusterIp = apply(dns.slice("IPv4", UDP_PORT, "198.19.0.1", "198.19.0.2"));
    HostedPortico agent = start("--resync-seconds", "1");
    int healthPort = host.exportPort(10266);
    assertThat(host.run("iptables-legacy-save")).contains("198.19.0.1:5353");
    eventually(() -> assertThat(host.shell("iptables-nft-save")).doesNotContain("PORTICO"));
    track(clusterIp, "198.19.0.1", 0);
    track(clusterIp, "198.19.0.2", 0);

    NamespacedProcess holder =
        host.converse("lock", List.of("flock", "/run/xtables.lock", "-c", "echo held; exec cat"));
    assertThat(holder.readLine()).isEqualTo("held");
    apply(dns.slice("IPv4", UDP_PORT, "198.19.0.2"));
    eventually(
        () ->
            assertThat(agent.metric("portico_agent_restore_failures_total", "lock")).isPositive());
    assertThat(get(healthPort, "/livez").status()).isEqualTo(503);
    assertThat(flows()).contains("198.19.0.1");

    holder.close();
    eventually(() -> assertThat(flows()).contains("198.19.0.2").doesNotContain("198.19.0.1"));
    assertThat(host.run("iptables-legacy-save")).doesNotContain("198.19.0.1:5353");
    eventually(() -> assertThat(get(healthPort, "/livez").status()).isEqualTo(200));
    eventually(() -> assertThat(agent.metric("portico_agent_udp_flows_deleted_total")).isOne());
    assertThat(agent.metric("portico_agent_refused_services")).isZero();
    assertThat(agent.metric("portico_agent_repairs_total")).isZero();
  }

  @Test
  void theFlowsOfHundredsOfUdpEndpointsGoTogether() {
    ServiceBuilding dns = ServiceBuilding.of("many", "ports: [{port: 53, protocol: UDP}]");
    String[] pods =
        IntStream.rangeClosed(1, 201).mapToObj(i -> "198.19.0." + i).toArray(String[]::new);
    String clusterIp = apply(dns.slice("IPv4", UDP_PORT, pods));
    HostedPortico agent = start();
    host.shell(
        ("for i in $(seq 201); do conntrack -I -p udp -t 600 -s 192.0.2.9 -d %s --sport $i --dport"
                + " 53 -r 198.19.0.$i -q 192.0.2.9 --reply-port-src 5353 --reply-port-dst $i --zone"
                + " $((i %% 2)); done")
            .formatted(clusterIp));

    apply(dns.slice("IPv4", UDP_PORT, "198.19.0.201"));

    eventually(
        () -> assertThat(agent.metric("portico_agent_udp_flows_deleted_total")).isEqualTo(200));
    assertThat(flows()).containsOnlyOnce("dport=53 ").contains("198.19.0.201");
    assertThat(agent.metric("portico_agent_udp_cleanup_failures_total")).isZero();
  }

  @Test
  void repairsItsRulesAndReportsAServiceThatTheKernelRefuses() {
    ServiceBuilding sticky =
        ServiceBuilding.of("refused", "sessionAffinity: ClientIP, ports: [{name: http, port: 80}]");
    apply(sticky.endpoints("198.19.0.1"));
    HostedPortico agent = start("--resync-seconds", "1");
    String right = natRules();
    assertThat(agent.metric("portico_agent_rules", "IPv4", "nat")).isPositive();

    host.shell("iptables-nft -t nat -F");
    eventually(() -> assertThat(agent.metric("portico_agent_repairs_total", "flush")).isOne());
    host.shell("iptables-nft -t nat -D PORTICO-ADDRESSES 1");
    eventually(() -> assertThat(agent.metric("portico_agent_repairs_total", "edit")).isOne());
    assertThat(natRules()).isEqualTo(right);

    // The kernel allows no DNAT in a chain that POSTROUTING leads to.
    String chain = right.replaceFirst("(?s).*shop/refused:http\" -j (PORTICO-\\S+).*", "$1");
    String trap = "*nat\n:THEIRS -\n-F %s\n-A THEIRS -j %<s\n-A POSTROUTING -j THEIRS\nCOMMIT\n";
    host.run(trap.formatted(chain), List.of("iptables-nft-restore", "--noflush")).orThrow();
    apply(ServiceBuilding.of("fine", "ports: [{name: http, port: 80}]").endpoints("198.19.0.7"));
    eventually(
        () ->
            assertThat(events("refused", "RulesRefused"))
                .first()
                .asString()
                .contains("node agent-it refused its IPv4 rules"));
    eventually(() -> assertThat(natRules()).contains("shop/fine").doesNotContain("shop/refused"));

    host.shell("iptables-nft -t nat -F THEIRS");
    eventually(() -> assertThat(natRules()).contains("shop/refused"));
    assertThat(agent.process().log("were refused")).hasSize(1);
    assertThat(agent.metric("portico_agent_sync_duration_seconds_count")).isPositive();
  }

  @Test
  void takesItsHealthPortsOnceTheyAreFreeAndServesOneFamilyAlone() {
    ServiceBuilding local =
        ServiceBuilding.of(
            "checked",
            "type: LoadBalancer, externalTrafficPolicy: Local, healthCheckNodePort: 30066,"
                + " ports: [{name: http, port: 80}]");
    apply(local.endpoints("198.19.0.1 nodeName: agent-it", "198.19.1.1 nodeName: there"));
    List<NamespacedProcess> squatters =
        Stream.of(10266, 30066)
            .map(port -> host.start("squatter", List.of("socat", "TCP4-LISTEN:" + port, "PIPE")))
            .toList();
    HostedPortico agent = launch(without("ip6tables-nft")).awaitReady();
    eventually(() -> assertThat(events("checked", "HealthCheckPortUnavailable")).hasSize(1));
    assertThat(agent.process().log("cannot serve IPv6")).hasSize(1);

    squatters.forEach(NamespacedProcess::close);
    int healthPort = host.exportPort(10266);
    int checkPort = host.exportPort(30066);
    eventually(() -> assertThat(get(checkPort, "/").body()).contains("\"localEndpoints\":1"));
    eventually(() -> assertThat(get(healthPort, "/healthz").status()).isEqualTo(200));
    assertThat(get(healthPort, "/healthz").body()).contains("IPv4").doesNotContain("IPv6");

    cluster.delete(local.service());
    eventually(() -> assertThat(host.run("ss", "-Hltn")).doesNotContain(":30066"));
    assertThat(agent.process().stop()).isZero();
    assertThat(agent.process().log("ERROR")).isEmpty();
  }

  @Test
  void refusesToRunWithoutTheNodesOnlyFamily() {
    Node node =
        Manifests.parse(
            Node.class,
            "metadata: {name: agent-it}\n"
                + "status: {addresses: [{type: InternalIP, address: 192.0.2.77}]}");
    made.add(cluster.client().resource(node).create());

    NamespacedProcess agent = launch(without("iptables-nft")).process();

    assertThat(agent.awaitExit()).isEqualTo(2);
    assertThat(agent.log("IPv4, which is this node's only family")).hasSize(1);
  }

  @Test
  void followsTheNodesZoneAndMeasuresHowLongAChangeTook() {
    ServiceBuilding zoned =
        ServiceBuilding.of("zoned", "ports: [{name: http, port: 80}]")
            .endpoints(
                "198.19.1.1 hints: {forZones: [{name: east}]}",
                "198.19.1.2 hints: {forZones: [{name: west}]}");
    apply(zoned);
    HostedPortico agent = start();
    assertThat(natRules()).contains("198.19.1.1:", "198.19.1.2:");

    Node node =
        Manifests.parse(
            Node.class,
            "metadata: {name: agent-it, labels: {topology.kubernetes.io/zone: west}}\n"
                + "spec: {podCIDRs: [198.19.0.0/24]}");
    made.add(node);
    host.ip("link add cni0 up type bridge", "address add 198.19.0.1/24 dev cni0");
    cluster.apply(node);
    eventually(
        () ->
            assertThat(natRules())
                .contains("198.19.1.2:", "-s 198.19.0.0/24")
                .doesNotContain("198.19.1.1:"));

    zoned
        .slices()
        .get(0)
        .getMetadata()
        .setAnnotations(Map.of(NodeCaches.TRIGGER_TIME_ANNOTATION, "0001-01-01T00:00:00Z"));
    apply(zoned);
    String aMinuteAgo = Instant.now().minusSeconds(60).toString();
    zoned
        .slices()
        .get(0)
        .getMetadata()
        .setAnnotations(Map.of(NodeCaches.TRIGGER_TIME_ANNOTATION, aMinuteAgo));
    apply(zoned);
    eventually(
        () ->
            assertThat(agent.metric("portico_agent_programming_latency_seconds_sum"))
                .isGreaterThanOrEqualTo(60));
  }

  @Test
  void removalNeedsNoApiServerAndSparesWhatIsNotPorticos() {
    host.shell(
        """
        for t in iptables-nft ip6tables-nft iptables-legacy ip6tables-legacy; do
          $t -t nat -N PORTICO-SERVICES; $t -t nat -A OUTPUT -j PORTICO-SERVICES; $t -N THEIRS
        done
        """);
    track("198.18.0.10", "198.19.0.1", 0x1000);
    track("198.18.0.11", "198.19.0.2", 0);

    host.run("", PorticoProcess.command("agent", "--remove", "--once")).orThrow();
    for (String tool :
        List.of("iptables-nft", "ip6tables-nft", "iptables-legacy", "ip6tables-legacy")) {
      assertThat(host.run(tool + "-save")).contains("THEIRS").doesNotContain("PORTICO");
    }
    assertThat(flows()).contains("198.19.0.2").doesNotContain("198.19.0.1");
  }

  @Test
  void aPodOutsideItsNodesRangeKeepsItsAddressAndMeetsThePolicy() {
    host.enableForwarding();
    NetworkHost pod = routedPod("pod", "198.19.76.2");
    routedPod("backend", "198.19.0.2")
        .start("echo", List.of("socat", "TCP4-LISTEN:8080,fork", "SYSTEM:echo $SOCAT_PEERADDR"));
    Node node =
        Manifests.parse(
            Node.class, "metadata: {name: agent-it}\nspec: {podCIDRs: [198.19.0.0/24]}");
    made.add(node);
    cluster.apply(node);
    String clusterIp =
        apply(
            ServiceBuilding.of("policed", "ports: [{port: 80}]")
                .slice("IPv4", "{name: '', port: 8080}", "198.19.0.2"));
    List<String> call = List.of("socat", "-t5", "-", "TCP:" + clusterIp + ":80,connect-timeout=2");
    host.shell("iptables-nft -A FORWARD -s 198.19.76.2 -j DROP");

    start();
    assertThat(pod.run("", call).output()).contains("timed out");
    host.shell("iptables-nft -D FORWARD -s 198.19.76.2 -j DROP");
    eventually(() -> assertThat(pod.run("", call).output()).contains("198.19.76.2"));
    awaitFaults(
        Map.of(NodeFault.PODS_OUTSIDE_NODE_RANGE, "198.19.76.2/32 is not in 198.19.0.0/24"));

    host.ip("link delete pod");
    eventually(() -> assertThat(natRules()).contains("-s 198.19.0.0/24"));
    awaitFaults(Map.of());
    routedPod("later", "198.19.77.2");
    eventually(() -> assertThat(natRules()).doesNotContain("-s 198.19.0.0/24"));
  }

  @Test
  void inReplaceModeItTunesConntrackAndReportsWhatItMayNot() {
    String timeouts =
        "cd /proc/sys/net/netfilter; cat nf_conntrack_tcp_timeout_established"
            + " nf_conntrack_tcp_timeout_close_wait";
    // Plain files hide the machine's own sizes here, and are read-only as those are.
    host.shell(
        """
        for name in nf_conntrack_max nf_conntrack_buckets; do
          echo 1024 >/run/$name; mount --bind -o ro /run/$name /proc/sys/net/netfilter/$name
        done
        """);
    assertThat(host.shell(timeouts).lines()).containsExactly("432000", "60");

    start("--mode=replace");

    eventually(() -> assertThat(host.shell(timeouts).lines()).containsExactly("86400", "3600"));
    eventually(
        () ->
            assertThat(faults().get(NodeFault.CONNTRACK_NOT_TUNED))
                .contains("nf_conntrack_max should be", "nf_conntrack_buckets should be")
                .doesNotContain("timeout"));
  }

  @Test
  void aPluginThatRoutesPastIptablesIsReportedOnceAServiceDependsOnThem() {
    // With the hint hidden by a native rule, the stale legacy chain would decide.
    host.shell(
        """
        iptables-nft -t mangle -N KUBE-IPTABLES-HINT
        nft add chain ip mangle theirs
        nft add rule ip mangle theirs ct state established meta mark set ct mark and 0xff0000
        iptables-legacy -t nat -N KUBE-SERVICES
        ip link add cilium_host type veth peer name lxc_health
        """);
    apply(
        ServiceBuilding.of("bypassed", "ports: [{name: http, port: 80}]").endpoints("198.19.0.7"));
    start("--resync-seconds=1");
    assertThat(natRules()).contains("shop/bypassed");
    eventually(() -> assertThat(faults()).containsOnlyKeys(NodeFault.RULES_MAY_BE_BYPASSED));

    host.shell(
        """
        iptables-nft -t nat -N CILIUM_POST_nat
        iptables-nft -t nat -A CILIUM_POST_nat -m comment --comment 'cilium masquerade non-cluster' -j MASQUERADE
        """);
    awaitFaults(Map.of());
    host.ip("link add ovn-k8s-mp0 type bridge");
    eventually(() -> assertThat(faults()).containsOnlyKeys(NodeFault.RULES_BYPASSED));
    cluster.delete(made.toArray(HasMetadata[]::new));
    awaitFaults(Map.of());
    assertThat(host.run("sysctl", "-n", "net.netfilter.nf_conntrack_tcp_timeout_close_wait"))
        .as("kube-proxy's to set")
        .isEqualTo("60\n");
  }

  /** As Calico connects one. */
  private NetworkHost routedPod(String name, String address) {
    NetworkHost pod = network.host(name);
    host.cable(name, pod, "eth0");
    host.ip("address add 169.254.1.1/32 dev " + name, "route add " + address + " dev " + name);
    pod.ip(
        "address add " + address + " dev eth0",
        "route add default via 169.254.1.1 dev eth0 onlink");
    return pod;
  }

  private Lease report() {
    return new NodeReport("agent-it", Map.of()).toLease(Cluster.SYSTEM);
  }

  private Map<NodeFault, String> faults() {
    Lease lease = cluster.client().resource(report()).get();
    return lease == null ? Map.of() : NodeReport.of(lease).faults();
  }

  private void awaitFaults(Map<NodeFault, String> expected) {
    eventually(() -> assertThat(faults()).isEqualTo(expected));
  }

  private HostedPortico start(String... options) {
    return launch(List.of(), options).awaitReady();
  }

  private HostedPortico launch(List<String> environment, String... options) {
    host.importPort(controlPlane.port());
    Path kubeconfig =
        controlPlane.kubeconfigOf("portico-agent", "https://127.0.0.1:" + controlPlane.port());
    List<String> command =
        new ArrayList<>(List.of("env", "KUBECONFIG=" + kubeconfig, "PORTICO_STATUS_PORT=10269"));
    command.addAll(environment);
    command.addAll(PorticoProcess.command("agent", "--node-name", "agent-it"));
    command.addAll(List.of(options));
    return new HostedPortico(host.start("agent", command), host.exportPort(10269));
  }

  /** The environment of a node on which this program fails. */
  private List<String> without(String program) {
    Path tools = Processes.scratchDirectory();
    host.shell("ln -s /bin/false " + tools.resolve(program));
    return List.of("PATH=" + tools + ":" + System.getenv("PATH"));
  }

  /** Returns the cluster IP. */
  private String apply(ServiceBuilding service) {
    cluster.namespace(service.key().namespace());
    List<HasMetadata> objects = new ArrayList<>(service.slices());
    objects.add(service.proxiedBy(NodeAgentNames.PROXY_NAME).service());
    cluster.apply(objects.toArray(HasMetadata[]::new));
    made.addAll(objects);
    return cluster.reread(service.service()).getSpec().getClusterIP();
  }

  private void track(String service, String backend, int mark) {
    host.shell(
        ("conntrack -I -p udp -t 600 -s 192.0.2.9 -d %s --sport %d --dport 53 --mark %d"
                + " -r %s -q 192.0.2.9 --reply-port-src 5353 --reply-port-dst %2$d")
            .formatted(service, Processes.freePort(), mark, backend));
  }

  private String flows() {
    return host.run("conntrack", "-L", "-p", "udp");
  }

  private String natRules() {
    return host.run("iptables-nft", "-t", "nat", "-S");
  }

  private List<String> events(String service, String reason) {
    return cluster.events("shop", service).stream()
        .filter(event -> reason.equals(event.getReason()))
        .map(Event::getMessage)
        .toList();
  }

  private static HttpAnswer get(int port, String path) {
    return HttpCall.to("127.0.0.1", port).path(path).send();
  }
}

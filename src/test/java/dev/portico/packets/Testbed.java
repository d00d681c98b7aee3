package dev.portico.packets;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.testing.Cluster;
import dev.portico.testing.Processes;
import dev.portico.testing.net.Network;
import dev.portico.testing.net.NetworkHost;
import dev.portico.testing.net.Peer;
import dev.portico.testing.net.Peer.Protocol;
import dev.portico.testing.net.Relay;
import dev.portico.testing.net.Reply;
import dev.portico.testing.net.SctpTap;
import dev.portico.testing.net.Segment;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.time.Duration;
import java.util.Collection;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * A node without rules, and its surroundings.
 *
 * <pre>
 * local1, local2 --+      +-- upstream
 *                  +-node-+
 *            pod --+      +-- lan --+-- client, stranger
 *                                   +-- remote1, remote2
 * </pre>
 *
 * <p>Remote pods answer the client directly, so a missing masquerade breaks the connection. A
 * packet that no rule touches is answered by a decoy, upstream or on the node, so it cannot be
 * mistaken for one that was dropped or refused.
 */
final class Testbed implements AutoCloseable {
  /** For an answer that is expected. Only a test that fails uses it up. */
  static final Duration TIMEOUT = Duration.ofSeconds(20);

  /** Long enough for TCP to send its SYN twice. */
  static final Duration SILENCE = Duration.ofMillis(1200);

  final Network network;
  final NetworkHost node;
  final Relay api;

  private final Map<ClientLocation, NetworkHost> hosts = new EnumMap<>(ClientLocation.class);
  private final Map<NetworkHost, Peer> peers = new HashMap<>();
  private final Map<String, SctpTap> taps = new ConcurrentHashMap<>();
  private final Peer upstream;

  Testbed(String name, Lab lab) {
    network = new Network(Processes.LOGS.resolve(name + "-" + System.currentTimeMillis()));
    node = host("node", ClientLocation.HOST, ClientLocation.NODE, ClientLocation.LOOPBACK);
    node.enableForwarding();
    node.run(
        "sysctl",
        "-qw",
        "net.ipv4.icmp_ratelimit=0",
        "net.ipv6.icmp.ratelimit=0",
        "net.ipv4.conf.all.send_redirects=0",
        "net.ipv4.conf.default.send_redirects=0");
    // Otherwise an idle UDP flow could expire during a slow test, and look as if it was cleared.
    node.run("sysctl", "-qw", "net.netfilter.nf_conntrack_udp_timeout=900");
    node.run("sysctl", "-qw", "net.netfilter.nf_conntrack_udp_timeout_stream=900");
    connectPods();
    connectLan();
    upstream = connectUpstream();
    api = node.importPort(lab.controlPlane.port());
    for (ClientLocation backend :
        List.of(
            ClientLocation.LOCAL1,
            ClientLocation.LOCAL2,
            ClientLocation.REMOTE1,
            ClientLocation.REMOTE2,
            ClientLocation.HOST)) {
      for (TestFamily family : TestFamily.values()) {
        peer(backend).listen(backend.address(family), TestService.BACKEND_PORT);
        peer(backend).listen(backend.address(family), TestService.BACKEND_PORT + 1);
      }
    }
  }

  Peer peer(ClientLocation place) {
    return peers.get(hosts.get(place));
  }

  /** Also sets up the decoy. */
  Peer.Path path(
      ClientLocation from,
      TestService service,
      PacketTarget to,
      int port,
      Protocol protocol,
      TestFamily family) {
    Peer.Path path =
        new Peer.Path(
            protocol, from.address(family), service.address(to, family), service.port(to, port));
    (to.isNodePort() ? peer(ClientLocation.NODE) : upstream)
        .listen(path.destination(), path.port());
    return path;
  }

  /** Has a decoy repeat its UDP answer, once the node has forgotten the flow that it belongs to. */
  void answerLate(Reply.Arrived answer) {
    InetAddress decoy = answer.at().getAddress();
    String list =
        "conntrack -L -p udp -f %s --reply-src %s --reply-port-src %d --reply-port-dst %d"
            .formatted(
                decoy instanceof Inet4Address ? "ipv4" : "ipv6",
                decoy.getHostAddress(),
                answer.at().getPort(),
                answer.from().getPort());
    Cluster.eventually(() -> assertThat(node.shell(list)).doesNotContain("dport="));
    (ClientLocation.HOST.has(decoy) ? peer(ClientLocation.HOST) : upstream).answerAgain(answer);
  }

  void assertNow(TestService service, PacketCheck... checks) {
    ParallelChecks.run(
        Stream.of(checks).flatMap(check -> check.assertions(this, service).stream()).toList());
  }

  void await(TestService service, PacketCheck... checks) {
    Cluster.eventually(() -> assertNow(service, checks));
  }

  /** Sends one INIT, and waits for it at these places. */
  Reply sendSctp(
      ClientLocation from,
      Peer.Path path,
      TestFamily family,
      Collection<ClientLocation> candidates) {
    List<SctpTap> watching =
        candidates.stream()
            .map(
                place ->
                    taps.computeIfAbsent(
                        place.address(family), address -> new SctpTap(hosts.get(place), address)))
            .toList();
    int tag = SctpTap.sendInit(hosts.get(from), path);
    Supplier<Optional<Reply>> arrival =
        () -> watching.stream().flatMap(tap -> tap.arrival(tag).stream()).findFirst();
    Cluster.eventually(() -> assertThat(arrival.get()).as("an INIT along %s", path).isPresent());
    return arrival.get().orElseThrow();
  }

  /** Both families' chains and rules, without counters. The program is iptables or a variant. */
  List<String> rules(String iptables) {
    return node.shell(iptables + "-save; " + iptables.replace("iptables", "ip6tables") + "-save")
        .lines()
        .filter(line -> !line.startsWith("#"))
        .map(line -> line.replaceAll(" \\[\\d+:\\d+]$", ""))
        .toList();
  }

  /** Runs the same command for both families. */
  void iptables(String iptables, String... commands) {
    for (String command : commands) {
      node.shell(
          "%s -w %s; %s -w %2$s"
              .formatted(iptables, command, iptables.replace("iptables", "ip6tables")));
    }
  }

  @Override
  public void close() {
    network.close();
  }

  private NetworkHost host(String name, ClientLocation... places) {
    NetworkHost host = network.host(name);
    peers.put(host, new Peer(host));
    Stream.of(places).forEach(place -> hosts.put(place, host));
    return host;
  }

  private void connectPods() {
    NetworkHost local = host("local", ClientLocation.LOCAL1, ClientLocation.LOCAL2);
    node.cable("local", local, "eth0");
    node.addAddresses("local", "198.19.1.1/25", "2001:db8:a1::1/80");
    local.addAddresses("eth0", addresses(25, 80, ClientLocation.LOCAL1, ClientLocation.LOCAL2));
    routeByDefault(local, "198.19.1.1", "2001:db8:a1::1");

    NetworkHost pod = host("pod", ClientLocation.POD);
    node.cable("pod", pod, "eth0");
    node.addAddresses("pod", "198.19.1.129/25", "2001:db8:a1:0:1::1/80");
    pod.addAddresses("eth0", addresses(25, 80, ClientLocation.POD));
    routeByDefault(pod, "198.19.1.129", "2001:db8:a1:0:1::1");
  }

  private void connectLan() {
    Segment lan = network.segment("lan");
    NetworkHost client = host("client", ClientLocation.CLIENT, ClientLocation.STRANGER);
    NetworkHost remote = host("remote", ClientLocation.REMOTE1, ClientLocation.REMOTE2);
    lan.plug(node, "eth0", addresses(24, 64, ClientLocation.HOST));
    lan.plug(client, "eth0", addresses(24, 64, ClientLocation.CLIENT, ClientLocation.STRANGER));
    lan.plug(remote, "eth0", "192.0.2.12/24", "2001:db8:1::12/64");
    remote.addAddresses("lo", addresses(32, 128, ClientLocation.REMOTE1, ClientLocation.REMOTE2));
    node.ip(
        "route add 198.19.2.0/24 via 192.0.2.12", "route add 2001:db8:a2::/64 via 2001:db8:1::12");
    for (NetworkHost host : List.of(client, remote)) {
      routeByDefault(
          host,
          ClientLocation.HOST.address(TestFamily.IPv4),
          ClientLocation.HOST.address(TestFamily.IPv6));
    }
  }

  private Peer connectUpstream() {
    NetworkHost host = host("upstream");
    node.cable("uplink", host, "eth0");
    node.addAddresses("uplink", addresses(24, 64, ClientLocation.NODE));
    host.addAddresses("eth0", "198.51.100.2/24", "2001:db8:2::2/64");
    routeByDefault(node, "198.51.100.2", "2001:db8:2::2");
    routeByDefault(
        host,
        ClientLocation.NODE.address(TestFamily.IPv4),
        ClientLocation.NODE.address(TestFamily.IPv6));
    host.run("sysctl", "-qw", "net.ipv6.ip_nonlocal_bind=1");
    host.ip(
        Stream.of(
                "198.18.0.0/16",
                "198.19.200.0/23",
                "203.0.113.0/24",
                "2001:db8:5::/112",
                "2001:db8:e::/48")
            .map(range -> "route add local " + range + " dev lo")
            .toArray(String[]::new));
    return peers.get(host);
  }

  private static void routeByDefault(NetworkHost host, String four, String six) {
    host.ip("route add 0.0.0.0/0 via " + four, "route add ::/0 via " + six);
  }

  private static String[] addresses(int fourLength, int sixLength, ClientLocation... places) {
    return Stream.of(places)
        .flatMap(
            place ->
                Stream.of(
                    place.address(TestFamily.IPv4) + "/" + fourLength,
                    place.address(TestFamily.IPv6) + "/" + sixLength))
        .toArray(String[]::new);
  }
}

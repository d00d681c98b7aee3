package dev.portico.dataplane.node.iptables.plan;

import static dev.portico.dataplane.node.iptables.plan.Syntax.rule;

import dev.portico.api.Names;
import dev.portico.dataplane.node.plan.Choice;
import dev.portico.dataplane.node.plan.Ip;
import dev.portico.dataplane.node.plan.IpPort;
import dev.portico.dataplane.node.plan.NodeProfile;
import dev.portico.dataplane.node.plan.PortPlan;
import dev.portico.dataplane.node.plan.Protocol;
import dev.portico.routing.Cidr;
import dev.portico.routing.Family;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Renders one Service port. The nat table never drops: what may not pass is left untranslated, and
 * so meets a rule for the Service's own address in the filter table.
 */
final class PortRenderer {
  /** Chains are slow to load, so endpoints get one only if they would take more rules than this. */
  private static final int INLINE_RULES = 12;

  private static final String FROM_NODE = "-m addrtype --src-type LOCAL";
  private static final String DROP = "-j DROP";

  /** Where two Services claim one address and port, the claim that is harder to forge wins. */
  private enum Claim {
    ALLOCATED(0),
    LOAD_BALANCER(2),
    EXTERNAL_IP(4);

    /** The next rank is for the rules that end the claim. */
    final int rank;

    Claim(int rank) {
      this.rank = rank;
    }
  }

  /** An address and port, or a node port. */
  private record Door(Tree open, Tree closed, String key, Claim claim, String match) {}

  private final PortPlan port;
  private final PortPlan.External external;
  private final Choice endpoints;
  private final NodeProfile node;
  private final String comment;
  private final Set<Block> blocks;
  private final Map<String, List<String>> chains;

  /** Adds to the blocks and chains. */
  PortRenderer(
      PortPlan port, NodeProfile node, Set<Block> blocks, Map<String, List<String>> chains) {
    this.port = port;
    this.external = port.external();
    this.endpoints = port.endpoints();
    this.node = node;
    this.comment = Syntax.comment(port.title());
    this.blocks = blocks;
    this.chains = chains;
  }

  void render() {
    Door clusterIp = address(port.clusterIp(), Claim.ALLOCATED);
    List<Door> outer = new ArrayList<>();
    external.externalIps().forEach(ip -> outer.add(address(ip, Claim.EXTERNAL_IP)));
    external.loadBalancerIps().forEach(ip -> outer.add(address(ip, Claim.LOAD_BALANCER)));
    if (external.nodePort() != 0) {
      outer.add(nodePort(port.protocol(), external.nodePort()));
    }
    if (external.healthCheckNodePort() != 0) {
      Door check = nodePort(Protocol.TCP, external.healthCheckNodePort());
      String accept = rule(check.match(), Syntax.comment(port.service().toString()), "-j ACCEPT");
      add(Tree.HEALTH_CHECKS, check, List.of(accept));
    }
    if (endpoints.cluster().isEmpty()) {
      close(clusterIp, reject());
      outer.forEach(door -> close(door, reject()));
      return;
    }
    if (port.internalLocal() && endpoints.local().isEmpty()) {
      close(clusterIp, DROP);
    } else {
      add(clusterIp.open(), clusterIp, balance(clusterIp.match(), port.internalLocal()));
    }
    outer.forEach(this::openOuter);
    endpoints.nearby().forEach(this::hairpin);
    if (external.local() && !outer.isEmpty()) {
      // A pod on another node may come to this node's port, and is not masqueraded.
      endpoints.cluster().forEach(endpoint -> hairpin(endpoint.ip()));
    }
  }

  private void openOuter(Door door) {
    Optional<List<Cidr>> sources =
        door.claim() == Claim.LOAD_BALANCER ? external.allowedSources() : Optional.empty();
    if (sources.isPresent() || (external.local() && endpoints.local().isEmpty())) {
      close(door, DROP);
    }
    if (sources.isPresent()) {
      String onward = externalChain();
      List<String> allowed =
          sources.get().stream().map(range -> rule(Syntax.from(range), onward)).toList();
      add(door.open(), door, List.of(rule(door.match(), comment, chain("SRC", allowed))));
    } else if (external.local()) {
      add(door.open(), door, List.of(rule(door.match(), comment, externalChain())));
    } else {
      add(door.open(), door, masqueraded(door.match()));
    }
  }

  private List<String> masqueraded(String match) {
    List<String> rules = new ArrayList<>(List.of(rule(match, Marks.DO_MASQUERADE)));
    rules.addAll(balance(match, false));
    return rules;
  }

  private String externalChain() {
    String protocol = Syntax.protocol(port.protocol());
    if (!external.local()) {
      return chain("EXT", masqueraded(protocol));
    }
    // Pods and the node itself did not come through a load balancer that knows where endpoints are.
    String anyEndpoint = chain("ALL", spread(protocol, endpoints.cluster()));
    List<String> rules = new ArrayList<>(List.of(Marks.DO_NOT_MASQUERADE));
    for (Cidr pods : port.family().among(node.podRanges())) {
      rules.add(rule(Syntax.from(pods), anyEndpoint));
    }
    rules.add(rule(FROM_NODE, Marks.DO_MASQUERADE));
    rules.add(rule(FROM_NODE, anyEndpoint));
    rules.addAll(spread(protocol, endpoints.local()));
    return chain("EXT", rules);
  }

  private List<String> balance(String match, boolean local) {
    List<IpPort> chosen = local ? endpoints.local() : endpoints.cluster();
    if (port.affinitySeconds() == 0 && chosen.size() * (1 + external.count()) <= INLINE_RULES) {
      return spread(match, chosen);
    }
    List<String> rules = spread(Syntax.protocol(port.protocol()), chosen);
    return List.of(rule(match, comment, chain(local ? "LOC" : "ALL", rules)));
  }

  /** Gives each endpoint an equal share. Only the last rule is commented, as comments are bulky. */
  private List<String> spread(String match, List<IpPort> chosen) {
    List<String> rules = new ArrayList<>();
    boolean sticky = port.affinitySeconds() > 0;
    if (sticky) {
      String seen = "--update --seconds " + port.affinitySeconds() + " --reap";
      chosen.forEach(endpoint -> rules.add(rule(match, clients(seen, endpoint), dnat(endpoint))));
    }
    int left = chosen.size();
    for (IpPort endpoint : chosen) {
      rules.add(
          rule(
              match,
              left == 1 ? comment : Syntax.oneIn(left),
              sticky ? clients("--set", endpoint) : "",
              dnat(endpoint)));
      left--;
    }
    return rules;
  }

  /** The kernel keeps a list of clients for as long as any rule names it, through restores too. */
  private String clients(String action, IpPort endpoint) {
    String mask = port.family() == Family.IPV4 ? "255.255.255.255" : "ffff:".repeat(7) + "ffff";
    return rule("-m recent", action, "--name", name("", endpoint), "--mask", mask, "--rsource");
  }

  private static String dnat(IpPort endpoint) {
    return "-j DNAT --to-destination " + endpoint;
  }

  /** An endpoint that reaches itself would otherwise answer itself, past the translation. */
  private void hairpin(Ip ip) {
    String itself = Syntax.network("-s", ip, ip.family().bits());
    blocks.add(
        new Block(
            Tree.HAIRPINS,
            ip.digits(),
            0,
            List.of(rule(itself, Syntax.to(ip), Syntax.MASQUERADE))));
  }

  /** The kernel limits the rate of ICMP errors, but not of resets. */
  private String reject() {
    String icmp = port.family() == Family.IPV4 ? "icmp-port-unreachable" : "icmp6-port-unreachable";
    return "-j REJECT --reject-with " + (port.protocol() == Protocol.TCP ? "tcp-reset" : icmp);
  }

  private void close(Door door, String target) {
    add(door.closed(), door, List.of(rule(door.match(), comment, target)));
    // A weaker claim, or a stale rule of kube-proxy's, would otherwise translate it past that rule.
    blocks.add(
        new Block(
            door.open(),
            door.key(),
            door.claim().rank + 1,
            List.of(rule(door.match(), Marks.setBoth(0)), rule(door.match(), "-j ACCEPT"))));
  }

  private void add(Tree tree, Door door, List<String> rules) {
    blocks.add(new Block(tree, door.key(), door.claim().rank, List.copyOf(rules)));
  }

  /** Returns the jump to it. */
  private String chain(String kind, List<String> rules) {
    String name = name(kind + "-", "");
    chains.put(name, List.copyOf(rules));
    return "-j " + name;
  }

  private String name(String kind, Object detail) {
    return "PORTICO-"
        + kind
        + Names.digest(port.title() + " " + port.protocol() + " " + detail, 16);
  }

  private Door address(Ip ip, Claim claim) {
    return new Door(
        Tree.ADDRESSES,
        Tree.CLOSED_ADDRESSES,
        ip.digits() + Tree.key(port.protocol(), port.port()),
        claim,
        rule(Syntax.to(ip), Syntax.ports(port.protocol(), port.port(), port.port())));
  }

  private static Door nodePort(Protocol protocol, int number) {
    return new Door(
        Tree.NODE_PORTS,
        Tree.CLOSED_NODE_PORTS,
        Tree.key(protocol, number),
        Claim.ALLOCATED,
        Syntax.ports(protocol, number, number));
  }
}

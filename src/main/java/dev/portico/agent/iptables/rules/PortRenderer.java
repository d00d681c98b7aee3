package dev.portico.agent.iptables.rules;

import static dev.portico.agent.iptables.rules.RuleSyntax.rule;

import dev.portico.agent.services.EndpointSelection;
import dev.portico.agent.services.NodeProfile;
import dev.portico.agent.services.PortPlan;
import dev.portico.api.StoredNames;
import dev.portico.net.Cidr;
import dev.portico.net.IpAddress;
import dev.portico.net.IpFamily;
import dev.portico.net.IpPort;
import dev.portico.net.Protocol;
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

    /** Orders the rules. Rank + 1 is for the rules that stop weaker claims from matching. */
    final int rank;

    Claim(int rank) {
      this.rank = rank;
    }
  }

  /** An address and port, or a node port. */
  private record Frontend(
      DispatchTree natTree, DispatchTree filterTree, String key, Claim claim, String match) {}

  private final PortPlan port;
  private final PortPlan.External external;
  private final EndpointSelection endpoints;
  private final NodeProfile node;
  private final String comment;
  private final Set<RuleBlock> blocks;
  private final Map<String, List<String>> chains;

  /** Adds to the blocks and chains. */
  PortRenderer(
      PortPlan port, NodeProfile node, Set<RuleBlock> blocks, Map<String, List<String>> chains) {
    this.port = port;
    this.external = port.external();
    this.endpoints = port.endpoints();
    this.node = node;
    this.comment = RuleSyntax.comment(port.title());
    this.blocks = blocks;
    this.chains = chains;
  }

  void render() {
    Frontend clusterIp = address(port.clusterIp(), Claim.ALLOCATED);
    List<Frontend> externalFrontends = new ArrayList<>();
    external.externalIps().forEach(ip -> externalFrontends.add(address(ip, Claim.EXTERNAL_IP)));
    external
        .loadBalancerIps()
        .forEach(ip -> externalFrontends.add(address(ip, Claim.LOAD_BALANCER)));
    if (external.nodePort() != 0) {
      externalFrontends.add(nodePort(port.protocol(), external.nodePort()));
    }
    if (external.healthCheckNodePort() != 0) {
      Frontend check = nodePort(Protocol.TCP, external.healthCheckNodePort());
      String accept =
          rule(check.match(), RuleSyntax.comment(port.service().toString()), "-j ACCEPT");
      add(DispatchTree.HEALTH_CHECKS, check, List.of(accept));
    }
    if (endpoints.cluster().isEmpty()) {
      block(clusterIp, reject());
      externalFrontends.forEach(frontend -> block(frontend, reject()));
      return;
    }
    if (port.internalLocal() && endpoints.local().isEmpty()) {
      block(clusterIp, DROP);
    } else {
      add(clusterIp.natTree(), clusterIp, balance(clusterIp.match(), port.internalLocal()));
    }
    externalFrontends.forEach(this::renderExternal);
    endpoints.nearby().forEach(this::hairpin);
    if (external.local() && !externalFrontends.isEmpty()) {
      // A pod on another node may come to this node's port, and is not masqueraded.
      endpoints.cluster().forEach(endpoint -> hairpin(endpoint.ip()));
    }
  }

  private void renderExternal(Frontend frontend) {
    Optional<List<Cidr>> sources =
        frontend.claim() == Claim.LOAD_BALANCER ? external.allowedSources() : Optional.empty();
    if (sources.isPresent() || (external.local() && endpoints.local().isEmpty())) {
      block(frontend, DROP);
    }
    if (sources.isPresent()) {
      String onward = externalChain();
      List<String> allowed =
          sources.get().stream().map(range -> rule(RuleSyntax.from(range), onward)).toList();
      add(
          frontend.natTree(),
          frontend,
          List.of(rule(frontend.match(), comment, chain("SRC", allowed))));
    } else if (external.local()) {
      add(frontend.natTree(), frontend, List.of(rule(frontend.match(), comment, externalChain())));
    } else {
      add(frontend.natTree(), frontend, masqueraded(frontend.match()));
    }
  }

  private List<String> masqueraded(String match) {
    List<String> rules = new ArrayList<>(List.of(rule(match, ConnectionMarks.DO_MASQUERADE)));
    rules.addAll(balance(match, false));
    return rules;
  }

  private String externalChain() {
    String protocol = RuleSyntax.protocol(port.protocol());
    if (!external.local()) {
      return chain("EXT", masqueraded(protocol));
    }
    // Pods and the node itself did not come through a load balancer that knows where endpoints are.
    String anyEndpoint = chain("ALL", spread(protocol, endpoints.cluster()));
    List<String> rules = new ArrayList<>(List.of(ConnectionMarks.DO_NOT_MASQUERADE));
    for (Cidr pods : port.family().among(node.podRanges())) {
      rules.add(rule(RuleSyntax.from(pods), anyEndpoint));
    }
    rules.add(rule(FROM_NODE, ConnectionMarks.DO_MASQUERADE));
    rules.add(rule(FROM_NODE, anyEndpoint));
    rules.addAll(spread(protocol, endpoints.local()));
    return chain("EXT", rules);
  }

  private List<String> balance(String match, boolean local) {
    List<IpPort> chosen = local ? endpoints.local() : endpoints.cluster();
    if (port.affinitySeconds() == 0 && chosen.size() * (1 + external.count()) <= INLINE_RULES) {
      return spread(match, chosen);
    }
    List<String> rules = spread(RuleSyntax.protocol(port.protocol()), chosen);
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
              left == 1 ? comment : RuleSyntax.oneIn(left),
              sticky ? clients("--set", endpoint) : "",
              dnat(endpoint)));
      left--;
    }
    return rules;
  }

  /** The kernel keeps a list of clients for as long as any rule names it, through restores too. */
  private String clients(String action, IpPort endpoint) {
    String mask = port.family() == IpFamily.IPV4 ? "255.255.255.255" : "ffff:".repeat(7) + "ffff";
    return rule("-m recent", action, "--name", name("", endpoint), "--mask", mask, "--rsource");
  }

  private static String dnat(IpPort endpoint) {
    return "-j DNAT --to-destination " + endpoint;
  }

  /** Masquerades a pod that reaches itself, since its reply would otherwise bypass the NAT. */
  private void hairpin(IpAddress ip) {
    Cidr itself = ip.toCidr();
    blocks.add(
        new RuleBlock(
            DispatchTree.HAIRPINS,
            ip.hex(),
            0,
            List.of(rule(RuleSyntax.from(itself), RuleSyntax.to(itself), RuleSyntax.MASQUERADE))));
  }

  /** The kernel limits the rate of ICMP errors, but not of resets. */
  private String reject() {
    String icmp =
        port.family() == IpFamily.IPV4 ? "icmp-port-unreachable" : "icmp6-port-unreachable";
    return "-j REJECT --reject-with " + (port.protocol() == Protocol.TCP ? "tcp-reset" : icmp);
  }

  private void block(Frontend frontend, String target) {
    add(frontend.filterTree(), frontend, List.of(rule(frontend.match(), comment, target)));
    // A weaker claim, or a stale rule of kube-proxy's, would otherwise translate it past that rule.
    blocks.add(
        new RuleBlock(
            frontend.natTree(),
            frontend.key(),
            frontend.claim().rank + 1,
            List.of(
                rule(frontend.match(), ConnectionMarks.setBoth(0)),
                rule(frontend.match(), "-j ACCEPT"))));
  }

  private void add(DispatchTree tree, Frontend frontend, List<String> rules) {
    blocks.add(new RuleBlock(tree, frontend.key(), frontend.claim().rank, List.copyOf(rules)));
  }

  /** Adds a chain, and returns the jump to it. */
  private String chain(String kind, List<String> rules) {
    String name = name(kind + "-", "");
    chains.put(name, List.copyOf(rules));
    return "-j " + name;
  }

  private String name(String kind, Object detail) {
    return "PORTICO-"
        + kind
        + StoredNames.digest(port.title() + " " + port.protocol() + " " + detail, 16);
  }

  private Frontend address(IpAddress ip, Claim claim) {
    return new Frontend(
        DispatchTree.ADDRESSES,
        DispatchTree.CLOSED_ADDRESSES,
        ip.hex() + DispatchTree.key(port.protocol(), port.port()),
        claim,
        rule(
            RuleSyntax.to(ip.toCidr()),
            RuleSyntax.ports(port.protocol(), port.port(), port.port())));
  }

  private static Frontend nodePort(Protocol protocol, int number) {
    return new Frontend(
        DispatchTree.NODE_PORTS,
        DispatchTree.CLOSED_NODE_PORTS,
        DispatchTree.key(protocol, number),
        Claim.ALLOCATED,
        RuleSyntax.ports(protocol, number, number));
  }
}

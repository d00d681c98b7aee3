package dev.portico.routing;

import dev.portico.api.Attachment;
import dev.portico.api.CloudBackend;
import dev.portico.api.HostPolicy;
import dev.portico.api.RouteMatch;
import dev.portico.api.RouteRule;
import dev.portico.api.RouteStream;
import dev.portico.api.RouteTable;
import dev.portico.api.RouteTableSpec;
import dev.portico.api.RouteTableSpec.Tls;
import dev.portico.net.DnsNames;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Reason;
import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A RouteTable as one load balancer sees it, parsed into restricted types. Whoever wrote the table,
 * it reaches only the Services and Secrets of its own namespace.
 *
 * @param held the hosts that it has a claim to; nothing else of it is served
 * @param keyPairs the Secret to present for a host
 * @param narrowed the hosts that it wants for less than {@link HostUse#SITE}
 * @param closed the hosts whose every route it closes
 */
public record ParsedRouteTable(
    ObjectKey key,
    Instant created,
    Set<Host> held,
    Map<Host, List<Route>> routes,
    Map<Host, List<StreamRoute>> streams,
    Map<Host, ObjectKey> keyPairs,
    Map<Host, HostUse> narrowed,
    Set<Host> closed,
    Optional<ParsedHostPolicy> policy,
    boolean canary) {

  public static final Comparator<ParsedRouteTable> OLDEST_FIRST =
      Comparator.comparing(ParsedRouteTable::created).thenComparing(ParsedRouteTable::key);

  public static ParsedRouteTable of(
      RouteTable table, String loadBalancer, boolean allowExternalName) {
    return of(
        ObjectKey.of(table),
        table.getSpec(),
        loadBalancer,
        table.hostsOn(loadBalancer),
        allowExternalName);
  }

  /**
   * A table that is moving to the cloud is still served here meanwhile, though its routes already
   * count on the cloud's protection. Those are closed.
   */
  public static ParsedRouteTable onHaproxy(RouteTable table, String loadBalancer) {
    RouteTableSpec spec = table.getSpec();
    List<RouteRule> rules =
        spec.rules().stream()
            .map(
                rule ->
                    rule.services()
                            .flatMap(service -> spec.settingsOf(service).stream())
                            .flatMap(settings -> Stream.ofNullable(settings.cloud()))
                            .anyMatch(CloudBackend::controlsAccess)
                        ? rule.closed(Reason.PROTECTION_NOT_ENFORCED)
                        : rule)
            .toList();
    return of(
        ObjectKey.of(table),
        spec.withRouting(rules, spec.filters(), spec.streams(), spec.backends()),
        loadBalancer,
        table.hostsOn(loadBalancer),
        true);
  }

  public static ParsedRouteTable of(
      ObjectKey key,
      RouteTableSpec spec,
      String loadBalancer,
      List<String> claimed,
      boolean allowExternalName) {
    Map<Host, ObjectKey> keyPairs = new TreeMap<>();
    for (Tls tls : spec.certificates()) {
      if (!tls.missing() && DnsNames.isSubdomain(tls.secretName())) {
        hosts(tls.hosts())
            .forEach(host -> keyPairs.putIfAbsent(host, key.sibling(tls.secretName())));
      }
    }
    // On a load balancer that it is leaving, a table opens no listener that its next one lacks.
    List<String> listeners =
        spec.attachmentTo(loadBalancer)
            .or(spec::firstAttachment)
            .map(Attachment::listeners)
            .orElse(List.of());
    RuleParser parser = new RuleParser(key, spec, listeners, allowExternalName);
    Set<Host> held = hosts(claimed);
    held.retainAll(wantedHosts(spec));
    Map<Host, List<Route>> routes = parser.routes(held);
    Map<Host, List<StreamRoute>> streams = parser.streams();

    Optional<ParsedHostPolicy> policy =
        Optional.ofNullable(spec.hostPolicy()).flatMap(ParsedHostPolicy::of);
    Set<Host> closed = hosts(spec.closedHosts());
    if (spec.hostPolicy() != null && policy.isEmpty()) {
      closed.addAll(hosts(spec.hostPolicy().hosts()));
    }
    return new ParsedRouteTable(
        key,
        createdAt(spec),
        held,
        routes,
        streams.isEmpty() ? Map.of() : streams,
        keyPairs,
        narrowed(spec, routes, streams.keySet()),
        Set.copyOf(closed),
        policy,
        spec.servesAsCanary());
  }

  Optional<ParsedHostPolicy> policyFor(Host host) {
    return policy.filter(each -> each.hosts().contains(host));
  }

  /** Those that get the host's routes. */
  public Stream<Host> aliasesOf(Host host) {
    return policy.stream()
        .flatMap(each -> each.aliases().entrySet().stream())
        .filter(alias -> alias.getValue().equals(host))
        .map(Map.Entry::getKey);
  }

  HostUse useOf(Host host) {
    return narrowed.getOrDefault(host, HostUse.SITE);
  }

  /** The hosts that a table has a rule, a stream or a certificate for. */
  public static Set<Host> wantedHosts(RouteTableSpec spec) {
    return hosts(
        Stream.of(
                spec.matches().map(RouteMatch::host),
                spec.streams().stream().map(RouteStream::host),
                spec.certificates().stream().flatMap(tls -> tls.hosts().stream()),
                spec.unservedHosts().stream(),
                spec.closedHosts().stream(),
                Stream.ofNullable(spec.hostPolicy()).flatMap(HostPolicy::names))
            .flatMap(names -> names)
            .distinct()
            .toList());
  }

  /** A malformed time counts as the youngest, so that it wins nothing. */
  public static Instant createdAt(RouteTableSpec spec) {
    try {
      return Instant.parse(spec.source().created());
    } catch (DateTimeParseException e) {
      return Instant.MAX;
    }
  }

  private static Map<Host, HostUse> narrowed(
      RouteTableSpec spec, Map<Host, List<Route>> routes, Set<Host> streamed) {
    Map<Host, HostUse> uses = new HashMap<>();
    streamed.forEach(host -> uses.put(host, HostUse.NONE));
    routes.keySet().forEach(host -> uses.put(host, HostUse.CHALLENGES));
    spec.certificates()
        .forEach(tls -> hosts(tls.hosts()).forEach(host -> uses.put(host, HostUse.CERTIFICATE)));
    routes.values().stream()
        .flatMap(List::stream)
        .filter(route -> !route.match().isChallenge())
        .forEach(route -> uses.remove(route.host()));
    uses.keySet().removeAll(hosts(spec.unservedHosts()));
    uses.keySet().removeAll(hosts(spec.closedHosts()));
    Stream.ofNullable(spec.hostPolicy())
        .flatMap(policy -> policy.aliases().stream())
        .forEach(alias -> Host.parse(alias.name()).ifValid().ifPresent(uses::remove));
    return Map.copyOf(uses);
  }

  private static Set<Host> hosts(List<String> names) {
    return names.stream()
        .flatMap(name -> Host.parse(name).ifValid().stream())
        .collect(Collectors.toCollection(TreeSet::new));
  }
}

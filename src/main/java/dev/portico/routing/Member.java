package dev.portico.routing;

import dev.portico.api.BackendSettings;
import dev.portico.api.CloudBackend;
import dev.portico.api.ObjectKey;
import dev.portico.api.Reason;
import dev.portico.api.RouteTable;
import dev.portico.api.RouteTableSpec;
import dev.portico.api.RouteTableSpec.Rule;
import dev.portico.api.RouteTableSpec.Tls;
import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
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
 * a member reaches only the Services and Secrets of its own namespace.
 *
 * @param held the hosts that it has a claim to; nothing else of it is served
 * @param keyPairs the Secret to present for a host
 */
public record Member(
    ObjectKey key,
    Instant created,
    Set<Host> held,
    Map<Host, List<Route>> routes,
    Map<Host, ObjectKey> keyPairs) {

  public static final Comparator<Member> OLDEST_FIRST =
      Comparator.comparing(Member::created).thenComparing(Member::key);

  public static Member of(RouteTable table, String loadBalancer, boolean allowExternalName) {
    return of(
        ObjectKey.of(table),
        table.getSpec(),
        table.statusOrEmpty().hostsOn(loadBalancer),
        allowExternalName);
  }

  /**
   * A table that is moving to the cloud is still served here meanwhile, though its routes already
   * count on the cloud's protection. Those are closed.
   */
  public static Member onHaproxy(RouteTable table, String loadBalancer) {
    RouteTableSpec spec = table.getSpec();
    List<Rule> rules =
        spec.routes().stream()
            .map(
                rule ->
                    Optional.ofNullable(rule.backend())
                            .flatMap(spec::settingsOf)
                            .map(BackendSettings::cloud)
                            .filter(CloudBackend::controlsAccess)
                            .isPresent()
                        ? new Rule(
                            rule.host(),
                            rule.match(),
                            rule.path(),
                            null,
                            Reason.PROTECTION_NOT_ENFORCED.code())
                        : rule)
            .toList();
    return of(
        ObjectKey.of(table),
        new RouteTableSpec(
            spec.source(),
            spec.placement(),
            rules,
            spec.certificates(),
            spec.options(),
            spec.backends(),
            null),
        table.statusOrEmpty().hostsOn(loadBalancer),
        true);
  }

  public static Member of(
      ObjectKey key, RouteTableSpec spec, List<String> claimed, boolean allowExternalName) {
    Map<Host, ObjectKey> keyPairs = new TreeMap<>();
    Set<Host> awaitingKeyPair = new HashSet<>();
    for (Tls tls : spec.certificates()) {
      if (tls.missing()) {
        awaitingKeyPair.addAll(hosts(tls.hosts()));
      } else if (DnsNames.isSubdomain(tls.secretName())) {
        hosts(tls.hosts())
            .forEach(host -> keyPairs.putIfAbsent(host, key.sibling(tls.secretName())));
      }
    }
    awaitingKeyPair.removeAll(keyPairs.keySet());

    Optional<Policy> parsedPolicy = Policy.of(spec.options());
    Policy policy = parsedPolicy.orElse(Policy.NONE);
    Map<Host, List<Route>> routes = new TreeMap<>();
    for (Rule rule : spec.routes()) {
      Optional<Host> host = Host.parse(rule.host()).ifValid();
      Optional<UrlPath> path = UrlPath.parse(rule.path()).ifValid();
      if (host.isEmpty() || path.isEmpty()) {
        continue;
      }
      Target target =
          parsedPolicy.isPresent()
              ? Target.of(
                  key.namespace(),
                  rule.backend(),
                  Optional.ofNullable(rule.backend()).flatMap(spec::settingsOf),
                  allowExternalName)
              : Target.UNAVAILABLE;
      routes
          .computeIfAbsent(host.get(), unused -> new ArrayList<>())
          .add(
              new Route(
                  key,
                  host.get(),
                  new PathMatch(rule.match(), path.get()),
                  target,
                  awaitingKeyPair.contains(host.get()) ? policy.withoutRedirect() : policy));
    }

    Set<Host> held = hosts(claimed);
    held.retainAll(wantedHosts(spec));
    return new Member(key, createdAt(spec), held, routes, keyPairs);
  }

  /** The hosts that a table has a route or a certificate for. */
  public static Set<Host> wantedHosts(RouteTableSpec spec) {
    return hosts(
        Stream.concat(
                spec.routes().stream().map(Rule::host),
                spec.certificates().stream().flatMap(tls -> tls.hosts().stream()))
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

  private static Set<Host> hosts(List<String> names) {
    return names.stream()
        .flatMap(name -> Host.parse(name).ifValid().stream())
        .collect(Collectors.toCollection(TreeSet::new));
  }
}

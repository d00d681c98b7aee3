package dev.portico.operator.routetable.status;

import dev.portico.api.Attachment;
import dev.portico.api.Conditions;
import dev.portico.api.HostClaim;
import dev.portico.api.RouteRule;
import dev.portico.api.RouteTable;
import dev.portico.api.RouteTableSpec;
import dev.portico.api.RouteTableStatus.Claim;
import dev.portico.routing.ParsedRouteTable;
import dev.portico.routing.RouteKey;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;

/** Writes into a table's spec what must outlast its status and its Ingress's UID. */
public final class RouteTableClaims {
  private RouteTableClaims() {}

  /** A restored Ingress is new to the API server, but keeps its rank among the others. */
  public static RouteTableSpec withAge(RouteTableSpec spec, Optional<RouteTable> previous) {
    return previous
        .map(RouteTable::getSpec)
        .filter(
            before -> ParsedRouteTable.createdAt(before).isBefore(ParsedRouteTable.createdAt(spec)))
        .map(before -> spec.with(before.source(), spec.claims()))
        .orElse(spec);
  }

  /**
   * Claims the hosts on the table's load balancer. One that it is leaving keeps serving until the
   * new one does, at an address.
   *
   * @param isAvailable whether the load balancer of that name takes traffic
   */
  public static RouteTableSpec withClaims(
      RouteTableSpec spec,
      List<String> hosts,
      Optional<RouteTable> previous,
      Predicate<String> isAvailable,
      Instant now) {
    Attachment placement = spec.firstAttachment().orElse(null);
    if (placement == null || hosts.isEmpty()) {
      return spec.with(spec.source(), List.of());
    }
    String target = placement.loadBalancer();
    List<Claim> wanted = new ArrayList<>(List.of(new Claim(target, hosts)));
    previous
        .filter(
            table ->
                !(table.programmed() && isSame(table, spec, hosts) && isAvailable.test(target)))
        .ifPresent(
            table ->
                table.claims().stream()
                    .filter(claim -> !claim.loadBalancer().equals(target))
                    .forEach(wanted::add));

    Map<RouteKey, HostClaim> held = new HashMap<>();
    previous.ifPresent(
        table ->
            table
                .getSpec()
                .claims()
                .forEach(
                    claim -> held.put(RouteKey.host(claim.loadBalancer(), claim.host()), claim)));
    String since = Conditions.timestamp(now);
    List<HostClaim> claims = new ArrayList<>();
    for (Claim claim : wanted) {
      for (String host : claim.hosts()) {
        claims.add(
            held.getOrDefault(
                RouteKey.host(claim.loadBalancer(), host),
                new HostClaim(claim.loadBalancer(), host, since)));
      }
    }
    return spec.with(spec.source(), claims);
  }

  /**
   * Whether the table has its own load balancer serve just what this spec and these hosts would.
   */
  static boolean isSame(RouteTable table, RouteTableSpec spec, List<String> hosts) {
    Attachment placement = spec.firstAttachment().orElse(null);
    return placement != null
        && served(table.getSpec()).equals(served(spec))
        && table.hostsOn(placement.loadBalancer()).equals(hosts);
  }

  /** Without the claims, and without the origins, which only explain the rules. */
  private static RouteTableSpec served(RouteTableSpec spec) {
    List<RouteRule> rules =
        spec.rules().stream()
            .map(
                rule ->
                    new RouteRule(
                        rule.matches(),
                        rule.filters(),
                        rule.backends(),
                        rule.unavailable(),
                        null,
                        rule.role()))
            .toList();
    return spec.with(spec.source(), List.of())
        .withRouting(rules, spec.filters(), spec.streams(), spec.backends());
  }
}

package dev.portico.operator.loadbalancer.gcp.resources;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.portico.api.CloudFrontEnd;
import dev.portico.api.StoredNames;
import dev.portico.routing.DomainPins;
import dev.portico.routing.Host;
import dev.portico.routing.Route;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;

/**
 * How much of a load balancer's limits tables use. A host that two tables share counts twice, so a
 * sum errs on the safe side.
 *
 * @param mapBytes with path rules for every host
 */
record QuotaUsage(int mapBytes, int hosts, Map<Host, Matcher> matchers, Set<String> certificates) {
  /**
   * What the tables use of one host's path matcher.
   *
   * @param routeRuleBytes how much larger it is with route rules, which one table forces on all
   */
  record Matcher(int predicates, int routeRuleBytes, boolean needsRouteRules) {
    Matcher plus(Matcher other) {
      return new Matcher(
          predicates + other.predicates,
          routeRuleBytes + other.routeRuleBytes,
          needsRouteRules || other.needsRouteRules);
    }
  }

  /** Room for the matcher that has new backend services checked, with two of them at least. */
  static final int CHECKS_BYTES = 1200;

  /** Room for the matcher that hosts without a route share. */
  static final int UNROUTED_BYTES = 350;

  /** The parts of a URL map that belong to no host. */
  static final QuotaUsage BASE =
      new QuotaUsage(500 + CHECKS_BYTES + UNROUTED_BYTES, 0, Map.of(), Set.of());

  static QuotaUsage of(CloudScope scope, DomainPins pins, GroupMember member) {
    // A wildcard or catch-all makes a rule necessary for each domain below it that is another's.
    Set<Host> named = new HashSet<>(member.routing().held());
    CloudHosts.pinned(pins)
        .filter(host -> !pins.allow(host.name(), Set.of(member.key().namespace())))
        .filter(host -> !Collections.disjoint(CloudHosts.broader(host), member.routing().held()))
        .forEach(named::add);
    int bytes = named.stream().mapToInt(host -> nameBytes(scope, host)).sum();
    Map<Host, Matcher> matchers = new HashMap<>();
    int link = RouteActions.service(scope, "x".repeat(63)).toString().length();
    for (Host host : member.routing().held()) {
      List<Route> routes = member.routing().routes().getOrDefault(host, List.of());
      if (routes.isEmpty()) {
        continue;
      }
      bytes += 117 + link;
      List<CloudRoute> fitted =
          routes.stream().map(route -> CloudRoute.of(scope, member, route)).toList();
      int pathRuleBytes = pathRuleBytes(fitted, link);
      bytes += pathRuleBytes;
      matchers.put(host, matcher(fitted, pathRuleBytes));
    }
    Set<String> certificates = new TreeSet<>(member.frontEnd().preSharedCertificates());
    certificates.removeIf(member::hasFromGke);
    member
        .frontEnd()
        .managedCertificates()
        .forEach(each -> certificates.add("managed " + member.key().sibling(each.name())));
    member.routing().keyPairs().values().forEach(secret -> certificates.add("Secret " + secret));
    return new QuotaUsage(
        bytes,
        named.stream().mapToInt(host -> HostRules.patterns(scope, host).size()).sum(),
        matchers,
        certificates);
  }

  private static int pathRuleBytes(List<CloudRoute> routes, int link) {
    int bytes = 0;
    Set<Object> actions = new HashSet<>();
    for (CloudRoute route : routes) {
      for (MatchRule match : route.matches()) {
        if (!match.isPlain() && !match.equals(MatchRule.DEFAULT)) {
          continue;
        }
        Optional<String> rewrite = route.rewrite(match);
        bytes += (match.isPlain() ? match.pattern().length() : 0) + 3;
        if (actions.add(List.of(route.route().mainTarget(), rewrite))) {
          bytes += 25 + link + rewrite.map(prefix -> 60 + prefix.length()).orElse(0);
        }
      }
    }
    return bytes;
  }

  private static Matcher matcher(List<CloudRoute> routes, int pathRuleBytes) {
    Matcher total = new Matcher(0, -pathRuleBytes, false);
    for (CloudRoute route : routes) {
      // Any route may be closed, which takes more room than a redirect.
      ObjectNode closed =
          JsonSpecs.with("service", RouteActions.service(route.scope(), "x".repeat(63)));
      List<String> names =
          IntStream.range(0, route.route().backends().size()).mapToObj("%063d"::formatted).toList();
      for (MatchRule match : route.matches()) {
        ObjectNode action = route.lack().isPresent() ? closed : route.action(match, names);
        total =
            total.plus(
                new Matcher(
                    match.predicates(),
                    Math.max(
                        PathMatchers.routeRuleBytes(match, action),
                        PathMatchers.routeRuleBytes(match, closed)),
                    !PathMatchers.fitsPathRules(match, action)));
      }
    }
    return total;
  }

  /** What a host adds to a host rule's list. */
  static int nameBytes(CloudScope scope, Host host) {
    return HostRules.patterns(scope, host).stream().mapToInt(name -> name.length() + 3).sum();
  }

  QuotaUsage plus(QuotaUsage other) {
    Set<String> both = new TreeSet<>(certificates);
    both.addAll(other.certificates);
    Map<Host, Matcher> all = new HashMap<>(matchers);
    other.matchers.forEach((host, matcher) -> all.merge(host, matcher, Matcher::plus));
    return new QuotaUsage(mapBytes + other.mapBytes, hosts + other.hosts, all, both);
  }

  private int mostPredicates() {
    return matchers.values().stream().mapToInt(Matcher::predicates).max().orElse(0);
  }

  private int totalBytes() {
    return mapBytes
        + matchers.values().stream()
            .filter(Matcher::needsRouteRules)
            .mapToInt(matcher -> Math.max(matcher.routeRuleBytes(), 0))
            .sum();
  }

  String digest() {
    return StoredNames.digest(
        totalBytes() + " " + hosts + " " + mostPredicates() + " " + String.join(",", certificates),
        8);
  }

  static int maxKilobytes(CloudScope scope) {
    return scope.isRegional() ? 128 : 64;
  }

  Optional<String> excess(CloudScope scope) {
    int maxKilobytes = maxKilobytes(scope);
    int maxHosts = scope.isRegional() ? 2000 : 1000;
    if (certificates.size() > CloudFrontEnd.MAX_CERTIFICATES) {
      return Optional.of(
          "the load balancer would have more than the cloud's "
              + CloudFrontEnd.MAX_CERTIFICATES
              + " certificates");
    }
    if (hosts > maxHosts) {
      return Optional.of("the URL map would have more than the cloud's " + maxHosts + " hosts");
    }
    if (mostPredicates() > PathMatchers.MAX_PREDICATES) {
      return Optional.of(
          "a host would have more than the cloud's "
              + PathMatchers.MAX_PREDICATES
              + " paths and conditions");
    }
    return totalBytes() > maxKilobytes * 1024
        ? Optional.of("the URL map would be larger than the cloud's " + maxKilobytes + " KB")
        : Optional.empty();
  }
}

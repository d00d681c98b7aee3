package dev.portico.routing;

import dev.portico.api.Attachment;
import dev.portico.api.LoadBalancerClassSpec;
import dev.portico.api.RouteMatch;
import dev.portico.api.RouteTable;
import dev.portico.problem.ObjectField;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Parsed;
import dev.portico.problem.Problem;
import dev.portico.problem.Reason;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * A canary has a claim to a host only while another table holds it and has a rule for the canary to
 * join.
 */
final class CanaryClaims {
  private CanaryClaims() {}

  static HostClaims decide(
      RouteTable table,
      Attachment attachment,
      LoadBalancerClassSpec classSpec,
      Rivals rivals,
      Function<RouteKey, ObjectField> origins) {
    String namespace = table.getMetadata().getNamespace();
    String kind = table.getSpec().source().kind();
    Set<String> hosts = new TreeSet<>();
    List<Problem> problems = new ArrayList<>();
    Map<ObjectKey, Map<List<String>, List<PathMatch>>> paths = new HashMap<>();
    for (RouteMatch match : table.getSpec().matches().toList()) {
      RouteKey host = RouteKey.host(attachment.loadBalancer(), match.host());
      PathMatch path = PathMatch.parse(match).ifValid().orElse(PathMatch.FALLBACK);
      Predicate<RouteTable> hasPath =
          other ->
              (classSpec.shareHosts() || other.getMetadata().getNamespace().equals(namespace))
                  && host.isHeldBy(other)
                  && paths
                      .computeIfAbsent(ObjectKey.of(other), unused -> pathsOf(other))
                      .getOrDefault(List.of(match.host(), PatternPaths.plain(path)), List.of())
                      .stream()
                      .anyMatch(each -> PatternPaths.areAlike(each, path));
      ObjectField field = origins.apply(RouteKey.paths(attachment, match));
      boolean reserved =
          Host.parse(match.host())
              .ifValid()
              .flatMap(each -> HostOwnership.reservation(each, namespace, classSpec))
              .isPresent();
      if (reserved || rivals.first(host, hasPath).isEmpty()) {
        // Without any main rule it is idle in its own product too. One that it may not join is a
        // difference.
        boolean barred =
            rivals
                .first(
                    host,
                    other -> other.getSpec().matches().anyMatch(each -> areAlike(each, match)))
                .isPresent();
        problems.add(
            (barred ? Reason.NO_MAIN_ROUTE : Reason.IDLE_CANARY)
                .at(
                    field,
                    "no other "
                        + kind
                        + (classSpec.shareHosts() && !reserved ? "" : " of this namespace")
                        + " serves this host and path, so the canary gets no requests",
                    "Give it the same host, path and class as the main one"));
        continue;
      }
      hosts.add(match.host());
      rivals
          .first(RouteKey.canary(attachment.loadBalancer(), match.host()), hasPath)
          .filter(
              other ->
                  !other.sourceKey().equals(ObjectKey.of(table))
                      && !ParsedRouteTable.createdAt(other.getSpec())
                          .isAfter(ParsedRouteTable.createdAt(table.getSpec())))
          .ifPresent(
              older ->
                  problems.add(
                      Reason.PATH_TAKEN.at(
                          field,
                          "the older "
                              + kind
                              + " "
                              + older.sourceKey()
                              + " is this path's canary, and only one counts",
                          "Remove it from one of the two")));
    }
    return new HostClaims(List.copyOf(hosts), problems, Map.of(), false);
  }

  /** By host and plain text. */
  private static Map<List<String>, List<PathMatch>> pathsOf(RouteTable table) {
    Map<List<String>, List<PathMatch>> paths = new HashMap<>();
    table.getSpec().rules().stream()
        .filter(rule -> !rule.isImplied())
        .flatMap(rule -> rule.matches().stream())
        .forEach(
            match ->
                PathMatch.parse(match)
                    .ifValid()
                    .ifPresent(
                        path ->
                            paths
                                .computeIfAbsent(
                                    List.of(match.host(), PatternPaths.plain(path)),
                                    unused -> new ArrayList<>())
                                .add(path)));
    return paths;
  }

  private static boolean areAlike(RouteMatch one, RouteMatch other) {
    return one.host().equals(other.host())
        && Parsed.all(List.of(one, other), PathMatch::parse)
            .ifValid()
            .filter(both -> PatternPaths.areAlike(both.get(0), both.get(1)))
            .isPresent();
  }
}

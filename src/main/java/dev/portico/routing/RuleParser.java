package dev.portico.routing;

import static java.util.Objects.requireNonNullElse;

import dev.portico.api.Listener;
import dev.portico.api.RouteMatch;
import dev.portico.api.RouteRule;
import dev.portico.api.RouteStream;
import dev.portico.api.RouteTableSpec;
import dev.portico.api.ServiceBackend;
import dev.portico.api.WeightedBackend;
import dev.portico.net.DnsNames;
import dev.portico.problem.ConditionTypes;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Reason;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Parses one table's rules and streams. Whatever it cannot read, it closes. */
final class RuleParser {
  private static final Set<String> MISSING_BACKEND =
      Stream.of(Reason.values())
          .filter(reason -> reason.conditionType().equals(ConditionTypes.BACKENDS_RESOLVED))
          .map(Reason::code)
          .collect(Collectors.toUnmodifiableSet());

  private final ObjectKey table;
  private final RouteTableSpec spec;
  private final Set<String> listeners;
  private final boolean allowExternalName;
  private final Optional<RouteFilters> tableFilters;
  private final Map<ServiceBackend, RouteTarget> targets = new HashMap<>();

  RuleParser(
      ObjectKey table, RouteTableSpec spec, List<String> listeners, boolean allowExternalName) {
    this.table = table;
    this.spec = spec;
    this.listeners = listeners.isEmpty() ? Route.DEFAULT_LISTENERS : Set.copyOf(listeners);
    this.allowExternalName = allowExternalName;
    tableFilters = RouteFilters.parse(spec.filters()).ifValid();
  }

  /** Takes the hosts that the table holds. */
  Map<Host, List<Route>> routes(Set<Host> held) {
    Map<Host, List<Route>> routes = new TreeMap<>();
    for (RouteRule rule : spec.rules()) {
      Optional<RouteFilters> filters =
          (rule.role() == null ? tableFilters : Optional.of(RouteFilters.NONE))
              .flatMap(
                  common -> RouteFilters.parse(rule.filters()).ifValid().map(common::overriddenBy))
              .flatMap(all -> within(held, all));
      List<WeightedTarget> backends = backends(rule.backends());
      for (RouteMatch match : rule.matches()) {
        Host.parse(match.host())
            .ifValid()
            .ifPresent(
                host ->
                    routes
                        .computeIfAbsent(host, unused -> new ArrayList<>())
                        .add(route(rule, host, match, filters, backends)));
      }
    }
    return routes;
  }

  /**
   * A stream has no filters, so a table that has any serves none of its streams. On the listener
   * https, ranges apply, and only other protections close it.
   */
  Map<Host, List<StreamRoute>> streams() {
    Map<Host, List<StreamRoute>> streams = new TreeMap<>();
    RouteFilters ranges = tableFilters.orElse(RouteFilters.NONE).ranges();
    boolean onlyRanges =
        tableFilters
            .filter(all -> ranges.all().containsAll(all.accessChecks()) && !all.refusesAll())
            .isPresent();
    for (RouteStream stream : spec.streams()) {
      List<WeightedTarget> backends =
          spec.filters().isEmpty() || (stream.listener().equals(Listener.HTTPS) && onlyRanges)
              ? backends(stream.backends())
              : WeightedTarget.UNAVAILABLE;
      Host.parse(stream.host())
          .ifValid()
          .filter(unused -> DnsNames.isLabel(stream.listener()))
          .ifPresent(
              host ->
                  streams
                      .computeIfAbsent(host, unused -> new ArrayList<>())
                      .add(new StreamRoute(table, stream.listener(), backends, ranges)));
    }
    return streams;
  }

  /** Without the requests to other tenants' hosts. Empty if that would drop authentication. */
  private static Optional<RouteFilters> within(Set<Host> held, RouteFilters filters) {
    RouteFilters kept =
        filters.without(
            filter ->
                RouteFilters.sideRequestOf(filter)
                    .filter(request -> request.leaves(held))
                    .isPresent());
    return Optional.of(kept)
        .filter(
            unused ->
                kept.find(Filter.ExternalAuth.class)
                    .equals(filters.find(Filter.ExternalAuth.class)));
  }

  private Route route(
      RouteRule rule,
      Host host,
      RouteMatch stored,
      Optional<RouteFilters> filters,
      List<WeightedTarget> backends) {
    Optional<RequestMatch> match = RequestMatch.parse(stored).ifValid();
    RouteFilters inForce = filters.orElse(RouteFilters.NONE);
    Route route =
        new Route(
            table,
            requireNonNullElse(rule.origin(), ""),
            host,
            listeners,
            match.orElseGet(() -> RequestMatch.inPlaceOf(stored)),
            match.filter(RequestMatch::isChallenge).isPresent() ? inForce.forChallenges() : inForce,
            inForce.answers() && match.filter(RequestMatch::isChallenge).isEmpty()
                ? WeightedTarget.UNAVAILABLE
                : backends,
            Optional.empty(),
            rule.yields(),
            Optional.ofNullable(rule.role()));
    return match.isEmpty() || filters.isEmpty() || isClosed(rule) ? route.close(table) : route;
  }

  private List<WeightedTarget> backends(List<WeightedBackend> stored) {
    List<WeightedTarget> weighted =
        stored.stream()
            .filter(backend -> backend.weight() > 0)
            .map(
                backend ->
                    new WeightedTarget(
                        target(backend.service()),
                        Math.min(backend.weight(), WeightedBackend.MAX_WEIGHT)))
            .toList();
    return weighted.isEmpty() || stored.size() > WeightedBackend.MAX_COUNT
        ? WeightedTarget.UNAVAILABLE
        : weighted;
  }

  private RouteTarget target(@Nullable ServiceBackend backend) {
    return backend == null
        ? RouteTarget.UNAVAILABLE
        : targets.computeIfAbsent(
            backend,
            unused ->
                RouteTarget.of(
                    table.namespace(), backend, spec.settingsOf(backend), allowExternalName));
  }

  /** A reason that this version does not know may be a protection's. */
  private static boolean isClosed(RouteRule rule) {
    return rule.unavailable() != null && !MISSING_BACKEND.contains(rule.unavailable());
  }
}

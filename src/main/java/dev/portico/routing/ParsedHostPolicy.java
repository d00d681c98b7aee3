package dev.portico.routing;

import dev.portico.api.HostPolicy;
import dev.portico.problem.Parsed;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;

/**
 * A {@link HostPolicy}, parsed.
 *
 * @param aliases from each further name to the host whose routes it gets
 */
public record ParsedHostPolicy(
    Set<Host> hosts,
    RouteFilters filters,
    boolean patternPaths,
    boolean tls,
    Map<Host, Host> aliases) {
  /** Empty if a filter cannot be read. */
  static Optional<ParsedHostPolicy> of(HostPolicy stored) {
    Map<Host, Host> aliases = new TreeMap<>();
    stored
        .aliases()
        .forEach(
            alias ->
                Parsed.all(List.of(alias.name(), alias.host()), Host::parse)
                    .ifValid()
                    .ifPresent(pair -> aliases.putIfAbsent(pair.get(0), pair.get(1))));
    Set<Host> hosts =
        stored.hosts().stream()
            .flatMap(name -> Host.parse(name).ifValid().stream())
            .collect(Collectors.toSet());
    return RouteFilters.parse(stored.filters())
        .ifValid()
        .map(
            filters ->
                new ParsedHostPolicy(hosts, filters, stored.patternPaths(), stored.tls(), aliases));
  }
}

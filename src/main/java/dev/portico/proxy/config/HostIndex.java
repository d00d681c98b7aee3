package dev.portico.proxy.config;

import dev.portico.problem.ObjectKey;
import dev.portico.routing.DomainPins;
import dev.portico.routing.Host;
import dev.portico.routing.ParsedRouteTable;
import dev.portico.routing.VirtualHost;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The route tables of a load balancer, indexed so that a change merges only the hosts it touches.
 */
final class HostIndex {
  private final Map<ObjectKey, ParsedRouteTable> tables = new HashMap<>();
  private final Map<Host, Map<ObjectKey, ParsedRouteTable>> holders = new HashMap<>();

  /** The held hosts whose unmatched requests may go on to a broader one. */
  private final Set<Host> narrowed = new HashSet<>();

  /** Returns the hosts that may have changed. */
  Set<Host> update(Map<ObjectKey, Optional<ParsedRouteTable>> changes) {
    Set<Host> touched = new HashSet<>();
    changes.forEach(
        (key, table) -> {
          if (!table.equals(Optional.ofNullable(tables.get(key)))) {
            touched.addAll(remove(key));
            table.ifPresent(present -> touched.addAll(add(present)));
          }
        });
    for (Host host : List.copyOf(touched)) {
      holders
          .getOrDefault(host, Map.of())
          .values()
          .forEach(table -> table.aliasesOf(host).forEach(touched::add));
    }
    for (Host host : touched) {
      if (holders.getOrDefault(host, Map.of()).values().stream()
          .anyMatch(table -> table.narrowed().containsKey(host))) {
        narrowed.add(host);
      } else {
        narrowed.remove(host);
      }
    }
    return touched;
  }

  /** The hosts for which a change to one of these may stop requests from going on, or let them. */
  List<Host> fallingBackTo(Set<Host> changed, DomainPins pins) {
    if (changed.stream().noneMatch(host -> host.isAny() || host.isWildcard())) {
      return List.of();
    }
    return Stream.concat(narrowed.stream(), pins.domains().stream())
        .filter(host -> host.broader().stream().anyMatch(changed::contains))
        .toList();
  }

  Set<Host> all() {
    return holders.keySet();
  }

  VirtualHost merge(Host host, boolean shareHosts) {
    return VirtualHost.merge(
        host, each -> holders.getOrDefault(each, Map.of()).values(), shareHosts);
  }

  private Set<Host> add(ParsedRouteTable table) {
    tables.put(table.key(), table);
    for (Host host : table.held()) {
      holders.computeIfAbsent(host, unused -> new HashMap<>(2)).put(table.key(), table);
    }
    return table.held();
  }

  private Set<Host> remove(ObjectKey key) {
    ParsedRouteTable table = tables.remove(key);
    if (table == null) {
      return Set.of();
    }
    for (Host host : table.held()) {
      holders.computeIfPresent(
          host,
          (unused, those) -> {
            those.remove(key);
            return those.isEmpty() ? null : those;
          });
    }
    return table.held();
  }
}

package dev.portico.routing;

import static java.util.Objects.requireNonNull;

import dev.portico.api.RouteTable;
import dev.portico.problem.ObjectKey;
import dev.portico.routing.HostOwnership.Contender;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** Stored tables by what they ask for. Any thread may use it. */
public final class RouteTableIndex implements Rivals {
  private final Map<RouteKey, Askers> byKey = new HashMap<>();

  /** The tables for one key, and how many of them are outside one of their namespaces. */
  private static final class Askers {
    private final NavigableMap<Contender, RouteTable> tables =
        new TreeMap<>(HostOwnership.INCUMBENT_THEN_OLDEST);
    private String namespace;
    private int outsiders;

    Askers(String namespace) {
      this.namespace = namespace;
    }

    void add(Contender rank, RouteTable table) {
      tables.put(rank, table);
      outsiders += rank.key().namespace().equals(namespace) ? 0 : 1;
    }

    void remove(Contender rank) {
      tables.remove(rank);
      outsiders -= rank.key().namespace().equals(namespace) ? 0 : 1;
      if (outsiders > 0 && outsiders == tables.size()) {
        namespace = tables.firstKey().key().namespace();
        outsiders =
            (int)
                tables.keySet().stream()
                    .filter(each -> !each.key().namespace().equals(namespace))
                    .count();
      }
    }
  }

  /** Neither version may change while it is in the index. */
  public void update(Optional<RouteTable> before, Optional<RouteTable> after) {
    Map<RouteKey, Contender> gone = before.map(RouteTableIndex::ranks).orElse(Map.of());
    Map<RouteKey, Contender> come = after.map(RouteTableIndex::ranks).orElse(Map.of());
    synchronized (this) {
      gone.forEach((key, rank) -> requireNonNull(byKey.get(key)).remove(rank));
      come.forEach(
          (key, rank) ->
              byKey
                  .computeIfAbsent(key, unused -> new Askers(rank.key().namespace()))
                  .add(rank, after.orElseThrow()));
      gone.keySet()
          .forEach(
              key ->
                  byKey.compute(
                      key,
                      (same, askers) -> requireNonNull(askers).tables.isEmpty() ? null : askers));
    }
  }

  @Override
  public synchronized Optional<RouteTable> first(RouteKey key, Predicate<RouteTable> test) {
    return tables(key).values().stream().filter(test).findFirst();
  }

  @Override
  public synchronized Optional<RouteTable> firstOutside(
      String namespace, RouteKey key, Predicate<RouteTable> test) {
    Askers askers = byKey.get(key);
    return askers == null || (askers.outsiders == 0 && askers.namespace.equals(namespace))
        ? Optional.empty()
        : first(
            key,
            table -> !table.getMetadata().getNamespace().equals(namespace) && test.test(table));
  }

  @Override
  public synchronized List<RouteTable> all(RouteKey key) {
    return List.copyOf(tables(key).values());
  }

  public synchronized boolean hasOtherThan(RouteTable table, RouteKey key) {
    return first(key, other -> !ObjectKey.of(other).equals(ObjectKey.of(table))).isPresent();
  }

  /** Those that come after the table, which need not be in the index. */
  public synchronized List<RouteTable> behind(RouteTable table, RouteKey key) {
    return List.copyOf(tables(key).tailMap(rank(table, key, byAge(table)), false).values());
  }

  /** The first other table that comes before it and passes the test. */
  public synchronized Optional<RouteTable> firstAhead(
      RouteTable table, RouteKey key, Predicate<RouteTable> test) {
    // A stream would first count them all.
    for (RouteTable other : tables(key).headMap(rank(table, key, byAge(table)), false).values()) {
      if (!ObjectKey.of(other).equals(ObjectKey.of(table)) && test.test(other)) {
        return Optional.of(other);
      }
    }
    return Optional.empty();
  }

  private NavigableMap<Contender, RouteTable> tables(RouteKey key) {
    Askers askers = byKey.get(key);
    return askers == null ? new TreeMap<>(HostOwnership.INCUMBENT_THEN_OLDEST) : askers.tables;
  }

  private static Map<RouteKey, Contender> ranks(RouteTable table) {
    Contender byAge = byAge(table);
    return RouteKey.of(table).stream()
        .collect(Collectors.toMap(key -> key, key -> rank(table, key, byAge)));
  }

  private static Contender rank(RouteTable table, RouteKey key, Contender byAge) {
    return key.isWholeHost()
        ? new Contender(
            byAge.key(), byAge.created(), table.heldSince(key.loadBalancer(), key.host()))
        : byAge;
  }

  private static Contender byAge(RouteTable table) {
    return new Contender(
        ObjectKey.of(table), ParsedRouteTable.createdAt(table.getSpec()), Optional.empty());
  }
}

package dev.portico.routing;

import dev.portico.api.FirstReleaseForm;
import dev.portico.api.RouteTable;
import dev.portico.problem.ObjectKey;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The tables that must be decided anew because another has changed. One that comes behind a holder
 * affects hardly anyone, so a thousand tables on one host do not wake each other.
 *
 * @param routes those that may now serve more or less
 * @param status those that may only have something else to report
 */
public record AffectedRivals(Set<ObjectKey> routes, Set<ObjectKey> status) {
  /** The index already has the change. */
  public static AffectedRivals of(List<RouteTable> versions, RouteTableIndex index) {
    AffectedRivals affected = new AffectedRivals(new HashSet<>(), new HashSet<>());
    List<Set<RouteKey>> keys = versions.stream().map(RouteKey::of).toList();
    for (int i = 0; i < versions.size(); i++) {
      RouteTable table = versions.get(i);
      for (RouteKey key : keys.get(i)) {
        boolean same =
            versions.size() == 2
                && keys.get(1 - i).contains(key)
                && asksAlike(table, versions.get(1 - i), key);
        if (!same) {
          affected.add(table, key, index);
        }
      }
    }
    versions.forEach(table -> affected.routes.remove(table.sourceKey()));
    return affected;
  }

  private void add(RouteTable table, RouteKey key, RouteTableIndex index) {
    String namespace = namespaceOf(table);
    if (key.isWholeHost()) {
      addContenders(table, key, index);
    } else if (key.isClosing()) {
      if (table.getSpec().closedHosts().contains(key.host())
          || FirstReleaseForm.isIn(table.getSpec())) {
        addAll(routes, index.all(RouteKey.host(key.loadBalancer(), key.host())).stream());
      }
    } else if (index.hasOtherThan(table, key)
        && index
            .firstAhead(
                table, key, other -> namespaceOf(other).equals(namespace) && key.isHeldBy(other))
            .isEmpty()) {
      addAll(status, index.behind(table, key).stream());
    }
  }

  /** Within a namespace, tables compete for paths and certificates but not for hosts. */
  private void addContenders(RouteTable table, RouteKey key, RouteTableIndex index) {
    String namespace = namespaceOf(table);
    if (index.firstOutside(namespace, key, other -> true).isEmpty()) {
      return;
    }
    Optional<String> holder =
        index
            .firstAhead(table, key, other -> true)
            .filter(first -> key.isHeldBy(first))
            .map(AffectedRivals::namespaceOf);
    if (holder.isEmpty()) {
      addAll(
          routes, index.all(key).stream().filter(other -> !namespaceOf(other).equals(namespace)));
    } else if (!holder.get().equals(namespace)
        && index
            .firstOutside(
                holder.get(), key, other -> !ObjectKey.of(other).equals(ObjectKey.of(table)))
            .isEmpty()) {
      // The holders note whether their host is contested.
      addAll(routes, index.all(key).stream());
    }
  }

  /** For a path or a closed host, anything in the spec may matter. */
  private static boolean asksAlike(RouteTable one, RouteTable other, RouteKey key) {
    return (key.isWholeHost() || key.isCertificate())
        && one.getSpec().source().equals(other.getSpec().source())
        && one.heldSince(key.loadBalancer(), key.host())
            .equals(other.heldSince(key.loadBalancer(), key.host()))
        && (key.isWholeHost()
            || one.getSpec().certificates().equals(other.getSpec().certificates()));
  }

  private static void addAll(Set<ObjectKey> into, Stream<RouteTable> tables) {
    tables.forEach(table -> into.add(table.sourceKey()));
  }

  private static String namespaceOf(RouteTable table) {
    return table.getMetadata().getNamespace();
  }
}

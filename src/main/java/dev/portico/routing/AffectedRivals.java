package dev.portico.routing;

import dev.portico.api.Attachment;
import dev.portico.api.FirstReleaseForm;
import dev.portico.api.Listener;
import dev.portico.api.LoadBalancerClass;
import dev.portico.api.LoadBalancerClassSpec;
import dev.portico.api.RouteStream;
import dev.portico.api.RouteTable;
import dev.portico.problem.ObjectKey;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * The tables that must be decided anew because another has changed. One that comes behind a holder
 * affects hardly anyone, so a thousand tables on one host do not wake each other.
 *
 * @param routes those that may now serve more or less
 * @param status those that may only have something else to report
 */
public record AffectedRivals(Set<ObjectKey> routes, Set<ObjectKey> status) {
  /** The index already has the change. */
  public static AffectedRivals of(
      List<RouteTable> versions,
      RouteTableIndex index,
      Function<String, Optional<LoadBalancerClass>> classes) {
    AffectedRivals affected = new AffectedRivals(new HashSet<>(), new HashSet<>());
    List<Set<RouteKey>> keys = versions.stream().map(RouteKey::of).toList();
    for (int i = 0; i < versions.size(); i++) {
      RouteTable table = versions.get(i);
      for (RouteKey key : keys.get(i)) {
        if (key.isWholeHost() || table.getSpec().servesAsCanary()) {
          addAll(affected.routes, index.all(RouteKey.canary(key.loadBalancer(), key.host())));
        }
        boolean same =
            versions.size() == 2
                && keys.get(1 - i).contains(key)
                && asksAlike(table, versions.get(1 - i), key);
        if (!same && index.hasOtherThan(table, key.isClosing() ? hostOf(key) : key)) {
          Optional<LoadBalancerClassSpec> classSpec =
              table
                  .getSpec()
                  .attachmentTo(key.loadBalancer())
                  .map(Attachment::loadBalancerClass)
                  .flatMap(classes)
                  .map(LoadBalancerClass::getSpec);
          affected.add(table, key, index, classSpec);
        }
      }
    }
    versions.forEach(table -> affected.routes.remove(table.sourceKey()));
    return affected;
  }

  /** The class is not known for a load balancer that the table is leaving. */
  private void add(
      RouteTable table,
      RouteKey key,
      RouteTableIndex index,
      Optional<LoadBalancerClassSpec> classSpec) {
    if (key.isWholeHost()) {
      if (isContested(table, key, index)
          && classSpec.map(spec -> decides(table, key, index, spec)).orElse(true)) {
        addAll(routes, index.all(key));
      }
    } else if (key.isClosing()) {
      if (HostRoutes.closesStreams(table.getSpec(), key.host())) {
        addAll(
            status,
            index.all(
                RouteKey.stream(
                    key.loadBalancer(),
                    new RouteStream(Listener.HTTPS, key.host(), List.of(), null))));
      }
      if (closesFirst(table, key, index)) {
        addAll(routes, index.all(hostOf(key)));
      }
    } else if (key.isHeldBy(table)) {
      boolean shared = classSpec.filter(LoadBalancerClassSpec::shareHosts).isPresent();
      Predicate<RouteTable> shadows =
          other -> (shared || namespaceOf(other).equals(namespaceOf(table))) && key.isHeldBy(other);
      if (index.firstAhead(table, key, shadows).isEmpty()) {
        addAll(status, index.behind(table, key));
      }
    }
  }

  private static RouteKey hostOf(RouteKey key) {
    return RouteKey.host(key.loadBalancer(), key.host());
  }

  /** Within a namespace, tables compete for paths and certificates but not for hosts. */
  private static boolean isContested(RouteTable table, RouteKey host, RouteTableIndex index) {
    return index.firstOutside(namespaceOf(table), host, other -> true).isPresent();
  }

  /** Whether it may be the one to get the host, or alone makes the holders note a contest. */
  private static boolean decides(
      RouteTable table, RouteKey key, RouteTableIndex index, LoadBalancerClassSpec classSpec) {
    Host host = Host.parse(key.host()).ifValid().orElse(null);
    if (host == null || classSpec.shareHosts()) {
      return false;
    }
    Predicate<RouteTable> allowed =
        each -> HostOwnership.reservation(host, namespaceOf(each), classSpec).isEmpty();
    if (allowed.test(table)
        && index.firstAhead(table, key, allowed).filter(key::isHeldBy).isEmpty()) {
      return true;
    }
    return index
        .first(key, allowed)
        .map(AffectedRivals::namespaceOf)
        .filter(winner -> !winner.equals(namespaceOf(table)))
        .filter(
            winner ->
                index
                    .firstOutside(
                        winner, key, other -> !ObjectKey.of(other).equals(ObjectKey.of(table)))
                    .isEmpty())
        .isPresent();
  }

  /** Of those that close a whole host, only the first by name shows in the others' problems. */
  private static boolean closesFirst(RouteTable table, RouteKey key, RouteTableIndex index) {
    if (!closesWhole(table, key)) {
      return key.isHeldBy(table) && FirstReleaseForm.isIn(table.getSpec());
    }
    return index
        .first(
            key,
            other ->
                namespaceOf(other).equals(namespaceOf(table))
                    && other.sourceKey().compareTo(table.sourceKey()) < 0
                    && closesWhole(other, key))
        .isEmpty();
  }

  private static boolean closesWhole(RouteTable table, RouteKey key) {
    return table.getSpec().closedHosts().contains(key.host()) && key.isHeldBy(table);
  }

  /** For a path, anything in the spec may matter. */
  private static boolean asksAlike(RouteTable one, RouteTable other, RouteKey key) {
    if (key.isClosing()) {
      return closesWhole(one, key) && closesWhole(other, key);
    }
    return (key.isWholeHost() || key.isCertificate())
        && one.getSpec().source().equals(other.getSpec().source())
        && one.heldSince(key.loadBalancer(), key.host())
            .equals(other.heldSince(key.loadBalancer(), key.host()))
        && (key.isWholeHost()
            || one.getSpec().certificates().equals(other.getSpec().certificates()));
  }

  private static void addAll(Set<ObjectKey> into, List<RouteTable> tables) {
    tables.forEach(table -> into.add(table.sourceKey()));
  }

  private static String namespaceOf(RouteTable table) {
    return table.getMetadata().getNamespace();
  }
}

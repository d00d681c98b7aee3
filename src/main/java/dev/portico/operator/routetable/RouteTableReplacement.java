package dev.portico.operator.routetable;

import dev.portico.api.RouteTable;
import dev.portico.api.RouteTableStatus;
import dev.portico.api.StoredNames;
import dev.portico.kube.reconcile.ApiWriter;
import dev.portico.kube.watch.WatchCache;
import dev.portico.operator.cache.OperatorCaches;
import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Makes a deleted RouteTable again. A deletion cannot be undone, and the name is taken until it is
 * complete, so a temporary table has the routes and claims in between. Pods see the changes in
 * order, so at no moment do they lack one, and the operator may stop after any step.
 */
@Singleton
public final class RouteTableReplacement {
  private final WatchCache<RouteTable> tables;
  private final ApiWriter writer;

  RouteTableReplacement(OperatorCaches caches, ApiWriter writer) {
    this.tables = caches.tables();
    this.writer = writer;
  }

  public Optional<RouteTable> temporary(ObjectKey ingress) {
    return tables
        .get(ingress.sibling(StoredNames.temporaryTable(ingress)))
        .filter(RouteTable::temporary);
  }

  /** Its end wakes the Ingress, whose next pass creates the successor. */
  public void releaseDeleted(RouteTable deleted, RouteTableStatus status) {
    // The cache may still show a table that is gone, so a temporary one is never dropped here.
    RouteTable temporary =
        temporary(ObjectKey.of(deleted))
            .map(
                stored ->
                    writer.replace(
                        stored,
                        Map.of(
                            "/spec",
                            deleted.getSpec(),
                            "/metadata/annotations",
                            temporaryFor(deleted).getMetadata().getAnnotations(),
                            "/metadata/finalizers",
                            List.of(StoredNames.FINALIZER))))
            .orElseGet(() -> writer.create(temporaryFor(deleted)));
    writer.replaceStatus(temporary, status);
    writer.release(deleted);
  }

  /** A copy that leaves the table's own name free. */
  public static RouteTable temporaryFor(RouteTable table) {
    ObjectKey key = ObjectKey.of(table);
    RouteTable temporary = new RouteTable();
    temporary.setMetadata(
        new ObjectMetaBuilder()
            .withNamespace(key.namespace())
            .withName(StoredNames.temporaryTable(key))
            .addToLabels(StoredNames.MANAGED_BY_LABEL, StoredNames.MANAGED_BY)
            .addToAnnotations(StoredNames.REPLACES_ANNOTATION, key.name())
            .withOwnerReferences(table.getMetadata().getOwnerReferences())
            .withFinalizers(StoredNames.FINALIZER)
            .build());
    temporary.setSpec(table.getSpec());
    table.foreignClass().ifPresent(temporary::noteForeignClass);
    return temporary;
  }

  /** Only while the Ingress's own table serves, or nothing should. */
  public void dropTemporary(ObjectKey ingress) {
    temporary(ingress).ifPresent(writer::releaseAndDelete);
  }
}

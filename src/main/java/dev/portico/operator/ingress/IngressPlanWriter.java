package dev.portico.operator.ingress;

import dev.portico.api.RouteTable;
import dev.portico.api.StoredNames;
import dev.portico.kube.reconcile.ApiWriter;
import dev.portico.kube.reconcile.EventRecorder;
import dev.portico.kube.reconcile.FollowUps;
import dev.portico.operator.cache.OperatorCaches;
import dev.portico.operator.ingress.translate.HostOwnersAnnotation;
import dev.portico.operator.ingress.translate.IngressOwnership;
import dev.portico.operator.ingress.translate.IngressPlan;
import dev.portico.operator.routetable.RouteTableReplacement;
import dev.portico.operator.routetable.RouteTableWriter;
import dev.portico.operator.routetable.status.RouteTableProgress;
import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import jakarta.inject.Singleton;
import java.time.Clock;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/**
 * Writes what an {@link IngressPlan} has decided. Only the table stands between an Ingress and its
 * traffic, so the Ingress's finalizer and all status follow at a lower priority.
 */
@Singleton
final class IngressPlanWriter {
  final RouteTableWriter<Ingress> tables;
  final FollowUps followUps = new FollowUps(System::nanoTime);

  private final IngressTables known;
  private final IngressFinalizer finalizer;
  private final IngressSweeper sweeper;
  private final ApiWriter writer;
  private final EventRecorder events;

  IngressPlanWriter(
      OperatorCaches caches,
      IngressTables known,
      IngressFinalizer finalizer,
      IngressSweeper sweeper,
      RouteTableReplacement replacement,
      ApiWriter writer,
      EventRecorder events,
      Clock clock) {
    this.known = known;
    this.finalizer = finalizer;
    this.sweeper = sweeper;
    this.writer = writer;
    this.events = events;
    tables = new RouteTableWriter<>(caches, replacement, writer, events, clock);
  }

  void apply(
      Ingress ingress,
      IngressOwnership ownership,
      IngressPlan plan,
      Optional<RouteTable> previous,
      Context<Ingress> context) {
    // The table is written first, so it remembers the class until the Ingress does.
    if (!ingress.hasFinalizer(StoredNames.FINALIZER) && plan.table().foreignClass().isEmpty()) {
      previous.flatMap(RouteTable::foreignClass).ifPresent(plan.table()::noteForeignClass);
    }
    if (plan.restore() != IngressPlan.Restore.OWN_TABLE) {
      write(ingress, ownership, plan, previous, context);
    } else if (plan.hosts().isEmpty() && previous.isEmpty()) {
      finalizer.add(ingress, ownership);
      if (plan.table().foreignClass().isEmpty()) {
        plan.problems().forEach(problem -> events.warn(ingress, problem));
      }
    } else {
      write(
          ingress,
          ownership,
          plan.withTable(RouteTableReplacement.temporaryFor(plan.table())),
          previous,
          context);
    }
  }

  private void write(
      Ingress ingress,
      IngressOwnership ownership,
      IngressPlan plan,
      Optional<RouteTable> previous,
      Context<Ingress> context) {
    // Only a new table's status is postponed. A replacement's is derived from the previous table's.
    boolean isNew =
        previous
            .map(table -> table.getStatus() == null && !table.isMarkedForDeletion())
            .orElse(true);
    if (previous.isEmpty()) {
      known.creating(ingress);
      followUps.urgentWrite();
    }
    Optional<RouteTableProgress> stored;
    try {
      stored = tables.store(ingress, plan.tablePlan(), previous, known.rivals(), context);
    } catch (RuntimeException e) {
      // The routes may be serving all the same, and only an adopted Ingress outlasts its class.
      finalizer.add(ingress, ownership);
      throw e;
    }
    if (previous.isEmpty()) {
      followUps.urgentWrite();
    }
    if (isNew && followUps.postpones(ObjectKey.of(ingress))) {
      return;
    }
    Ingress adopted = finalizer.add(ingress, ownership);
    if (stored.isEmpty()) {
      return;
    }
    if (ownership instanceof IngressOwnership.Ours) {
      Ingress published = publish(adopted, stored.get());
      plan.holders().ifPresent(holders -> annotateHostOwners(published, holders));
    }
    previous.ifPresent(table -> sweeper.dropKeyPairs(table.copiedSecrets(), other -> true));
    tables.finish(adopted, stored.get(), plan.problems());
    if (ownership instanceof IngressOwnership.SideBySide) {
      finalizer.handBack(ingress);
    }
  }

  private void annotateHostOwners(Ingress ingress, HostOwnersAnnotation holders) {
    String key = StoredNames.HOST_HOLDERS_ANNOTATION;
    String wanted = holders.annotation(ingress);
    if (!Objects.equals(wanted, ingress.getMetadata().getAnnotations().get(key))) {
      writer.merge(
          ingress,
          patch -> patch.withObjectProperty("metadata").putObject("annotations").put(key, wanted));
    }
  }

  /** Returns the Ingress as it then is. */
  private Ingress publish(Ingress ingress, RouteTableProgress progress) {
    Ingress annotated =
        progress
            .cloudAnnotations()
            .map(wanted -> CloudAnnotations.publish(ingress, wanted, writer))
            .orElse(ingress);
    List<String> before = IngressAddress.of(ingress);
    List<String> addresses = progress.addresses(before);
    Ingress published = IngressAddress.publish(annotated, addresses, writer);
    boolean inCloud =
        progress.loadBalancer().filter(each -> each.getSpec().gcp() != null).isPresent();
    if (inCloud && !addresses.isEmpty() && !addresses.equals(before)) {
      events.inform(
          ingress, "IPChanged", "The address is now " + String.join(" and ", addresses) + ".");
    }
    return published;
  }
}

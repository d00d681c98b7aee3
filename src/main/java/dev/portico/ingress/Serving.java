package dev.portico.ingress;

import dev.portico.api.LoadBalancer;
import dev.portico.api.ObjectKey;
import dev.portico.api.Problem;
import dev.portico.api.RouteTable;
import dev.portico.api.RouteTableStatus;
import dev.portico.balancer.KeyPairCopies;
import dev.portico.ingress.translate.IngressPlan;
import dev.portico.ingress.translate.Progress;
import dev.portico.kube.OperatorCaches;
import dev.portico.kube.reconcile.ApiWriter;
import dev.portico.kube.reconcile.Events;
import dev.portico.kube.reconcile.Model;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import jakarta.inject.Singleton;
import java.time.Clock;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Writes what an {@link IngressPlan} has decided. */
@Singleton
final class Serving {
  private final OperatorCaches caches;
  private final Leftovers leftovers;
  private final ApiWriter writer;
  private final Events events;
  private final Clock clock;
  private final KeyPairCopies<Ingress> keyPairs;
  private final RouteTableDependent routeTable;

  /** A pass that got as far as a plan. */
  private record Pass(IngressPlan plan, RouteTableStatus before) {}

  Serving(
      OperatorCaches caches, Leftovers leftovers, ApiWriter writer, Events events, Clock clock) {
    this.caches = caches;
    this.leftovers = leftovers;
    this.writer = writer;
    this.events = events;
    this.clock = clock;
    keyPairs =
        new KeyPairCopies<>(
            caches, writer, context -> Model.get(context, IngressPlan.class).keyPairs());
    routeTable = new RouteTableDependent(caches.tables(), writer);
  }

  void apply(
      Ingress ingress,
      IngressPlan plan,
      Optional<RouteTable> previous,
      boolean publishAddress,
      Context<Ingress> context) {
    Pass pass =
        new Pass(plan, previous.map(RouteTable::statusOrEmpty).orElse(RouteTableStatus.EMPTY));
    Model.put(context, plan);
    Model.put(context, pass);
    // Not a workflow: the copies come first, but a refused one must not hold back the routes.
    try {
      keyPairs.reconcile(ingress, context);
    } finally {
      routeTable.reconcile(ingress, context);
    }
    Optional<Progress> reached = progress(pass);
    if (reached.isEmpty()) {
      // Someone deleted or edited the table just now, which wakes the Ingress again.
      return;
    }
    Progress progress = reached.get();
    if (publishAddress) {
      publish(ingress, progress);
    }
    previous.ifPresent(table -> leftovers.dropKeyPairs(table.keyPairSecrets(), other -> true));
    writeStatus(ingress, progress, plan.problems());
  }

  /**
   * Records the failure with whatever the pass did reach. Otherwise a write that is due only once
   * the table is programmed would fail, unprogram it, and be due again, without end.
   */
  void showFailure(Ingress ingress, Problem failure, Context<Ingress> context) {
    events.warn(ingress, failure);
    Optional<Pass> pass = Model.find(context, Pass.class);
    Optional<Progress> progress = pass.flatMap(this::progress);
    if (progress.isPresent()) {
      writeStatus(
          ingress,
          progress.get(),
          Stream.concat(Stream.of(failure), pass.orElseThrow().plan().problems().stream())
              .toList());
    } else {
      caches
          .tables()
          .get(ObjectKey.of(ingress))
          .ifPresent(
              table ->
                  writer.replaceStatus(
                      table, Progress.afterFailure(table, failure, clock.instant())));
    }
  }

  /** Empty unless the table is stored as planned. */
  private Optional<Progress> progress(Pass pass) {
    RouteTable planned = pass.plan().table();
    Optional<LoadBalancer> loadBalancer =
        Optional.ofNullable(planned.getSpec().placement())
            .flatMap(placement -> caches.loadBalancers().get(placement.loadBalancer()));
    return caches
        .tables()
        .get(ObjectKey.of(planned))
        .filter(stored -> stored.getSpec().equals(planned.getSpec()))
        .map(
            stored ->
                new Progress(stored, pass.plan().hosts(), pass.before().claims(), loadBalancer));
  }

  private void writeStatus(Ingress ingress, Progress progress, List<Problem> problems) {
    RouteTableStatus status = progress.status(problems, clock.instant());
    writer.replaceStatus(progress.table(), status);
    status.problems().forEach(problem -> events.warn(ingress, problem));
  }

  private void publish(Ingress ingress, Progress progress) {
    Ingress annotated =
        progress
            .cloudAnnotations()
            .map(wanted -> CloudAnnotations.publish(ingress, wanted, writer))
            .orElse(ingress);
    List<String> before = IngressAddress.of(ingress);
    List<String> addresses = progress.addresses(before);
    IngressAddress.publish(annotated, addresses, writer);
    boolean inCloud =
        progress.loadBalancer().filter(each -> each.getSpec().gcp() != null).isPresent();
    if (inCloud && !addresses.isEmpty() && !addresses.equals(before)) {
      events.inform(
          ingress, "IPChanged", "The address is now " + String.join(" and ", addresses) + ".");
    }
  }
}

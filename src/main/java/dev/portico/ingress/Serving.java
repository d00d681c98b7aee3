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
import io.javaoperatorsdk.operator.processing.dependent.workflow.Workflow;
import io.javaoperatorsdk.operator.processing.dependent.workflow.WorkflowBuilder;
import jakarta.inject.Singleton;
import java.time.Clock;
import java.util.List;
import java.util.Optional;

/** Writes what an {@link IngressPlan} has decided. */
@Singleton
final class Serving {
  private final OperatorCaches caches;
  private final Leftovers leftovers;
  private final ApiWriter writer;
  private final Events events;
  private final Clock clock;
  private final Workflow<Ingress> workflow;

  Serving(
      OperatorCaches caches, Leftovers leftovers, ApiWriter writer, Events events, Clock clock) {
    this.caches = caches;
    this.leftovers = leftovers;
    this.writer = writer;
    this.events = events;
    this.clock = clock;
    KeyPairCopies<Ingress> keyPairs =
        new KeyPairCopies<>(
            caches, writer, context -> Model.get(context, IngressPlan.class).keyPairs());
    workflow =
        new WorkflowBuilder<Ingress>()
            .addDependentResource(keyPairs)
            .addDependentResourceAndConfigure(new RouteTableDependent(caches.tables(), writer))
            .dependsOn(keyPairs)
            .build();
  }

  void apply(
      Ingress ingress,
      IngressPlan plan,
      Optional<RouteTable> previous,
      boolean publishAddress,
      Context<Ingress> context) {
    Model.put(context, plan);
    workflow.reconcile(ingress, context);
    Optional<RouteTable> stored =
        caches
            .tables()
            .get(ObjectKey.of(ingress))
            .filter(table -> table.getSpec().equals(plan.table().getSpec()));
    if (stored.isEmpty()) {
      // Someone deleted or edited it just now, which wakes the Ingress again.
      return;
    }
    RouteTableStatus before =
        previous.map(RouteTable::statusOrEmpty).orElse(RouteTableStatus.EMPTY);
    Optional<LoadBalancer> loadBalancer =
        Optional.ofNullable(plan.table().getSpec().placement())
            .flatMap(placement -> caches.loadBalancers().get(placement.loadBalancer()));
    Progress progress = new Progress(stored.get(), plan.hosts(), before.claims(), loadBalancer);
    if (publishAddress) {
      publish(ingress, progress);
    }
    previous.ifPresent(table -> leftovers.dropKeyPairs(table.keyPairSecrets(), other -> true));

    RouteTableStatus status = progress.status(plan.problems(), clock.instant());
    writer.replaceStatus(stored.get(), status);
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

  /** Adds the problem to the table as it stands, if there is one. */
  void showFailure(Ingress ingress, Problem failure) {
    events.warn(ingress, failure);
    caches
        .tables()
        .get(ObjectKey.of(ingress))
        .ifPresent(
            table ->
                writer.replaceStatus(
                    table, Progress.afterFailure(table, failure, clock.instant())));
  }
}

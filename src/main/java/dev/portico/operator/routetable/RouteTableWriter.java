package dev.portico.operator.routetable;

import dev.portico.api.Finalizers;
import dev.portico.api.FirstReleaseForm;
import dev.portico.api.LoadBalancer;
import dev.portico.api.LoadBalancerStatus;
import dev.portico.api.RouteTable;
import dev.portico.api.RouteTableSpec;
import dev.portico.api.RouteTableStatus;
import dev.portico.api.StatusCondition;
import dev.portico.kube.reconcile.ApiWriter;
import dev.portico.kube.reconcile.EventRecorder;
import dev.portico.kube.reconcile.WorkflowInput;
import dev.portico.operator.cache.OperatorCaches;
import dev.portico.operator.loadbalancer.KeyPairCopies;
import dev.portico.operator.routetable.status.RouteTableProgress;
import dev.portico.operator.routetable.status.TablePlan;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Problem;
import dev.portico.routing.Rivals;
import dev.portico.routing.RouteKey;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import java.time.Clock;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Writes the RouteTables of one kind of source: first what traffic waits for, and later the status.
 */
public final class RouteTableWriter<P extends HasMetadata> {
  private final OperatorCaches caches;
  private final RouteTableReplacement replacement;
  private final ApiWriter writer;
  private final EventRecorder events;
  private final Clock clock;
  private final KeyPairCopies<P> keyPairs;
  private final RouteTableDependent<P> routeTable;

  /** A pass that got as far as a plan. */
  private record Pass(TablePlan plan, Optional<RouteTable> before) {}

  public RouteTableWriter(
      OperatorCaches caches,
      RouteTableReplacement replacement,
      ApiWriter writer,
      EventRecorder events,
      Clock clock) {
    this.caches = caches;
    this.replacement = replacement;
    this.writer = writer;
    this.events = events;
    this.clock = clock;
    keyPairs =
        new KeyPairCopies<>(
            caches,
            writer,
            context -> WorkflowInput.get(context, TablePlan.class).keyPairs(),
            context -> WorkflowInput.get(context, TablePlan.class).table().passwordFiles());
    routeTable = new RouteTableDependent<>(caches.tables(), writer);
  }

  /**
   * Stores the table with its claims and its finalizer, after the copies of its key pairs. Empty if
   * someone deleted or edited it just now, which starts another pass.
   */
  public Optional<RouteTableProgress> store(
      P source, TablePlan plan, Optional<RouteTable> previous, Rivals rivals, Context<P> context) {
    RouteTableSpec spec = plan.table().getSpec();
    // The pods of a deleted load balancer go on running.
    boolean hadOldForm =
        previous.filter(table -> FirstReleaseForm.isIn(table.getSpec())).isPresent();
    List<String> withOldPods =
        plan.table().loadBalancers().stream()
            .filter(
                name ->
                    caches
                        .loadBalancers()
                        .get(name)
                        .map(FirstReleaseForm::isNeededBy)
                        .orElse(hadOldForm))
            .toList();
    if (!withOldPods.isEmpty()) {
      plan.table()
          .setSpec(
              FirstReleaseForm.added(
                  spec,
                  host ->
                      withOldPods.stream()
                          .flatMap(
                              name ->
                                  rivals.all(RouteKey.closing(name, host)).stream()
                                      .filter(
                                          rival ->
                                              rival.heldSince(name, host).isPresent()
                                                  && !rival
                                                      .sourceKey()
                                                      .equals(ObjectKey.of(source))))
                          .map(RouteTable::getSpec)
                          .toList()));
    }
    Pass pass = new Pass(plan, previous);
    WorkflowInput.put(context, plan);
    WorkflowInput.put(context, pass);
    // Not a workflow: the copies come first, but a refused one must not hold back the routes.
    try {
      keyPairs.reconcile(source, context);
    } finally {
      routeTable.reconcile(source, context);
    }
    return progress(pass);
  }

  /** Writes the status, and takes the next step in replacing a table that was deleted. */
  public void finish(P source, RouteTableProgress progress, List<Problem> problems) {
    RouteTable table = progress.table();
    // A temporary table serves, even a deleted one, until the source has its own.
    if (!table.temporary() && Finalizers.awaitsRelease(table)) {
      replacement.releaseDeleted(table, progress.status(problems, clock.instant()));
      return;
    }
    writeStatus(source, progress, problems);
    if (!table.temporary() && !table.isMarkedForDeletion()) {
      replacement.dropTemporary(table.sourceKey());
    }
  }

  /**
   * Records the failure with whatever the pass did reach. Otherwise a write that is due only once
   * the table is programmed would fail, unprogram it, and be due again, without end.
   */
  public void showFailure(P source, Problem failure, Context<P> context) {
    events.warn(source, failure);
    Optional<Pass> pass = WorkflowInput.find(context, Pass.class);
    Optional<RouteTableProgress> progress = pass.flatMap(this::progress);
    if (progress.isPresent()) {
      writeStatus(
          source,
          progress.get(),
          Stream.concat(Stream.of(failure), pass.orElseThrow().plan().problems().stream())
              .toList());
    } else {
      caches
          .tables()
          .get(ObjectKey.of(source))
          .ifPresent(
              table ->
                  writer.replaceStatus(
                      table, RouteTableProgress.afterFailure(table, failure, clock.instant())));
    }
  }

  /** Whether the load balancer of that name takes traffic. */
  public boolean isAvailable(String loadBalancer) {
    return caches
        .loadBalancers()
        .get(loadBalancer)
        .filter(
            found ->
                StatusCondition.holds(
                    found.statusOrEmpty().conditions(), LoadBalancerStatus.AVAILABLE))
        .isPresent();
  }

  /** Between two watches the caches may hold revisions that a restore of etcd has undone. */
  public boolean trustsRevisions() {
    return caches.loadBalancers().isWatching() && caches.reports().isWatching();
  }

  private Optional<RouteTableProgress> progress(Pass pass) {
    RouteTable planned = pass.plan().table();
    boolean trusted = trustsRevisions();
    Optional<LoadBalancer> loadBalancer =
        planned
            .getSpec()
            .firstAttachment()
            .flatMap(attachment -> caches.loadBalancers().get(attachment.loadBalancer()));
    long served =
        loadBalancer.filter(unused -> trusted).map(LoadBalancer::servedRevision).orElse(0L);
    return caches
        .tables()
        .get(ObjectKey.of(planned))
        .filter(stored -> stored.getSpec().equals(planned.getSpec()))
        .map(
            stored ->
                new RouteTableProgress(
                    stored, pass.plan().hosts(), pass.before(), loadBalancer, served));
  }

  private void writeStatus(P source, RouteTableProgress progress, List<Problem> problems) {
    RouteTableStatus status = progress.status(problems, clock.instant());
    writer.replaceStatus(progress.table(), status);
    // The owners of another controller's Ingress have not asked for Portico's warnings.
    if (progress.table().foreignClass().isEmpty()) {
      status.problems().forEach(problem -> events.warn(source, problem));
    }
  }
}

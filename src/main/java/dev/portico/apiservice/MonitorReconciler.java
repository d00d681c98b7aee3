package dev.portico.apiservice;

import dev.portico.api.APIServiceMonitor;
import dev.portico.api.Names;
import dev.portico.api.ObjectKey;
import dev.portico.api.Problem;
import dev.portico.apiservice.plan.Api;
import dev.portico.apiservice.plan.MonitorReport;
import dev.portico.kube.OperatorCaches;
import dev.portico.kube.reconcile.ApiWriter;
import dev.portico.kube.reconcile.Events;
import dev.portico.kube.reconcile.Failures;
import dev.portico.kube.reconcile.Trigger;
import io.javaoperatorsdk.operator.api.config.informer.Informer;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.ControllerConfiguration;
import io.javaoperatorsdk.operator.api.reconciler.EventSourceContext;
import io.javaoperatorsdk.operator.api.reconciler.MaxReconciliationInterval;
import io.javaoperatorsdk.operator.api.reconciler.Reconciler;
import io.javaoperatorsdk.operator.api.reconciler.UpdateControl;
import io.javaoperatorsdk.operator.processing.event.source.EventSource;
import jakarta.inject.Singleton;
import java.time.Clock;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/**
 * Keeps a monitor's status. It needs no finalizer: every APIService gets a pass when a monitor goes
 * and when the operator starts, which removes the conditions that nothing wants.
 */
@Singleton
@ControllerConfiguration(
    name = "apiservicemonitor",
    fieldManager = Names.FIELD_MANAGER,
    generationAwareEventProcessing = false,
    informer = @Informer(comparableResourceVersions = false),
    // A client certificate expires without an event.
    maxReconciliationInterval =
        @MaxReconciliationInterval(interval = 1, timeUnit = TimeUnit.MINUTES))
public final class MonitorReconciler implements Reconciler<APIServiceMonitor> {
  private final OperatorCaches shared;
  private final ApiCaches caches;
  private final Identities identities;
  private final Board board;
  private final ApiWriter writer;
  private final Events events;
  private final Clock clock;
  private final Failures failures;

  MonitorReconciler(
      OperatorCaches shared,
      ApiCaches caches,
      Identities identities,
      Board board,
      ApiWriter writer,
      Events events,
      Clock clock) {
    this.shared = shared;
    this.caches = caches;
    this.identities = identities;
    this.board = board;
    this.writer = writer;
    this.events = events;
    this.clock = clock;
    failures = new Failures(caches.monitors, clock);
  }

  @Override
  public List<EventSource<?, APIServiceMonitor>> prepareEventSources(
      EventSourceContext<APIServiceMonitor> context) {
    return List.of(
        Trigger.on(caches.apis, change -> all()),
        Trigger.on(caches.monitors, change -> all()),
        Trigger.on(caches.namespaces, change -> all()),
        Trigger.on(shared.secrets(), change -> Trigger.keys(identities.usersOf(change.key()))),
        new Signal<>(wake -> board.listen(() -> all().forEach(wake))));
  }

  @Override
  public UpdateControl<APIServiceMonitor> reconcile(
      APIServiceMonitor monitor, Context<APIServiceMonitor> context) {
    Instant now = clock.instant();
    MonitorReport report =
        new MonitorReport(
            monitor,
            caches.monitors.list(),
            caches.apis.list().stream().map(Api::new).toList(),
            board.diagnoses(),
            caches.terminatingNamespaces(),
            caches.namespaces::get);
    List<Problem> problems = new ArrayList<>(identities.of(monitor, now).problems());
    report.selected().forEach(api -> board.failedWrite(api.name()).ifPresent(problems::add));
    Stream.concat(problems.stream(), report.otherWriters().stream())
        .forEach(problem -> events.warn(monitor, problem));
    return failures.reconcile(
        monitor,
        () -> writer.replaceStatus(monitor, report.status(problems, now)),
        problem -> events.warn(monitor, problem));
  }

  private Stream<ObjectKey> all() {
    return Trigger.keys(caches.monitors.list());
  }
}

package dev.portico.operator.apiservice;

import dev.portico.api.APIServiceMonitor;
import dev.portico.api.StoredNames;
import dev.portico.kube.reconcile.ApiWriter;
import dev.portico.kube.reconcile.CacheEventSource;
import dev.portico.kube.reconcile.CallbackEventSource;
import dev.portico.kube.reconcile.EventRecorder;
import dev.portico.kube.reconcile.ReconcileErrors;
import dev.portico.operator.apiservice.diagnosis.AggregatedApi;
import dev.portico.operator.apiservice.diagnosis.MonitorStatusBuilder;
import dev.portico.operator.cache.OperatorCaches;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Problem;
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
    fieldManager = StoredNames.FIELD_MANAGER,
    generationAwareEventProcessing = false,
    informer = @Informer(comparableResourceVersions = false),
    // A client certificate expires without an event.
    maxReconciliationInterval =
        @MaxReconciliationInterval(interval = 1, timeUnit = TimeUnit.MINUTES))
public final class ApiServiceMonitorReconciler implements Reconciler<APIServiceMonitor> {
  private final OperatorCaches shared;
  private final ApiServiceCaches caches;
  private final ClientCertificateCache clientCertificates;
  private final DiagnosisStore diagnoses;
  private final ApiWriter writer;
  private final EventRecorder events;
  private final Clock clock;
  private final ReconcileErrors errors;

  ApiServiceMonitorReconciler(
      OperatorCaches shared,
      ApiServiceCaches caches,
      ClientCertificateCache clientCertificates,
      DiagnosisStore diagnoses,
      ApiWriter writer,
      EventRecorder events,
      Clock clock) {
    this.shared = shared;
    this.caches = caches;
    this.clientCertificates = clientCertificates;
    this.diagnoses = diagnoses;
    this.writer = writer;
    this.events = events;
    this.clock = clock;
    errors = new ReconcileErrors(caches.monitors, clock);
  }

  @Override
  public List<EventSource<?, APIServiceMonitor>> prepareEventSources(
      EventSourceContext<APIServiceMonitor> context) {
    return List.of(
        CacheEventSource.on(caches.apis, change -> all()),
        CacheEventSource.on(caches.monitors, change -> all()),
        CacheEventSource.on(caches.namespaces, change -> all()),
        CacheEventSource.on(
            shared.secrets(),
            change -> CacheEventSource.keys(clientCertificates.usersOf(change.key()))),
        CallbackEventSource.of(trigger -> diagnoses.listen(() -> all().forEach(trigger))));
  }

  @Override
  public UpdateControl<APIServiceMonitor> reconcile(
      APIServiceMonitor monitor, Context<APIServiceMonitor> context) {
    Instant now = clock.instant();
    MonitorStatusBuilder status =
        new MonitorStatusBuilder(
            monitor,
            caches.monitors.list(),
            caches.apis.list().stream().map(AggregatedApi::new).toList(),
            diagnoses.diagnoses(),
            caches.terminatingNamespaces(),
            caches.namespaces::get);
    List<Problem> problems = new ArrayList<>(clientCertificates.of(monitor, now).problems());
    status.selected().forEach(api -> diagnoses.failedWrite(api.name()).ifPresent(problems::add));
    Stream.concat(problems.stream(), status.otherWriters().stream())
        .forEach(problem -> events.warn(monitor, problem));
    return errors.reconcile(
        monitor,
        () -> writer.replaceStatus(monitor, status.status(problems, now)),
        problem -> events.warn(monitor, problem));
  }

  private Stream<ObjectKey> all() {
    return CacheEventSource.keys(caches.monitors.list());
  }
}

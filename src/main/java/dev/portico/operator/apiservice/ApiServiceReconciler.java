package dev.portico.operator.apiservice;

import dev.portico.api.APIServiceMonitor;
import dev.portico.api.StoredNames;
import dev.portico.kube.reconcile.CacheEventSource;
import dev.portico.kube.reconcile.CallbackEventSource;
import dev.portico.kube.reconcile.ReconcileErrors;
import dev.portico.kube.reconcile.WorkflowInput;
import dev.portico.kube.watch.WatchEvent;
import dev.portico.operator.apiservice.diagnosis.AggregatedApi;
import dev.portico.operator.apiservice.diagnosis.ApiServerReachability;
import dev.portico.operator.apiservice.diagnosis.ApiServiceDiagnosis;
import dev.portico.operator.apiservice.diagnosis.ApiServiceEndpoints;
import dev.portico.operator.apiservice.diagnosis.DesiredConditions;
import dev.portico.operator.apiservice.diagnosis.MonitorSelection;
import dev.portico.operator.apiservice.diagnosis.ProbeResult;
import dev.portico.operator.apiservice.diagnosis.ProbeTarget;
import dev.portico.operator.apiservice.diagnosis.ProbeTiming;
import dev.portico.operator.apiservice.diagnosis.ServingCertificateCheck;
import dev.portico.operator.apiservice.probe.ProbeRequest;
import dev.portico.operator.apiservice.probe.SystemRoots;
import dev.portico.operator.cache.OperatorCaches;
import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.api.model.APIService;
import io.javaoperatorsdk.operator.api.config.informer.Informer;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.ControllerConfiguration;
import io.javaoperatorsdk.operator.api.reconciler.EventSourceContext;
import io.javaoperatorsdk.operator.api.reconciler.MaxReconciliationInterval;
import io.javaoperatorsdk.operator.api.reconciler.Reconciler;
import io.javaoperatorsdk.operator.api.reconciler.UpdateControl;
import io.javaoperatorsdk.operator.processing.dependent.workflow.Condition;
import io.javaoperatorsdk.operator.processing.dependent.workflow.Workflow;
import io.javaoperatorsdk.operator.processing.dependent.workflow.WorkflowBuilder;
import io.javaoperatorsdk.operator.processing.event.source.EventSource;
import jakarta.inject.Singleton;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * Keeps Portico's conditions on the APIServices that a monitor selects, and off all others. A pass
 * never waits for a backend: it schedules the probes, and each result triggers another pass.
 */
@Singleton
@ControllerConfiguration(
    name = "apiservice",
    fieldManager = StoredNames.FIELD_MANAGER,
    generationAwareEventProcessing = false,
    informer = @Informer(comparableResourceVersions = false),
    maxReconciliationInterval =
        @MaxReconciliationInterval(interval = 10, timeUnit = TimeUnit.MINUTES))
public final class ApiServiceReconciler implements Reconciler<APIService> {
  private final OperatorCaches shared;
  private final ApiServiceCaches caches;
  private final ClientCertificateCache clientCertificates;
  private final ProbeSchedulers schedulers;
  private final DiagnosisStore diagnoses;
  private final ApiServiceMeters meters;
  private final Clock clock;
  private final ReconcileErrors errors;
  private final Workflow<APIService> workflow;
  private final SystemRoots systemRoots = new SystemRoots();

  ApiServiceReconciler(
      OperatorCaches shared,
      ApiServiceCaches caches,
      ClientCertificateCache clientCertificates,
      ProbeSchedulers schedulers,
      DiagnosisStore diagnoses,
      ApiServiceMeters meters,
      AvailableConditionDependent available,
      ApiServiceConditionsDependent conditions,
      Clock clock) {
    this.shared = shared;
    this.caches = caches;
    this.clientCertificates = clientCertificates;
    this.schedulers = schedulers;
    this.diagnoses = diagnoses;
    this.meters = meters;
    this.clock = clock;
    errors = new ReconcileErrors(caches.apis, clock);
    Condition<APIService, APIService> monitored =
        (dependent, primary, context) ->
            !WorkflowInput.get(context, DesiredConditions.class).own().isEmpty();
    // Available is written first, so that it comes first in the list of conditions.
    workflow =
        new WorkflowBuilder<APIService>()
            .addDependentResource(available)
            .addDependentResourceAndConfigure(conditions)
            .dependsOn(available)
            .withReconcilePrecondition(monitored)
            .build();
    caches.apis.listenFromNow(this::onApiServiceChange);
  }

  @Override
  public List<EventSource<?, APIService>> prepareEventSources(
      EventSourceContext<APIService> context) {
    return List.of(
        CacheEventSource.on(shared.services(), change -> caches.apisOf(change.key())),
        CacheEventSource.on(
            caches.slices.cache(),
            change -> change.versions().map(ApiServiceCaches::serviceOf).flatMap(caches::apisOf)),
        CacheEventSource.on(
            caches.monitors,
            change ->
                change.alters(each -> each.getMetadata().getGeneration())
                        || change.alters(each -> each.getMetadata().getUid())
                    ? caches.remoteApis()
                    : Stream.empty()),
        CacheEventSource.on(
            shared.secrets(),
            change ->
                clientCertificates.usersOf(change.key()).isEmpty()
                    ? Stream.empty()
                    : caches.remoteApis()),
        CallbackEventSource.of(
            trigger -> caches.slices.onCoverage(() -> caches.remoteApis().forEach(trigger))),
        CallbackEventSource.of(this::beginTerm));
  }

  @Override
  public UpdateControl<APIService> reconcile(APIService primary, Context<APIService> context) {
    String name = primary.getMetadata().getName();
    try {
      // The SDK's copy can be older than this reconciler's own last write.
      return caches
          .apis
          .get(name)
          .map(current -> reconcile(new AggregatedApi(current), context))
          .orElseGet(UpdateControl::noUpdate);
    } finally {
      // The API, or the term, may have ended while this pass was writing.
      if (caches.apis.get(name).isEmpty() || !schedulers.isOpen()) {
        forget(name);
      }
    }
  }

  private UpdateControl<APIService> reconcile(AggregatedApi api, Context<APIService> context) {
    Optional<APIServiceMonitor> monitor =
        MonitorSelection.governingMonitor(caches.monitors.list(), api);
    if (monitor.isEmpty()) {
      forget(api.name());
      return write(api, DesiredConditions.NONE, context);
    }
    Instant now = clock.instant();
    Optional<ApiServiceDiagnosis> diagnosis = diagnose(api, monitor.get(), now);
    if (diagnosis.isEmpty()) {
      return UpdateControl.noUpdate();
    }
    boolean manageAvailable = monitor.get().specOrDefault().manageAvailable();
    Optional<Duration> headStart = DesiredConditions.headStart(api, now);
    if (headStart.isPresent() && !manageAvailable) {
      return UpdateControl.<APIService>noUpdate().rescheduleAfter(headStart.get());
    }
    UpdateControl<APIService> control =
        write(api, DesiredConditions.of(api, diagnosis.get(), manageAvailable, now), context);
    meters.update(api, diagnosis.get());
    diagnoses.put(api.name(), diagnosis.get());
    return control;
  }

  /** Empty while the first list or the first probes are under way; their end triggers a pass. */
  private Optional<ApiServiceDiagnosis> diagnose(
      AggregatedApi api, APIServiceMonitor monitor, Instant now) {
    Optional<ApiServiceEndpoints> endpoints = caches.endpoints(api);
    ProbeTiming timing = ProbeTiming.of(monitor.specOrDefault());
    Optional<Map<ProbeTarget, ProbeResult>> results =
        schedulers.update(
            api.name(),
            new ProbeScheduler.Targets(
                endpoints.map(ApiServiceEndpoints::targets).orElse(List.of()),
                ProbeRequest.about(
                    api, timing.timeout(), clientCertificates.of(monitor, now).keyPair()),
                timing));
    if (endpoints.isEmpty() || results.isEmpty()) {
      return Optional.empty();
    }
    Duration warning = Duration.ofDays(monitor.specOrDefault().expiryWarningDays());
    ApiServiceDiagnosis diagnosis =
        ApiServiceDiagnosis.of(
            api,
            endpoints.get(),
            results.get(),
            ServingCertificateCheck.of(api, systemRoots),
            warning,
            now);
    ApiServerReachability disagreement = ApiServerReachability.of(api, diagnosis);
    disagreement.probeAt().ifPresent(deadline -> schedulers.probeBy(api.name(), deadline));
    return Optional.of(diagnosis.withReachable(disagreement.reachable()));
  }

  private UpdateControl<APIService> write(
      AggregatedApi api, DesiredConditions wanted, Context<APIService> context) {
    WorkflowInput.put(context, wanted);
    return errors.reconcile(
        api.object(),
        () -> {
          workflow.reconcile(api.object(), context);
          diagnoses.writeSucceeded(api.name());
        },
        problem -> diagnoses.writeFailed(api.name(), problem));
  }

  /** When Available changes, the API server has seen a change in the backend, so probe now. */
  private void onApiServiceChange(WatchEvent<APIService> change) {
    String name = change.key().name();
    if (change.after().isEmpty()) {
      forget(name);
    } else if (change.alters(each -> new AggregatedApi(each).isAvailable())) {
      schedulers.probeBy(name, clock.instant());
    }
  }

  private Runnable beginTerm(Consumer<ObjectKey> trigger) {
    Runnable stopProbing = schedulers.open(trigger);
    return () -> {
      stopProbing.run();
      diagnoses.forgetAll();
      meters.forgetAll();
    };
  }

  private void forget(String api) {
    schedulers.remove(api);
    diagnoses.forget(api);
    meters.forget(api);
  }
}

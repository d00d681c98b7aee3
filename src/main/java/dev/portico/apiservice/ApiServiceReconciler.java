package dev.portico.apiservice;

import dev.portico.api.APIServiceMonitor;
import dev.portico.api.Names;
import dev.portico.api.ObjectKey;
import dev.portico.apiservice.plan.Api;
import dev.portico.apiservice.plan.Destination;
import dev.portico.apiservice.plan.Diagnosis;
import dev.portico.apiservice.plan.Disagreement;
import dev.portico.apiservice.plan.Pace;
import dev.portico.apiservice.plan.Reading;
import dev.portico.apiservice.plan.Selection;
import dev.portico.apiservice.plan.Trust;
import dev.portico.apiservice.plan.WantedConditions;
import dev.portico.apiservice.plan.Wiring;
import dev.portico.apiservice.probe.Question;
import dev.portico.apiservice.probe.SystemRoots;
import dev.portico.kube.OperatorCaches;
import dev.portico.kube.reconcile.Failures;
import dev.portico.kube.reconcile.Model;
import dev.portico.kube.reconcile.Trigger;
import dev.portico.kube.watch.Change;
import io.fabric8.kubernetes.api.model.APIService;
import io.javaoperatorsdk.operator.api.config.informer.Informer;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.ControllerConfiguration;
import io.javaoperatorsdk.operator.api.reconciler.EventSourceContext;
import io.javaoperatorsdk.operator.api.reconciler.MaxReconciliationInterval;
import io.javaoperatorsdk.operator.api.reconciler.Reconciler;
import io.javaoperatorsdk.operator.api.reconciler.UpdateControl;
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
 * never waits for a backend: it gives the patrol its orders, and each reading brings another pass.
 */
@Singleton
@ControllerConfiguration(
    name = "apiservice",
    fieldManager = Names.FIELD_MANAGER,
    generationAwareEventProcessing = false,
    informer = @Informer(comparableResourceVersions = false),
    maxReconciliationInterval =
        @MaxReconciliationInterval(interval = 10, timeUnit = TimeUnit.MINUTES))
public final class ApiServiceReconciler implements Reconciler<APIService> {
  private final OperatorCaches shared;
  private final ApiCaches caches;
  private final Identities identities;
  private final Patrols patrols;
  private final Board board;
  private final ApiMeters meters;
  private final Clock clock;
  private final Failures failures;
  private final Workflow<APIService> workflow;
  private final SystemRoots systemRoots = new SystemRoots();

  ApiServiceReconciler(
      OperatorCaches shared,
      ApiCaches caches,
      Identities identities,
      Patrols patrols,
      Board board,
      ApiMeters meters,
      ConditionsDependent conditions,
      Clock clock) {
    this.shared = shared;
    this.caches = caches;
    this.identities = identities;
    this.patrols = patrols;
    this.board = board;
    this.meters = meters;
    this.clock = clock;
    failures = new Failures(caches.apis, clock);
    workflow = new WorkflowBuilder<APIService>().addDependentResource(conditions).build();
    caches.apis.listenFromNow(this::notice);
  }

  @Override
  public List<EventSource<?, APIService>> prepareEventSources(
      EventSourceContext<APIService> context) {
    return List.of(
        Trigger.on(shared.services(), change -> caches.apisOf(change.key())),
        Trigger.on(
            caches.slices.cache(),
            change -> change.versions().map(ApiCaches::serviceOf).flatMap(caches::apisOf)),
        Trigger.on(
            caches.monitors,
            change ->
                change.alters(each -> each.getMetadata().getGeneration())
                        || change.alters(each -> each.getMetadata().getUid())
                    ? caches.remoteApis()
                    : Stream.empty()),
        Trigger.on(
            shared.secrets(),
            change ->
                identities.usersOf(change.key()).isEmpty() ? Stream.empty() : caches.remoteApis()),
        new Signal<>(wake -> caches.slices.onCoverage(() -> caches.remoteApis().forEach(wake))),
        new Signal<>(this::beginTerm));
  }

  @Override
  public UpdateControl<APIService> reconcile(APIService primary, Context<APIService> context) {
    String name = primary.getMetadata().getName();
    try {
      // The SDK's copy can be older than this reconciler's own last write.
      return caches
          .apis
          .get(name)
          .map(current -> reconcile(new Api(current), context))
          .orElseGet(UpdateControl::noUpdate);
    } finally {
      // The API, or the term, may have ended while this pass was writing.
      if (caches.apis.get(name).isEmpty() || !patrols.isOpen()) {
        forget(name);
      }
    }
  }

  private UpdateControl<APIService> reconcile(Api api, Context<APIService> context) {
    Optional<APIServiceMonitor> monitor = Selection.governor(caches.monitors.list(), api);
    if (monitor.isEmpty()) {
      forget(api.name());
      return write(api, WantedConditions.NONE, context);
    }
    Instant now = clock.instant();
    Optional<Diagnosis> diagnosis = diagnose(api, monitor.get(), now);
    if (diagnosis.isEmpty()) {
      return UpdateControl.noUpdate();
    }
    boolean manageAvailable = monitor.get().specOrDefault().manageAvailable();
    Optional<Duration> headStart = WantedConditions.headStart(api, now);
    if (headStart.isPresent() && !manageAvailable) {
      return UpdateControl.<APIService>noUpdate().rescheduleAfter(headStart.get());
    }
    UpdateControl<APIService> control =
        write(api, WantedConditions.of(api, diagnosis.get(), manageAvailable, now), context);
    meters.show(api, diagnosis.get());
    board.post(api.name(), diagnosis.get());
    return control;
  }

  /** Empty while the first list or the first probes are under way; their end brings a pass. */
  private Optional<Diagnosis> diagnose(Api api, APIServiceMonitor monitor, Instant now) {
    Optional<Wiring> wiring = caches.wiring(api);
    Pace pace = Pace.of(monitor.specOrDefault());
    Optional<Map<Destination, Reading>> readings =
        patrols.follow(
            api.name(),
            new Patrol.Orders(
                wiring.map(Wiring::destinations).orElse(List.of()),
                Question.about(api, pace.timeout(), identities.of(monitor, now).keyPair()),
                pace));
    if (wiring.isEmpty() || readings.isEmpty()) {
      return Optional.empty();
    }
    Duration warning = Duration.ofDays(monitor.specOrDefault().expiryWarningDays());
    Diagnosis diagnosis =
        Diagnosis.of(api, wiring.get(), readings.get(), Trust.of(api, systemRoots), warning, now);
    Disagreement disagreement = Disagreement.weigh(api, diagnosis);
    disagreement.probeAt().ifPresent(deadline -> patrols.probeBy(api.name(), deadline));
    return Optional.of(diagnosis.withReachable(disagreement.reachable()));
  }

  private UpdateControl<APIService> write(
      Api api, WantedConditions wanted, Context<APIService> context) {
    Model.put(context, wanted);
    return failures.reconcile(
        api.object(),
        () -> {
          workflow.reconcile(api.object(), context);
          board.writeSucceeded(api.name());
        },
        problem -> board.writeFailed(api.name(), problem));
  }

  /** A change of Available means that the API server has seen something, so look too. */
  private void notice(Change<APIService> change) {
    String name = change.key().name();
    if (change.after().isEmpty()) {
      forget(name);
    } else if (change.alters(each -> new Api(each).isAvailable())) {
      patrols.probeBy(name, clock.instant());
    }
  }

  private Runnable beginTerm(Consumer<ObjectKey> wake) {
    Runnable stopProbing = patrols.open(wake);
    return () -> {
      stopProbing.run();
      board.forgetAll();
      meters.forgetAll();
    };
  }

  private void forget(String api) {
    patrols.dismiss(api);
    board.forget(api);
    meters.forget(api);
  }
}

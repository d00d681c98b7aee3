package dev.portico.balancer;

import dev.portico.api.Conditions;
import dev.portico.api.Field;
import dev.portico.api.LoadBalancer;
import dev.portico.api.LoadBalancerStatus;
import dev.portico.api.Names;
import dev.portico.api.ObjectKey;
import dev.portico.api.Problem;
import dev.portico.api.Reason;
import dev.portico.api.Reason.Topic;
import dev.portico.api.StatusCondition;
import dev.portico.kube.OperatorCaches;
import dev.portico.kube.reconcile.ApiWriter;
import dev.portico.kube.reconcile.Failures;
import dev.portico.kube.reconcile.Trigger;
import dev.portico.kube.watch.Index;
import io.javaoperatorsdk.operator.api.config.informer.Informer;
import io.javaoperatorsdk.operator.api.reconciler.Cleaner;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.ControllerConfiguration;
import io.javaoperatorsdk.operator.api.reconciler.DeleteControl;
import io.javaoperatorsdk.operator.api.reconciler.EventSourceContext;
import io.javaoperatorsdk.operator.api.reconciler.MaxReconciliationInterval;
import io.javaoperatorsdk.operator.api.reconciler.Reconciler;
import io.javaoperatorsdk.operator.api.reconciler.UpdateControl;
import io.javaoperatorsdk.operator.processing.event.source.EventSource;
import io.javaoperatorsdk.operator.processing.retry.GradualRetry;
import io.quarkus.arc.All;
import jakarta.inject.Singleton;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;

/** Has a provider build each LoadBalancer, and tear it down only once nothing wants it. */
@Singleton
@ControllerConfiguration(
    name = "loadbalancer",
    finalizerName = Names.FINALIZER,
    generationAwareEventProcessing = false,
    fieldManager = Names.FIELD_MANAGER,
    informer = @Informer(comparableResourceVersions = false),
    maxReconciliationInterval =
        @MaxReconciliationInterval(interval = 10, timeUnit = TimeUnit.MINUTES))
@GradualRetry(maxAttempts = -1, maxInterval = 60_000) // for the SDK's own finalizer writes
public final class LoadBalancerReconciler
    implements Reconciler<LoadBalancer>, Cleaner<LoadBalancer> {
  /** Unwritten routes come and go without an event for the load balancer. */
  private static final Duration RECHECK = Duration.ofSeconds(2);

  private final OperatorCaches caches;
  private final Demand demand;
  private final List<Provider> providers;
  private final ApiWriter writer;
  private final Clock clock;
  private final Failures failures;
  private final Index<String, LoadBalancer> byClass;

  LoadBalancerReconciler(
      OperatorCaches caches,
      Demand demand,
      @All List<Provider> providers,
      ApiWriter writer,
      Clock clock) {
    this.caches = caches;
    this.demand = demand;
    this.providers = providers;
    this.writer = writer;
    this.clock = clock;
    failures = new Failures(caches.loadBalancers(), clock);
    byClass =
        caches
            .loadBalancers()
            .index(loadBalancer -> List.of(loadBalancer.getSpec().loadBalancerClass()));
  }

  @Override
  public List<EventSource<?, LoadBalancer>> prepareEventSources(
      EventSourceContext<LoadBalancer> context) {
    List<EventSource<?, LoadBalancer>> sources = new ArrayList<>();
    sources.add(
        Trigger.on(caches.classes(), change -> Trigger.keys(byClass.get(change.key().name()))));
    sources.add(
        Trigger.on(
            caches.tables(),
            change ->
                change
                    .ifAlters(table -> List.of(table.loadBalancers(), table.frozenBy()))
                    .flatMap(table -> table.loadBalancers().stream())
                    .map(ObjectKey::clusterScoped)));
    providers.forEach(provider -> sources.addAll(provider.eventSources()));
    return sources;
  }

  @Override
  public UpdateControl<LoadBalancer> reconcile(
      LoadBalancer loadBalancer, Context<LoadBalancer> context) {
    String name = loadBalancer.getMetadata().getName();
    boolean certain = demand.isCertainlyWanted(name);
    UpdateControl<LoadBalancer> control =
        failures.reconcile(
            loadBalancer,
            () -> {
              if (certain || demand.isWanted(name)) {
                keep(loadBalancer, context);
              } else {
                writer.delete(loadBalancer);
              }
            },
            problem -> writeStatus(loadBalancer, List.of(problem)));
    return certain || control.getScheduleDelay().isPresent()
        ? control
        : control.rescheduleAfter(RECHECK);
  }

  /**
   * A LoadBalancer that is still wanted was deleted by accident. If its class will make it again it
   * goes, and its successor adopts what it had; if not, it stays until the class or the want ends.
   */
  @Override
  public DeleteControl cleanup(LoadBalancer loadBalancer, Context<LoadBalancer> context) {
    if (demand.wouldBeRecreated(loadBalancer)) {
      return DeleteControl.defaultDelete();
    }
    AtomicBoolean gone = new AtomicBoolean();
    Optional<Duration> retry =
        failures.guard(
            loadBalancer,
            () -> {
              if (demand.isWanted(loadBalancer.getMetadata().getName())) {
                keep(loadBalancer, context);
              } else {
                gone.set(provider(loadBalancer).tearDown(loadBalancer, context));
                if (!gone.get()) {
                  writeStatus(loadBalancer, List.of());
                }
              }
            },
            problem -> writeStatus(loadBalancer, List.of(problem)));
    return gone.get()
        ? DeleteControl.defaultDelete()
        : DeleteControl.noFinalizerRemoval().rescheduleAfter(retry.orElse(Duration.ofMinutes(1)));
  }

  private void keep(LoadBalancer loadBalancer, Context<LoadBalancer> context) {
    provider(loadBalancer).provision(loadBalancer, context);
    writeStatus(loadBalancer, List.of());
  }

  private void writeStatus(LoadBalancer loadBalancer, List<Problem> failed) {
    Provider.Observation seen = provider(loadBalancer).observe(loadBalancer);
    List<Problem> problems = Stream.concat(failed.stream(), seen.problems().stream()).toList();
    List<Problem> errors = Problem.errors(problems);
    Conditions conditions =
        new Conditions(loadBalancer.statusOrEmpty().conditions(), loadBalancer, clock.instant());
    conditions.addTopics(problems, Topic.ACCEPTED, Topic.WORKLOAD);
    conditions.add(
        LoadBalancerStatus.AVAILABLE,
        seen.unavailable().isEmpty() ? List.of() : errors,
        seen.unavailable());
    Optional<Problem> frozenBy = frozenBy(loadBalancer);
    conditions.add(
        LoadBalancerStatus.FROZEN,
        frozenBy.isPresent(),
        frozenBy.map(Problem::reason).orElse("FollowingClass"),
        frozenBy.map(Problem::message).orElse(""));
    // Being frozen is not being unready, or one tenant could make it so for all.
    conditions.add(StatusCondition.READY, errors, seen.unavailable());
    writer.replaceStatus(loadBalancer, seen.status().withConditions(conditions.build()));
  }

  private Optional<Problem> frozenBy(LoadBalancer loadBalancer) {
    String className = loadBalancer.getSpec().loadBalancerClass();
    if (caches.classes().get(className).isPresent()) {
      return demand.frozenRoutes(loadBalancer.getMetadata().getName());
    }
    return Optional.of(
        Reason.CLASS_MISSING.at(
            Field.of(loadBalancer, "spec.loadBalancerClass"),
            "LoadBalancerClass "
                + className
                + " does not exist, so its last settings and routes stay",
            "Restore the class, or delete or move the Ingresses to remove the load balancer"));
  }

  private Provider provider(LoadBalancer loadBalancer) {
    return providers.stream()
        .filter(provider -> provider.serves(loadBalancer))
        .findFirst()
        .orElseThrow();
  }
}

package dev.portico.operator.loadbalancer;

import dev.portico.api.Conditions;
import dev.portico.api.LoadBalancer;
import dev.portico.api.LoadBalancerStatus;
import dev.portico.api.StoredNames;
import dev.portico.kube.reconcile.ApiWriter;
import dev.portico.kube.reconcile.CacheEventSource;
import dev.portico.kube.reconcile.ReconcileErrors;
import dev.portico.kube.watch.CacheIndex;
import dev.portico.operator.cache.OperatorCaches;
import dev.portico.operator.loadbalancer.classes.ResolvedClass;
import dev.portico.problem.ConditionTypes;
import dev.portico.problem.ObjectField;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Problem;
import dev.portico.problem.Reason;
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

/**
 * Provisions each LoadBalancer, and tears it down only once nothing wants it. Each {@link
 * LoadBalancerProvider} declares its dependent resources and event sources side by side: see
 * HaproxyProvider and GcpProvider.
 */
@Singleton
@ControllerConfiguration(
    name = "loadbalancer",
    finalizerName = StoredNames.FINALIZER,
    generationAwareEventProcessing = false,
    fieldManager = StoredNames.FIELD_MANAGER,
    informer = @Informer(comparableResourceVersions = false),
    maxReconciliationInterval =
        @MaxReconciliationInterval(interval = 10, timeUnit = TimeUnit.MINUTES))
@GradualRetry(maxAttempts = -1, maxInterval = 60_000) // for the SDK's own finalizer writes
public final class LoadBalancerReconciler
    implements Reconciler<LoadBalancer>, Cleaner<LoadBalancer> {
  /** An Ingress without a RouteTable can come and go with no event for the load balancer. */
  private static final Duration RECHECK = Duration.ofSeconds(2);

  private final OperatorCaches caches;
  private final LoadBalancerUsage usage;
  private final List<LoadBalancerProvider> providers;
  private final ApiWriter writer;
  private final Clock clock;
  private final ReconcileErrors errors;
  private final CacheIndex<String, LoadBalancer> byClass;

  LoadBalancerReconciler(
      OperatorCaches caches,
      LoadBalancerUsage usage,
      @All List<LoadBalancerProvider> providers,
      ApiWriter writer,
      Clock clock) {
    this.caches = caches;
    this.usage = usage;
    this.providers = providers;
    this.writer = writer;
    this.clock = clock;
    errors = new ReconcileErrors(caches.loadBalancers(), clock);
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
        CacheEventSource.on(
            caches.classes(), change -> CacheEventSource.keys(byClass.get(change.key().name()))));
    sources.add(
        CacheEventSource.on(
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
    boolean certain = usage.isCertainlyWanted(name);
    UpdateControl<LoadBalancer> control =
        errors.reconcile(
            loadBalancer,
            () -> {
              if (certain || usage.isWanted(name)) {
                provision(loadBalancer, context);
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
   * A LoadBalancer that is still wanted was deleted by accident. If it can be made again it goes,
   * and its successor adopts what it had. Without its class or its CRD it stays, since new pods
   * need it.
   */
  @Override
  public DeleteControl cleanup(LoadBalancer loadBalancer, Context<LoadBalancer> context) {
    if (usage.wouldBeRecreated(loadBalancer) && writer.couldCreate(successor(loadBalancer))) {
      return DeleteControl.defaultDelete();
    }
    AtomicBoolean gone = new AtomicBoolean();
    Optional<Duration> retry =
        errors.guard(
            loadBalancer,
            () -> {
              if (usage.isWanted(loadBalancer.getMetadata().getName())) {
                provision(loadBalancer, context);
              } else if (provider(loadBalancer).tearDown(loadBalancer, context)) {
                releaseDefaultCertificate(loadBalancer);
                gone.set(true);
              } else {
                writeStatus(loadBalancer, List.of());
              }
            },
            problem -> writeStatus(loadBalancer, List.of(problem)));
    return gone.get()
        ? DeleteControl.defaultDelete()
        : DeleteControl.noFinalizerRemoval().rescheduleAfter(retry.orElse(Duration.ofMinutes(1)));
  }

  private static LoadBalancer successor(LoadBalancer deleted) {
    LoadBalancer successor = new LoadBalancer();
    successor.getMetadata().setName(deleted.getMetadata().getName());
    successor.setSpec(deleted.getSpec());
    return successor;
  }

  /**
   * Not left to the sweep, since the operator may be uninstalled once the last load balancer is
   * gone.
   */
  private void releaseDefaultCertificate(LoadBalancer leaving) {
    Optional<ObjectKey> secret = ResolvedClass.defaultCertificate(leaving.getSpec().haproxy());
    secret
        .filter(
            unused ->
                caches.loadBalancers().list().stream()
                    .filter(
                        other ->
                            ResolvedClass.defaultCertificate(other.getSpec().haproxy())
                                .equals(secret))
                    .noneMatch(other -> usage.isCertainlyWanted(other.getMetadata().getName())))
        .flatMap(source -> caches.secrets().get(caches.own(StoredNames.keyPairCopy(source))))
        .ifPresent(writer::release);
  }

  private void provision(LoadBalancer loadBalancer, Context<LoadBalancer> context) {
    provider(loadBalancer).provision(loadBalancer, context);
    writeStatus(loadBalancer, List.of());
  }

  private void writeStatus(LoadBalancer loadBalancer, List<Problem> failed) {
    LoadBalancerProvider.Observation seen = provider(loadBalancer).observe(loadBalancer);
    List<Problem> problems = Stream.concat(failed.stream(), seen.problems().stream()).toList();
    List<Problem> errors = Problem.errors(problems);
    Conditions conditions =
        new Conditions(loadBalancer.statusOrEmpty().conditions(), loadBalancer, clock.instant());
    conditions.addEach(problems, ConditionTypes.ACCEPTED, ConditionTypes.PODS_HEALTHY);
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
    // Frozen does not count against Ready, or one tenant could make it unready for all.
    conditions.add(ConditionTypes.READY, errors, seen.unavailable());
    writer.replaceStatus(loadBalancer, seen.status().withConditions(conditions.build()));
  }

  private Optional<Problem> frozenBy(LoadBalancer loadBalancer) {
    String className = loadBalancer.getSpec().loadBalancerClass();
    if (caches.classes().get(className).isPresent()) {
      return usage.frozenRoutes(loadBalancer.getMetadata().getName());
    }
    return Optional.of(
        Reason.CLASS_MISSING.at(
            ObjectField.of(loadBalancer, "spec.loadBalancerClass"),
            "LoadBalancerClass "
                + className
                + " does not exist, so its last settings and routes stay",
            "Restore the class, or delete or move the Ingresses to remove the load balancer"));
  }

  private LoadBalancerProvider provider(LoadBalancer loadBalancer) {
    return providers.stream()
        .filter(provider -> provider.serves(loadBalancer))
        .findFirst()
        .orElseThrow();
  }
}

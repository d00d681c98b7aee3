package dev.portico.balancer;

import dev.portico.api.LoadBalancer;
import dev.portico.api.LoadBalancerClass;
import dev.portico.api.LoadBalancerSpec.DefaultBackend;
import dev.portico.api.Names;
import dev.portico.api.ObjectKey;
import dev.portico.api.RouteTableSpec.Placement;
import dev.portico.balancer.plan.ClassPlan;
import dev.portico.kube.OperatorCaches;
import dev.portico.kube.reconcile.ApiWriter;
import dev.portico.kube.reconcile.CachedBulkDependent;
import dev.portico.kube.reconcile.Failures;
import dev.portico.kube.reconcile.Model;
import dev.portico.kube.reconcile.Trigger;
import dev.portico.kube.watch.Index;
import dev.portico.kube.watch.WatchCache;
import dev.portico.routing.ClusterView;
import io.javaoperatorsdk.operator.api.config.informer.Informer;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.ControllerConfiguration;
import io.javaoperatorsdk.operator.api.reconciler.EventSourceContext;
import io.javaoperatorsdk.operator.api.reconciler.Ignore;
import io.javaoperatorsdk.operator.api.reconciler.MaxReconciliationInterval;
import io.javaoperatorsdk.operator.api.reconciler.Reconciler;
import io.javaoperatorsdk.operator.api.reconciler.UpdateControl;
import io.javaoperatorsdk.operator.processing.dependent.workflow.Workflow;
import io.javaoperatorsdk.operator.processing.dependent.workflow.WorkflowBuilder;
import io.javaoperatorsdk.operator.processing.event.source.EventSource;
import jakarta.inject.Singleton;
import java.time.Clock;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** Keeps a LoadBalancer for each placement of a class, with the class's settings. */
@Singleton
@ControllerConfiguration(
    name = "loadbalancerclass",
    fieldManager = Names.FIELD_MANAGER,
    informer = @Informer(comparableResourceVersions = false),
    maxReconciliationInterval =
        @MaxReconciliationInterval(interval = 10, timeUnit = TimeUnit.MINUTES))
public final class LoadBalancerClassReconciler implements Reconciler<LoadBalancerClass> {
  private final OperatorCaches caches;
  private final ClusterView cluster;
  private final Demand demand;
  private final ServiceInputs serviceInputs;
  private final ApiWriter writer;
  private final Clock clock;
  private final Failures failures;
  private final Workflow<LoadBalancerClass> workflow;
  private final Index<ObjectKey, LoadBalancerClass> byDefaultBackend;
  private final Index<ObjectKey, LoadBalancerClass> byDefaultCertificate;

  LoadBalancerClassReconciler(
      OperatorCaches caches,
      ClusterView cluster,
      Demand demand,
      ServiceInputs serviceInputs,
      ApiWriter writer,
      Clock clock) {
    this.caches = caches;
    this.cluster = cluster;
    this.demand = demand;
    this.serviceInputs = serviceInputs;
    this.writer = writer;
    this.clock = clock;
    failures = new Failures(caches.classes(), clock);
    workflow =
        new WorkflowBuilder<LoadBalancerClass>()
            .addDependentResource(
                new KeyPairCopies<LoadBalancerClass>(
                    caches, writer, context -> Model.get(context, ClassPlan.class).keyPairs()))
            .addDependentResource(new LoadBalancers(caches.loadBalancers(), writer))
            .build();
    byDefaultBackend =
        caches
            .classes()
            .index(
                each ->
                    Stream.ofNullable(each.getSpec().defaultBackend())
                        .map(reference -> reference.service())
                        .toList());
    byDefaultCertificate =
        caches
            .classes()
            .index(
                each -> ClassPlan.defaultCertificate(each.getSpec().haproxy()).stream().toList());
  }

  @Override
  public List<EventSource<?, LoadBalancerClass>> prepareEventSources(
      EventSourceContext<LoadBalancerClass> context) {
    List<EventSource<?, LoadBalancerClass>> sources =
        new ArrayList<>(
            serviceInputs.eventSources(service -> Trigger.keys(byDefaultBackend.get(service))));
    sources.addAll(
        List.of(
            Trigger.on(
                caches.services(), change -> Trigger.keys(byDefaultBackend.get(change.key()))),
            Trigger.on(
                caches.secrets(),
                change ->
                    KeyPairCopies.concerned(change)
                        .flatMap(secret -> Trigger.keys(byDefaultCertificate.get(secret)))),
            Trigger.on(
                caches.tables(),
                change ->
                    change
                        .ifAlters(table -> table.getSpec().placement())
                        .flatMap(table -> Stream.ofNullable(table.getSpec().placement()))
                        .filter(
                            placement ->
                                caches.loadBalancers().get(placement.loadBalancer()).isEmpty())
                        .map(placement -> ObjectKey.clusterScoped(placement.loadBalancerClass()))),
            Trigger.on(
                caches.loadBalancers(),
                change ->
                    change
                        .ifAlters(LoadBalancer::getSpec)
                        .map(
                            loadBalancer ->
                                ObjectKey.clusterScoped(
                                    loadBalancer.getSpec().loadBalancerClass())))));
    return sources;
  }

  @Override
  public UpdateControl<LoadBalancerClass> reconcile(
      LoadBalancerClass loadBalancerClass, Context<LoadBalancerClass> context) {
    List<Placement> placements = demand.placements(loadBalancerClass);
    Optional<DefaultBackend> inForce =
        placements.stream()
            .flatMap(placement -> caches.loadBalancers().get(placement.loadBalancer()).stream())
            .findFirst()
            .map(each -> each.getSpec().defaultBackend());
    ClassPlan plan = ClassPlan.of(loadBalancerClass, placements, inForce, cluster, clock.instant());
    Model.put(context, plan);
    return failures.reconcile(
        loadBalancerClass,
        () -> {
          workflow.reconcile(loadBalancerClass, context);
          writer.replaceStatus(
              loadBalancerClass, plan.status(loadBalancerClass, List.of(), clock.instant()));
        },
        problem ->
            writer.replaceStatus(
                loadBalancerClass,
                plan.status(loadBalancerClass, List.of(problem), clock.instant())));
  }

  /** One that is no longer wanted deletes itself; see {@link LoadBalancerReconciler}. */
  @Ignore
  private static final class LoadBalancers
      extends CachedBulkDependent<LoadBalancer, LoadBalancerClass> {
    LoadBalancers(WatchCache<LoadBalancer> cache, ApiWriter writer) {
      super(cache, writer);
    }

    @Override
    protected List<LoadBalancer> desiredObjects(
        LoadBalancerClass primary, Context<LoadBalancerClass> context) {
      return Model.get(context, ClassPlan.class).loadBalancers();
    }

    @Override
    protected boolean matches(
        LoadBalancer actual, LoadBalancer desired, Context<LoadBalancerClass> context) {
      return actual.getSpec().equals(desired.getSpec());
    }

    @Override
    public LoadBalancer update(
        LoadBalancer actual,
        LoadBalancer desired,
        LoadBalancerClass primary,
        Context<LoadBalancerClass> context) {
      return writer.replace(actual, Map.of("/spec", desired.getSpec()));
    }
  }
}

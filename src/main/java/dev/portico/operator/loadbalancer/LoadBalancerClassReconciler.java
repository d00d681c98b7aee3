package dev.portico.operator.loadbalancer;

import dev.portico.api.Attachment;
import dev.portico.api.LoadBalancer;
import dev.portico.api.LoadBalancerClass;
import dev.portico.api.LoadBalancerSpec.DefaultBackend;
import dev.portico.api.StoredNames;
import dev.portico.kube.reconcile.ApiWriter;
import dev.portico.kube.reconcile.CacheEventSource;
import dev.portico.kube.reconcile.CachedBulkDependent;
import dev.portico.kube.reconcile.ReconcileErrors;
import dev.portico.kube.reconcile.WorkflowInput;
import dev.portico.kube.watch.CacheIndex;
import dev.portico.kube.watch.WatchCache;
import dev.portico.operator.cache.OperatorCaches;
import dev.portico.operator.ingress.nginx.config.ControllerConfig;
import dev.portico.operator.loadbalancer.classes.ForeignIngressClasses;
import dev.portico.operator.loadbalancer.classes.ResolvedClass;
import dev.portico.problem.ObjectKey;
import dev.portico.routing.ClusterView;
import dev.portico.tls.TlsKeyPair;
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
    fieldManager = StoredNames.FIELD_MANAGER,
    informer = @Informer(comparableResourceVersions = false),
    maxReconciliationInterval =
        @MaxReconciliationInterval(interval = 10, timeUnit = TimeUnit.MINUTES))
public final class LoadBalancerClassReconciler implements Reconciler<LoadBalancerClass> {
  private final OperatorCaches caches;
  private final ClusterView cluster;
  private final LoadBalancerUsage usage;
  private final ServiceDependencies serviceDependencies;
  private final ApiWriter writer;
  private final Clock clock;
  private final ReconcileErrors errors;
  private final Workflow<LoadBalancerClass> workflow;
  private final CacheIndex<ObjectKey, LoadBalancerClass> byDefaultBackend;
  private final CacheIndex<ObjectKey, LoadBalancerClass> byDefaultCertificate;
  private final CacheIndex<ObjectKey, LoadBalancerClass> byConfigMap;

  LoadBalancerClassReconciler(
      OperatorCaches caches,
      ClusterView cluster,
      LoadBalancerUsage usage,
      ServiceDependencies serviceDependencies,
      ApiWriter writer,
      Clock clock) {
    this.caches = caches;
    this.cluster = cluster;
    this.usage = usage;
    this.serviceDependencies = serviceDependencies;
    this.writer = writer;
    this.clock = clock;
    errors = new ReconcileErrors(caches.classes(), clock);
    workflow = workflow();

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
                each ->
                    ResolvedClass.defaultCertificate(each.getSpec().haproxy()).stream().toList());
    byConfigMap =
        caches.classes().index(each -> ControllerConfig.sourceOf(each.getSpec()).stream().toList());
  }

  private Workflow<LoadBalancerClass> workflow() {
    return new WorkflowBuilder<LoadBalancerClass>()
        .addDependentResource(
            new KeyPairCopies<LoadBalancerClass>(
                caches,
                writer,
                context -> keyPairsInUse(WorkflowInput.get(context, ResolvedClass.class))))
        .addDependentResource(new LoadBalancers(caches.loadBalancers(), writer))
        .build();
  }

  @Override
  public List<EventSource<?, LoadBalancerClass>> prepareEventSources(
      EventSourceContext<LoadBalancerClass> context) {
    List<EventSource<?, LoadBalancerClass>> sources =
        new ArrayList<>(
            serviceDependencies.eventSources(
                service -> CacheEventSource.keys(byDefaultBackend.get(service))));
    sources.addAll(
        List.of(
            CacheEventSource.on(caches.ingressClasses(), change -> listing(change.key().name())),
            CacheEventSource.on(
                caches.classes(),
                change ->
                    change
                        .ifAlters(each -> each.getSpec().foreignIngressClasses())
                        .flatMap(each -> each.getSpec().foreignIngressClasses().stream())
                        .flatMap(this::listing)),
            CacheEventSource.on(
                caches.services(),
                change -> CacheEventSource.keys(byDefaultBackend.get(change.key()))),
            CacheEventSource.on(
                caches.secrets(),
                change ->
                    KeyPairCopies.concerned(change)
                        .flatMap(
                            secret -> CacheEventSource.keys(byDefaultCertificate.get(secret)))),
            CacheEventSource.on(
                caches.configMaps(),
                change -> CacheEventSource.keys(byConfigMap.get(change.key()))),
            CacheEventSource.on(
                caches.tables(),
                change ->
                    change
                        .ifAlters(table -> table.getSpec().attachments())
                        .flatMap(table -> table.getSpec().attachments().stream())
                        .filter(
                            placement ->
                                caches.loadBalancers().get(placement.loadBalancer()).isEmpty())
                        .map(placement -> ObjectKey.clusterScoped(placement.loadBalancerClass()))),
            CacheEventSource.on(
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

  private Stream<ObjectKey> listing(String ingressClass) {
    return CacheEventSource.keys(ForeignIngressClasses.listing(ingressClass, cluster));
  }

  @Override
  public UpdateControl<LoadBalancerClass> reconcile(
      LoadBalancerClass loadBalancerClass, Context<LoadBalancerClass> context) {
    List<Attachment> placements = usage.placements(loadBalancerClass);
    Optional<DefaultBackend> inForce =
        placements.stream()
            .flatMap(placement -> caches.loadBalancers().get(placement.loadBalancer()).stream())
            .findFirst()
            .map(each -> each.getSpec().defaultBackend());
    ResolvedClass plan =
        ResolvedClass.of(loadBalancerClass, placements, inForce, cluster, clock.instant());
    WorkflowInput.put(context, plan);
    return errors.reconcile(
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

  /** A copy has a finalizer, which the last load balancer that uses it removes. */
  private static Map<ObjectKey, TlsKeyPair> keyPairsInUse(ResolvedClass plan) {
    return plan.loadBalancers().isEmpty() ? Map.of() : plan.keyPairs();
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
      return WorkflowInput.get(context, ResolvedClass.class).loadBalancers();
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

package dev.portico.balancer.gcp;

import dev.portico.api.Field;
import dev.portico.api.GcpSettings;
import dev.portico.api.LoadBalancer;
import dev.portico.api.LoadBalancerClass;
import dev.portico.api.LoadBalancerStatus;
import dev.portico.api.ObjectKey;
import dev.portico.api.Problem;
import dev.portico.api.Reason;
import dev.portico.api.RouteTable;
import dev.portico.balancer.Demand;
import dev.portico.balancer.KeyPairCopies;
import dev.portico.balancer.Provider;
import dev.portico.balancer.UnwrittenRoutes;
import dev.portico.balancer.gcp.plan.CloudKind;
import dev.portico.balancer.gcp.plan.CloudPlan;
import dev.portico.balancer.gcp.plan.CloudSnapshot;
import dev.portico.balancer.gcp.plan.Machine;
import dev.portico.balancer.gcp.plan.Site;
import dev.portico.kube.OperatorCaches;
import dev.portico.kube.reconcile.ApiWriter;
import dev.portico.kube.reconcile.Trigger;
import dev.portico.kube.watch.Index;
import dev.portico.kube.watch.WatchCache;
import dev.portico.routing.ClusterView;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.processing.event.source.EventSource;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Takes a snapshot, has {@link CloudPlan} decide, and takes the steps that are safe now. */
@Singleton
final class GcpProvider implements Provider {
  private static final Duration RECHECK = Duration.ofSeconds(5);
  private static final Duration CATCH_UP = Duration.ofMillis(200);

  private final OperatorCaches caches;
  private final ClusterView cluster;
  private final Demand demand;
  private final UnwrittenRoutes unwritten;
  private final CloudObjects objects;
  private final SharedObjects shared;
  private final Orphans orphans;
  private final ApiWriter writer;
  private final Index<String, LoadBalancer> bySharedOwner;
  private final Index<Boolean, LoadBalancer> byUseOfNodes;
  private final Index<ObjectKey, RouteTable> tablesBySecret;
  private volatile Reminders reminders = new Reminders();

  GcpProvider(
      OperatorCaches caches,
      ClusterView cluster,
      Demand demand,
      UnwrittenRoutes unwritten,
      CloudObjects objects,
      SharedObjects shared,
      Orphans orphans,
      ApiWriter writer) {
    this.caches = caches;
    this.cluster = cluster;
    this.demand = demand;
    this.unwritten = unwritten;
    this.objects = objects;
    this.shared = shared;
    this.orphans = orphans;
    this.writer = writer;
    bySharedOwner =
        caches
            .loadBalancers()
            .index(
                each ->
                    settings(each)
                        .flatMap(
                            gcp ->
                                Stream.of(
                                    Site.ofFirewall(gcp, each.getSpec().loadBalancerClass()),
                                    Site.ofInstanceGroups(gcp)))
                        .map(Site::owner)
                        .toList());
    byUseOfNodes =
        caches
            .loadBalancers()
            .index(each -> settings(each).map(GcpSettings::usesInstanceGroups).toList());
    tablesBySecret = caches.tables().index(RouteTable::keyPairSecrets);
  }

  @Override
  public boolean serves(LoadBalancer loadBalancer) {
    return loadBalancer.getSpec().gcp() != null;
  }

  @Override
  public List<EventSource<?, LoadBalancer>> eventSources() {
    reminders = new Reminders();
    List<EventSource<?, LoadBalancer>> sources = new ArrayList<>();
    sources.add(reminders);
    Arrays.stream(CloudKind.values()).forEach(kind -> sources.add(ownersOf(objects.cache(kind))));
    sources.add(Trigger.on(caches.tables(), change -> ours(change.versions())));
    // A new forwarding rule may wait for an address that its tables' former load balancer holds.
    sources.add(
        Trigger.on(
            objects.cache(CloudKind.FORWARDING_RULE),
            change ->
                ours(
                    change
                        .versions()
                        .flatMap(CloudObjects::owner)
                        .flatMap(owner -> demand.tablesOn(owner.name()).stream()))));
    sources.add(
        Trigger.on(
            caches.secrets(),
            change ->
                ours(
                    change
                        .versions()
                        .flatMap(copy -> KeyPairCopies.sourceOf(copy).stream())
                        .flatMap(secret -> tablesBySecret.get(secret).stream()))));
    sources.add(
        Trigger.on(
            shared.nodes,
            change ->
                change.alters(Machine::of)
                    ? Trigger.keys(byUseOfNodes.get(true))
                    : Stream.empty()));
    return sources;
  }

  @Override
  public void provision(LoadBalancer loadBalancer, Context<LoadBalancer> context) {
    CloudPlan plan = plan(loadBalancer);
    if (plan.awaitsRoutes()) {
      reminders.after(RECHECK, loadBalancer.getMetadata().getName());
      return;
    }
    // A write that is refused for good must not keep the instance groups from following the nodes.
    try {
      objects.take(plan.steps(), Site.of(loadBalancer)::object);
    } finally {
      shared.keep(loadBalancer);
    }
  }

  @Override
  public Observation observe(LoadBalancer loadBalancer) {
    long seen = caches.tables().revision();
    CloudPlan plan = plan(loadBalancer);
    LoadBalancerStatus status = plan.status();
    long before = loadBalancer.statusOrEmpty().servedRevision();
    // The cache has this process's writes ahead of the watch, and so may lack an earlier one.
    if (status.servedRevision() > Math.max(seen, before)) {
      status = status.withServedRevision(before);
      reminders.after(CATCH_UP, loadBalancer.getMetadata().getName());
    }
    return new Observation(status, status.cloudOrNone().problems(), plan.unavailable());
  }

  @Override
  public boolean tearDown(LoadBalancer loadBalancer, Context<LoadBalancer> context) {
    ObjectKey owner = Site.of(loadBalancer).key();
    Removal.advance(objects.of(owner), writer);
    if (!objects.of(owner).isEmpty()) {
      return false;
    }
    if (obstacle(loadBalancer).isPresent()) {
      return true;
    }
    shared.keep(loadBalancer);
    return shared.of(loadBalancer).stream().noneMatch(SharedObjects.Part::isLeaving);
  }

  @Override
  public void sweep() {
    orphans.sweep();
  }

  private CloudPlan plan(LoadBalancer loadBalancer) {
    Site site = Site.of(loadBalancer);
    List<SharedObjects.Part> parts =
        shared.of(loadBalancer).subList(0, site.settings().usesInstanceGroups() ? 2 : 1);
    CloudSnapshot snapshot =
        new CloudSnapshot(
            loadBalancer,
            demand.tablesOn(site.owner()),
            objects.of(site.key()),
            parts.stream().flatMap(SharedObjects.Part::inUse).toList(),
            parts.stream().allMatch(SharedObjects.Part::isComplete),
            cluster,
            other ->
                caches
                    .loadBalancers()
                    .get(other)
                    .filter(this::serves)
                    .map(each -> objects.of(Site.of(each).key()))
                    .orElse(Map.of()),
            () -> unwritten.mayWant(site.owner()));
    return obstacle(loadBalancer)
        .map(problem -> CloudPlan.blocked(snapshot, problem))
        .orElseGet(() -> CloudPlan.of(snapshot));
  }

  private Optional<Problem> obstacle(LoadBalancer loadBalancer) {
    Field field =
        new Field(
            LoadBalancerClass.KIND,
            ObjectKey.clusterScoped(loadBalancer.getSpec().loadBalancerClass()),
            "spec.gcp");
    if (Site.of(loadBalancer).settings().namespace().equals(caches.namespace())) {
      return Optional.of(
          Reason.INVALID_SETTING.at(
              field.child("namespace"),
              "it is the operator's own, where HAProxy pods can read every Secret",
              "Use a class with a namespace of its own"));
    }
    return objects
        .missingKind()
        .map(
            kind ->
                Reason.CONFIG_CONNECTOR_MISSING.at(
                    field,
                    "the cluster does not know " + HasMetadata.getFullResourceName(kind.type()),
                    "Install Config Connector"));
  }

  private <T extends HasMetadata> EventSource<T, LoadBalancer> ownersOf(WatchCache<T> cache) {
    return Trigger.on(
        cache,
        change ->
            change
                .versions()
                .flatMap(CloudObjects::owner)
                .map(ObjectKey::name)
                .distinct()
                .flatMap(
                    owner ->
                        Site.isShared(owner)
                            ? Trigger.keys(bySharedOwner.get(owner))
                            : Stream.of(ObjectKey.clusterScoped(owner))));
  }

  private Stream<ObjectKey> ours(Stream<RouteTable> tables) {
    return tables
        .flatMap(table -> table.loadBalancers().stream())
        .filter(name -> caches.loadBalancers().get(name).filter(this::serves).isPresent())
        .map(ObjectKey::clusterScoped);
  }

  private static Stream<GcpSettings> settings(LoadBalancer loadBalancer) {
    return Stream.ofNullable(loadBalancer.getSpec().gcp());
  }
}

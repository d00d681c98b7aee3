package dev.portico.operator.ingress;

import dev.portico.api.FirstReleaseForm;
import dev.portico.api.LoadBalancer;
import dev.portico.api.LoadBalancerClass;
import dev.portico.api.LoadBalancerStatus;
import dev.portico.api.RouteTable;
import dev.portico.api.StatusCondition;
import dev.portico.api.StoredNames;
import dev.portico.kube.reconcile.CacheEventSource;
import dev.portico.kube.reconcile.FollowUps;
import dev.portico.kube.watch.WatchEvent;
import dev.portico.operator.cache.OperatorCaches;
import dev.portico.operator.ingress.nginx.AnnotationReferences;
import dev.portico.operator.ingress.translate.ClassSelection;
import dev.portico.operator.ingress.translate.HostOwnersAnnotation;
import dev.portico.operator.ingress.translate.RuleTranslator;
import dev.portico.operator.loadbalancer.KeyPairCopies;
import dev.portico.operator.loadbalancer.LoadBalancerUsage;
import dev.portico.operator.loadbalancer.ServiceDependencies;
import dev.portico.problem.ObjectKey;
import dev.portico.routing.AffectedRivals;
import dev.portico.routing.ClusterView;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import io.fabric8.kubernetes.api.model.networking.v1.IngressClass;
import io.javaoperatorsdk.operator.processing.event.source.EventSource;
import jakarta.inject.Singleton;
import java.time.Clock;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Maps each change in the cluster to just the Ingresses that it affects. */
@Singleton
final class IngressTriggers {
  private final OperatorCaches caches;
  private final IngressIndexes indexes;
  private final IngressTables tables;
  private final Clock clock;
  private final ClusterView cluster;
  private final LoadBalancerUsage usage;
  private final ServiceDependencies serviceDependencies;

  IngressTriggers(
      OperatorCaches caches,
      IngressIndexes indexes,
      IngressTables tables,
      Clock clock,
      ClusterView cluster,
      LoadBalancerUsage usage,
      ServiceDependencies serviceDependencies) {
    this.caches = caches;
    this.indexes = indexes;
    this.tables = tables;
    this.clock = clock;
    this.cluster = cluster;
    this.usage = usage;
    this.serviceDependencies = serviceDependencies;
  }

  List<EventSource<?, Ingress>> eventSources(FollowUps followUps) {
    List<EventSource<?, Ingress>> sources =
        new ArrayList<>(
            serviceDependencies.eventSources(
                service -> CacheEventSource.keys(indexes.ingressesByService.get(service))));
    sources.addAll(
        List.of(
            CacheEventSource.on(
                caches.gke().frontendConfigs(),
                change ->
                    CacheEventSource.keys(indexes.ingressesByFrontendConfig.get(change.key()))),
            CacheEventSource.on(
                caches.gke().managedCertificates(),
                change ->
                    CacheEventSource.keys(indexes.ingressesByManagedCertificate.get(change.key()))),
            CacheEventSource.on(caches.services(), this::ofService),
            CacheEventSource.on(caches.secrets(), this::ofSecret),
            CacheEventSource.on(caches.configMaps(), this::ofConfigMap),
            CacheEventSource.on(
                caches.ingressClasses(), change -> namingOrClassless(change.key().name())),
            CacheEventSource.on(caches.classes(), this::ofLoadBalancerClass),
            CacheEventSource.on(caches.classes(), this::listedAsForeign),
            followUps.eventSource(),
            CacheEventSource.on(
                caches.loadBalancers(), change -> ofLoadBalancer(change, followUps)),
            CacheEventSource.on(caches.tables(), change -> ofTable(change, followUps)),
            CacheEventSource.on(caches.ingresses(), this::ofUnwrittenRival)));
    return sources;
  }

  private Stream<ObjectKey> ofService(WatchEvent<Service> change) {
    return change.alters(
            service -> List.of(service.getSpec(), service.getMetadata().getAnnotations()))
        ? CacheEventSource.keys(indexes.ingressesByService.get(change.key()))
        : Stream.empty();
  }

  private Stream<ObjectKey> ofSecret(WatchEvent<Secret> change) {
    return change.alters(
            secret ->
                List.of(
                    secret.getData(),
                    KeyPairCopies.sourceOf(secret),
                    secret.getFinalizers(),
                    secret.isMarkedForDeletion()))
        ? KeyPairCopies.concerned(change).flatMap(this::usingSecret)
        : Stream.empty();
  }

  /** A frozen table may still use a Secret that its Ingress no longer names. */
  private Stream<ObjectKey> usingSecret(ObjectKey secret) {
    return Stream.of(indexes.ingressesBySecret.get(secret), indexes.tablesBySecret.get(secret))
        .flatMap(CacheEventSource::keys);
  }

  private Stream<ObjectKey> using(IngressClass ingressClass) {
    Stream<String> names = Stream.of(ingressClass.getMetadata().getName());
    return (ClassSelection.isDefault(ingressClass)
            ? Stream.concat(names, Stream.of(IngressIndexes.NO_CLASS))
            : names)
        .flatMap(name -> CacheEventSource.keys(indexes.ingressesByClass.get(name)));
  }

  /** An Ingress that names no class may remember one that is not the default any more. */
  private Stream<ObjectKey> namingOrClassless(String ingressClass) {
    return Stream.of(ingressClass, IngressIndexes.NO_CLASS)
        .flatMap(name -> CacheEventSource.keys(indexes.ingressesByClass.get(name)));
  }

  private Stream<ObjectKey> listedAsForeign(WatchEvent<LoadBalancerClass> change) {
    return change
        .ifAlters(LoadBalancerClass::getSpec)
        .flatMap(each -> each.getSpec().foreignIngressClasses().stream())
        .distinct()
        .flatMap(this::namingOrClassless);
  }

  private Stream<ObjectKey> ofLoadBalancerClass(WatchEvent<LoadBalancerClass> change) {
    return change.alters(LoadBalancerClass::getSpec)
        ? usingParameters(change.key().name())
        : Stream.empty();
  }

  private Stream<ObjectKey> ofConfigMap(WatchEvent<ConfigMap> change) {
    if (!change.alters(ConfigMap::getData)) {
      return Stream.empty();
    }
    Stream<ObjectKey> ofClasses =
        caches.classes().list().stream()
            .filter(
                each ->
                    AnnotationReferences.configMaps(each.getSpec(), cluster)
                        .anyMatch(change.key()::equals))
            .flatMap(
                each ->
                    Stream.concat(
                        usingParameters(each.getMetadata().getName()),
                        each.getSpec().foreignIngressClasses().stream()
                            .flatMap(this::namingOrClassless)));
    return Stream.concat(
        CacheEventSource.keys(indexes.ingressesByConfigMap.get(change.key())), ofClasses);
  }

  private Stream<ObjectKey> usingParameters(String name) {
    return Stream.concat(
        caches.ingressClasses().list().stream()
            .filter(
                each ->
                    ClassSelection.isOurs(each) && ClassSelection.parametersName(each).equals(name))
            .flatMap(this::using),
        CacheEventSource.keys(indexes.frozenTablesByClass.get(name)));
  }

  private Stream<ObjectKey> ofLoadBalancer(WatchEvent<LoadBalancer> change, FollowUps followUps) {
    String name = change.key().name();
    boolean concernsAll =
        change.alters(
            each ->
                List.of(
                    each.statusOrEmpty().addresses(),
                    each.statusOrEmpty().refusedKeyPairs(),
                    each.statusOrEmpty().externalNameFaults(),
                    each.statusOrEmpty().cloudOrNone(),
                    FirstReleaseForm.isNeededBy(each),
                    StatusCondition.find(
                            each.statusOrEmpty().conditions(), LoadBalancerStatus.AVAILABLE)
                        .map(StatusCondition::message)));
    Stream<ObjectKey> served =
        CacheEventSource.keys(
            concernsAll ? usage.tablesOn(name) : indexes.awaitingTablesByLoadBalancer.get(name));
    if (change.after().isEmpty()) {
      return Stream.concat(served, change.before().stream().flatMap(this::awaitingEndOf));
    }
    if (change.alters(FirstReleaseForm::isNeededBy)
        && FirstReleaseForm.isNeededBy(change.after().get())) {
      return served;
    }
    // What a load balancer reports changes only status.
    served.forEach(followUps::add);
    return Stream.empty();
  }

  private Stream<ObjectKey> awaitingEndOf(LoadBalancer loadBalancer) {
    return Stream.concat(
        IngressIndexes.member(loadBalancer),
        IngressIndexes.groupName(loadBalancer)
            .flatMap(group -> CacheEventSource.keys(indexes.ingressesByGroup.get(group))));
  }

  private Stream<ObjectKey> ofTable(WatchEvent<RouteTable> change, FollowUps followUps) {
    AffectedRivals rivals =
        AffectedRivals.of(
            change.ifAlters(table -> List.of(table.getSpec(), table.claims())).toList(),
            indexes.tablesByRouteKey,
            caches.classes()::get);
    rivals.status().forEach(followUps::add);
    Stream<ObjectKey> others = rivals.routes().stream();
    if (change.before().isEmpty()
        && !tables.isJustRestored(change.after().orElseThrow(), clock.instant())) {
      followUps.add(change.after().orElseThrow().sourceKey());
      return others;
    }
    return Stream.concat(change.versions().map(RouteTable::sourceKey), others);
  }

  /**
   * An Ingress without a table competes too, and a restored one may not; see {@link IngressTables}.
   */
  private Stream<ObjectKey> ofUnwrittenRival(WatchEvent<Ingress> change) {
    boolean restoredNoteChanged =
        change
            .ifAlters(
                ingress ->
                    ingress.getMetadata().getAnnotations().get(StoredNames.HOST_HOLDERS_ANNOTATION))
            .anyMatch(
                ingress ->
                    !HostOwnersAnnotation.ofRestored(ingress, clock.instant()).byHost().isEmpty());
    boolean competed =
        caches.tables().get(change.key()).isEmpty()
            && change.before().filter(Ingress::isMarkedForDeletion).isEmpty();
    if (!competed && !restoredNoteChanged) {
      return Stream.empty();
    }
    return change.before().stream()
        .flatMap(ingress -> RuleTranslator.hostsOf(ingress).stream())
        .flatMap(host -> CacheEventSource.keys(indexes.ingressesByHost.get(host)))
        .filter(rival -> isForeign(rival, change) && caches.tables().get(rival).isPresent());
  }

  private static boolean isForeign(ObjectKey rival, WatchEvent<?> change) {
    return !rival.namespace().equals(change.key().namespace());
  }
}

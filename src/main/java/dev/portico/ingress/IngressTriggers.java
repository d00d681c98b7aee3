package dev.portico.ingress;

import dev.portico.api.LoadBalancer;
import dev.portico.api.LoadBalancerClass;
import dev.portico.api.LoadBalancerStatus;
import dev.portico.api.ObjectKey;
import dev.portico.api.RouteTable;
import dev.portico.api.StatusCondition;
import dev.portico.balancer.Demand;
import dev.portico.balancer.KeyPairCopies;
import dev.portico.balancer.ServiceInputs;
import dev.portico.ingress.translate.ClassSelection;
import dev.portico.ingress.translate.Routes;
import dev.portico.kube.OperatorCaches;
import dev.portico.kube.reconcile.Trigger;
import dev.portico.kube.watch.Change;
import dev.portico.routing.Slot;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import io.fabric8.kubernetes.api.model.networking.v1.IngressClass;
import io.javaoperatorsdk.operator.processing.event.source.EventSource;
import jakarta.inject.Singleton;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Maps each change in the cluster to just the Ingresses that it affects. */
@Singleton
final class IngressTriggers {
  private final OperatorCaches caches;
  private final IngressIndexes indexes;
  private final Demand demand;
  private final ServiceInputs serviceInputs;

  IngressTriggers(
      OperatorCaches caches, IngressIndexes indexes, Demand demand, ServiceInputs serviceInputs) {
    this.caches = caches;
    this.indexes = indexes;
    this.demand = demand;
    this.serviceInputs = serviceInputs;
  }

  List<EventSource<?, Ingress>> eventSources() {
    List<EventSource<?, Ingress>> sources =
        new ArrayList<>(
            serviceInputs.eventSources(
                service -> Trigger.keys(indexes.ingressesByService.get(service))));
    sources.addAll(
        List.of(
            Trigger.on(
                caches.gke().frontendConfigs(),
                change -> Trigger.keys(indexes.ingressesByFrontendConfig.get(change.key()))),
            Trigger.on(
                caches.gke().managedCertificates(),
                change -> Trigger.keys(indexes.ingressesByManagedCertificate.get(change.key()))),
            Trigger.on(caches.services(), this::ofService),
            Trigger.on(caches.secrets(), this::ofSecret),
            Trigger.on(caches.ingressClasses(), change -> change.versions().flatMap(this::using)),
            Trigger.on(caches.classes(), this::ofLoadBalancerClass),
            Trigger.on(caches.loadBalancers(), this::ofLoadBalancer),
            Trigger.on(caches.tables(), this::ofTable),
            Trigger.on(caches.ingresses(), this::ofUnwrittenRival)));
    return sources;
  }

  private Stream<ObjectKey> ofService(Change<Service> change) {
    return change.alters(
            service -> List.of(service.getSpec(), service.getMetadata().getAnnotations()))
        ? Trigger.keys(indexes.ingressesByService.get(change.key()))
        : Stream.empty();
  }

  private Stream<ObjectKey> ofSecret(Change<Secret> change) {
    return change.alters(secret -> List.of(secret.getData(), KeyPairCopies.sourceOf(secret)))
        ? KeyPairCopies.concerned(change).flatMap(this::usingSecret)
        : Stream.empty();
  }

  /** A frozen table may still use a Secret that its Ingress no longer names. */
  private Stream<ObjectKey> usingSecret(ObjectKey secret) {
    return Stream.concat(
        Trigger.keys(indexes.ingressesBySecret.get(secret)),
        Trigger.keys(indexes.tablesBySecret.get(secret)));
  }

  private Stream<ObjectKey> using(IngressClass ingressClass) {
    Stream<String> names = Stream.of(ingressClass.getMetadata().getName());
    return (ClassSelection.isDefault(ingressClass)
            ? Stream.concat(names, Stream.of(IngressIndexes.NO_CLASS))
            : names)
        .flatMap(name -> Trigger.keys(indexes.ingressesByClass.get(name)));
  }

  private Stream<ObjectKey> ofLoadBalancerClass(Change<LoadBalancerClass> change) {
    if (!change.alters(LoadBalancerClass::getSpec)) {
      return Stream.empty();
    }
    String name = change.key().name();
    return Stream.concat(
        caches.ingressClasses().list().stream()
            .filter(
                each ->
                    ClassSelection.isOurs(each) && ClassSelection.parametersName(each).equals(name))
            .flatMap(this::using),
        Trigger.keys(indexes.frozenTablesByClass.get(name)));
  }

  private Stream<ObjectKey> ofLoadBalancer(Change<LoadBalancer> change) {
    String name = change.key().name();
    boolean concernsAll =
        change.alters(
            each ->
                List.of(
                    each.statusOrEmpty().addresses(),
                    each.statusOrEmpty().refusedKeyPairs(),
                    each.statusOrEmpty().cloudOrNone(),
                    StatusCondition.find(
                            each.statusOrEmpty().conditions(), LoadBalancerStatus.AVAILABLE)
                        .map(StatusCondition::message)));
    Stream<ObjectKey> served =
        Trigger.keys(
            concernsAll ? demand.tablesOn(name) : indexes.awaitingTablesByLoadBalancer.get(name));
    return change.after().isPresent()
        ? served
        : Stream.concat(served, change.before().stream().flatMap(this::awaitingEndOf));
  }

  private Stream<ObjectKey> awaitingEndOf(LoadBalancer loadBalancer) {
    return Stream.concat(
        IngressIndexes.member(loadBalancer),
        IngressIndexes.groupName(loadBalancer)
            .flatMap(group -> Trigger.keys(indexes.ingressesByGroup.get(group))));
  }

  private Stream<ObjectKey> ofTable(Change<RouteTable> change) {
    Stream<ObjectKey> rivals =
        change
            .ifAlters(table -> List.of(table.getSpec(), table.statusOrEmpty().claims()))
            .flatMap(table -> Slot.of(table).stream())
            .distinct()
            // Within a namespace, tables compete for paths and certificates but not for hosts.
            .flatMap(
                slot ->
                    Trigger.keys(indexes.tablesBySlot.get(slot))
                        .filter(rival -> !slot.isWholeHost() || isForeign(rival, change)));
    return Stream.concat(Stream.of(change.key()), rivals);
  }

  /** An Ingress without a table competes too; see {@link Tables}. */
  private Stream<ObjectKey> ofUnwrittenRival(Change<Ingress> change) {
    if (caches.tables().get(change.key()).isPresent()) {
      return Stream.empty();
    }
    return change.before().stream()
        .flatMap(ingress -> Routes.hostsOf(ingress).stream())
        .flatMap(host -> Trigger.keys(indexes.ingressesByHost.get(host)))
        .filter(rival -> isForeign(rival, change) && caches.tables().get(rival).isPresent());
  }

  private static boolean isForeign(ObjectKey rival, Change<?> change) {
    return !rival.namespace().equals(change.key().namespace());
  }
}

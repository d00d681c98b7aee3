package dev.portico.ingress;

import dev.portico.api.LoadBalancer;
import dev.portico.api.ObjectKey;
import dev.portico.api.RouteTable;
import dev.portico.balancer.KeyPairCopies;
import dev.portico.balancer.plan.ClassPlan;
import dev.portico.gke.FrontEndSettings;
import dev.portico.ingress.translate.Certificates;
import dev.portico.ingress.translate.ClassSelection;
import dev.portico.ingress.translate.Placements;
import dev.portico.ingress.translate.Routes;
import dev.portico.kube.OperatorCaches;
import dev.portico.kube.watch.Index;
import dev.portico.kube.watch.WatchCache;
import dev.portico.routing.Slot;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** The look-ups that keep the cost of a change in proportion to what it affects. */
@Singleton
final class IngressIndexes {
  /** The key of Ingresses that name no class. */
  static final String NO_CLASS = "";

  final Index<ObjectKey, Ingress> ingressesByService;
  final Index<ObjectKey, Ingress> ingressesBySecret;
  final Index<ObjectKey, Ingress> ingressesByFrontendConfig;
  final Index<ObjectKey, Ingress> ingressesByManagedCertificate;
  final Index<String, Ingress> ingressesByClass;
  final Index<String, Ingress> ingressesByHost;
  final Index<String, Ingress> ingressesByGroup;
  final Index<Slot, RouteTable> tablesBySlot;
  final Index<ObjectKey, RouteTable> tablesBySecret;
  final Index<String, RouteTable> awaitingTablesByLoadBalancer;
  final Index<String, RouteTable> frozenTablesByClass;
  final Index<ObjectKey, Secret> copiesBySource;
  final Index<ObjectKey, LoadBalancer> loadBalancersByDefaultCertificate;
  final Index<String, LoadBalancer> loadBalancersByGroup;
  final Index<ObjectKey, LoadBalancer> loadBalancersByMember;

  IngressIndexes(OperatorCaches caches) {
    WatchCache<Ingress> ingresses = caches.ingresses();
    ingressesByService = ingresses.index(Routes::servicesOf);
    ingressesBySecret = ingresses.index(Certificates::secretsOf);
    ingressesByFrontendConfig = ingresses.index(FrontEndSettings::frontendConfigsOf);
    ingressesByManagedCertificate = ingresses.index(FrontEndSettings::managedCertificatesOf);
    ingressesByClass =
        ingresses.index(ingress -> List.of(ClassSelection.className(ingress).orElse(NO_CLASS)));
    ingressesByHost = ingresses.index(Routes::hostsOf);
    ingressesByGroup = ingresses.index(ingress -> Placements.groupName(ingress).stream().toList());

    WatchCache<RouteTable> tables = caches.tables();
    tablesBySlot = tables.index(Slot::of);
    tablesBySecret = tables.index(RouteTable::keyPairSecrets);
    awaitingTablesByLoadBalancer =
        tables.index(table -> table.awaitsDataPlane() ? table.loadBalancers() : Set.of());
    frozenTablesByClass =
        tables.index(
            table ->
                table
                    .frozenBy()
                    .map(cause -> table.getSpec().placement())
                    .map(placement -> placement.loadBalancerClass())
                    .stream()
                    .toList());

    copiesBySource =
        caches.secrets().index(secret -> KeyPairCopies.sourceOf(secret).stream().toList());

    WatchCache<LoadBalancer> loadBalancers = caches.loadBalancers();
    loadBalancersByDefaultCertificate =
        loadBalancers.index(
            each -> ClassPlan.defaultCertificate(each.getSpec().haproxy()).stream().toList());
    loadBalancersByGroup = loadBalancers.index(each -> groupName(each).toList());
    loadBalancersByMember = loadBalancers.index(each -> member(each).toList());
  }

  static Stream<String> groupName(LoadBalancer loadBalancer) {
    return Stream.ofNullable(loadBalancer.getSpec().group())
        .map(group -> ObjectKey.parse(group).name());
  }

  static Stream<ObjectKey> member(LoadBalancer loadBalancer) {
    return Stream.ofNullable(loadBalancer.getSpec().dedicatedTo()).map(ObjectKey::parse);
  }
}

package dev.portico.operator.ingress;

import dev.portico.api.Attachment;
import dev.portico.api.LoadBalancer;
import dev.portico.api.RouteTable;
import dev.portico.kube.watch.CacheIndex;
import dev.portico.kube.watch.WatchCache;
import dev.portico.operator.cache.OperatorCaches;
import dev.portico.operator.ingress.gke.GkeFrontendSettings;
import dev.portico.operator.ingress.nginx.AnnotationReferences;
import dev.portico.operator.ingress.translate.ClassSelection;
import dev.portico.operator.ingress.translate.LoadBalancerPlacement;
import dev.portico.operator.ingress.translate.RuleTranslator;
import dev.portico.operator.ingress.translate.TlsTranslator;
import dev.portico.operator.loadbalancer.KeyPairCopies;
import dev.portico.operator.loadbalancer.classes.ResolvedClass;
import dev.portico.problem.ObjectKey;
import dev.portico.routing.RouteTableIndex;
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

  final CacheIndex<ObjectKey, Ingress> ingressesByService;
  final CacheIndex<ObjectKey, Ingress> ingressesBySecret;
  final CacheIndex<ObjectKey, Ingress> ingressesByConfigMap;
  final CacheIndex<ObjectKey, Ingress> ingressesByFrontendConfig;
  final CacheIndex<ObjectKey, Ingress> ingressesByManagedCertificate;
  final CacheIndex<String, Ingress> ingressesByClass;
  final CacheIndex<String, Ingress> ingressesByHost;
  final CacheIndex<String, Ingress> ingressesByGroup;
  final RouteTableIndex tablesByRouteKey = new RouteTableIndex();
  final CacheIndex<ObjectKey, RouteTable> tablesBySecret;
  final CacheIndex<String, RouteTable> awaitingTablesByLoadBalancer;
  final CacheIndex<String, RouteTable> frozenTablesByClass;
  final CacheIndex<ObjectKey, Secret> copiesBySource;
  final CacheIndex<ObjectKey, LoadBalancer> loadBalancersByDefaultCertificate;
  final CacheIndex<String, LoadBalancer> loadBalancersByGroup;
  final CacheIndex<ObjectKey, LoadBalancer> loadBalancersByMember;

  IngressIndexes(OperatorCaches caches) {
    WatchCache<Ingress> ingresses = caches.ingresses();
    ingressesByService = ingresses.index(RuleTranslator::servicesOf);
    ingressesBySecret = ingresses.index(IngressIndexes::secretsOf);
    ingressesByConfigMap =
        ingresses.index(ingress -> AnnotationReferences.configMaps(ingress).toList());
    ingressesByFrontendConfig = ingresses.index(GkeFrontendSettings::frontendConfigsOf);
    ingressesByManagedCertificate = ingresses.index(GkeFrontendSettings::managedCertificatesOf);
    ingressesByClass =
        ingresses.index(ingress -> List.of(ClassSelection.className(ingress).orElse(NO_CLASS)));
    ingressesByHost = ingresses.index(RuleTranslator::hostsOf);
    ingressesByGroup =
        ingresses.index(ingress -> LoadBalancerPlacement.groupName(ingress).stream().toList());

    WatchCache<RouteTable> tables = caches.tables();
    tables.keepCurrent(change -> tablesByRouteKey.update(change.before(), change.after()));
    tablesBySecret = tables.index(RouteTable::copiedSecrets);
    awaitingTablesByLoadBalancer =
        tables.index(table -> table.awaitsDataPlane() ? table.loadBalancers() : Set.of());
    frozenTablesByClass =
        tables.index(
            table ->
                table.frozenBy().stream()
                    .flatMap(cause -> table.getSpec().attachments().stream())
                    .map(Attachment::loadBalancerClass)
                    .toList());

    copiesBySource =
        caches.secrets().index(secret -> KeyPairCopies.sourceOf(secret).stream().toList());

    WatchCache<LoadBalancer> loadBalancers = caches.loadBalancers();
    loadBalancersByDefaultCertificate =
        loadBalancers.index(
            each -> ResolvedClass.defaultCertificate(each.getSpec().haproxy()).stream().toList());
    loadBalancersByGroup = loadBalancers.index(each -> groupName(each).toList());
    loadBalancersByMember = loadBalancers.index(each -> member(each).toList());
  }

  static List<ObjectKey> secretsOf(Ingress ingress) {
    return Stream.concat(
            TlsTranslator.secretsOf(ingress).stream(), AnnotationReferences.secrets(ingress))
        .distinct()
        .toList();
  }

  static Stream<String> groupName(LoadBalancer loadBalancer) {
    return Stream.ofNullable(loadBalancer.getSpec().group())
        .map(group -> ObjectKey.parse(group).name());
  }

  static Stream<ObjectKey> member(LoadBalancer loadBalancer) {
    return Stream.ofNullable(loadBalancer.getSpec().dedicatedTo()).map(ObjectKey::parse);
  }
}

package dev.portico.operator.loadbalancer;

import dev.portico.api.LoadBalancerClass;
import dev.portico.api.StoredNames;
import dev.portico.api.gke.BackendConfig;
import dev.portico.api.gke.FrontendConfig;
import dev.portico.api.gke.ManagedCertificate;
import dev.portico.api.gke.ServiceNetworkEndpointGroup;
import dev.portico.kube.watch.CacheIndex;
import dev.portico.operator.cache.OperatorCaches;
import dev.portico.problem.ObjectKey;
import dev.portico.routing.ClusterView;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.networking.v1.IngressClass;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Optional;

/** The operator's caches, as the pure functions see them. */
@Singleton
public final class CachedClusterView implements ClusterView {
  private final OperatorCaches caches;
  private final CacheIndex<String, Pod> podsByNamespace;
  private final CacheIndex<ObjectKey, ServiceNetworkEndpointGroup> groupsByService;
  private final CacheIndex<String, ServiceNetworkEndpointGroup> groupsByName;

  CachedClusterView(OperatorCaches caches) {
    this.caches = caches;
    podsByNamespace = caches.pods().index(pod -> List.of(pod.getMetadata().getNamespace()));
    groupsByService =
        caches.gke().endpointGroups().index(groups -> groups.service().stream().toList());
    groupsByName =
        caches.gke().endpointGroups().index(groups -> List.of(groups.getMetadata().getName()));
  }

  @Override
  public List<IngressClass> ingressClasses() {
    return caches.ingressClasses().list();
  }

  @Override
  public List<LoadBalancerClass> loadBalancerClasses() {
    return caches.classes().list();
  }

  @Override
  public Optional<LoadBalancerClass> loadBalancerClass(String name) {
    return caches.classes().get(name);
  }

  @Override
  public Optional<Service> service(ObjectKey key) {
    return caches.services().get(key);
  }

  @Override
  public Optional<Secret> secret(ObjectKey key) {
    return caches.secrets().get(key);
  }

  @Override
  public Optional<ConfigMap> configMap(ObjectKey key) {
    return caches.configMaps().get(key);
  }

  @Override
  public Optional<Secret> keyPairCopy(ObjectKey secret) {
    return secret(caches.own(StoredNames.keyPairCopy(secret)));
  }

  @Override
  public List<Pod> podsFor(Service service) {
    return podsByNamespace.get(service.getMetadata().getNamespace());
  }

  @Override
  public Optional<BackendConfig> backendConfig(ObjectKey key) {
    return caches.gke().backendConfigs().get(key);
  }

  @Override
  public Optional<FrontendConfig> frontendConfig(ObjectKey key) {
    return caches.gke().frontendConfigs().get(key);
  }

  @Override
  public Optional<ManagedCertificate> managedCertificate(ObjectKey key) {
    return caches.gke().managedCertificates().get(key);
  }

  @Override
  public List<ServiceNetworkEndpointGroup> endpointGroupsOf(ObjectKey service) {
    return groupsByService.get(service);
  }

  @Override
  public List<ServiceNetworkEndpointGroup> endpointGroupsNamed(String name) {
    return groupsByName.get(name);
  }
}

package dev.portico.cli.diagnosis;

import dev.portico.api.LoadBalancerClass;
import dev.portico.api.StoredNames;
import dev.portico.api.gke.BackendConfig;
import dev.portico.api.gke.FrontendConfig;
import dev.portico.api.gke.ManagedCertificate;
import dev.portico.api.gke.ServiceNetworkEndpointGroup;
import dev.portico.problem.ObjectKey;
import dev.portico.routing.ClusterView;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.networking.v1.IngressClass;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** An in-memory cluster for the operator's planning code. Lists keep insertion order. */
public class ObjectStore implements ClusterView {
  private final Map<Class<?>, Map<ObjectKey, HasMetadata>> objects = new HashMap<>();

  public final void store(HasMetadata object) {
    ofType(object.getClass()).put(ObjectKey.of(object), object);
  }

  public final void drop(Class<? extends HasMetadata> type, ObjectKey key) {
    ofType(type).remove(key);
  }

  public final <T> List<T> all(Class<T> type) {
    return ofType(type).values().stream().map(type::cast).toList();
  }

  public final <T> Optional<T> find(Class<T> type, ObjectKey key) {
    return Optional.ofNullable(type.cast(ofType(type).get(key)));
  }

  @Override
  public final List<IngressClass> ingressClasses() {
    return all(IngressClass.class);
  }

  @Override
  public final Optional<LoadBalancerClass> loadBalancerClass(String name) {
    return find(LoadBalancerClass.class, ObjectKey.clusterScoped(name));
  }

  @Override
  public final Optional<Service> service(ObjectKey key) {
    return find(Service.class, key);
  }

  @Override
  public final Optional<Secret> secret(ObjectKey key) {
    return find(Secret.class, key);
  }

  @Override
  public final Optional<Secret> keyPairCopy(ObjectKey secret) {
    return secret(new ObjectKey(StoredNames.DEFAULT_NAMESPACE, StoredNames.keyPairCopy(secret)));
  }

  @Override
  public final List<Pod> pods(String namespace) {
    return all(Pod.class).stream()
        .filter(pod -> namespace.equals(pod.getMetadata().getNamespace()))
        .toList();
  }

  @Override
  public final Optional<BackendConfig> backendConfig(ObjectKey key) {
    return find(BackendConfig.class, key);
  }

  @Override
  public final Optional<FrontendConfig> frontendConfig(ObjectKey key) {
    return find(FrontendConfig.class, key);
  }

  @Override
  public final Optional<ManagedCertificate> managedCertificate(ObjectKey key) {
    return find(ManagedCertificate.class, key);
  }

  @Override
  public final List<ServiceNetworkEndpointGroup> endpointGroupsOf(ObjectKey service) {
    return all(ServiceNetworkEndpointGroup.class).stream()
        .filter(groups -> groups.service().equals(Optional.of(service)))
        .toList();
  }

  @Override
  public final List<ServiceNetworkEndpointGroup> endpointGroupsNamed(String name) {
    return all(ServiceNetworkEndpointGroup.class).stream()
        .filter(groups -> groups.getMetadata().getName().equals(name))
        .toList();
  }

  private Map<ObjectKey, HasMetadata> ofType(Class<?> type) {
    return objects.computeIfAbsent(type, unused -> new LinkedHashMap<>());
  }
}

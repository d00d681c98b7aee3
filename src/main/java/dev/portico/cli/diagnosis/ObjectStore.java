package dev.portico.cli.diagnosis;

import dev.portico.api.LoadBalancerClass;
import dev.portico.api.RouteTable;
import dev.portico.api.StoredNames;
import dev.portico.api.gke.BackendConfig;
import dev.portico.api.gke.FrontendConfig;
import dev.portico.api.gke.ManagedCertificate;
import dev.portico.api.gke.ServiceNetworkEndpointGroup;
import dev.portico.problem.ObjectField;
import dev.portico.problem.ObjectKey;
import dev.portico.routing.ClusterView;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.networking.v1.IngressClass;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/** An in-memory cluster for the operator's planning code. Lists keep insertion order. */
public class ObjectStore implements ClusterView {
  private final Map<Class<?>, Map<ObjectKey, HasMetadata>> objects = new HashMap<>();

  /** Objects of one type by a derived key. It is dropped when one of that type comes or goes. */
  private final Map<Class<?>, Map<Object, List<HasMetadata>>> indexes = new HashMap<>();

  private Set<ObjectField> lookups = new LinkedHashSet<>();

  /** The Services, Secrets and ConfigMaps that were asked for by name since the last call. */
  public final Set<ObjectField> takeLookups() {
    Set<ObjectField> taken = lookups;
    lookups = new LinkedHashSet<>();
    return taken;
  }

  public final void store(HasMetadata object) {
    ofType(object.getClass()).put(ObjectKey.of(object), object);
    indexes.remove(object.getClass());
  }

  public final void drop(Class<? extends HasMetadata> type, ObjectKey key) {
    ofType(type).remove(key);
    indexes.remove(type);
  }

  public final <T> List<T> all(Class<T> type) {
    return ofType(type).values().stream().map(type::cast).toList();
  }

  public final <T> Optional<T> find(Class<T> type, ObjectKey key) {
    return Optional.ofNullable(type.cast(ofType(type).get(key)));
  }

  public final List<RouteTable> tablesOn(String loadBalancer) {
    return indexed(
        RouteTable.class, loadBalancer, table -> table.loadBalancers().stream().map(name -> name));
  }

  @Override
  public final List<IngressClass> ingressClasses() {
    return all(IngressClass.class);
  }

  @Override
  public final List<LoadBalancerClass> loadBalancerClasses() {
    return all(LoadBalancerClass.class);
  }

  @Override
  public final Optional<LoadBalancerClass> loadBalancerClass(String name) {
    return find(LoadBalancerClass.class, ObjectKey.clusterScoped(name));
  }

  @Override
  public final Optional<Service> service(ObjectKey key) {
    return named(Service.class, key);
  }

  @Override
  public final Optional<Secret> secret(ObjectKey key) {
    return named(Secret.class, key);
  }

  @Override
  public final Optional<ConfigMap> configMap(ObjectKey key) {
    return named(ConfigMap.class, key);
  }

  @Override
  public final Optional<Secret> keyPairCopy(ObjectKey secret) {
    return find(
        Secret.class,
        new ObjectKey(StoredNames.DEFAULT_NAMESPACE, StoredNames.keyPairCopy(secret)));
  }

  @Override
  public final List<Pod> podsFor(Service service) {
    return labels(service, service.getSpec().getSelector())
        .map(label -> indexed(Pod.class, label, pod -> labels(pod, pod.getMetadata().getLabels())))
        .min(Comparator.comparingInt(List::size))
        .orElse(List.of());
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
    return indexed(ServiceNetworkEndpointGroup.class, service, ObjectStore::keysOf);
  }

  @Override
  public final List<ServiceNetworkEndpointGroup> endpointGroupsNamed(String name) {
    return indexed(ServiceNetworkEndpointGroup.class, name, ObjectStore::keysOf);
  }

  private <T> Optional<T> named(Class<T> type, ObjectKey key) {
    lookups.add(new ObjectField(type.getSimpleName(), key, ""));
    return find(type, key);
  }

  private Map<ObjectKey, HasMetadata> ofType(Class<?> type) {
    return objects.computeIfAbsent(type, unused -> new LinkedHashMap<>());
  }

  private static Stream<Object> keysOf(ServiceNetworkEndpointGroup groups) {
    return Stream.concat(groups.service().stream(), Stream.of(groups.getMetadata().getName()));
  }

  @SuppressWarnings("unchecked") // keyed by type
  private <T extends HasMetadata> List<T> indexed(
      Class<T> type, Object key, Function<T, Stream<Object>> keysOf) {
    Map<Object, List<HasMetadata>> index = indexes.get(type);
    if (index == null) {
      index = new HashMap<>();
      for (T object : all(type)) {
        for (Object each : keysOf.apply(object).toList()) {
          index.computeIfAbsent(each, unused -> new ArrayList<>()).add(object);
        }
      }
      indexes.put(type, index);
    }
    return (List<T>) Collections.unmodifiableList(index.getOrDefault(key, List.of()));
  }

  private static Stream<Object> labels(HasMetadata object, Map<String, String> labels) {
    return labels.entrySet().stream()
        .map(label -> List.of(ObjectKey.of(object).namespace(), label.getKey(), label.getValue()));
  }
}

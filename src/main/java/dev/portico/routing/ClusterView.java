package dev.portico.routing;

import dev.portico.api.LoadBalancerClass;
import dev.portico.api.gke.BackendConfig;
import dev.portico.api.gke.FrontendConfig;
import dev.portico.api.gke.ManagedCertificate;
import dev.portico.api.gke.ServiceNetworkEndpointGroup;
import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.networking.v1.IngressClass;
import java.util.List;
import java.util.Optional;

/**
 * What the pure functions may look up. A running operator's caches or a set of files can back it.
 */
public interface ClusterView {
  List<IngressClass> ingressClasses();

  List<LoadBalancerClass> loadBalancerClasses();

  Optional<LoadBalancerClass> loadBalancerClass(String name);

  Optional<Service> service(ObjectKey key);

  Optional<Secret> secret(ObjectKey key);

  /** At least the entries that could be settings or headers. */
  Optional<ConfigMap> configMap(ObjectKey key);

  /** The operator's last good copy of that Secret. */
  Optional<Secret> keyPairCopy(ObjectKey secret);

  /** At least those that the Service selects. */
  List<Pod> podsFor(Service service);

  Optional<BackendConfig> backendConfig(ObjectKey key);

  Optional<FrontendConfig> frontendConfig(ObjectKey key);

  Optional<ManagedCertificate> managedCertificate(ObjectKey key);

  List<ServiceNetworkEndpointGroup> endpointGroupsOf(ObjectKey service);

  /** In any namespace. */
  List<ServiceNetworkEndpointGroup> endpointGroupsNamed(String name);
}

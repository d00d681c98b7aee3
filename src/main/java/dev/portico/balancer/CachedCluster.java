package dev.portico.balancer;

import dev.portico.api.LoadBalancerClass;
import dev.portico.api.Names;
import dev.portico.api.ObjectKey;
import dev.portico.kube.OperatorCaches;
import dev.portico.routing.ClusterView;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.networking.v1.IngressClass;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Optional;

/** The operator's caches, as the pure functions see them. */
@Singleton
public final class CachedCluster implements ClusterView {
  private final OperatorCaches caches;

  CachedCluster(OperatorCaches caches) {
    this.caches = caches;
  }

  @Override
  public List<IngressClass> ingressClasses() {
    return caches.ingressClasses().list();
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
  public Optional<Secret> keyPairCopy(ObjectKey secret) {
    return secret(caches.own(Names.keyPairCopy(secret)));
  }
}

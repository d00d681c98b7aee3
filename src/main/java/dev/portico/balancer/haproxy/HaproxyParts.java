package dev.portico.balancer.haproxy;

import dev.portico.api.LoadBalancer;
import dev.portico.api.ObjectKey;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.apps.Deployment;
import java.util.List;
import java.util.Optional;

/** What the provider makes for a load balancer, for those who only ask. */
public final class HaproxyParts {
  private HaproxyParts() {}

  public static List<HasMetadata> of(
      LoadBalancer loadBalancer, String namespace, HaproxyImage image) {
    HaproxyObjects objects = HaproxyObjects.of(loadBalancer, namespace);
    Deployment deployment = HaproxyDeployment.of(objects, image);
    return objects.usesService()
        ? List.of(deployment, objects.budget(), objects.service())
        : List.of(deployment, objects.budget());
  }

  /** The Service in front of the pods, unless they use host ports. */
  public static Optional<ObjectKey> service(LoadBalancer loadBalancer, String namespace) {
    return Optional.ofNullable(loadBalancer.getSpec().haproxy())
        .map(unused -> HaproxyObjects.of(loadBalancer, namespace))
        .filter(HaproxyObjects::usesService)
        .map(HaproxyObjects::key);
  }
}

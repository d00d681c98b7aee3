package dev.portico.operator.loadbalancer.haproxy;

import dev.portico.api.LoadBalancer;
import dev.portico.operator.workload.OperatorImage;
import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.apps.Deployment;
import java.util.List;
import java.util.Optional;

/** The objects that the provider makes for a load balancer, for readers such as the CLI. */
public final class HaproxyResources {
  private HaproxyResources() {}

  public static List<HasMetadata> of(
      LoadBalancer loadBalancer, String namespace, OperatorImage image) {
    HaproxyObjects objects = HaproxyObjects.of(loadBalancer, namespace);
    Deployment deployment = HaproxyDeployment.of(objects, image);
    return objects.usesService()
        ? List.of(deployment, objects.budget(), objects.service(Optional.empty()))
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

package dev.portico.operator.cache;

import dev.portico.api.AddressPoolNames;
import dev.portico.api.StoredNames;
import dev.portico.kube.watch.WatchSpec;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.ServiceSpec;
import io.fabric8.kubernetes.api.model.ServiceSpecBuilder;
import java.util.Map;
import java.util.regex.Pattern;

/** What the operator keeps of a Service. */
final class ServicePruning {
  private static final Pattern READ_ANNOTATION =
      Pattern.compile(
          "portico\\.dev/|(beta\\.)?cloud\\.google\\.com/|networking\\.gke\\.io/|service\\.alpha\\.kubernetes\\.io/app-protocols");

  private ServicePruning() {}

  static void prune(Service service, String ownNamespace) {
    if (Pruning.isOwn(service, ownNamespace, StoredNames.LOAD_BALANCER_LABEL)) {
      Pruning.applied(service);
      return;
    }
    Map<String, String> annotations = service.getMetadata().getAnnotations();
    annotations
        .keySet()
        .removeIf(
            key ->
                !READ_ANNOTATION.matcher(key).lookingAt()
                    && !AddressPoolNames.FOREIGN_ANNOTATIONS.contains(key));
    if (isExposed(service)) {
      WatchSpec.dropBookkeeping(service);
      service.getMetadata().getLabels().remove(StoredNames.LOAD_BALANCER_LABEL);
      return;
    }
    String uid = service.getMetadata().getUid();
    Pruning.keepIdentity(service);
    service.getMetadata().setUid(uid); // the SDK needs it of a reconciler's primary
    service.getMetadata().setAnnotations(annotations);
    ServiceSpec spec = service.getSpec();
    service.setSpec(
        new ServiceSpecBuilder()
            .withType(spec.getType())
            .withExternalName(spec.getExternalName())
            .withPorts(spec.getPorts())
            .withSelector(spec.getSelector())
            .withClusterIP(spec.getClusterIP())
            .withClusterIPs(spec.getClusterIPs())
            .build());
    service.setStatus(null);
  }

  /** The few that have a public address, want one, or carry a condition from when they did. */
  private static boolean isExposed(Service service) {
    return "LoadBalancer".equals(service.getSpec().getType())
        || !service.getSpec().getExternalIPs().isEmpty()
        || (service.getStatus() != null && !service.getStatus().getConditions().isEmpty());
  }
}

package dev.portico.kube;

import dev.portico.api.Names;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.ServiceSpec;
import io.fabric8.kubernetes.api.model.ServiceSpecBuilder;
import java.util.Map;
import java.util.regex.Pattern;

/** What the operator keeps of a Service. */
final class ServicePruning {
  private static final Pattern GKE_ANNOTATION =
      Pattern.compile(
          "(beta\\.)?cloud\\.google\\.com/|networking\\.gke\\.io/|service\\.alpha\\.kubernetes\\.io/app-protocols");

  private ServicePruning() {}

  static void prune(Service service, String ownNamespace) {
    if (Pruning.isOwn(service, ownNamespace, Names.LOAD_BALANCER_LABEL)) {
      Pruning.applied(service);
      return;
    }
    Map<String, String> annotations = service.getMetadata().getAnnotations();
    annotations.keySet().removeIf(key -> !GKE_ANNOTATION.matcher(key).lookingAt());
    Pruning.keepIdentity(service);
    service.getMetadata().setAnnotations(annotations);
    ServiceSpec spec = service.getSpec();
    service.setSpec(
        new ServiceSpecBuilder()
            .withType(spec.getType())
            .withExternalName(spec.getExternalName())
            .withPorts(spec.getPorts())
            .withSelector(spec.getSelector())
            .withClusterIP(spec.getClusterIP())
            .build());
    service.setStatus(null);
  }
}

package dev.portico.operator.ingress;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.portico.api.CloudStatus;
import dev.portico.kube.reconcile.ApiWriter;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** The annotations in which an Ingress names its cloud resources, as on GKE. */
final class CloudAnnotations {
  private CloudAnnotations() {}

  /** Returns the Ingress as it then is. */
  static Ingress publish(Ingress ingress, Map<String, String> wanted, ApiWriter writer) {
    Map<String, String> present = ingress.getMetadata().getAnnotations();
    List<String> differing =
        CloudStatus.ANNOTATION_KEYS.stream()
            .filter(key -> !Objects.equals(present.get(key), wanted.get(key)))
            .toList();
    if (differing.isEmpty() || (wanted.isEmpty() && !CloudStatus.namePorticoResources(present))) {
      return ingress;
    }
    return writer.merge(
        ingress,
        patch -> {
          ObjectNode annotations = patch.withObjectProperty("metadata").putObject("annotations");
          differing.forEach(key -> annotations.put(key, wanted.get(key)));
        });
  }
}

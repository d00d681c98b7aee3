package dev.portico.agent.node;

import static java.util.Objects.requireNonNullElse;

import dev.portico.api.NodeAgentNames;
import dev.portico.api.StoredNames;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.ServicePort;
import io.fabric8.kubernetes.api.model.ServiceSpec;
import io.fabric8.kubernetes.api.model.discovery.v1.Endpoint;
import io.fabric8.kubernetes.api.model.discovery.v1.EndpointPort;
import io.fabric8.kubernetes.api.model.discovery.v1.EndpointSlice;
import java.util.List;
import java.util.Map;

/** Drops unread fields, since every node caches every Service and EndpointSlice. */
final class AgentPruning {
  private AgentPruning() {}

  /**
   * Keeps the status, the spec but for its selector and target ports, the label that names the
   * proxy, and Portico's labels and annotations.
   */
  static void service(Service service) {
    slim(service.getMetadata(), NodeAgentNames.PROXY_NAME_LABEL, "");
    service.setAdditionalProperties(Map.of());
    ServiceSpec spec = service.getSpec();
    spec.setSelector(Map.of());
    spec.setAdditionalProperties(Map.of());
    spec.setClusterIPs(List.copyOf(spec.getClusterIPs()));
    spec.setPorts(List.copyOf(spec.getPorts()));
    for (ServicePort port : spec.getPorts()) {
      port.setTargetPort(null);
      port.setAdditionalProperties(Map.of());
    }
  }

  static void slice(EndpointSlice slice) {
    slim(slice.getMetadata(), StoredNames.SERVICE_NAME_LABEL, NodeCaches.TRIGGER_TIME_ANNOTATION);
    slice.getMetadata().setUid(null);
    slice.getMetadata().setCreationTimestamp(null);
    slice.setAdditionalProperties(Map.of());
    // The API server sends null for a list that is empty.
    slice.setPorts(List.copyOf(requireNonNullElse(slice.getPorts(), List.of())));
    slice.setEndpoints(List.copyOf(requireNonNullElse(slice.getEndpoints(), List.of())));
    for (EndpointPort port : slice.getPorts()) {
      port.setAdditionalProperties(Map.of());
    }
    for (Endpoint endpoint : slice.getEndpoints()) {
      endpoint.setAddresses(List.copyOf(endpoint.getAddresses()));
      endpoint.setTargetRef(null);
      endpoint.setHostname(null);
      endpoint.setZone(null);
      endpoint.setDeprecatedTopology(Map.of());
      endpoint.setAdditionalProperties(Map.of());
      if (endpoint.getConditions() != null) {
        endpoint.getConditions().setAdditionalProperties(Map.of());
      }
    }
  }

  private static void slim(ObjectMeta metadata, String label, String annotation) {
    metadata.setLabels(oursAnd(label, metadata.getLabels()));
    metadata.setAnnotations(oursAnd(annotation, metadata.getAnnotations()));
    metadata.setManagedFields(List.of());
    metadata.setOwnerReferences(List.of());
    metadata.setFinalizers(List.of());
    metadata.setGenerateName(null);
    metadata.setAdditionalProperties(Map.of());
  }

  private static Map<String, String> oursAnd(String kept, Map<String, String> all) {
    all.keySet().removeIf(key -> !key.equals(kept) && !key.startsWith("portico.dev/"));
    return Map.copyOf(all);
  }
}

package dev.portico.testing.gcp;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.portico.api.configconnector.Compute;
import dev.portico.api.configconnector.ComputeObject;
import dev.portico.testing.Manifests;
import java.util.Map;
import java.util.Optional;

/** What Config Connector and its Terraform provider lose of a spec on its way to the cloud. */
final class TerraformProvider {
  private static final String LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";
  private static final Map<String, Integer> DEFAULT_TTLS =
      Map.of("defaultTtl", 3600, "clientTtl", 3600, "maxTtl", 86400);

  private TerraformProvider() {}

  /** Edits the resolved spec. */
  static void alter(ComputeObject object, ObjectNode spec, Optional<ObjectNode> live) {
    if (object instanceof Compute.Address) {
      // The labels are always enforced, and Kubernetes' prefixed ones are left out of them.
      spec.put("labels", "managed-by-cnrm=true");
    }
    if (!(object instanceof Compute.BackendService)) {
      return;
    }
    String applied = object.getMetadata().getAnnotations().getOrDefault(LAST_APPLIED, "{}");
    if (live.filter(state -> state.path("backend").isEmpty()).isPresent()
        && !Manifests.parse(JsonNode.class, "%s", applied).path("spec").has("backend")) {
      spec.remove("backend");
    }
    if (spec.get("cdnPolicy") instanceof ObjectNode policy) {
      DEFAULT_TTLS.forEach(
          (field, seconds) -> {
            if (policy.path(field).asInt(-1) == 0) {
              policy.put(field, seconds);
            }
          });
    }
    if (spec.get("logConfig") instanceof ObjectNode log
        && log.path("enable").asBoolean()
        && log.path("sampleRate").asDouble() == 0) {
      log.put("sampleRate", 1);
    }
    // The provider for regional backend services does send this zero.
    if (spec.path("loadBalancingScheme").asText().equals("EXTERNAL")
        && spec.path("connectionDrainingTimeoutSec").asInt() == 0) {
      spec.remove("connectionDrainingTimeoutSec");
    }
  }
}

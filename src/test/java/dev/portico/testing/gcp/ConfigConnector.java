package dev.portico.testing.gcp;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.portico.api.configconnector.Compute;
import dev.portico.api.configconnector.ComputeObject;
import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.api.model.Secret;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * Stands in for Config Connector. A change takes several rounds, and nothing is ordered: each
 * object is taken on its own.
 */
public final class ConfigConnector {
  private static final String FINALIZER = "cnrm.cloud.google.com/finalizer";
  private static final ObjectMapper JSON = new ObjectMapper();

  private static final Map<String, String> COLLECTIONS =
      Map.ofEntries(
          Map.entry("ComputeAddress", "addresses"),
          Map.entry("ComputeFirewall", "firewalls"),
          Map.entry("ComputeInstanceGroup", "instanceGroups"),
          Map.entry("ComputeHealthCheck", "healthChecks"),
          Map.entry("ComputeSSLCertificate", "sslCertificates"),
          Map.entry("ComputeManagedSSLCertificate", "sslCertificates"),
          Map.entry("ComputeBackendService", "backendServices"),
          Map.entry("ComputeURLMap", "urlMaps"),
          Map.entry("ComputeTargetHTTPProxy", "targetHttpProxies"),
          Map.entry("ComputeTargetHTTPSProxy", "targetHttpsProxies"),
          Map.entry("ComputeForwardingRule", "forwardingRules"));
  private static final Map<String, String> REFERENCES =
      Map.of(
          "addressRef", "ComputeAddress",
          "healthCheckRef", "ComputeHealthCheck",
          "instanceGroupRef", "ComputeInstanceGroup",
          "backendServiceRef", "ComputeBackendService",
          "urlMapRef", "ComputeURLMap",
          "sslCertificates", "ComputeSSLCertificate",
          "targetHTTPProxyRef", "ComputeTargetHTTPProxy",
          "targetHTTPSProxyRef", "ComputeTargetHTTPSProxy");

  private final FakeCloud cloud;
  private final Store store;
  private final Map<ObjectKey, List<Object>> immutable = new HashMap<>();
  private volatile Predicate<ComputeObject> stalled = object -> false;
  private volatile boolean issuing = true;

  /** The Kubernetes API, as far as the stand-in needs it. */
  interface Store {

    Optional<ComputeObject> object(String kind, ObjectKey key);

    Optional<Secret> secret(ObjectKey key);

    void setSpec(ComputeObject object, ObjectNode spec);

    void setStatus(ComputeObject object, ObjectNode status);

    void setFinalizers(ComputeObject object, List<String> finalizers);
  }

  /** Something that an object refers to is missing or not ready. */
  private static final class Unresolved extends RuntimeException {
    private static final long serialVersionUID = 1L;
    private final String reason;

    Unresolved(String reason, String message) {
      super(message);
      this.reason = reason;
    }
  }

  ConfigConnector(FakeCloud cloud, Store store) {
    this.cloud = cloud;
    this.store = store;
  }

  /** These objects get no answer, until this is called again. */
  public void stall(Predicate<ComputeObject> those) {
    stalled = those;
  }

  /** Whether managed certificates get issued. */
  public void issue(boolean on) {
    issuing = on;
  }

  /** Takes the object one stage further. */
  void advance(ComputeObject object) {
    if (stalled.test(object)) {
      return;
    }
    if (object.isMarkedForDeletion()) {
      delete(object);
    } else if (!object.hasFinalizer(FINALIZER)) {
      immutable.remove(ObjectKey.of(object));
      store.setFinalizers(object, List.of(FINALIZER));
    } else if (status(object).path("observedGeneration").asLong()
        != object.getMetadata().getGeneration()) {
      report(object, status(object), "Updating", "Update in progress");
    } else if (!isReady(object) || object instanceof Compute.ManagedSslCertificate) {
      update(object);
    }
  }

  private void update(ComputeObject object) {
    ObjectNode status = status(object);
    try {
      if (object instanceof Compute.ForwardingRule
          && "merge".equals(annotation(object, ComputeObject.STATE_INTO_SPEC))) {
        merge(object);
        return;
      }
      refuseImmutableChange(object);
      if (!"absent".equals(annotation(object, ComputeObject.STATE_INTO_SPEC))) {
        throw cloud.mistake(path(object), "cloud values may be written into its spec");
      }
      ObjectNode spec = (ObjectNode) resolve(object, "", object.getSpec());
      spec.remove(List.of("resourceID", "location"));
      TerraformProvider.alter(object, spec, cloud.get(path(object)));
      ObjectNode state = cloud.put(path(object), spec);
      if (object instanceof Compute.ManagedSslCertificate) {
        ObjectNode observed =
            status
                .withObjectProperty("observedState")
                .put("selfLink", FakeCloud.API + path(object));
        if (issuing) {
          observed.put("expireTime", "2099-01-01T00:00:00Z");
        }
      } else {
        status.put("selfLink", FakeCloud.API + path(object));
      }
      if (object instanceof Compute.Address) {
        status.withObjectProperty("observedState").set("address", state.get("address"));
      }
      report(object, status, "UpToDate", "The resource is up to date");
    } catch (Unresolved e) {
      report(object, status, e.reason, e.getMessage());
    } catch (FakeCloud.Refusal e) {
      report(object, status, "UpdateFailed", "Update call failed: " + e.getMessage());
    }
  }

  /** Fills the spec from the live rule, where an address is always an IP, however it was named. */
  private void merge(ComputeObject rule) {
    ObjectNode live =
        cloud.get(path(rule)).orElseThrow(() -> new FakeCloud.Refusal("target is required"));
    ObjectNode spec = live.deepCopy().setAll(rule.getSpec());
    spec.putObject("ipAddress")
        .putObject("addressRef")
        .set(
            "external",
            cloud
                .get(live.at("/ipAddress/addressRef/external").asText())
                .orElseThrow()
                .get("address"));
    if (spec.equals(rule.getSpec())) {
      report(
          rule,
          status(rule).put("selfLink", FakeCloud.API + path(rule)),
          "UpToDate",
          "The resource is up to date");
    } else {
      store.setSpec(rule, spec);
    }
  }

  /** The webhook compares references as they are written, not what they lead to. */
  private void refuseImmutableChange(ComputeObject object) {
    List<Object> now =
        List.of(
            path(object),
            object.getSpec().path("ipAddress").deepCopy(),
            object.getSpec().path("subnetworkRef").deepCopy());
    if (!now.equals(immutable.computeIfAbsent(ObjectKey.of(object), key -> now))) {
      throw cloud.mistake(path(object), "cannot make changes to immutable field(s)");
    }
  }

  private void delete(ComputeObject object) {
    try {
      if (!ComputeObject.ABANDON.equals(annotation(object, ComputeObject.DELETION_POLICY))) {
        cloud.delete(path(object));
      }
      store.setFinalizers(object, List.of());
    } catch (FakeCloud.Refusal e) {
      report(object, status(object), "DeleteFailed", "Delete call failed: " + e.getMessage());
    }
  }

  /** Turns references into links, and references to Secrets into values. */
  private JsonNode resolve(ComputeObject object, String field, JsonNode node) {
    if (node.isArray()) {
      ArrayNode items = JSON.createArrayNode();
      node.forEach(item -> items.add(resolve(object, field, item)));
      return items;
    }
    if (node.has("valueFrom")) {
      JsonNode reference = node.at("/valueFrom/secretKeyRef");
      String value =
          store
              .secret(ObjectKey.of(object).sibling(reference.path("name").asText()))
              .orElseThrow(
                  () ->
                      new Unresolved(
                          "DependencyNotFound", "Secret " + reference + " was not found"))
              .getData()
              .get(reference.path("key").asText());
      if (value == null) {
        throw new Unresolved("DependencyInvalid", "Secret " + reference + " lacks the key");
      }
      return JSON.createObjectNode()
          .put("value", new String(Base64.getDecoder().decode(value), UTF_8));
    }
    if (REFERENCES.containsKey(field) && node.has("name")) {
      ObjectKey key = ObjectKey.of(object).sibling(node.get("name").asText());
      ComputeObject target =
          store
              .object(REFERENCES.get(field), key)
              .orElseThrow(
                  () -> new Unresolved("DependencyNotFound", "reference " + key + " is not found"));
      if (!isReady(target)) {
        throw new Unresolved("DependencyNotReady", "reference " + key + " is not ready");
      }
      return JSON.createObjectNode().put("external", path(target));
    }
    if (!node.isObject()) {
      return node;
    }
    ObjectNode resolved = JSON.createObjectNode();
    node.properties()
        .forEach(
            each -> resolved.set(each.getKey(), resolve(object, each.getKey(), each.getValue())));
    return resolved;
  }

  private void report(ComputeObject object, ObjectNode status, String reason, String message) {
    status.put("observedGeneration", object.getMetadata().getGeneration().intValue());
    status
        .putArray("conditions")
        .addObject()
        .put("type", "Ready")
        .put("status", reason.equals("UpToDate") ? "True" : "False")
        .put("reason", reason)
        .put("message", message);
    if (!status.equals(object.getStatus())) {
      store.setStatus(object, status);
    }
  }

  private static String path(ComputeObject object) {
    ObjectNode spec = object.getSpec();
    String project =
        spec.at("/projectRef/external")
            .asText(
                requireNonNullElse(
                    annotation(object, ComputeObject.PROJECT),
                    object.getMetadata().getNamespace()));
    String location = spec.path("location").asText("global");
    String scope = location.equals("global") ? location : "regions/" + location;
    return String.join(
        "/",
        "projects",
        project,
        spec.has("zone") ? "zones/" + spec.get("zone").asText() : scope,
        COLLECTIONS.get(object.getKind()),
        spec.path("resourceID").asText(object.getMetadata().getName()));
  }

  // Like the real one, this ignores the generation.
  private static boolean isReady(ComputeObject object) {
    return status(object).at("/conditions/0/status").asText().equals("True");
  }

  private static ObjectNode status(ComputeObject object) {
    return object.getStatus() instanceof ObjectNode status
        ? status.deepCopy()
        : JSON.createObjectNode();
  }

  private static String annotation(ComputeObject object, String key) {
    return object.getMetadata().getAnnotations().get(key);
  }
}

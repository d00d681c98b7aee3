package dev.portico.operator.loadbalancer.gcp.resources;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.portico.api.configconnector.ComputeObject;
import dev.portico.problem.ObjectField;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Problem;
import dev.portico.problem.Reason;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/** An object of the provider's that exists, and what Config Connector says of it. */
public record ObservedObject(CloudKind kind, HasMetadata object) {
  private static final Set<String> IN_PROGRESS =
      Set.of("Creating", "Updating", "Deleting", "Deleted", "DependencyNotReady");
  private static final int MAX_MESSAGE_LENGTH = 500;

  public static ObservedObject of(HasMetadata object) {
    return new ObservedObject(CloudKind.of(object), object);
  }

  public String name() {
    return object.getMetadata().getName();
  }

  /** Whether the cloud has this very spec. An object on its way out does not count. */
  public boolean isApplied() {
    if (object.isMarkedForDeletion()) {
      return false;
    }
    return kind == CloudKind.SECRET || (isAbandoning() && isCurrent());
  }

  /** Whether the cloud has some version of it. */
  public boolean isCreated() {
    return !object.isMarkedForDeletion() && (isApplied() || status().has("selfLink"));
  }

  /** Whether deleting the object would leave the cloud resource. */
  public boolean isAbandoning() {
    return annotation(ComputeObject.DELETION_POLICY).equals(ComputeObject.ABANDON);
  }

  /** Whether a teardown deletes the cloud resource too. */
  public boolean ownsCloudResource() {
    return kind != CloudKind.SECRET && annotation(StateAnnotations.BORROWED).isEmpty();
  }

  /** Everything that the cloud resource may refer to. */
  public Set<String> uses() {
    if (isReader()) {
      return Set.of(cloudName());
    }
    Set<String> names = JsonSpecs.references(spec());
    if (!isCurrent()) {
      names.addAll(StateAnnotations.words(annotation(StateAnnotations.DROPPED)));
    }
    return names;
  }

  /** Why Config Connector cannot do what the object asks. */
  public Optional<Problem> failure() {
    JsonNode ready = ready();
    String reason = ready.path("reason").asText();
    boolean stale =
        status().path("observedGeneration").asLong(generation()) != generation()
            && !reason.equals("DeleteFailed");
    if (!ready.path("status").asText().equals("False") || IN_PROGRESS.contains(reason) || stale) {
      return Optional.empty();
    }
    String said =
        ready
            .path("message")
            .asText()
            .replaceAll("[\\s\\p{C}]+", " ")
            .strip()
            .replaceFirst("\\.$", "");
    return Optional.of(
        Reason.CLOUD_FAILURE.at(
            ObjectField.of(object, ""),
            "Config Connector reports "
                + reason
                + ": "
                + said.substring(0, Math.min(said.length(), MAX_MESSAGE_LENGTH)),
            kind == CloudKind.FIREWALL
                ? FirewallRule.remedy(this)
                : "Fix the quota, permission or name that it mentions; Config Connector keeps"
                    + " trying"));
  }

  boolean matches(DesiredObject wanted) {
    // A Secret's name holds the digest of its content.
    return kind == CloudKind.SECRET
        || (isAbandoning()
            && JsonSpecs.covers(spec(), wanted.spec())
            && StateAnnotations.PLANNED.stream()
                .allMatch(
                    key -> annotation(key).equals(wanted.annotations().getOrDefault(key, ""))));
  }

  /** This object as a desired one, unchanged. */
  DesiredObject asDesired() {
    Map<String, String> annotations = new TreeMap<>(object.getMetadata().getAnnotations());
    annotations.keySet().retainAll(StateAnnotations.PLANNED);
    return new DesiredObject(kind, name(), spec(), annotations, false);
  }

  String annotation(String key) {
    return object.getMetadata().getAnnotations().getOrDefault(key, "");
  }

  ObjectNode spec() {
    return object instanceof ComputeObject compute ? compute.getSpec() : JsonSpecs.object();
  }

  /** The name of the cloud resource, which for a borrowed address is not the object's. */
  String cloudName() {
    return spec().path("resourceID").asText();
  }

  /** Whether this is a second object for a forwarding rule. See {@link NamedAddress}. */
  boolean isReader() {
    return kind == CloudKind.FORWARDING_RULE && !ownsCloudResource();
  }

  /** Whether the object differs in a way that Config Connector's webhook lets nobody edit. */
  boolean needsNewObject(DesiredObject wanted) {
    return kind == CloudKind.FORWARDING_RULE
        && !isReader()
        && Stream.of("ipAddress", "subnetworkRef")
            .anyMatch(field -> !spec().path(field).equals(wanted.spec().path(field)));
  }

  /** The name of the address object at which a forwarding rule listens, if it has one. */
  String addressName() {
    return spec().at("/ipAddress/addressRef/name").asText();
  }

  JsonNode status() {
    JsonNode status = object instanceof ComputeObject compute ? compute.getStatus() : null;
    return requireNonNullElse(status, MissingNode.getInstance());
  }

  private boolean isCurrent() {
    return ready().path("status").asText().equals("True")
        && status().path("observedGeneration").asLong(-1) == generation();
  }

  private JsonNode ready() {
    for (JsonNode condition : status().path("conditions")) {
      if (condition.path("type").asText().equals("Ready")) {
        return condition;
      }
    }
    return MissingNode.getInstance();
  }

  private long generation() {
    return requireNonNullElse(object.getMetadata().getGeneration(), 0L);
  }

  /** Keeps a private key out of logs. */
  @Override
  public String toString() {
    return object.getKind() + " " + ObjectKey.of(object);
  }
}

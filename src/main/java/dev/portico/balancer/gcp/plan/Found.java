package dev.portico.balancer.gcp.plan;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.portico.api.Field;
import dev.portico.api.ObjectKey;
import dev.portico.api.Problem;
import dev.portico.api.Reason;
import dev.portico.api.configconnector.ComputeObject;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/** An object of the provider's that exists, and what Config Connector says of it. */
public record Found(CloudKind kind, HasMetadata object) {
  private static final Set<String> IN_PROGRESS =
      Set.of("Creating", "Updating", "Deleting", "Deleted", "DependencyNotReady");
  private static final int MAX_MESSAGE_LENGTH = 500;

  public static Found of(HasMetadata object) {
    return new Found(CloudKind.of(object), object);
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
    return note(ComputeObject.DELETION_POLICY).equals(ComputeObject.ABANDON);
  }

  /** Whether a teardown deletes the cloud resource too. */
  public boolean ownsCloudResource() {
    return kind != CloudKind.SECRET && note(Notes.BORROWED).isEmpty();
  }

  /** Everything that the cloud resource may refer to. */
  public Set<String> uses() {
    Set<String> names = Specs.references(spec());
    if (!isCurrent()) {
      names.addAll(Notes.words(note(Notes.DROPPED)));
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
            Field.of(object, ""),
            "Config Connector reports "
                + reason
                + ": "
                + said.substring(0, Math.min(said.length(), MAX_MESSAGE_LENGTH)),
            "Mend the quota, permission or name that it mentions; Config Connector keeps trying"));
  }

  boolean matches(Wanted wanted) {
    // A Secret's name holds the digest of its content.
    return kind == CloudKind.SECRET
        || (isAbandoning()
            && Specs.covers(spec(), wanted.spec())
            && Notes.PLANNED.stream()
                .allMatch(key -> note(key).equals(wanted.notes().getOrDefault(key, ""))));
  }

  /** Wanted just as it is. */
  Wanted kept() {
    Map<String, String> notes = new TreeMap<>(object.getMetadata().getAnnotations());
    notes.keySet().retainAll(Notes.PLANNED);
    return new Wanted(kind, name(), spec(), notes, false);
  }

  String note(String key) {
    return object.getMetadata().getAnnotations().getOrDefault(key, "");
  }

  ObjectNode spec() {
    return object instanceof ComputeObject compute ? compute.getSpec() : Specs.object();
  }

  /** The name of the cloud resource, which for a borrowed address is not the object's. */
  String cloudName() {
    return spec().path("resourceID").asText();
  }

  /** The name of the address object at which a forwarding rule listens. */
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

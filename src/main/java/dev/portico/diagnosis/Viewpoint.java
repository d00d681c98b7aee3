package dev.portico.diagnosis;

import dev.portico.api.ObjectKey;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.time.Instant;
import java.util.Optional;

/**
 * Who asks, and about what.
 *
 * @param live false for manifests, where nothing runs
 * @param namespace the user's own
 * @param porticoNamespace the operator's
 */
public record Viewpoint(
    Lookup lookup,
    boolean live,
    String namespace,
    Scope scope,
    String porticoNamespace,
    Instant now) {

  /** Which namespaces the user asked about. */
  public enum Scope {
    /** With -n. */
    ONE,
    /** With -A. */
    ALL,
    /** All of them if they may be read, and otherwise the user's own. */
    WIDEST
  }

  /** What a wide read gave, and the namespace that it had to make do with, if any. */
  public record Reach<T>(Seen<T> seen, Optional<String> limitedTo) {}

  /** Even with -n, since another namespace may be the cause. */
  public <T extends HasMetadata> Reach<T> widest(Class<T> type) {
    Seen<T> all = lookup.list(type, "");
    if (!all.isDenied()) {
      return new Reach<>(all, Optional.empty());
    }
    if (scope == Scope.ALL) {
      throw new CannotTell(all.denial().orElseThrow() + " Name your namespace with -n.");
    }
    return new Reach<>(lookup.list(type, namespace), Optional.of(namespace));
  }

  public boolean asksAbout(ObjectKey object) {
    return scope != Scope.ONE || object.namespace().equals(namespace);
  }
}

package dev.portico.cli.diagnosis;

import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.time.Instant;
import java.util.Optional;

/**
 * What a diagnosis reads from, and which namespaces it covers.
 *
 * @param live true for a cluster; false for manifests, where nothing runs
 * @param namespace the user's namespace
 * @param porticoNamespace the operator's namespace
 */
public record DiagnosisContext(
    ObjectLookup lookup,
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
    WIDEST;

    public static Scope of(boolean allNamespaces, boolean namespaceGiven) {
      if (allNamespaces) {
        return ALL;
      }
      return namespaceGiven ? ONE : WIDEST;
    }
  }

  /** A list, and the namespace that it was limited to by the user's permissions, if any. */
  public record ScopedList<T>(ReadResult<T> result, Optional<String> limitedTo) {}

  /**
   * Lists all namespaces if the user may, and otherwise the user's own. It does so even with -n,
   * since the cause of a problem may lie in another namespace.
   */
  public <T extends HasMetadata> ScopedList<T> listWidest(Class<T> type) {
    ReadResult<T> all = lookup.list(type, "");
    if (!all.isDenied()) {
      return new ScopedList<>(all, Optional.empty());
    }
    if (scope == Scope.ALL) {
      throw new DiagnosisException(all.denial().orElseThrow() + " Name your namespace with -n.");
    }
    return new ScopedList<>(lookup.list(type, namespace), Optional.of(namespace));
  }

  public boolean isInScope(ObjectKey object) {
    return scope != Scope.ONE || object.namespace().equals(namespace);
  }
}

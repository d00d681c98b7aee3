package dev.portico.problem;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import java.util.Comparator;

/** Names an object of a known kind. The namespace is empty for a cluster-scoped one. */
public record ObjectKey(String namespace, String name) implements Comparable<ObjectKey> {
  private static final Comparator<ObjectKey> ORDER =
      Comparator.comparing(ObjectKey::namespace).thenComparing(ObjectKey::name);

  public static ObjectKey of(HasMetadata object) {
    ObjectMeta metadata = object.getMetadata();
    return new ObjectKey(requireNonNullElse(metadata.getNamespace(), ""), metadata.getName());
  }

  public static ObjectKey clusterScoped(String name) {
    return new ObjectKey("", name);
  }

  /** The reverse of {@link #toString}. */
  public static ObjectKey parse(String text) {
    int slash = text.indexOf('/');
    return new ObjectKey(text.substring(0, Math.max(slash, 0)), text.substring(slash + 1));
  }

  /** Another object in the same namespace. */
  public ObjectKey sibling(String otherName) {
    return new ObjectKey(namespace, otherName);
  }

  @Override
  public int compareTo(ObjectKey other) {
    return ORDER.compare(this, other);
  }

  @Override
  public String toString() {
    return namespace.isEmpty() ? name : namespace + "/" + name;
  }
}

package dev.portico.api;

import static java.util.Objects.requireNonNullElse;

import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.util.Comparator;

/** Orders objects oldest first. A creation time has whole seconds, so the name breaks ties. */
public record CreationOrder(String created, ObjectKey key) implements Comparable<CreationOrder> {
  private static final Comparator<CreationOrder> ORDER =
      Comparator.comparing(CreationOrder::created).thenComparing(CreationOrder::key);

  public static CreationOrder of(HasMetadata object) {
    return new CreationOrder(
        requireNonNullElse(object.getMetadata().getCreationTimestamp(), ""), ObjectKey.of(object));
  }

  @Override
  public int compareTo(CreationOrder other) {
    return ORDER.compare(this, other);
  }
}

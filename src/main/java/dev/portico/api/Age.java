package dev.portico.api;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.HasMetadata;
import java.util.Comparator;

/** Orders objects oldest first. A creation time has whole seconds, so the name breaks ties. */
public record Age(String created, ObjectKey key) implements Comparable<Age> {
  private static final Comparator<Age> ORDER =
      Comparator.comparing(Age::created).thenComparing(Age::key);

  public static Age of(HasMetadata object) {
    return new Age(
        requireNonNullElse(object.getMetadata().getCreationTimestamp(), ""), ObjectKey.of(object));
  }

  @Override
  public int compareTo(Age other) {
    return ORDER.compare(this, other);
  }
}

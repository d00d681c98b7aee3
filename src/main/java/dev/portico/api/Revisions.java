package dev.portico.api;

import io.fabric8.kubernetes.api.model.HasMetadata;
import org.jspecify.annotations.Nullable;

/** Resource versions of one kind, which order its changes. */
public final class Revisions {
  private Revisions() {}

  /** Zero for an object that was never stored. */
  public static long of(HasMetadata object) {
    return parse(object.getMetadata().getResourceVersion());
  }

  public static long parse(@Nullable String resourceVersion) {
    return resourceVersion == null || resourceVersion.isEmpty()
        ? 0
        : Long.parseLong(resourceVersion);
  }
}

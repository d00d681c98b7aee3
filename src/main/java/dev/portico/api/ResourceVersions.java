package dev.portico.api;

import io.fabric8.kubernetes.api.model.HasMetadata;
import org.jspecify.annotations.Nullable;

/** Resource versions of one kind, which order its changes. */
public final class ResourceVersions {
  private ResourceVersions() {}

  /** Zero for an object that was never stored. */
  public static long of(HasMetadata object) {
    return parse(object.getMetadata().getResourceVersion());
  }

  /**
   * Whether a revision that is written in the object can be of this etcd's history. One beyond the
   * object's own is from before a restore.
   */
  public static boolean precedes(long revision, HasMetadata object) {
    return revision <= of(object);
  }

  public static long parse(@Nullable String resourceVersion) {
    return resourceVersion == null || resourceVersion.isEmpty()
        ? 0
        : Long.parseLong(resourceVersion);
  }
}

package dev.portico.api;

import io.fabric8.kubernetes.api.model.HasMetadata;
import java.util.List;

/**
 * Reads the deletion state of an object that Portico's finalizer protects from an accidental
 * deletion.
 */
public final class Finalizers {
  private Finalizers() {}

  /** It was deleted, and nothing but Portico's finalizer keeps it. */
  public static boolean awaitsRelease(HasMetadata object) {
    return object.isMarkedForDeletion()
        && object.getFinalizers().equals(List.of(StoredNames.FINALIZER));
  }

  /** It was deleted, and Portico does not keep it. No finalizer can be added any more. */
  public static boolean isDeletedWithoutOurFinalizer(HasMetadata object) {
    return object.isMarkedForDeletion() && !object.hasFinalizer(StoredNames.FINALIZER);
  }
}

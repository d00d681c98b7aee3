package dev.portico.kube.client;

import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;

/** The options of a patch. */
public final class PatchOptions {
  private PatchOptions() {}

  /** Server-side apply that takes its fields from any other manager. */
  public static PatchContext forcedApply(String fieldManager) {
    return new PatchContext.Builder()
        .withPatchType(PatchType.SERVER_SIDE_APPLY)
        .withFieldManager(fieldManager)
        .withForce(true)
        .build();
  }
}

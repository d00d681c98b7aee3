package dev.portico.operator.loadbalancer.gcp;

import dev.portico.api.configconnector.ComputeObject;
import dev.portico.kube.reconcile.ApiWriter;
import dev.portico.operator.loadbalancer.gcp.resources.ObservedObject;
import io.fabric8.kubernetes.api.model.HasMetadata;

/** The only way in which a cloud resource is deleted. */
public final class CloudDeletion {
  private CloudDeletion() {}

  /** Lifts {@code deletion-policy: abandon}, and deletes that very version of the object. */
  public static void delete(ObservedObject found, ApiWriter writer) {
    writer.delete(
        found.ownsCloudResource() && found.isAbandoning()
            ? withPolicy(found, ComputeObject.DELETE, writer)
            : found.object());
  }

  /** Deletes the object, and leaves the cloud resource even if a teardown had begun. */
  public static void abandon(ObservedObject found, ApiWriter writer) {
    writer.delete(
        found.ownsCloudResource() && !found.isAbandoning()
            ? withPolicy(found, ComputeObject.ABANDON, writer)
            : found.object());
  }

  private static HasMetadata withPolicy(ObservedObject found, String policy, ApiWriter writer) {
    return writer.merge(
        found.object(),
        patch ->
            patch
                .withObjectProperty("metadata")
                .putObject("annotations")
                .put(ComputeObject.DELETION_POLICY, policy));
  }
}

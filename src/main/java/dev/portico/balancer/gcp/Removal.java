package dev.portico.balancer.gcp;

import dev.portico.api.configconnector.ComputeObject;
import dev.portico.balancer.gcp.plan.Found;
import dev.portico.balancer.gcp.plan.Ordering;
import dev.portico.kube.reconcile.ApiWriter;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.util.Map;

/** The only way in which a cloud resource is deleted. */
public final class Removal {
  private Removal() {}

  /** Lifts {@code deletion-policy: abandon}, and deletes that very version of the object. */
  public static void delete(Found found, ApiWriter writer) {
    writer.delete(
        found.ownsCloudResource() && found.isAbandoning()
            ? withPolicy(found, ComputeObject.DELETE, writer)
            : found.object());
  }

  /** Deletes the object, and leaves the cloud resource even if a teardown had begun. */
  public static void abandon(Found found, ApiWriter writer) {
    writer.delete(
        found.ownsCloudResource() && !found.isAbandoning()
            ? withPolicy(found, ComputeObject.ABANDON, writer)
            : found.object());
  }

  /** Does the deletions that are safe now, of objects that are all to go. */
  public static void advance(Map<String, Found> found, ApiWriter writer) {
    Ordering.deletable(found).forEach(each -> delete(each, writer));
  }

  private static HasMetadata withPolicy(Found found, String policy, ApiWriter writer) {
    return writer.merge(
        found.object(),
        patch ->
            patch
                .withObjectProperty("metadata")
                .putObject("annotations")
                .put(ComputeObject.DELETION_POLICY, policy));
  }
}

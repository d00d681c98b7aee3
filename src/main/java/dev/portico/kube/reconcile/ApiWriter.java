package dev.portico.kube.reconcile;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.portico.api.StoredNames;
import dev.portico.kube.client.ApiConnection;
import dev.portico.kube.client.ApiException;
import dev.portico.kube.client.ApiFailure;
import dev.portico.kube.client.FailureKind;
import dev.portico.kube.client.PatchOptions;
import dev.portico.kube.watch.Watches;
import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.api.model.DeletionPropagation;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.dsl.Resource;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The writes that jobs share. None sends a cached object back, since those are pruned. One that
 * depends on what was read carries its resource version, so a stale decision is a conflict. Answers
 * go into the cache.
 */
public final class ApiWriter {
  private final KubernetesClient client;
  private final ObjectMapper json;
  private final Watches watches;

  public ApiWriter(ApiConnection api, Watches watches) {
    this.client = api.client();
    this.json = api.json();
    this.watches = watches;
  }

  /** Server-side apply, taking over any field in dispute. */
  public <T extends HasMetadata> T apply(T desired) {
    return watches.remember(resource(desired).patch(forced(), text(desired)));
  }

  /** Fails if the object exists, so what a lagging cache has not shown is not overwritten. */
  public <T extends HasMetadata> T create(T desired) {
    return watches.remember(resource(desired).create());
  }

  /** Sets the status fields of the given object, and gives up those that it leaves out. */
  public <T extends HasMetadata> T applyStatus(T partial) {
    return watches.remember(resource(partial).subresource("status").patch(forced(), text(partial)));
  }

  /** Replaces whole fields, given by JSON pointer, whoever set them. */
  public <T extends HasMetadata> T replace(T current, Map<String, Object> fields) {
    return watches.remember(
        resource(current).patch(PatchContext.of(PatchType.JSON), replacing(current, fields)));
  }

  /** Writes nothing if the status is already so. */
  public <S, T extends CustomResource<?, S>> T replaceStatus(T current, S status) {
    if (status.equals(current.getStatus())) {
      return current;
    }
    String patch = replacing(current, Map.of("/status", status));
    return watches.remember(
        resource(current).subresource("status").patch(PatchContext.of(PatchType.JSON), patch));
  }

  /** A JSON merge patch, in which null removes a key. */
  public <T extends HasMetadata> T merge(T current, Consumer<ObjectNode> edit) {
    ObjectNode patch = json.createObjectNode();
    patch
        .withObjectProperty("metadata")
        .put("resourceVersion", current.getMetadata().getResourceVersion());
    edit.accept(patch);
    return watches.remember(
        resource(current).patch(PatchContext.of(PatchType.JSON_MERGE), patch.toString()));
  }

  /** Adds or removes Portico's finalizer, with annotations that go with it. Null removes one. */
  public <T extends HasMetadata> T setFinalizer(
      T current, boolean present, Map<String, @Nullable String> annotations) {
    Set<String> finalizers = new LinkedHashSet<>(current.getFinalizers());
    if (present) {
      finalizers.add(StoredNames.FINALIZER);
    } else {
      finalizers.remove(StoredNames.FINALIZER);
    }
    return merge(
        current,
        patch -> {
          ObjectNode metadata = patch.withObjectProperty("metadata");
          finalizers.forEach(metadata.putArray("finalizers")::add);
          annotations.forEach(metadata.putObject("annotations")::put);
        });
  }

  /** Gives up the status fields that Portico applied, and no other controller's. */
  public <T extends HasMetadata> T withdrawStatus(T current) {
    ObjectNode nothing =
        json.createObjectNode()
            .put("apiVersion", current.getApiVersion())
            .put("kind", current.getKind());
    nothing
        .putObject("metadata")
        .put("name", current.getMetadata().getName())
        .put("resourceVersion", current.getMetadata().getResourceVersion());
    return watches.remember(
        resource(current).subresource("status").patch(forced(), nothing.toString()));
  }

  /** By type and not by owner, so that it also works where the managed fields were lost. */
  public <T extends HasMetadata> T removeConditions(T current, List<String> types) {
    ObjectNode patch = json.createObjectNode();
    ArrayNode conditions = patch.putObject("status").putArray("conditions");
    types.forEach(type -> conditions.addObject().put("type", type).put("$patch", "delete"));
    return watches.remember(
        resource(current)
            .subresource("status")
            .patch(PatchContext.of(PatchType.STRATEGIC_MERGE), patch.toString()));
  }

  /** Deletes this very version. One that is gone or going is no error. */
  public void delete(HasMetadata current) {
    if (!current.isMarkedForDeletion()) {
      resource(current).lockResourceVersion(current.getMetadata().getResourceVersion()).delete();
    }
  }

  /** Deletes an object that Portico's finalizer guards against accidents. */
  public void releaseAndDelete(HasMetadata current) {
    delete(release(current));
  }

  /** Removes Portico's finalizer, if the object has it. */
  public <T extends HasMetadata> T release(T current) {
    return current.hasFinalizer(StoredNames.FINALIZER)
        ? setFinalizer(current, false, Map.of())
        : current;
  }

  /** Lets a deleted object go, and has the garbage collector leave its dependents. */
  public void orphanAndRelease(HasMetadata deleted) {
    // No patch may add the finalizer "orphan" to a deleted object, but another deletion does.
    PatchContext strategic = PatchContext.of(PatchType.STRATEGIC_MERGE);
    ObjectNode patch = json.createObjectNode();
    ObjectNode metadata = patch.putObject("metadata").put("uid", deleted.getMetadata().getUid());
    metadata.putArray("$deleteFromPrimitiveList/finalizers").add(StoredNames.FINALIZER);
    resource(deleted).withPropagationPolicy(DeletionPropagation.ORPHAN).delete();
    watches.remember(resource(deleted).patch(strategic, patch.toString()));
  }

  /** Whether only its name is in the way of creating it, and not a CRD's deletion, for instance. */
  public boolean couldCreate(HasMetadata desired) {
    try {
      resource(desired).dryRun().create();
      return true;
    } catch (KubernetesClientException | ApiException e) {
      return ApiFailure.is(FailureKind.ALREADY_EXISTS, e);
    }
  }

  /** Asks the server, for a kind that is not cached. */
  public boolean anyLabelled(
      Class<? extends HasMetadata> type, String namespace, String label, String value) {
    return !client
        .resources(type)
        .inNamespace(namespace)
        .withLabel(label, value)
        .list()
        .getItems()
        .isEmpty();
  }

  /** Asks the server, for decisions that a lagging cache must not make. */
  public boolean exists(Class<? extends HasMetadata> type, ObjectKey key) {
    return client.resources(type).inNamespace(key.namespace()).withName(key.name()).get() != null;
  }

  private <T extends HasMetadata> Resource<T> resource(T object) {
    return client.resource(object);
  }

  private String replacing(HasMetadata current, Map<String, Object> fields) {
    ArrayNode patch = json.createArrayNode();
    patch
        .addObject()
        .put("op", "replace")
        .put("path", "/metadata/resourceVersion")
        .put("value", current.getMetadata().getResourceVersion());
    fields.forEach(
        (path, value) ->
            patch
                .addObject()
                .put("op", "add")
                .put("path", path)
                .set("value", json.valueToTree(value)));
    return patch.toString();
  }

  private String text(HasMetadata object) {
    return json.valueToTree(object).toString();
  }

  private static PatchContext forced() {
    return PatchOptions.forcedApply(StoredNames.FIELD_MANAGER);
  }
}

package dev.portico.apiservice;

import dev.portico.api.Names;
import dev.portico.apiservice.plan.ApiNames;
import io.fabric8.kubernetes.api.model.APIService;
import io.fabric8.kubernetes.api.model.APIServiceBuilder;
import io.fabric8.kubernetes.api.model.APIServiceCondition;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import java.util.List;
import java.util.Map;

/** The three writes to an APIService. Each goes to /status, and names only its own conditions. */
public final class StatusPatches {
  private final KubernetesClient client;

  public StatusPatches(KubernetesClient client) {
    this.client = client;
  }

  /** By type and not by owner, so that it also works where the managed fields were lost. */
  public APIService removeOwn(APIService api) {
    List<Map<String, String>> deletions =
        ApiNames.OWN_CONDITIONS.stream()
            .map(type -> Map.of("type", type, "$patch", "delete"))
            .toList();
    return patch(
        api,
        new PatchContext.Builder().withPatchType(PatchType.STRATEGIC_MERGE),
        Map.of("status", Map.of("conditions", deletions)));
  }

  APIService applyOwn(APIService api, List<APIServiceCondition> conditions) {
    return apply(api, conditions, Names.FIELD_MANAGER, true);
  }

  /** Not forced: a writer that the cache does not show yet makes it a conflict. */
  APIService applyAvailable(APIService api, APIServiceCondition available) {
    return apply(api, List.of(available), ApiNames.AVAILABLE_MANAGER, false);
  }

  // No resource version: while an API fails, the built-in controller can write without a pause.
  private APIService apply(
      APIService api, List<APIServiceCondition> conditions, String manager, boolean force) {
    return patch(
        api,
        new PatchContext.Builder()
            .withPatchType(PatchType.SERVER_SIDE_APPLY)
            .withFieldManager(manager)
            .withForce(force),
        new APIServiceBuilder()
            .withNewMetadata()
            .withName(api.getMetadata().getName())
            .endMetadata()
            .withNewStatus()
            .withConditions(conditions)
            .endStatus()
            .build());
  }

  private APIService patch(APIService api, PatchContext.Builder how, Object body) {
    return client
        .resource(api)
        .subresource("status")
        .patch(how.build(), client.getKubernetesSerialization().asJson(body));
  }
}

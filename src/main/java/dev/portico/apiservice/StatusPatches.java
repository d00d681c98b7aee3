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

/** Applies conditions to an APIService. Each write goes to /status, and names only its own. */
final class StatusPatches {
  private final KubernetesClient client;

  StatusPatches(KubernetesClient client) {
    this.client = client;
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
    PatchContext how =
        new PatchContext.Builder()
            .withPatchType(PatchType.SERVER_SIDE_APPLY)
            .withFieldManager(manager)
            .withForce(force)
            .build();
    APIService body =
        new APIServiceBuilder()
            .withNewMetadata()
            .withName(api.getMetadata().getName())
            .endMetadata()
            .withNewStatus()
            .withConditions(conditions)
            .endStatus()
            .build();
    return client
        .resource(api)
        .subresource("status")
        .patch(how, client.getKubernetesSerialization().asJson(body));
  }
}

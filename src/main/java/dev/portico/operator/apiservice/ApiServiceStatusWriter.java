package dev.portico.operator.apiservice;

import dev.portico.api.StoredNames;
import dev.portico.kube.client.ApiConnection;
import dev.portico.kube.watch.Watches;
import dev.portico.operator.apiservice.diagnosis.ApiServiceNames;
import io.fabric8.kubernetes.api.model.APIService;
import io.fabric8.kubernetes.api.model.APIServiceBuilder;
import io.fabric8.kubernetes.api.model.APIServiceCondition;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import jakarta.inject.Singleton;
import java.util.List;

/** Applies conditions to an APIService. Each write goes to /status, and names only its own. */
@Singleton
final class ApiServiceStatusWriter {
  private final KubernetesClient client;
  private final Watches watches;

  ApiServiceStatusWriter(ApiConnection api, Watches watches) {
    this.client = api.client();
    this.watches = watches;
  }

  APIService applyOwn(APIService api, List<APIServiceCondition> conditions) {
    return apply(api, conditions, StoredNames.FIELD_MANAGER, true);
  }

  /** Not forced: a writer that the cache does not show yet makes it a conflict. */
  APIService applyAvailable(APIService api, APIServiceCondition available) {
    return apply(api, List.of(available), ApiServiceNames.AVAILABLE_MANAGER, false);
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
    return watches.remember(
        client
            .resource(api)
            .subresource("status")
            .patch(how, client.getKubernetesSerialization().asJson(body)));
  }
}

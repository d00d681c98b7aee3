package dev.portico.operator.apiservice;

import dev.portico.kube.reconcile.WorkflowInput;
import dev.portico.operator.apiservice.diagnosis.AggregatedApi;
import dev.portico.operator.apiservice.diagnosis.DesiredConditions;
import io.fabric8.kubernetes.api.model.APIService;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.Ignore;
import io.javaoperatorsdk.operator.api.reconciler.dependent.DependentResource;
import io.javaoperatorsdk.operator.api.reconciler.dependent.ReconcileResult;
import jakarta.inject.Singleton;

/** The Available condition of an APIService, where Portico is its writer. It is never removed. */
@Ignore
@Singleton
final class AvailableConditionDependent implements DependentResource<APIService, APIService> {
  private final ApiServiceStatusWriter status;

  AvailableConditionDependent(ApiServiceStatusWriter status) {
    this.status = status;
  }

  @Override
  public Class<APIService> resourceType() {
    return APIService.class;
  }

  @Override
  public ReconcileResult<APIService> reconcile(APIService primary, Context<APIService> context) {
    return WorkflowInput.get(context, DesiredConditions.class)
        .availableMissingFrom(new AggregatedApi(primary))
        .map(
            available -> ReconcileResult.resourceUpdated(status.applyAvailable(primary, available)))
        .orElseGet(() -> ReconcileResult.noOperation(primary));
  }
}

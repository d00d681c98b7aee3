package dev.portico.operator.apiservice;

import dev.portico.kube.reconcile.ApiWriter;
import dev.portico.kube.reconcile.EventRecorder;
import dev.portico.kube.reconcile.WorkflowInput;
import dev.portico.operator.apiservice.diagnosis.AggregatedApi;
import dev.portico.operator.apiservice.diagnosis.ApiServiceNames;
import dev.portico.operator.apiservice.diagnosis.ConditionTransition;
import dev.portico.operator.apiservice.diagnosis.DesiredConditions;
import dev.portico.problem.Problem;
import io.fabric8.kubernetes.api.model.APIService;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.Ignore;
import io.javaoperatorsdk.operator.api.reconciler.dependent.Deleter;
import io.javaoperatorsdk.operator.api.reconciler.dependent.DependentResource;
import io.javaoperatorsdk.operator.api.reconciler.dependent.ReconcileResult;
import jakarta.inject.Singleton;

/** Portico's own conditions on an APIService. Deleting this dependent removes only them. */
@Ignore
@Singleton
final class ApiServiceConditionsDependent
    implements DependentResource<APIService, APIService>, Deleter<APIService> {
  private final ApiServiceStatusWriter status;
  private final ApiWriter writer;
  private final EventRecorder events;
  private final ApiServiceMeters meters;

  ApiServiceConditionsDependent(
      ApiServiceStatusWriter status,
      ApiWriter writer,
      EventRecorder events,
      ApiServiceMeters meters) {
    this.status = status;
    this.writer = writer;
    this.events = events;
    this.meters = meters;
  }

  @Override
  public Class<APIService> resourceType() {
    return APIService.class;
  }

  @Override
  public ReconcileResult<APIService> reconcile(APIService primary, Context<APIService> context) {
    DesiredConditions desired = WorkflowInput.get(context, DesiredConditions.class);
    AggregatedApi before = new AggregatedApi(primary);
    if (desired.ownAreIn(before)) {
      return ReconcileResult.noOperation(primary);
    }
    APIService updated = status.applyOwn(primary, desired.own());
    ConditionTransition.between(before, new AggregatedApi(updated))
        .forEach(transition -> report(updated, transition));
    return ReconcileResult.resourceUpdated(updated);
  }

  @Override
  public void delete(APIService primary, Context<APIService> context) {
    if (new AggregatedApi(primary).hasOwnConditions()) {
      writer.removeConditions(primary, ApiServiceNames.OWN_CONDITIONS);
    }
  }

  private void report(APIService api, ConditionTransition transition) {
    String reason = transition.to().reason();
    meters.transition(api.getMetadata().getName(), transition.type(), reason);
    if (transition.isWarning()) {
      events.warn(
          api,
          new Problem(
              reason, transition.type(), Problem.Severity.WARNING, transition.message(), null));
    } else if (transition.isRecovery()) {
      events.inform(api, reason, transition.message());
    }
  }
}

package dev.portico.apiservice;

import dev.portico.api.Problem;
import dev.portico.apiservice.plan.Api;
import dev.portico.apiservice.plan.ApiNames;
import dev.portico.apiservice.plan.Transition;
import dev.portico.apiservice.plan.WantedConditions;
import dev.portico.kube.client.ApiConnection;
import dev.portico.kube.reconcile.ApiWriter;
import dev.portico.kube.reconcile.Events;
import dev.portico.kube.reconcile.Model;
import dev.portico.kube.watch.Watches;
import io.fabric8.kubernetes.api.model.APIService;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.Ignore;
import io.javaoperatorsdk.operator.processing.dependent.AbstractDependentResource;
import io.javaoperatorsdk.operator.processing.dependent.Matcher.Result;
import io.javaoperatorsdk.operator.processing.dependent.Updater;
import jakarta.inject.Singleton;
import java.util.Optional;
import java.util.Set;

/**
 * Portico's conditions on an APIService, as a dependent of that same APIService. It is neither a
 * creator nor a deleter, so the SDK can only ever update it.
 */
@Ignore
@Singleton
final class ConditionsDependent extends AbstractDependentResource<APIService, APIService>
    implements Updater<APIService, APIService> {
  private final StatusPatches patches;
  private final ApiWriter writer;
  private final Watches watches;
  private final Events events;
  private final ApiMeters meters;

  ConditionsDependent(
      ApiConnection api, ApiWriter writer, Watches watches, Events events, ApiMeters meters) {
    super("conditions");
    this.patches = new StatusPatches(api.client());
    this.writer = writer;
    this.watches = watches;
    this.events = events;
    this.meters = meters;
  }

  @Override
  public Class<APIService> resourceType() {
    return APIService.class;
  }

  @Override
  public Optional<APIService> getSecondaryResource(
      APIService primary, Context<APIService> context) {
    return Optional.of(primary);
  }

  @Override
  protected Optional<APIService> selectTargetSecondaryResource(
      Set<APIService> candidates, APIService primary, Context<APIService> context) {
    return Optional.of(primary);
  }

  /** The object itself stays as it is; {@link WantedConditions} says what changes in its status. */
  @Override
  protected APIService desired(APIService primary, Context<APIService> context) {
    return primary;
  }

  @Override
  public Result<APIService> match(
      APIService actual, APIService primary, Context<APIService> context) {
    WantedConditions wanted = Model.get(context, WantedConditions.class);
    Api api = new Api(actual);
    return Result.nonComputed(wanted.ownAreIn(api) && wanted.availableMissingFrom(api).isEmpty());
  }

  @Override
  public APIService update(
      APIService actual, APIService desired, APIService primary, Context<APIService> context) {
    WantedConditions wanted = Model.get(context, WantedConditions.class);
    Api api = new Api(actual);
    APIService latest =
        wanted
            .availableMissingFrom(api)
            .map(available -> watches.remember(patches.applyAvailable(actual, available)))
            .orElse(actual);
    if (wanted.ownAreIn(api)) {
      return latest;
    }
    return wanted.own().isEmpty()
        ? writer.removeConditions(actual, ApiNames.OWN_CONDITIONS)
        : watches.remember(patches.applyOwn(actual, wanted.own()));
  }

  @Override
  protected void onUpdated(
      APIService primary, APIService updated, APIService actual, Context<APIService> context) {
    for (Transition transition : Transition.between(new Api(actual), new Api(updated))) {
      String reason = transition.to().reason();
      meters.transition(updated.getMetadata().getName(), transition.type(), reason);
      if (transition.isWarning()) {
        events.warn(
            updated,
            new Problem(reason, transition.type(), Problem.Severity.WARNING, transition.message()));
      } else if (transition.isRecovery()) {
        events.inform(updated, reason, transition.message());
      }
    }
  }

  @Override
  protected void onCreated(APIService primary, APIService created, Context<APIService> context) {
    throw new IllegalStateException("Portico creates no APIService");
  }
}

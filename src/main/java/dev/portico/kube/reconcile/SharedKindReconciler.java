package dev.portico.kube.reconcile;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.Ignore;
import io.javaoperatorsdk.operator.api.reconciler.Reconciler;
import io.javaoperatorsdk.operator.api.reconciler.UpdateControl;
import io.javaoperatorsdk.operator.processing.event.ResourceID;
import io.quarkiverse.operatorsdk.runtime.QuarkusConfigurationService;
import io.quarkiverse.operatorsdk.runtime.QuarkusControllerConfiguration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;

/**
 * A reconciler for a kind that is only partly Portico's, which manages its finalizer itself and so
 * must also be given objects that are being deleted.
 */
@Ignore
public abstract class SharedKindReconciler<P extends HasMetadata> implements Reconciler<P> {
  private static final Executor AFTER_THIS_PASS =
      CompletableFuture.delayedExecutor(200, TimeUnit.MILLISECONDS, Runnable::run);

  protected abstract UpdateControl<P> reconcilePresent(P primary, Context<P> context);

  @Override
  public final UpdateControl<P> reconcile(P primary, Context<P> context) {
    if (!context.isPrimaryResourceDeleted()) {
      return reconcilePresent(primary, context);
    }
    // After this pass the SDK forgets the name, even if a new object has taken it meanwhile.
    ResourceID id = ResourceID.fromResource(primary);
    var source = context.eventSourceRetriever().getControllerEventSource();
    AFTER_THIS_PASS.execute(() -> source.get(id).ifPresent(source::onAdd));
    return UpdateControl.noUpdate();
  }

  /**
   * The configuration to register any reconciler with. The Quarkus extension drops the annotation's
   * triggerReconcilerOnAllEvents, and its workflow factory rejects what the SDK's overrider builds,
   * so for a shared kind the flag is set in a subclass.
   */
  public static <P extends HasMetadata> QuarkusControllerConfiguration<P> configurationOf(
      Reconciler<P> reconciler, QuarkusConfigurationService service) {
    QuarkusControllerConfiguration<P> base = service.getConfigurationFor(reconciler);
    if (!(reconciler instanceof SharedKindReconciler)) {
      return base;
    }
    QuarkusControllerConfiguration<P> configuration =
        new QuarkusControllerConfiguration<>(
            base.getInformerConfig(),
            base.getName(),
            base.isGenerationAware(),
            base.getAssociatedReconcilerClassName(),
            base.getRetry(),
            base.getRateLimiter(),
            base.maxReconciliationInterval().orElseThrow(),
            base.getFinalizerName(),
            base.fieldManager(),
            base.getWorkflow(),
            base.getResourceTypeName(),
            base.getResourceClass()) {
          @Override
          public boolean triggerReconcilerOnAllEvents() {
            return true;
          }
        };
    configuration.setParent(service);
    return configuration;
  }
}

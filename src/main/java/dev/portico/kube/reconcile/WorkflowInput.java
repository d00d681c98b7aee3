package dev.portico.kube.reconcile;

import io.javaoperatorsdk.operator.api.reconciler.Context;
import java.util.Optional;

/** Hands what a reconciler has decided to the dependents of its workflow. */
public final class WorkflowInput {
  private WorkflowInput() {}

  public static void put(Context<?> context, Record model) {
    context.managedWorkflowAndDependentResourceContext().put(model.getClass(), model);
  }

  public static <T extends Record> T get(Context<?> context, Class<T> type) {
    return context.managedWorkflowAndDependentResourceContext().getMandatory(type, type);
  }

  public static <T extends Record> Optional<T> find(Context<?> context, Class<T> type) {
    return context.managedWorkflowAndDependentResourceContext().get(type, type);
  }
}

package dev.portico.operator.loadbalancer.gcp;

import dev.portico.kube.client.ApiFailure;
import dev.portico.kube.reconcile.IndependentWrites;
import dev.portico.kube.reconcile.WorkflowInput;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Supplier;

/**
 * The writes that the API server refused in one run of a workflow. They are thrown only after the
 * run: at an exception the SDK skips the rest of a bulk dependent and all that depends on it, so
 * one tenant's object would hold up the others.
 */
record RefusedWrites(Queue<RuntimeException> refusals) {
  /** Runs a workflow, and then throws what was refused in it. */
  static <T> T throwAfter(Context<?> context, Supplier<T> workflow) {
    RefusedWrites refused = new RefusedWrites(new ConcurrentLinkedQueue<>());
    WorkflowInput.put(context, refused);
    T result = workflow.get();
    IndependentWrites.forEach(
        refused.refusals,
        refusal -> {
          throw refusal;
        });
    return result;
  }

  /** Makes one write. A bug or an interruption is thrown at once. */
  static void attempt(Context<?> context, Runnable write) {
    try {
      write.run();
    } catch (RuntimeException e) {
      if (ApiFailure.causeOf(e).isEmpty() || Thread.currentThread().isInterrupted()) {
        throw e;
      }
      WorkflowInput.get(context, RefusedWrites.class).refusals.add(e);
    }
  }
}

package dev.portico.kube.reconcile;

import dev.portico.kube.client.ApiFailure;
import dev.portico.kube.client.FailureKind;
import java.util.List;
import java.util.function.Consumer;

/**
 * Runs independent writes so that one that the API server refuses holds up no other. The first
 * refusal is thrown at the end. Anything else, such as a bug or an interruption, is thrown at once.
 */
public final class IndependentWrites {
  private IndependentWrites() {}

  public static void all(Runnable... steps) {
    forEach(List.of(steps), Runnable::run);
  }

  public static <T> void forEach(Iterable<T> objects, Consumer<? super T> write) {
    RuntimeException refusal = null;
    for (T object : objects) {
      try {
        write.accept(object);
      } catch (RuntimeException e) {
        if (ApiFailure.causeOf(e).isEmpty() || ReconcileErrors.isInterruption(e)) {
          throw e;
        }
        // A conflict is not logged, so it must not hide a lasting refusal.
        if (refusal == null || ApiFailure.is(FailureKind.CONFLICT, refusal)) {
          refusal = e;
        }
      }
    }
    if (refusal != null) {
      throw refusal;
    }
  }
}

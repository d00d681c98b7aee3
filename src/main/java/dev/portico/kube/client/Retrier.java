package dev.portico.kube.client;

import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.Optional;

/**
 * The retry layer. While the cause is shared (back-pressure or an outage) it waits and repeats
 * without end. A failure that is the request's own goes back to the caller, who can report it. It
 * runs on the caller's thread, so an interrupt withdraws the request.
 */
final class Retrier implements AutoCloseable {
  private static final int TRIES_WHILE_SERVER_IS_UP = 3;
  private static final Backoff UNHINTED =
      new Backoff(Duration.ofMillis(500), Duration.ofSeconds(30));

  /** Makes it safe to send a request again whose result is unknown, or throws. */
  interface Check {
    Check NONE = failure -> {};

    void beforeRepeat(ApiFailure failure) throws InterruptedException;
  }

  private final Gate gate;
  private final Outages outages;
  private final MeterRegistry metrics;

  <T> Retrier(
      int requestsPerSecond,
      ApiRequest probeRequest,
      Attempt.Call<T> probe,
      MeterRegistry metrics) {
    this.metrics = metrics;
    this.gate = new Gate(requestsPerSecond, metrics);
    this.outages = new Outages(gate, () -> probe(probeRequest, probe), metrics);
  }

  <T> Attempt<T> execute(ApiRequest request, Attempt.Call<T> call, Check check)
      throws InterruptedException {
    if (request.renewsLease()) {
      return once(request, call);
    }
    int ownFailures = 0;
    for (int tries = 1; ; tries++) {
      gate.pass(request.resource());
      int epoch = outages.epoch();
      Attempt<T> attempt = counted(request, call);
      if (!(attempt instanceof Attempt.Failed<T> failed)) {
        return attempt;
      }
      ApiFailure failure = failed.failure();
      heed(request.resource(), failure, tries);
      if (failure.outcome() != Outcome.THROTTLED && failure.outcome() != Outcome.UNAVAILABLE) {
        return attempt;
      }
      gate.awaitOpen();
      if (failure.mayBeOutage() && failure.hint().isEmpty() && outages.epoch() == epoch) {
        if (++ownFailures == TRIES_WHILE_SERVER_IS_UP) {
          return attempt;
        }
        Threads.sleep(UNHINTED.after(ownFailures));
      }
      if (failure.mayHaveApplied()) {
        check.beforeRepeat(failure);
      }
    }
  }

  /** Lets a failure hold back the requests that it concerns, whichever thread makes them. */
  void heed(String resource, ApiFailure failure, int tries) {
    if (failure.hint().isPresent()) {
      gate.hold(resource, Backoff.atLeast(failure.hint().get()));
    } else if (failure.outcome() == Outcome.THROTTLED) {
      gate.hold(resource, UNHINTED.after(tries));
    }
    if (failure.mayBeOutage()) {
      outages.suspect(failure);
    }
  }

  @Override
  public void close() {
    outages.close();
  }

  private <T> Attempt<T> once(ApiRequest request, Attempt.Call<T> call)
      throws InterruptedException {
    if (!gate.heldFor(request.resource()).isZero()) {
      return new Attempt.Failed<>(
          ApiFailure.of(Outcome.THROTTLED, "the API server asked for a pause"), Optional.empty());
    }
    Attempt<T> attempt = counted(request, call);
    if (attempt instanceof Attempt.Failed<T> failed) {
      heed(request.resource(), failed.failure(), 1);
    }
    return attempt;
  }

  private Optional<ApiFailure> probe(ApiRequest request, Attempt.Call<?> call)
      throws InterruptedException {
    Threads.sleep(gate.heldFor(request.resource()));
    if (!(counted(request, call) instanceof Attempt.Failed<?> failed)) {
      return Optional.empty();
    }
    failed.failure().hint().ifPresent(hint -> gate.hold(request.resource(), Backoff.atLeast(hint)));
    return Optional.of(failed.failure())
        .filter(failure -> failure.outcome() == Outcome.UNAVAILABLE);
  }

  private <T> Attempt<T> counted(ApiRequest request, Attempt.Call<T> call)
      throws InterruptedException {
    Attempt<T> attempt = call.run();
    String outcome =
        attempt instanceof Attempt.Failed<T> failed ? failed.failure().outcome().label() : "ok";
    metrics.counter("portico.api.requests", "verb", request.verb(), "outcome", outcome).increment();
    return attempt;
  }
}

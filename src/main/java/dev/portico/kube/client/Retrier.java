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

  /** Renewals are held back by no other request's failure, and hold back none. */
  private static final String RENEWALS = "lease renewals";

  /** The server may ask for 32 s, by when an agent's Lease has expired four times over. */
  private static final Duration RENEWAL_PAUSE = Duration.ofSeconds(1);

  /** Makes it safe to send a request again whose result is unknown, or throws. */
  interface Check {
    Check NONE = failure -> {};

    void beforeRepeat(ApiFailure failure) throws InterruptedException;
  }

  private final RequestThrottle throttle;
  private final OutageDetector outages;
  private final MeterRegistry metrics;

  <T> Retrier(
      int requestsPerSecond,
      ApiRequest probeRequest,
      RequestResult.Call<T> probe,
      MeterRegistry metrics) {
    this.metrics = metrics;
    this.throttle = new RequestThrottle(requestsPerSecond, metrics);
    this.outages = new OutageDetector(throttle, () -> probe(probeRequest, probe), metrics);
  }

  <T> RequestResult<T> execute(ApiRequest request, RequestResult.Call<T> call, Check check)
      throws InterruptedException {
    if (request.renewsLease()) {
      return once(request, call);
    }
    int ownFailures = 0;
    for (int tries = 1; ; tries++) {
      throttle.acquire(request.resource());
      int epoch = outages.epoch();
      RequestResult<T> attempt = counted(request, call);
      if (!(attempt instanceof RequestResult.Failed<T> failed)) {
        return attempt;
      }
      ApiFailure failure = failed.failure();
      backOff(request.resource(), failure, tries);
      if (failure.kind() != FailureKind.THROTTLED && failure.kind() != FailureKind.UNAVAILABLE) {
        return attempt;
      }
      throttle.awaitOpen();
      if (failure.mayBeOutage() && failure.retryAfter().isEmpty() && outages.epoch() == epoch) {
        if (++ownFailures == TRIES_WHILE_SERVER_IS_UP) {
          return attempt;
        }
        DaemonThreads.sleep(UNHINTED.after(ownFailures));
      }
      if (failure.mayHaveApplied()) {
        check.beforeRepeat(failure);
      }
    }
  }

  /** Lets a failure hold back the requests that it concerns, whichever thread makes them. */
  void backOff(String resource, ApiFailure failure, int tries) {
    if (failure.retryAfter().isPresent()) {
      throttle.hold(resource, Backoff.atLeast(failure.retryAfter().get()));
    } else if (failure.kind() == FailureKind.THROTTLED) {
      throttle.hold(resource, UNHINTED.after(tries));
    }
    if (failure.mayBeOutage()) {
      outages.suspect(failure);
    }
  }

  int outageEpoch() {
    return outages.epoch();
  }

  @Override
  public void close() {
    outages.close();
  }

  private <T> RequestResult<T> once(ApiRequest request, RequestResult.Call<T> call)
      throws InterruptedException {
    if (!throttle.heldFor(RENEWALS).isZero()) {
      return new RequestResult.Failed<>(
          ApiFailure.of(FailureKind.THROTTLED, "the API server asked for a pause"),
          Optional.empty());
    }
    RequestResult<T> attempt = counted(request, call);
    if (attempt instanceof RequestResult.Failed<T> failed) {
      ApiFailure failure = failed.failure();
      if (failure.retryAfter().isPresent() || failure.kind() == FailureKind.THROTTLED) {
        throttle.hold(RENEWALS, RENEWAL_PAUSE);
      }
      if (failure.mayBeOutage()) {
        outages.suspect(failure);
      }
    }
    return attempt;
  }

  private Optional<ApiFailure> probe(ApiRequest request, RequestResult.Call<?> call)
      throws InterruptedException {
    DaemonThreads.sleep(throttle.heldFor(request.resource()));
    if (!(counted(request, call) instanceof RequestResult.Failed<?> failed)) {
      return Optional.empty();
    }
    failed
        .failure()
        .retryAfter()
        .ifPresent(hint -> throttle.hold(request.resource(), Backoff.atLeast(hint)));
    return Optional.of(failed.failure())
        .filter(failure -> failure.kind() == FailureKind.UNAVAILABLE);
  }

  private <T> RequestResult<T> counted(ApiRequest request, RequestResult.Call<T> call)
      throws InterruptedException {
    RequestResult<T> attempt = call.run();
    String outcome =
        attempt instanceof RequestResult.Failed<T> failed ? failed.failure().kind().label() : "ok";
    metrics.counter("portico.api.requests", "verb", request.verb(), "outcome", outcome).increment();
    return attempt;
  }
}

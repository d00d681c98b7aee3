package dev.portico.kube.client;

import io.fabric8.kubernetes.client.KubernetesClientException;
import io.javaoperatorsdk.operator.AggregatedOperatorException;
import java.time.Duration;
import java.util.Optional;
import java.util.TreeMap;

/**
 * A classified failure.
 *
 * @param retryAfter the least time to wait, if the server named one
 * @param mayBeOutage whether it looks as if the server or its storage is down for everyone
 * @param mayHaveApplied whether a write could have happened all the same
 * @param message for people only
 */
public record ApiFailure(
    FailureKind kind,
    Optional<Duration> retryAfter,
    boolean mayBeOutage,
    boolean mayHaveApplied,
    String message) {

  public static ApiFailure of(FailureKind outcome, String message) {
    return new ApiFailure(outcome, Optional.empty(), false, false, message);
  }

  /** The failure behind an exception, however the client or the SDK wrapped it. */
  public static Optional<ApiFailure> causeOf(Throwable thrown) {
    for (Throwable cause = thrown; cause != null; cause = cause.getCause()) {
      if (cause instanceof ApiException api) {
        return Optional.of(api.failure());
      }
      if (cause instanceof AggregatedOperatorException several) {
        return new TreeMap<>(several.getAggregatedExceptions())
            .values().stream().flatMap(one -> causeOf(one).stream()).findFirst();
      }
      // Only 404 and 409 reach the client as responses; see RetryingHttpClient.
      if (cause instanceof KubernetesClientException client && client.getStatus() != null) {
        return Optional.of(FailureClassifier.status("", client.getStatus()));
      }
    }
    return Optional.empty();
  }

  /** For a log: the failure's message, or else the exception itself. */
  public static String describe(Throwable thrown) {
    return causeOf(thrown).map(ApiFailure::message).orElse(thrown.toString());
  }

  public static boolean is(FailureKind outcome, Throwable thrown) {
    return causeOf(thrown).filter(failure -> failure.kind() == outcome).isPresent();
  }
}

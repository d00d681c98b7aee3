package dev.portico.kube.client;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.Status;
import io.fabric8.kubernetes.api.model.StatusDetails;
import java.net.ConnectException;
import java.net.UnknownHostException;
import java.security.cert.CertificateException;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Turns whatever came back into an {@link ApiFailure}. A known reason decides, then the code. */
public final class FailureClassifier {
  static final Duration MAX_HINT = Duration.ofSeconds(60);
  private static final Duration SERVER_TIMEOUT_HINT = Duration.ofSeconds(2);

  private static final Map<String, FailureKind> BY_REASON =
      Map.ofEntries(
          Map.entry("NotFound", FailureKind.NOT_FOUND),
          Map.entry("AlreadyExists", FailureKind.ALREADY_EXISTS),
          Map.entry("Conflict", FailureKind.CONFLICT),
          Map.entry("Expired", FailureKind.EXPIRED),
          Map.entry("Gone", FailureKind.EXPIRED),
          Map.entry("TooManyRequests", FailureKind.THROTTLED),
          Map.entry("ServerTimeout", FailureKind.UNAVAILABLE),
          Map.entry("Timeout", FailureKind.UNAVAILABLE),
          Map.entry("ServiceUnavailable", FailureKind.UNAVAILABLE),
          Map.entry("InternalError", FailureKind.UNAVAILABLE),
          Map.entry("Unauthorized", FailureKind.FORBIDDEN),
          Map.entry("Forbidden", FailureKind.FORBIDDEN),
          Map.entry("Invalid", FailureKind.INVALID),
          Map.entry("BadRequest", FailureKind.INVALID));

  private FailureClassifier() {}

  /** For a Status without headers, as in a watch's ERROR event. */
  public static ApiFailure status(String verb, Status status) {
    return response(verb, requireNonNullElse(status.getCode(), 500), status, null);
  }

  public static ApiFailure response(
      String verb, int code, @Nullable Status status, @Nullable String retryAfter) {
    Optional<Status> body = Optional.ofNullable(status);
    Optional<StatusDetails> details = body.map(Status::getDetails);
    String reason = body.map(Status::getReason).orElse("");
    String message = body.map(Status::getMessage).orElse("the API server answered " + code);

    FailureKind outcome = outcome(verb, code, reason, details);
    boolean serverTimeout = reason.equals("ServerTimeout");
    Optional<Duration> hint =
        code == 429 || code >= 500
            ? hint(retryAfter, details)
                .or(() -> Optional.of(SERVER_TIMEOUT_HINT).filter(unused -> serverTimeout))
            : Optional.empty();

    boolean unavailable = outcome == FailureKind.UNAVAILABLE;
    // A hinted 503 is a server turning requests away before it looks at them.
    boolean turnedAway = code == 503 && hint.isPresent();
    return new ApiFailure(
        outcome,
        hint,
        unavailable && (serverTimeout || hint.isEmpty()),
        unavailable && !turnedAway,
        message);
  }

  /** For a request that got no response. */
  public static ApiFailure exception(Throwable thrown) {
    boolean neverSent = false;
    Throwable root = thrown;
    for (Throwable cause = thrown; cause != null; cause = cause.getCause()) {
      if (cause instanceof CertificateException) {
        return ApiFailure.of(
            FailureKind.FORBIDDEN,
            "the API server's certificate is not trusted: " + cause.getMessage());
      }
      neverSent |= cause instanceof ConnectException || cause instanceof UnknownHostException;
      root = cause;
    }
    String message = requireNonNullElse(root.getMessage(), root.getClass().getSimpleName());
    return new ApiFailure(FailureKind.UNAVAILABLE, Optional.empty(), true, !neverSent, message);
  }

  private static FailureKind outcome(
      String verb, int code, String reason, Optional<StatusDetails> details) {
    if (code == 429) {
      return FailureKind.THROTTLED;
    }
    if (hasCause(details, "ResourceVersionTooLarge")) {
      return FailureKind.EXPIRED;
    }
    // A 403, but not about RBAC: whatever asked for the write is about to be deleted too.
    if (hasCause(details, "NamespaceTerminating")) {
      return FailureKind.CONFLICT;
    }
    FailureKind byCode =
        switch (code) {
          case 401, 403 -> FailureKind.FORBIDDEN;
          case 404 -> FailureKind.NOT_FOUND;
          case 408 -> FailureKind.UNAVAILABLE;
          case 409 ->
              verb.equals(ApiRequest.CREATE) ? FailureKind.ALREADY_EXISTS : FailureKind.CONFLICT;
          case 410 -> FailureKind.EXPIRED;
          default -> code >= 500 ? FailureKind.UNAVAILABLE : FailureKind.INVALID;
        };
    return BY_REASON.getOrDefault(reason, byCode);
  }

  private static boolean hasCause(Optional<StatusDetails> details, String reason) {
    return details.stream()
        .flatMap(some -> some.getCauses().stream())
        .anyMatch(cause -> reason.equals(cause.getReason()));
  }

  private static Optional<Duration> hint(@Nullable String header, Optional<StatusDetails> details) {
    double fromHeader =
        header != null && header.strip().matches("\\d+") ? Double.parseDouble(header) : 0;
    int fromBody = details.map(StatusDetails::getRetryAfterSeconds).orElse(0);
    long seconds = (long) Math.min(Math.max(fromHeader, fromBody), (double) MAX_HINT.toSeconds());
    return seconds > 0 ? Optional.of(Duration.ofSeconds(seconds)) : Optional.empty();
  }
}

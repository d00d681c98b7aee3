package dev.portico.kube.client;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Status;
import io.fabric8.kubernetes.api.model.StatusBuilder;
import io.fabric8.kubernetes.api.model.StatusDetailsBuilder;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.javaoperatorsdk.operator.AggregatedOperatorException;
import java.io.IOException;
import java.net.ConnectException;
import java.net.URI;
import java.security.cert.CertificateException;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FailureClassifierTest {
  private static Status status(int code, String reason, int retryAfterSeconds, String cause) {
    StatusDetailsBuilder details =
        new StatusDetailsBuilder().withRetryAfterSeconds(retryAfterSeconds);
    if (cause != null) {
      details.addNewCause().withReason(cause).endCause();
    }
    return new StatusBuilder()
        .withCode(code)
        .withReason(reason)
        .withMessage("not found: conflict, forbidden")
        .withDetails(details.build())
        .build();
  }

  @ParameterizedTest
  @CsvSource({
    "get, 400, INVALID",
    "get, 401, FORBIDDEN",
    "get, 403, FORBIDDEN",
    "get, 404, NOT_FOUND",
    "get, 405, INVALID",
    "create, 409, ALREADY_EXISTS",
    "update, 409, CONFLICT",
    "list, 410, EXPIRED",
    "patch, 413, INVALID",
    "patch, 415, INVALID",
    "patch, 422, INVALID",
    "get, 429, THROTTLED",
    "get, 500, UNAVAILABLE",
    "get, 502, UNAVAILABLE",
    "get, 503, UNAVAILABLE",
    "get, 504, UNAVAILABLE"
  })
  void withoutAStatusTheCodeDecides(String verb, int code, FailureKind outcome) {
    assertThat(FailureClassifier.response(verb, code, null, null).kind()).isEqualTo(outcome);
  }

  @ParameterizedTest
  @CsvSource({
    "409, AlreadyExists, , ALREADY_EXISTS",
    "409, Conflict, , CONFLICT",
    "410, Gone, , EXPIRED",
    "410, Expired, , EXPIRED",
    "500, ServerTimeout, , UNAVAILABLE",
    "500, StorageReadError, , UNAVAILABLE",
    "500, '', , UNAVAILABLE",
    "500, Forbidden, , FORBIDDEN",
    "429, Forbidden, , THROTTLED",
    "504, Timeout, , UNAVAILABLE",
    "504, Timeout, ResourceVersionTooLarge, EXPIRED",
    "403, Forbidden, NamespaceTerminating, CONFLICT",
    "422, SomethingNew, , INVALID"
  })
  void aKnownReasonDecidesAndTheMessageNever(
      int code, String reason, String cause, FailureKind outcome) {
    assertThat(FailureClassifier.status("patch", status(code, reason, 0, cause)).kind())
        .isEqualTo(outcome);
  }

  @ParameterizedTest
  @CsvSource({
    "429, '', 3, 0, 3",
    "429, '', , 4, 4",
    "503, '', 2, 5, 5",
    "503, '', 7, 5, 7",
    "429, '', 99999999999999999999, 0, 60",
    "500, ServerTimeout, , 0, 2",
    "500, ServerTimeout, 1, 0, 1",
    "429, '', soon, 0, ",
    "429, '', -1, -1, ",
    "500, '', , 0, ",
    "409, AlreadyExists, 1, 1, "
  })
  void theHintIsTheLargerOfHeaderAndBodyClamped(
      int code, String reason, String header, int details, Integer seconds) {
    assertThat(
            FailureClassifier.response("get", code, status(code, reason, details, null), header)
                .retryAfter())
        .isEqualTo(Optional.ofNullable(seconds).map(Duration::ofSeconds));
  }

  @ParameterizedTest
  @CsvSource({
    "500, '', , true, true",
    "500, ServerTimeout, 2, true, true",
    "504, Timeout, , true, true",
    "503, '', 1, false, false",
    "429, '', , false, false",
    "422, Invalid, , false, false"
  })
  void outagesAndUnknownResultsAreMarked(
      int code, String reason, String header, boolean mayBeOutage, boolean mayHaveApplied) {
    assertThat(FailureClassifier.response("create", code, status(code, reason, 0, null), header))
        .extracting(ApiFailure::mayBeOutage, ApiFailure::mayHaveApplied)
        .containsExactly(mayBeOutage, mayHaveApplied);
  }

  @Test
  void onlyAConnectionThatWasNeverMadeCannotHaveWritten() {
    assertThat(
            FailureClassifier.exception(new IOException(new ConnectException())).mayHaveApplied())
        .isFalse();
    assertThat(FailureClassifier.exception(new TimeoutException()))
        .extracting(ApiFailure::kind, ApiFailure::mayHaveApplied)
        .containsExactly(FailureKind.UNAVAILABLE, true);
    assertThat(FailureClassifier.exception(new IOException(new CertificateException())).kind())
        .isEqualTo(FailureKind.FORBIDDEN);
  }

  @Test
  void aFailureIsFoundBehindTheSdksWrappers() {
    Exception conflict = new KubernetesClientException(status(409, "Conflict", 0, null));

    assertThat(
            ApiFailure.causeOf(
                    new AggregatedOperatorException("workflow", Map.of("table", conflict)))
                .map(ApiFailure::kind))
        .contains(FailureKind.CONFLICT);
    assertThat(ApiFailure.causeOf(new IllegalStateException("a bug"))).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "GET, /api/v1/secrets?limit=500, list, secrets",
    "GET, /api/v1/namespaces/a/pods?watch=true, watch, pods",
    "GET, /api/v1/namespaces/a, get, namespaces",
    "POST, /api/v1/namespaces/a/events, create, events",
    "PATCH, /apis/networking.k8s.io/v1/namespaces/a/ingresses/b/status, patch,"
        + " ingresses.networking.k8s.io",
    "DELETE, /k8s/clusters/c/apis/portico.dev/v1alpha1/loadbalancers/namespaces, delete,"
        + " loadbalancers.portico.dev"
  })
  void aRequestIsKnownByVerbAndResource(String method, String uri, String verb, String resource) {
    assertThat(ApiRequest.of(method, URI.create(uri))).isEqualTo(new ApiRequest(verb, resource));
  }

  @Test
  void waitsAreJitteredCappedAndNeverShorterThanAHint() {
    Backoff backoff = new Backoff(Duration.ofSeconds(1), Duration.ofSeconds(30));

    assertThat(Stream.generate(() -> backoff.after(Integer.MAX_VALUE)).limit(100).distinct())
        .hasSizeGreaterThan(1)
        .allSatisfy(
            wait -> assertThat(wait).isBetween(Duration.ofSeconds(15), Duration.ofSeconds(30)));
    assertThat(Stream.generate(() -> Backoff.atLeast(Duration.ofSeconds(4))).limit(100).distinct())
        .hasSizeGreaterThan(1)
        .allSatisfy(
            wait -> assertThat(wait).isBetween(Duration.ofSeconds(4), Duration.ofSeconds(5)));
  }
}

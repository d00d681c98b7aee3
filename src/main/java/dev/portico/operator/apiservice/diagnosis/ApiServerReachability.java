package dev.portico.operator.apiservice.diagnosis;

import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * What to say when a backend answers Portico, and the API server says that it does not answer.
 * Either may just be behind the other, so it counts only once both have had time to look again.
 *
 * @param reachable the condition to show for now
 * @param probeAt when a further probe would settle the matter
 */
public record ApiServerReachability(ConditionValue reachable, Optional<Instant> probeAt) {
  /** Portico's write wakes the API server's controller, whose probe takes at most 6 s. */
  static final Duration GRACE = Duration.ofSeconds(10);

  private static final Pattern BAD_STATUS = Pattern.compile("bad status from \\S+ (\\d{3})");

  public static ApiServerReachability of(AggregatedApi api, ApiServiceDiagnosis diagnosis) {
    ApiServerReachability none = new ApiServerReachability(diagnosis.reachable(), Optional.empty());
    Optional<ConditionValue> theirs =
        api.conditionValue(ApiServiceNames.AVAILABLE)
            .filter(value -> value.reason().equals(AvailableCondition.PROBE_FAILED))
            .filter(value -> api.otherWriterOfAvailable().isPresent())
            .filter(
                value -> !(diagnosis.certificate().fails() && value.message().contains("x509")));
    if (!diagnosis.reachable().holds() || theirs.isEmpty()) {
      return none;
    }
    ApiServerReachability declared =
        new ApiServerReachability(explain(theirs.get()), Optional.empty());
    Optional<ConditionValue> shown = api.conditionValue(ApiServiceNames.REACHABLE);
    if (shown.isPresent() && !shown.get().holds()) {
      boolean alreadyReported =
          shown.get().has(ApiServiceReason.UNREACHABLE_FROM_API_SERVER)
              || shown.get().has(ApiServiceReason.API_SERVER_REJECTED);
      return alreadyReported ? declared : none;
    }
    Instant due =
        Stream.of(ApiServiceNames.AVAILABLE, ApiServiceNames.REACHABLE)
            .flatMap(type -> api.since(type).stream())
            .max(Instant::compareTo)
            .orElse(Instant.EPOCH)
            .plus(GRACE);
    return diagnosis.endpoints().stream().anyMatch(each -> each.result().at().isBefore(due))
        ? new ApiServerReachability(diagnosis.reachable(), Optional.of(due))
        : declared;
  }

  // The API server's message names a random endpoint, so it is not quoted.
  private static ConditionValue explain(ConditionValue theirs) {
    Matcher status = BAD_STATUS.matcher(theirs.message());
    return status.find()
        ? ApiServiceReason.API_SERVER_REJECTED.because(
            "The backend answers Portico, but gives the API server HTTP " + status.group(1))
        : ApiServiceReason.UNREACHABLE_FROM_API_SERVER.because(
            "The backend answers Portico, but not the API server");
  }
}

package dev.portico.apiservice.plan;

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
 * @param reachable the verdict to show for now
 * @param probeAt when a further probe would settle the matter
 */
public record Disagreement(Verdict reachable, Optional<Instant> probeAt) {
  /** Portico's write wakes the API server's controller, whose probe takes at most 6 s. */
  static final Duration GRACE = Duration.ofSeconds(10);

  private static final Pattern BAD_STATUS = Pattern.compile("bad status from \\S+ (\\d{3})");

  public static Disagreement weigh(Api api, Diagnosis diagnosis) {
    Disagreement none = new Disagreement(diagnosis.reachable(), Optional.empty());
    Optional<Verdict> theirs =
        api.verdict(ApiNames.AVAILABLE)
            .filter(verdict -> verdict.reason().equals(Availability.PROBE_FAILED))
            .filter(verdict -> api.otherWriterOfAvailable().isPresent())
            .filter(
                verdict ->
                    !(diagnosis.certificate().fails() && verdict.message().contains("x509")));
    if (!diagnosis.reachable().holds() || theirs.isEmpty()) {
      return none;
    }
    Disagreement declared = new Disagreement(explain(theirs.get()), Optional.empty());
    Optional<Verdict> shown = api.verdict(ApiNames.REACHABLE);
    if (shown.isPresent() && !shown.get().holds()) {
      boolean standing =
          shown.get().has(ApiReason.UNREACHABLE_FROM_API_SERVER)
              || shown.get().has(ApiReason.API_SERVER_REJECTED);
      return standing ? declared : none;
    }
    Instant due =
        Stream.of(ApiNames.AVAILABLE, ApiNames.REACHABLE)
            .flatMap(type -> api.since(type).stream())
            .max(Instant::compareTo)
            .orElse(Instant.EPOCH)
            .plus(GRACE);
    return diagnosis.endpoints().stream().anyMatch(each -> each.reading().at().isBefore(due))
        ? new Disagreement(diagnosis.reachable(), Optional.of(due))
        : declared;
  }

  // The API server's message names a random endpoint, so it is not quoted.
  private static Verdict explain(Verdict theirs) {
    Matcher status = BAD_STATUS.matcher(theirs.message());
    return status.find()
        ? ApiReason.API_SERVER_REJECTED.because(
            "The backend answers Portico, but gives the API server HTTP " + status.group(1))
        : ApiReason.UNREACHABLE_FROM_API_SERVER.because(
            "The backend answers Portico, but not the API server");
  }
}

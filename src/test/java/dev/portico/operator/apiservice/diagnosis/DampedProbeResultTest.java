package dev.portico.operator.apiservice.diagnosis;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DampedProbeResultTest {
  private static final ProbeTiming PACE =
      new ProbeTiming(Duration.ofSeconds(30), Duration.ofSeconds(5), 2, 3);

  /** A dot is a good reading, r and t are failures, and ? is no belief. */
  @ParameterizedTest
  @CsvSource({
    ".,           .,           30",
    "r,           ?,           1",
    "r.,          ?.,          30",
    "rr,          ?r,          30",
    ".r.r.r,      ......,      1",
    ".rt,         ..t,         30",
    "rrtrtrtt,    ?rrrrrrt,    30",
    "rr..r..,     ?rrrrrr,     1",
    "rr...,       ?rrr.,       30",
    "rr...r,      ?rrr..,      1",
    "rr...rr.,    ?rrr..rr,    30",
    "rr.............rr., ?rrr............rr, 1"
  })
  void aChangeIsBelievedOnceItRepeats(String readings, String beliefs, int nextProbe) {
    DampedProbeResult belief = DampedProbeResult.NONE;
    StringBuilder seen = new StringBuilder();
    for (String letter : readings.split("")) {
      ApiServiceReason reason =
          letter.equals(".") ? ApiServiceReason.REACHABLE : ApiServiceReason.TIMED_OUT;
      belief = belief.after(new ProbeResult(reason, letter, 0, List.of(), Instant.EPOCH), PACE);
      seen.append(belief.confirmed().map(ProbeResult::finding).orElse("?"));
    }
    assertThat(seen).hasToString(beliefs);
    assertThat(belief.untilNextProbe(PACE)).hasSeconds(nextProbe);
  }
}

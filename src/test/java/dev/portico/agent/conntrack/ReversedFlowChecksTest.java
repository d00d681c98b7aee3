package dev.portico.agent.conntrack;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.net.IpAddress;
import dev.portico.net.IpPort;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ReversedFlowChecksTest {
  private static final IpPort SENDER = new IpPort(IpAddress.parse("192.0.2.200").orElseThrow(), 53);

  private final ReversedFlowChecks answers = new ReversedFlowChecks();

  @Test
  void nothingIsLookedForUntilAFlowIsDeleted() {
    assertThat(answers.nextCheck(Instant.EPOCH)).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"false, 6", "true, 61"})
  void theLooksCoverHalfAMinuteAndEndEvenIfTheHostKeepsSending(boolean sending, int expected) {
    Instant now = Instant.EPOCH;
    answers.expect(SENDER, now);

    int looks = 0;
    for (var pause = answers.nextCheck(now); pause.isPresent(); pause = answers.nextCheck(now)) {
      now = now.plus(pause.get());
      assertThat(++looks).isLessThanOrEqualTo(expected);
      assertThat(answers.senders()).containsExactly(SENDER);
      if (sending) {
        answers.found(now);
      }
    }

    assertThat(looks).isEqualTo(expected);
    assertThat(now).isAfter(Instant.EPOCH.plusSeconds(30));
    assertThat(answers.senders()).isEmpty();
  }
}

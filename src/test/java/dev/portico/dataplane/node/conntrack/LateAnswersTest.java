package dev.portico.dataplane.node.conntrack;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.dataplane.node.plan.Ip;
import dev.portico.dataplane.node.plan.IpPort;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LateAnswersTest {
  private static final IpPort SENDER = new IpPort(Ip.parse("192.0.2.200").orElseThrow(), 53);

  private final LateAnswers answers = new LateAnswers();

  @Test
  void nothingIsLookedForUntilAFlowIsDeleted() {
    assertThat(answers.nextLook(Instant.EPOCH)).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"false, 6", "true, 61"})
  void theLooksCoverHalfAMinuteAndEndEvenIfTheHostKeepsSending(boolean sending, int expected) {
    Instant now = Instant.EPOCH;
    answers.expect(SENDER, now);

    int looks = 0;
    for (var pause = answers.nextLook(now); pause.isPresent(); pause = answers.nextLook(now)) {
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

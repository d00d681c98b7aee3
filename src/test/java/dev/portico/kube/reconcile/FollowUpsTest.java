package dev.portico.kube.reconcile;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.problem.ObjectKey;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class FollowUpsTest {
  private final AtomicLong now = new AtomicLong();
  private final FollowUps followUps = new FollowUps(now::get);

  @Test
  void nothingIsPostponedWhileThereIsNoUrgentWrite() {
    assertThat(followUps.postpones(key(0))).isFalse();
    assertThat(followUps.poll()).isEmpty();
  }

  @Test
  void postponedWorkWaitsForAPauseAndThenGoesAFewAtATime() {
    followUps.urgentWrite();
    IntStream.range(0, 6).forEach(i -> assertThat(followUps.postpones(key(i))).isTrue());
    assertThat(followUps.poll()).isEmpty();

    pass(100);
    IntStream.range(0, 4).forEach(i -> assertThat(followUps.poll()).contains(key(i)));
    assertThat(followUps.poll()).isEmpty();
    followUps.passEnded(key(1));
    assertThat(followUps.poll()).contains(key(4));

    pass(1000);
    assertThat(followUps.poll()).as("after turns that never ended").contains(key(5));
  }

  @Test
  void steadyUrgentWritesLetAFewThroughWithNamespacesInTurnAndAllAfterTenSeconds() {
    ObjectKey other = new ObjectKey("bank", "web");
    followUps.urgentWrite();
    IntStream.range(0, 100).forEach(i -> followUps.postpones(key(i)));
    followUps.postpones(other);

    for (ObjectKey expected : List.of(key(0), other, key(1))) {
      pass(199);
      followUps.urgentWrite();
      assertThat(followUps.poll()).isEmpty();
      pass(1);
      assertThat(followUps.poll()).contains(expected);
      assertThat(followUps.postpones(expected)).isFalse();
    }
    pass(9_400);
    followUps.urgentWrite();
    IntStream.range(2, 6).forEach(i -> assertThat(followUps.poll()).contains(key(i)));
  }

  @Test
  void slowPassesHoldUpOnlyTheirOwnNamespace() {
    ObjectKey other = new ObjectKey("bank", "web");
    IntStream.range(0, 9).forEach(i -> followUps.add(key(i)));
    IntStream.range(0, 4)
        .forEach(i -> assertThat(followUps.passBegins(followUps.poll().orElseThrow())).isTrue());
    followUps.add(other);

    pass(5_000);

    assertThat(followUps.poll()).contains(other);
    assertThat(followUps.poll()).isEmpty();
    followUps.passEnded(key(0));
    assertThat(followUps.poll()).contains(key(4));
  }

  private void pass(long millis) {
    now.addAndGet(Duration.ofMillis(millis).toNanos());
  }

  private static ObjectKey key(int number) {
    return new ObjectKey("shop", "web-" + number);
  }
}

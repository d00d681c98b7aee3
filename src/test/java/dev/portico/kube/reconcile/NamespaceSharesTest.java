package dev.portico.kube.reconcile;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.problem.ObjectKey;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class NamespaceSharesTest {
  private final NamespaceShares shares = new NamespaceShares();
  private final List<ObjectKey> triggered = new ArrayList<>();

  @BeforeEach
  void open() {
    shares.open(triggered::add);
  }

  @Test
  void aFullShareHoldsBackOnlyItsOwnNamespaceInOrder() {
    IntStream.range(0, 11)
        .forEach(i -> assertThat(shares.enter(key(i), 1, false)).isEqualTo(i < 8));
    assertThat(shares.enter(new ObjectKey("bank", "web"), 1, false)).isTrue();

    shares.leave(key(3));
    assertThat(triggered).containsExactly(key(8));
    assertThat(shares.enter(key(11), 1, false)).isFalse();
    assertThat(shares.enter(key(8), 1, false)).isTrue();
    assertThat(shares.enter(key(10), 1, true)).isTrue();
  }

  @Test
  void heavyPassesRunOneAtATime() {
    assertThat(shares.enter(key(0), 9, false)).isTrue();
    assertThat(shares.enter(key(1), 9, false)).isFalse();
    assertThat(shares.enter(key(2), 1, false)).isFalse();

    shares.leave(key(0));

    assertThat(triggered).containsExactly(key(1));
  }

  @Test
  void anObjectThatIsDeletedGivesUpItsTurn() {
    IntStream.range(0, 4).forEach(i -> shares.enter(key(i), 8, false));
    shares.forget(key(2));
    shares.leave(key(0));
    shares.forget(key(1));

    assertThat(triggered).containsExactly(key(1), key(3));
  }

  private static ObjectKey key(int number) {
    return new ObjectKey("shop", "web-" + number);
  }
}

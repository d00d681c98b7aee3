package dev.portico.kube.reconcile;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.portico.kube.client.ApiException;
import dev.portico.kube.client.ApiFailure;
import dev.portico.kube.client.FailureKind;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class IndependentWritesTest {
  private final List<String> done = new ArrayList<>();

  private static Runnable failing(FailureKind outcome, String message) {
    return () -> {
      throw new ApiException(ApiFailure.of(outcome, message));
    };
  }

  @Test
  void theFirstRefusalThatIsNoRaceIsThrownAfterEveryStep() {
    assertThatThrownBy(
            () ->
                IndependentWrites.all(
                    failing(FailureKind.CONFLICT, "race"),
                    failing(FailureKind.FORBIDDEN, "policy"),
                    failing(FailureKind.INVALID, "later"),
                    () -> done.add("last")))
        .hasMessage("policy");
    assertThat(done).containsExactly("last");
  }

  @Test
  void aBugEndsTheRun() {
    assertThatThrownBy(() -> IndependentWrites.all(() -> done.get(0), () -> done.add("last")))
        .isInstanceOf(IndexOutOfBoundsException.class);
    assertThat(done).isEmpty();
  }
}

package dev.portico.soak;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.portico.soak.Spec.Backend;
import dev.portico.soak.Spec.KeyPair;
import dev.portico.soak.Spec.Range;
import dev.portico.soak.Spec.Route;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ScheduleTest {
  @Test
  void theSeedDecidesEverything() {
    assertThat(rounds(7)).isEqualTo(rounds(7)).isNotEqualTo(rounds(8));
  }

  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3, 4, 5})
  void eachRoundHasEachFaultOnceAndEndsInTime(long seed) {
    for (Schedule.Round round : rounds(seed).subList(1, 6)) {
      assertThat(actions(round, Fault.class).map(Fault::kind))
          .containsExactlyInAnyOrder(Fault.Kind.values());
      assertThat(round.steps()).allMatch(step -> step.due().compareTo(Schedule.ROUND) < 0);
    }
  }

  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3, 4, 5})
  void noChangeTouchesWhatTheSteadyRequestsUse(long seed) {
    for (Schedule.Round round : rounds(seed).subList(1, 6)) {
      assertThat(actions(round, Change.class))
          .noneMatch(change -> change.deletes() && change.name().equals(Cast.STEADY_INGRESS))
          .noneMatch(change -> change.deletes() && change.name().equals(Cast.STEADY_POOL))
          .extracting(Change::name)
          .doesNotContain(Cast.STEADY_SECRET)
          .doesNotContainAnyElementsOf(Cast.STEADY_SERVICES);
    }
  }

  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3, 4, 5})
  void noServiceIsLeftToHoldADeletedPool(long seed) {
    for (Schedule.Round round : rounds(seed)) {
      Model model = round.model();
      assertThat(model.all(Backend.class).values().stream().flatMap(each -> each.pool().stream()))
          .allMatch(model.all(Range.class)::containsKey);
    }
  }

  @Test
  void theClosingLeavesNothing() {
    assertThat(rounds(1).get(6).model().objects()).isEmpty();
  }

  @Test
  void theShortRunHasEveryKindOfChange() {
    Schedule.Round round = rounds(Options.SHORT_RUN_SEED).get(1);
    List<Change> changes = actions(round, Change.class).toList();

    for (Class<?> kind : List.of(Route.class, Backend.class, KeyPair.class, Range.class)) {
      assertThat(changes.stream().filter(change -> kind.isInstance(change.spec())))
          .as(kind.getSimpleName())
          .extracting(Change::deletes)
          .contains(true, false);
    }
    assertThat(changes).anyMatch(each -> each.spec() instanceof KeyPair pair && pair.broken());
    assertThat(round.model().hasLoner()).isTrue();
  }

  @Test
  void optionsDefaultToTheShortRunAndRefuseNonsense() {
    assertThat(options(Map.of())).isEqualTo(new Options(Options.SHORT_RUN_SEED, Duration.ZERO));
    assertThat(options(Map.of("soak.seed", "random", "soak.minutes", "8")))
        .hasToString("make soak SEED=42 MINUTES=8");
    assertThatThrownBy(() -> options(Map.of("soak.seed", "x"))).hasMessageContaining("SEED");
    assertThatThrownBy(() -> options(Map.of("soak.minutes", "-1"))).hasMessageContaining("MINUTES");
  }

  private static Options options(Map<String, String> properties) {
    return Options.parse(properties::get, () -> 42);
  }

  /** The opening, five rounds and the closing. */
  private static List<Schedule.Round> rounds(long seed) {
    Schedule schedule = new Schedule(seed);
    List<Schedule.Round> rounds = new ArrayList<>(List.of(schedule.opening()));
    IntStream.range(0, 5).forEach(round -> rounds.add(schedule.next()));
    rounds.add(schedule.closing());
    return rounds;
  }

  private static <T> Stream<T> actions(Schedule.Round round, Class<T> kind) {
    return round.steps().stream().map(Step::action).filter(kind::isInstance).map(kind::cast);
  }
}

package dev.portico.soak;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.portico.soak.SoakSpec.Backend;
import dev.portico.soak.SoakSpec.KeyPair;
import dev.portico.soak.SoakSpec.Range;
import dev.portico.soak.SoakSpec.Route;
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
      assertThat(actions(round, InjectedFault.class).map(InjectedFault::kind))
          .containsExactlyInAnyOrder(InjectedFault.Kind.values());
      assertThat(round.steps())
          .isNotEmpty()
          .allMatch(step -> step.due().compareTo(Schedule.ROUND) < 0);
    }
  }

  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3, 4, 5})
  void noChangeTouchesWhatTheSteadyRequestsUse(long seed) {
    for (Schedule.Round round : rounds(seed).subList(1, 6)) {
      assertThat(actions(round, RandomChange.class))
          .isNotEmpty()
          .noneMatch(change -> change.deletes() && change.name().equals(SoakObjects.STEADY_INGRESS))
          .noneMatch(change -> change.deletes() && change.name().equals(SoakObjects.STEADY_POOL))
          .extracting(RandomChange::name)
          .doesNotContain(SoakObjects.STEADY_SECRET)
          .doesNotContainAnyElementsOf(SoakObjects.STEADY_SERVICES);
    }
  }

  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3, 4, 5})
  void noServiceIsLeftToHoldADeletedPool(long seed) {
    int checked = 0;
    for (Schedule.Round round : rounds(seed)) {
      ExpectedState model = round.model();
      for (Backend backend : model.all(Backend.class).values()) {
        if (backend.pool().isPresent()) {
          assertThat(model.all(Range.class)).containsKey(backend.pool().get());
          checked++;
        }
      }
    }
    assertThat(checked).as("Services with a pool").isPositive();
  }

  @Test
  void theTearDownLeavesNothing() {
    assertThat(rounds(1).get(5).model().objects()).isNotEmpty();
    assertThat(rounds(1).get(6).model().objects()).isEmpty();
  }

  @Test
  void theShortRunHasEveryKindOfChange() {
    Schedule.Round round = rounds(SoakOptions.SHORT_RUN_SEED).get(1);
    List<RandomChange> changes = actions(round, RandomChange.class).toList();

    for (Class<?> kind : List.of(Route.class, Backend.class, KeyPair.class, Range.class)) {
      assertThat(changes.stream().filter(change -> kind.isInstance(change.spec())))
          .as(kind.getSimpleName())
          .extracting(RandomChange::deletes)
          .contains(true, false);
    }
    assertThat(changes).anyMatch(each -> each.spec() instanceof KeyPair pair && pair.broken());
    assertThat(round.model().hasDedicatedLoadBalancer()).isTrue();
  }

  @Test
  void optionsDefaultToTheShortRunAndRefuseNonsense() {
    assertThat(options(Map.of()))
        .isEqualTo(new SoakOptions(SoakOptions.SHORT_RUN_SEED, Duration.ZERO));
    assertThat(options(Map.of("soak.seed", "random", "soak.minutes", "8")))
        .hasToString("make soak SEED=42 MINUTES=8");
    assertThatThrownBy(() -> options(Map.of("soak.seed", "x"))).hasMessageContaining("SEED");
    assertThatThrownBy(() -> options(Map.of("soak.minutes", "-1"))).hasMessageContaining("MINUTES");
  }

  private static SoakOptions options(Map<String, String> properties) {
    return SoakOptions.parse(properties::get, () -> 42);
  }

  /** The set-up, five rounds and the tear-down. */
  private static List<Schedule.Round> rounds(long seed) {
    Schedule schedule = new Schedule(seed);
    List<Schedule.Round> rounds = new ArrayList<>(List.of(schedule.setUp()));
    IntStream.range(0, 5).forEach(round -> rounds.add(schedule.next()));
    rounds.add(schedule.tearDown());
    return rounds;
  }

  private static <T> Stream<T> actions(Schedule.Round round, Class<T> kind) {
    return round.steps().stream().map(SoakStep::action).filter(kind::isInstance).map(kind::cast);
  }
}

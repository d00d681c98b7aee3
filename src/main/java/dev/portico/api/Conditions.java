package dev.portico.api;

import static java.util.Objects.requireNonNullElse;

import dev.portico.problem.Problem;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/** Builds an object's next conditions, keeping the transition times of those that did not flip. */
public final class Conditions {
  private static final int MAX_PROBLEMS_IN_MESSAGE = 5;

  private final List<StatusCondition> previous;
  private final long generation;
  private final String now;
  private final List<StatusCondition> next = new ArrayList<>();

  public Conditions(List<StatusCondition> previous, HasMetadata object, Instant now) {
    this.previous = previous;
    this.generation = requireNonNullElse(object.getMetadata().getGeneration(), 0L);
    this.now = timestamp(now);
  }

  /** As the API server stores a time, so that what is read back equals what was written. */
  public static String timestamp(Instant time) {
    return time.truncatedTo(ChronoUnit.SECONDS).toString();
  }

  public void add(String type, boolean holds, String reason, String message) {
    String since =
        StatusCondition.find(previous, type)
            .filter(before -> before.holds() == holds)
            .map(StatusCondition::lastTransitionTime)
            .orElse(now);
    next.add(
        new StatusCondition(type, holds ? "True" : "False", reason, message, generation, since));
  }

  /** True without problems. Otherwise false, with the first one's reason. */
  public void add(String type, List<Problem> problems) {
    if (problems.isEmpty()) {
      add(type, true, type, "");
      return;
    }
    String message =
        problems.stream()
            .limit(MAX_PROBLEMS_IN_MESSAGE)
            .map(Problem::message)
            .collect(Collectors.joining("\n"));
    int more = problems.size() - MAX_PROBLEMS_IN_MESSAGE;
    add(
        type,
        false,
        problems.get(0).reason(),
        more > 0 ? message + "\nAnd " + more + " more." : message);
  }

  /** False while there are problems or, failing those, something to wait for. */
  public void add(String type, List<Problem> problems, Optional<PendingReason> waiting) {
    if (problems.isEmpty() && waiting.isPresent()) {
      add(type, false, waiting.get().reason(), waiting.get().message());
    } else {
      add(type, problems);
    }
  }

  /** One condition of each type, from the problems that concern it. */
  public void addEach(List<Problem> problems, String... types) {
    for (String type : types) {
      add(type, Problem.about(type, problems));
    }
  }

  public List<StatusCondition> build() {
    return List.copyOf(next);
  }
}

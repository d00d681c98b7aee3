package dev.portico.cli.report;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.databind.JsonNode;
import dev.portico.problem.Problem;
import java.util.List;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a move to Portico would take.
 *
 * @param found what was found of the old products, as phrases
 * @param otherIngresses those that ingress-nginx does not serve
 * @param problems those of everything but the Ingresses
 * @param manifests safe to apply while the old products run
 * @param unknown what the user may not read, or the input lacks
 */
public record MigrationReport(
    List<String> found,
    List<Team> teams,
    Totals totals,
    List<String> otherIngresses,
    List<Finding> problems,
    List<JsonNode> manifests,
    List<String> unknown)
    implements CommandReport {

  /** The Ingresses of one namespace. */
  public record Team(String namespace, Totals totals, List<Entry> ingresses) {}

  /**
   * One Ingress.
   *
   * @param loadBalancerClass null if the Ingress could not be read
   * @param unchecked the objects that it names and that could not be read, which are taken as sound
   */
  public record Entry(
      String name,
      @Nullable String loadBalancerClass,
      Verdict verdict,
      List<Finding> problems,
      List<String> unchecked) {}

  /** By an Ingress's gravest problem: an error, a warning, or at most a note. */
  public enum Verdict {
    @JsonProperty("Blocked")
    BLOCKED,
    @JsonProperty("Differs")
    DIFFERS,
    @JsonProperty("Works")
    WORKS;

    public static Verdict of(List<Finding> problems) {
      if (problems.stream().anyMatch(each -> each.severity() == Problem.Severity.ERROR)) {
        return BLOCKED;
      }
      return Finding.onlyNotes(problems) ? WORKS : DIFFERS;
    }
  }

  /** How many Ingresses have each verdict. */
  public record Totals(long works, long differs, long blocked) {
    public static Totals of(List<Entry> entries) {
      ToLongFunction<Verdict> count =
          verdict -> entries.stream().filter(each -> each.verdict() == verdict).count();
      return new Totals(
          count.applyAsLong(Verdict.WORKS),
          count.applyAsLong(Verdict.DIFFERS),
          count.applyAsLong(Verdict.BLOCKED));
    }
  }

  /** Those of the Ingresses too. */
  public List<Finding> allProblems() {
    return Stream.concat(
            teams.stream()
                .flatMap(team -> team.ingresses().stream())
                .flatMap(entry -> entry.problems().stream()),
            problems.stream())
        .distinct()
        .toList();
  }

  @Override
  public boolean passes() {
    return Finding.onlyNotes(allProblems());
  }
}

package dev.portico.cli.report;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.portico.problem.Problem;
import dev.portico.problem.ProblemText;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One step on a request's path, such as the address, the rule or the pods. */
public record ChainLink(
    String name,
    State state,
    @Nullable String reason,
    String summary,
    List<String> details,
    @Nullable String remedy) {

  /** The result of checking the step. */
  public enum State {
    @JsonProperty("Ok")
    OK,
    @JsonProperty("Warning")
    WARNING,
    @JsonProperty("Broken")
    BROKEN,
    /** The objects to check are not in the input, or may not be read. */
    @JsonProperty("Unknown")
    UNKNOWN
  }

  public static ChainLink ok(String name, String summary) {
    return new ChainLink(name, State.OK, null, summary, List.of(), null);
  }

  public static ChainLink unknown(String name, String summary) {
    return new ChainLink(name, State.UNKNOWN, null, summary, List.of(), null);
  }

  public static ChainLink broken(String name, String reason, String summary, String remedy) {
    return new ChainLink(
        name, State.BROKEN, reason, summary, List.of(), remedy.isEmpty() ? null : remedy);
  }

  public static ChainLink warning(String name, String reason, String summary, String remedy) {
    return broken(name, reason, summary, remedy).asWarning();
  }

  /** For a message that was read from a condition or an Event. */
  public static ChainLink broken(String name, String reason, String message) {
    ProblemText text = StoredMessages.split(message);
    return broken(name, reason, text.statement(), text.remedy());
  }

  public static ChainLink broken(String name, Problem problem) {
    ProblemText text = StoredMessages.partsOf(problem);
    return broken(name, problem.reason(), text.statement(), text.remedy());
  }

  /** For a fault that does not stop this request. */
  public ChainLink asWarning() {
    return new ChainLink(name, State.WARNING, reason, summary, details, remedy);
  }

  public ChainLink with(List<String> more) {
    return new ChainLink(
        name,
        state,
        reason,
        summary,
        Stream.concat(details.stream(), more.stream()).toList(),
        remedy);
  }

  public ChainLink withSummary(String other) {
    return new ChainLink(name, state, reason, other, details, remedy);
  }

  public boolean breaks() {
    return state == State.BROKEN;
  }
}

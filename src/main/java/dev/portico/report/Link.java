package dev.portico.report;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.portico.api.Problem;
import dev.portico.api.ProblemText;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One step on a request's way. */
public record Link(
    String name,
    State state,
    @Nullable String reason,
    String summary,
    List<String> details,
    @Nullable String remedy) {

  /** How the step fares. */
  public enum State {
    @JsonProperty("Ok")
    OK,
    @JsonProperty("Warning")
    WARNING,
    @JsonProperty("Broken")
    BROKEN,
    /** What would tell is not in the input, or may not be read. */
    @JsonProperty("Unknown")
    UNKNOWN
  }

  public static Link ok(String name, String summary) {
    return new Link(name, State.OK, null, summary, List.of(), null);
  }

  public static Link unknown(String name, String summary) {
    return new Link(name, State.UNKNOWN, null, summary, List.of(), null);
  }

  public static Link broken(String name, String reason, String summary, String remedy) {
    return new Link(
        name, State.BROKEN, reason, summary, List.of(), remedy.isEmpty() ? null : remedy);
  }

  /** From the message of a problem or a condition. */
  public static Link broken(String name, String reason, String message) {
    ProblemText text = ProblemText.of(message);
    return broken(name, reason, text.statement(), text.remedy());
  }

  public static Link broken(String name, Problem problem) {
    return broken(name, problem.reason(), problem.message());
  }

  /** For a fault that this request gets past. */
  public Link asWarning() {
    return new Link(name, State.WARNING, reason, summary, details, remedy);
  }

  public Link with(List<String> more) {
    return new Link(
        name,
        state,
        reason,
        summary,
        Stream.concat(details.stream(), more.stream()).toList(),
        remedy);
  }

  public boolean breaks() {
    return state == State.BROKEN;
  }
}

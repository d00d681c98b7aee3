package dev.portico.cli.report;

import static java.util.Objects.requireNonNullElse;
import static java.util.Objects.requireNonNullElseGet;

import dev.portico.problem.ObjectField;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Problem;
import dev.portico.problem.ProblemText;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Finds the parts of a message that was read from a cluster, where a condition holds only text. */
public final class StoredMessages {
  private static final Pattern SUBJECT =
      Pattern.compile("([A-Za-z]+) ([^\\s,:]+)(?:, (\\S+?))?: (.*)", Pattern.DOTALL);

  /** The last sentence before any command, which may hold anything. */
  private static final Pattern SENTENCES = Pattern.compile("([^`]*\\.) ([A-Z].*)", Pattern.DOTALL);

  private StoredMessages() {}

  /** A problem that this process has found still has its parts. */
  public static ProblemText partsOf(Problem problem) {
    return requireNonNullElseGet(problem.text(), () -> split(problem.message()));
  }

  /** A condition's message has a line for each problem; this reads the first. */
  public static ProblemText split(String message) {
    String text = message.lines().findFirst().orElse("");
    Matcher subject = SUBJECT.matcher(text);
    Optional<ObjectField> field = Optional.empty();
    if (subject.matches()) {
      field =
          Optional.of(
              new ObjectField(
                  subject.group(1),
                  ObjectKey.parse(subject.group(2)),
                  requireNonNullElse(subject.group(3), "")));
      text = subject.group(4);
    }
    Matcher sentences = SENTENCES.matcher(text);
    return sentences.matches()
        ? new ProblemText(field, sentences.group(1), sentences.group(2))
        : new ProblemText(field, text, "");
  }
}

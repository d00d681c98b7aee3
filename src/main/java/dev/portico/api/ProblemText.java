package dev.portico.api;

import static java.util.Objects.requireNonNullElse;

import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The parts of a problem's message, which {@link Cause#at} joined.
 *
 * @param field empty if the message names no object
 * @param remedy empty if it has none
 */
public record ProblemText(Optional<Field> field, String fault, String remedy) {
  private static final Pattern SUBJECT =
      Pattern.compile("([A-Za-z]+) ([^\\s,:]+)(?:, (\\S+?))?: (.*)", Pattern.DOTALL);

  /** The last sentence before any command, which may hold anything. */
  private static final Pattern SENTENCES = Pattern.compile("([^`]*\\.) ([A-Z].*)", Pattern.DOTALL);

  /** A condition's message has a line for each problem; this reads the first. */
  public static ProblemText of(String message) {
    String text = message.lines().findFirst().orElse("");
    Matcher subject = SUBJECT.matcher(text);
    Optional<Field> field = Optional.empty();
    if (subject.matches()) {
      field =
          Optional.of(
              new Field(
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

  /** All but the remedy. */
  public String statement() {
    return field.map(subject -> subject + ": ").orElse("") + fault;
  }
}

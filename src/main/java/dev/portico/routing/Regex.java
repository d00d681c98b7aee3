package dev.portico.routing;

import static java.util.Objects.requireNonNullElse;

import dev.portico.problem.Parsed;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import java.util.stream.IntStream;

/**
 * A regular expression for a whole value, in the syntax that Java, PCRE and RE2 read alike. It has
 * no look-around and no back-references, and matching it is given up after a fixed amount of work.
 */
public final class Regex {
  public static final int MAX_LENGTH = 512;

  /** A longer value is not matched against any pattern, and its request is refused. */
  public static final int MAX_VALUE_LENGTH = 8192;

  private static final int MAX_GROUPS = 9;

  /** With counted repeats written out, as PCRE does. It refuses much more, and its cost grows. */
  private static final int MAX_PIECES = 2000;

  private static final Pattern COUNT = Pattern.compile("(\\d+),?}\\??$");

  private static final int MAX_STEPS = 1_000_000;
  private static final String IGNORE_CASE = "(?i)";

  private static final String ESCAPE = "\\\\[dDwWsS!-/:-@\\[-`{-~]";
  private static final String CLASS = "\\[\\^?+(?:" + ESCAPE + "|(?!&&|--)[ -Z^-~])++]";
  private static final String REPEAT = "(?:[*+?]|\\{\\d{1,3}(?:,\\d{0,3})?})\\??";

  /** One piece, with its repeat if it may have one. */
  private static final Pattern PIECE =
      Pattern.compile(
          "\\((?:\\?:)?+(?![?*+])|[|^$]|(?:"
              + ESCAPE
              + "|"
              + CLASS
              + "|[ -#%-'),->@-Z_-z~])(?:"
              + REPEAT
              + ")?");

  private static final Pattern LITERAL_START =
      Pattern.compile("\\^?((?:(?:[-\\w/~]|\\\\[-./])(?![?*{]))*)");

  /**
   * Thrown where the load balancer refuses the request, since it cannot tell whether it matches.
   */
  public static final class TooCostly extends RuntimeException {
    private static final long serialVersionUID = 1;

    TooCostly() {
      super("Matching a pattern against this request takes too much work");
    }
  }

  private final Pattern compiled;

  private Regex(Pattern compiled) {
    this.compiled = compiled;
  }

  public static Parsed<Regex> parse(String text) {
    if (text.isEmpty() || text.length() > MAX_LENGTH) {
      return new Parsed.Invalid<>("does not have 1 to " + MAX_LENGTH + " characters");
    }
    Matcher piece = PIECE.matcher(text);
    int start = text.startsWith(IGNORE_CASE) ? IGNORE_CASE.length() : 0;
    for (int at = start; at < text.length(); at = piece.end()) {
      if (!piece.region(at, text.length()).lookingAt()) {
        return new Parsed.Invalid<>(
            "is not a supported regular expression at position "
                + (at + 1)
                + " (there is no look-around or back-reference, and no flag but a leading (?i))");
      }
    }
    try {
      Pattern compiled = Pattern.compile(text, Pattern.DOTALL | Pattern.UNIX_LINES);
      if (pieces(text.substring(start)) > MAX_PIECES) {
        return new Parsed.Invalid<>(
            "has more than " + MAX_PIECES + " parts with its counted repeats written out");
      }
      return compiled.matcher("").groupCount() > MAX_GROUPS
          ? new Parsed.Invalid<>("has more than " + MAX_GROUPS + " capturing groups")
          : new Parsed.Valid<>(new Regex(compiled));
    } catch (PatternSyntaxException e) {
      return new Parsed.Invalid<>("is not a regular expression (" + e.getDescription() + ")");
    }
  }

  /** The text's parentheses must be balanced. */
  private static long pieces(String body) {
    Deque<Long> outer = new ArrayDeque<>();
    long size = 0;
    Matcher piece = PIECE.matcher(body);
    while (piece.find() && size <= MAX_PIECES) {
      Matcher count = COUNT.matcher(piece.group());
      long times = count.find() ? Math.max(1, Long.parseLong(count.group(1))) : 1;
      if (piece.group().startsWith("(")) {
        outer.push(size);
        size = 1;
      } else {
        size = piece.group().startsWith(")") ? outer.pop() + size * times : size + times;
      }
    }
    return size;
  }

  public String text() {
    return compiled.pattern();
  }

  public boolean ignoresCase() {
    return text().startsWith(IGNORE_CASE);
  }

  /** Without the flag. */
  public String body() {
    return ignoresCase() ? text().substring(IGNORE_CASE.length()) : text();
  }

  public int groupCount() {
    return compiled.matcher("").groupCount();
  }

  /** The text that every matching value begins with, though perhaps in another case. */
  public String literalStart() {
    Matcher start = LITERAL_START.matcher(body());
    return hasOuterChoice() || !start.lookingAt() ? "" : start.group(1).replace("\\", "");
  }

  /** The groups from the first on, if the whole value matches. One that took no part is empty. */
  public Optional<List<String>> match(String value) {
    if (value.length() > MAX_VALUE_LENGTH) {
      throw new TooCostly();
    }
    Matcher matcher = compiled.matcher(new Counted(value));
    try {
      return matcher.matches()
          ? Optional.of(
              IntStream.rangeClosed(1, matcher.groupCount())
                  .mapToObj(group -> requireNonNullElse(matcher.group(group), ""))
                  .toList())
          : Optional.empty();
    } catch (StackOverflowError e) {
      // The JDK recurses once for each repeat of a group.
      throw new TooCostly();
    }
  }

  public boolean hasOuterChoice() {
    int depth = 0;
    Matcher piece = PIECE.matcher(body());
    while (piece.find()) {
      char first = piece.group().charAt(0);
      depth += first == '(' ? 1 : 0;
      depth -= first == ')' ? 1 : 0;
      if (first == '|' && depth == 0) {
        return true;
      }
    }
    return false;
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof Regex that && text().equals(that.text());
  }

  @Override
  public int hashCode() {
    return text().hashCode();
  }

  @Override
  public String toString() {
    return text();
  }

  /** The JDK has no limit on backtracking, so this counts the characters that it reads. */
  private static final class Counted implements CharSequence {
    private final String value;
    private int steps;

    Counted(String value) {
      this.value = value;
    }

    @Override
    public char charAt(int index) {
      if (++steps > MAX_STEPS) {
        throw new TooCostly();
      }
      return value.charAt(index);
    }

    @Override
    public int length() {
      return value.length();
    }

    @Override
    public CharSequence subSequence(int start, int end) {
      return value.substring(start, end);
    }

    @Override
    public String toString() {
      return value;
    }
  }

  /**
   * For PCRE, to stand after one character of a longer subject, with just that group capturing.
   * With 0 none does.
   */
  public String embedded(int capturing) {
    StringBuilder text = new StringBuilder(ignoresCase() ? IGNORE_CASE : "");
    int group = 0;
    Matcher piece = PIECE.matcher(body());
    while (piece.find()) {
      text.append(
          switch (piece.group()) {
            case "(" -> ++group == capturing ? "(" : "(?:";
            case "^" -> "(?<=\\A.)";
            default -> piece.group();
          });
    }
    return text.toString();
  }
}

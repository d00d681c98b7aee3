package dev.portico.operator.ingress.nginx;

import dev.portico.problem.ObjectField;
import dev.portico.problem.Parsed;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * One directive of a snippet.
 *
 * @param block empty for one that ends in a semicolon
 */
record Directive(String name, List<String> arguments, Optional<List<Directive>> block) {
  private static final int MAX_LENGTH = 16 * 1024;
  private static final int MAX_DEPTH = 3;

  /** Space or a comment; a mark; text in either kind of quotes; or a bare word. */
  private static final Pattern TOKEN =
      Pattern.compile(
          "(?s)\\s++|#[^\\n"
              + "]*+|([;{}])|\"((?:[^\"\\\\]++|\\\\.)*+)\"|'((?:[^'\\\\]++|\\\\.)*+)'|(?![\"'])((?:[^\\s;{\\\\$]++|\\\\.|\\$\\{?)++)");

  private static final Pattern ESCAPE = Pattern.compile("\\\\([\"'\\\\trn])");

  /** A fault completes a sentence about the snippet. */
  static Parsed<List<Directive>> parse(String text) {
    if (text.length() > MAX_LENGTH) {
      return new Parsed.Invalid<>("is longer than " + MAX_LENGTH + " characters");
    }
    Deque<List<Directive>> open = new ArrayDeque<>(List.of(new ArrayList<>()));
    List<String> words = new ArrayList<>();
    Matcher token = TOKEN.matcher(text);
    for (int at = 0; at < text.length(); at = token.end()) {
      if (!token.region(at, text.length()).lookingAt()
          || (token.group(1) != null && !mark(token.group(1), words, open))) {
        return new Parsed.Invalid<>(
            "cannot be read from "
                + ObjectField.quote((String.join(" ", words) + " " + text.substring(at)).strip()));
      }
      Stream.of(token.group(2), token.group(3), token.group(4))
          .filter(Objects::nonNull)
          .map(Directive::unescape)
          .forEach(words::add);
    }
    return words.isEmpty() && open.size() == 1
        ? new Parsed.Valid<>(open.getFirst())
        : new Parsed.Invalid<>(
            words.isEmpty()
                ? "has a block without its closing brace"
                : "has no semicolon after " + ObjectField.quote(String.join(" ", words)));
  }

  /** Returns whether the mark may stand there. */
  private static boolean mark(String mark, List<String> words, Deque<List<Directive>> open) {
    if (mark.equals("}")) {
      return words.isEmpty() && open.size() > 1 && open.pop() != null;
    }
    if (words.isEmpty() || open.size() > MAX_DEPTH) {
      return false;
    }
    Optional<List<Directive>> block =
        Optional.of(mark).filter("{"::equals).map(unused -> new ArrayList<>());
    open.getFirst()
        .add(new Directive(words.get(0), List.copyOf(words.subList(1, words.size())), block));
    block.ifPresent(open::push);
    words.clear();
    return true;
  }

  private static String unescape(String word) {
    return ESCAPE
        .matcher(word)
        .replaceAll(
            escape ->
                Matcher.quoteReplacement(
                    Map.of("t", "\t", "r", "\r", "n", "\n")
                        .getOrDefault(escape.group(1), escape.group(1))));
  }

  /** Whether it has no block, and so many arguments. */
  boolean takes(int least, int most) {
    return block.isEmpty() && arguments.size() >= least && arguments.size() <= most;
  }

  @Override
  public String toString() {
    return Stream.concat(Stream.of(name), arguments.stream()).collect(Collectors.joining(" "));
  }
}

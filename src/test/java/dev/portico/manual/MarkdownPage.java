package dev.portico.manual;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** A page's links and sections, by the anchors that GitHub gives its headings. */
record MarkdownPage(Path file, List<String> lines) {
  private static final Pattern FENCED = Pattern.compile("(?ms)^ *```.*?^ *```");
  private static final Pattern CODE = Pattern.compile("`[^`\\n]*`");
  private static final Pattern LINK = Pattern.compile("]\\((?![a-z]+:)([^)#\\s]*)(?:#([^)]*))?\\)");
  private static final Pattern HEADING = Pattern.compile("(#+) (.*)");

  /** A link within the project. */
  record Target(Path file, Optional<String> anchor) {}

  static MarkdownPage read(Path file) {
    try {
      return new MarkdownPage(
          file, FENCED.matcher(Files.readString(file)).replaceAll("").lines().toList());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  String text() {
    return String.join("\n", lines);
  }

  List<Target> links() {
    return LINK.matcher(CODE.matcher(text()).replaceAll(""))
        .results()
        .map(
            link ->
                new Target(
                    link.group(1).isEmpty() ? file : file.resolveSibling(link.group(1)).normalize(),
                    Optional.ofNullable(link.group(2))))
        .toList();
  }

  /** With its subsections. */
  Optional<String> section(String anchor) {
    Map<String, Integer> seen = new HashMap<>();
    for (int at = 0; at < lines.size(); at++) {
      Matcher heading = HEADING.matcher(lines.get(at));
      if (heading.matches() && anchor(heading.group(2), seen).equals(anchor)) {
        String end = "#{1," + heading.group(1).length() + "} .*";
        return Optional.of(
            lines.stream()
                .skip(at + 1)
                .takeWhile(line -> !line.matches(end))
                .collect(Collectors.joining("\n")));
      }
    }
    return Optional.empty();
  }

  private static String anchor(String title, Map<String, Integer> seen) {
    String plain =
        title.toLowerCase(Locale.ROOT).replaceAll("[^\\p{L}\\p{N} _-]", "").replace(' ', '-');
    int earlier = seen.merge(plain, 1, Integer::sum) - 1;
    return earlier == 0 ? plain : plain + "-" + earlier;
  }
}

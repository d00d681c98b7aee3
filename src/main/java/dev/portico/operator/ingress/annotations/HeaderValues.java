package dev.portico.operator.ingress.annotations;

import static java.util.Objects.requireNonNullElse;

import dev.portico.api.BackendSettings;
import dev.portico.api.RouteFilter;
import dev.portico.problem.Parsed;
import dev.portico.routing.CustomHeader;
import dev.portico.routing.Template;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Parses the changes to headers in an annotation, one on each line. */
final class HeaderValues {
  static final RouteFilter.HeaderChanges NONE =
      new RouteFilter.HeaderChanges(List.of(), List.of(), List.of());

  private static final Pattern LINE =
      Pattern.compile("(?:(set|add)\\s+)?([^:\\s]+)\\s*:\\s*(.*)|remove\\s+([^:\\s]+)");

  private HeaderValues() {}

  static Parsed<RouteFilter.HeaderChanges> parse(String text) {
    return AnnotationValues.lines(text, HeaderValues::line)
        .map(
            lines ->
                new RouteFilter.HeaderChanges(
                    lines.stream()
                        .filter(line -> line.group(2) != null && !"add".equals(line.group(1)))
                        .map(HeaderValues::header)
                        .toList(),
                    lines.stream()
                        .filter(line -> "add".equals(line.group(1)))
                        .map(HeaderValues::header)
                        .toList(),
                    lines.stream().flatMap(line -> Stream.ofNullable(line.group(4))).toList()))
        .flatMap(changes -> AnnotationValues.checked(changes, RouteFilter::requestHeaders));
  }

  private static Parsed<Matcher> line(String text) {
    Matcher line = LINE.matcher(text);
    if (!line.matches()) {
      return new Parsed.Invalid<>(
          "is not \"set Name: value\", \"add Name: value\" or \"remove Name\"");
    }
    return CustomHeader.parse(
            requireNonNullElse(line.group(2), line.group(4)), requireNonNullElse(line.group(3), ""))
        .require(
            header -> header.variables().stream().allMatch(Template::isKnown),
            "has an unknown variable; a literal brace is doubled")
        .map(unused -> line);
  }

  private static BackendSettings.Header header(Matcher line) {
    return new BackendSettings.Header(line.group(2), line.group(3));
  }
}

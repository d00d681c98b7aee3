package dev.portico.operator.ingress.nginx;

import dev.portico.api.BackendSettings.Header;
import dev.portico.api.RouteFilter;
import dev.portico.routing.CustomHeader;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the directives that change a response's headers. */
final class SnippetHeaders {
  private static final Pattern EXPIRES = Pattern.compile("(\\d{1,8})([smhdwMy]?)");
  private static final Map<String, Integer> SECONDS =
      Map.of(
          "s", 1, "m", 60, "h", 3600, "d", 86_400, "w", 604_800, "M", 2_592_000, "y", 31_536_000);
  private static final int TEN_YEARS = 315_360_000;

  private final NginxSource source;

  SnippetHeaders(NginxSource source) {
    this.source = source;
  }

  /** When nginx acts on it, wherever it stands. The type of a block's answers comes first too. */
  static int phase(Directive directive) {
    return switch (directive.name()) {
      case "proxy_hide_header", "default_type" -> 0;
      case "add_header", "expires" -> 2;
      default -> 1;
    };
  }

  /** Returns whether it was understood. */
  boolean read(Directive directive, Snippet into) {
    List<String> words = directive.arguments();
    return directive.block().isEmpty()
        && !words.isEmpty()
        && switch (directive.name()) {
          case "more_set_headers" -> set(words, RouteFilter::responseHeaders, into);
          case "more_clear_headers", "proxy_hide_header" ->
              words.stream()
                  .allMatch(
                      word ->
                          into.add(
                              RouteFilter.responseHeaders(
                                  NginxHeaders.setting(word.replaceFirst(":\\s*$", ""), ""))));
          case "add_header" -> directive.takes(2, 3) && add(directive, into);
          case "expires" -> directive.takes(1, 1) && expires(words.get(0), into);
          case "default_type" -> {
            into.contentType = words.get(0);
            yield directive.takes(1, 1);
          }
          default -> false;
        };
  }

  /** Each line is as in "Name: value". */
  boolean set(
      List<String> lines,
      Function<RouteFilter.HeaderChanges, RouteFilter> direction,
      Snippet into) {
    return lines.stream()
        .map(line -> line.split(":", 2))
        .allMatch(
            parts ->
                header(parts[0].strip(), parts.length == 2 ? parts[1] : "")
                    .filter(
                        header -> into.add(direction.apply(NginxHeaders.setting(List.of(header)))))
                    .isPresent());
  }

  Optional<Header> header(String name, String value) {
    return source
        .template(value.replaceAll("\\s*\\n\\s*", " ").strip())
        .flatMap(
            template ->
                CustomHeader.parse(name, template).map(unused -> new Header(name, template)))
        .ifValid();
  }

  private boolean add(Directive directive, Snippet into) {
    List<String> words = directive.arguments();
    if (words.get(1).isEmpty()
        || words.get(0).equalsIgnoreCase("content-length")
        || "set-cookie".equals(into.authVariables.get(words.get(1)))) {
      return into.met.add(directive);
    }
    boolean always = words.size() == 3;
    return (!always || words.get(2).equals("always"))
        && header(words.get(0), words.get(1))
            .map(
                header ->
                    header.name().equalsIgnoreCase("content-type")
                        ? NginxHeaders.setting(List.of(header))
                        : NginxHeaders.adding(header.name(), header.value()))
            .filter(
                changes ->
                    into.add(
                        always
                            ? RouteFilter.responseHeaders(changes)
                            : RouteFilter.successHeaders(changes)))
            .isPresent();
  }

  private static boolean expires(String time, Snippet into) {
    Matcher parts = EXPIRES.matcher(time.equals("max") ? TEN_YEARS / 60 + "m" : time);
    boolean never = time.equals("epoch") || time.matches("-\\d+\\w?");
    if (!never && !parts.matches()) {
      return false;
    }
    long seconds =
        never
            ? 0
            : Math.min(
                TEN_YEARS,
                Long.parseLong(parts.group(1)) * SECONDS.getOrDefault(parts.group(2), 1));
    return into.add(
        RouteFilter.successHeaders(
            NginxHeaders.setting(
                List.of(
                    new Header("Cache-Control", never ? "no-cache" : "max-age=" + seconds),
                    new Header("Expires", "{date_in_" + seconds + "}")))));
  }
}

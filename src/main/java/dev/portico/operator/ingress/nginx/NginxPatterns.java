package dev.portico.operator.ingress.nginx;

import dev.portico.problem.Parsed;
import dev.portico.routing.PatternPaths;
import dev.portico.routing.Regex;
import dev.portico.routing.UrlPath;

/** nginx looks for a match anywhere in a value, and the route model's patterns match all of it. */
final class NginxPatterns {
  private static final String IGNORE_CASE = "(?i)";

  private NginxPatterns() {}

  /** Its groups keep their numbers. */
  static Parsed<Regex> searching(String pattern, boolean ignoreCase) {
    boolean flagged = pattern.startsWith(IGNORE_CASE);
    String body =
        UrlPath.encodeNonAscii(flagged ? pattern.substring(IGNORE_CASE.length()) : pattern);
    return Regex.parse(body)
        .flatMap(
            regex ->
                Regex.parse(
                    (flagged || ignoreCase ? IGNORE_CASE : "")
                        + (body.startsWith("^") && !regex.hasOuterChoice()
                            ? body.substring(1)
                            : ".*?(?:" + body + ")")
                        + ".*"));
  }

  /** An Ingress's path in regex mode. */
  static Parsed<Regex> ofPath(String path) {
    // A path must begin with a slash, so people put the flag after it.
    return searching("^" + path.replaceFirst("^/\\(\\?i\\)", "/"), true);
  }

  static String exactly(String text) {
    return text.isEmpty() ? "^$" : PatternPaths.quote(text);
  }
}

package dev.portico.routing;

import dev.portico.api.PathType;

/**
 * The matching of a host whose policy has patternPaths: each path is a pattern for a request's
 * start, and the longest text wins.
 */
public final class PatternPaths {
  /**
   * Above the length of any path. A source gives its own patterns their length as a priority, and
   * ranks those that come first from here on.
   */
  public static final int AHEAD = 2 * UrlPath.MAX_LENGTH;

  private PatternPaths() {}

  /** The pattern for whatever begins with a match of this one, in any case. */
  public static String fromStart(String pattern) {
    return "(?i)" + pattern + ".*";
  }

  public static String quote(String text) {
    return text.replaceAll("[\\\\.$^|?*+()\\[\\]{}]", "\\\\$0");
  }

  /** As it is matched on such a host. */
  public static RequestMatch convert(RequestMatch match) {
    PathMatch path = match.path();
    if (match.priority() > 1 || path.kind() == PathType.FALLBACK) {
      return match;
    }
    String text = path.kind() == PathType.BELOW ? path.path().stem() + "/" : path.text();
    // A challenge, and what is closed ahead of other rules, must stay ahead of every pattern.
    if (match.isChallenge() || (match.priority() == 1 && !isConverted(path))) {
      return new RequestMatch(path, match.conditions(), 3 * AHEAD + text.length());
    }
    PathMatch pattern =
        path.pattern().isPresent()
            ? path
            : Regex.parse(fromStart(quote(text))).ifValid().map(PathMatch::of).orElse(path);
    return new RequestMatch(
        pattern,
        match.conditions(),
        Math.max(match.priority(), isConverted(path) ? written(path).length() : text.length()));
  }

  /** For a rule that such a host matches as it is, before those that it converts. */
  static RequestMatch ahead(RequestMatch match) {
    return new RequestMatch(match.path(), match.conditions(), AHEAD + match.path().text().length());
  }

  /**
   * Whether a canary's path is that of a main rule, though only one of the two may be read as a
   * pattern.
   */
  static boolean areAlike(PathMatch one, PathMatch other) {
    boolean exactness =
        one.pattern().isPresent()
            || other.pattern().isPresent()
            || (one.kind() == PathType.EXACT) == (other.kind() == PathType.EXACT);
    return exactness
        && (one.kind() == PathType.FALLBACK) == (other.kind() == PathType.FALLBACK)
        && plain(one).equals(plain(other));
  }

  /** Equal for paths that are alike. */
  static String plain(PathMatch path) {
    return written(path).replace("\\", "").replaceFirst("/$", "");
  }

  private static String written(PathMatch path) {
    String text = path.text();
    return isConverted(path)
        ? text.substring("(?i)".length(), text.length() - ".*".length())
        : text;
  }

  private static boolean isConverted(PathMatch path) {
    return path.ignoresCase() && path.text().endsWith(".*");
  }
}

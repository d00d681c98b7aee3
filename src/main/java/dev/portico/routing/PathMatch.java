package dev.portico.routing;

import dev.portico.api.PathType;
import dev.portico.api.RouteMatch;
import dev.portico.problem.Parsed;
import java.util.Comparator;
import java.util.Optional;

/**
 * A set of paths. The natural order is precedence: the first that matches a request wins.
 *
 * @param path for a pattern, the literal text that it begins with, by which it ranks among prefixes
 */
public record PathMatch(PathType kind, UrlPath path, Optional<Regex> pattern)
    implements Comparable<PathMatch> {
  public static final PathMatch FALLBACK = new PathMatch(PathType.FALLBACK, UrlPath.ROOT);

  private static final Comparator<PathMatch> PRECEDENCE =
      Comparator.comparingInt((PathMatch match) -> -match.path.stem().length())
          .thenComparing(PathMatch::kind)
          .thenComparingInt(match -> match.pattern.map(regex -> -regex.text().length()).orElse(0))
          .thenComparing(PathMatch::text);

  /** Matches for the same paths are equal: only an exact one minds a trailing slash. */
  public PathMatch {
    if ((kind == PathType.PATTERN) != pattern.isPresent()) {
      throw new IllegalArgumentException("Only a pattern has a regular expression");
    }
    if (kind == PathType.STRING_PREFIX && path.value().endsWith("/")) {
      kind = PathType.BELOW;
    }
    if (kind == PathType.FALLBACK) {
      path = UrlPath.ROOT;
    } else if (kind == PathType.BELOW || kind == PathType.PREFIX) {
      kind = path.stem().isEmpty() ? PathType.PREFIX : kind;
      path = path.stem().isEmpty() || !path.value().endsWith("/") ? path : new UrlPath(path.stem());
    }
  }

  public PathMatch(PathType kind, UrlPath path) {
    this(kind, path, Optional.empty());
  }

  public static PathMatch of(Regex pattern) {
    return new PathMatch(
        PathType.PATTERN,
        UrlPath.parse(pattern.literalStart()).ifValid().orElse(UrlPath.ROOT),
        Optional.of(pattern));
  }

  public static Parsed<PathMatch> parse(RouteMatch stored) {
    PathType kind = stored.pathType();
    if (kind == null) {
      return new Parsed.Invalid<>("is of a type that this version does not know");
    }
    return kind == PathType.PATTERN
        ? Regex.parse(stored.path()).map(PathMatch::of)
        : UrlPath.parse(stored.path()).map(path -> new PathMatch(kind, path));
  }

  /** As a table stores it. */
  public String text() {
    return pattern.map(Regex::text).orElse(path.value());
  }

  /** Takes a path from {@link RequestPath}. */
  public boolean matches(String requestPath) {
    return switch (kind) {
      case EXACT -> requestPath.equals(path.value());
      case PATTERN ->
          requestPath.startsWith(patternStart())
              && pattern.orElseThrow().match(requestPath).isPresent();
      case BELOW -> requestPath.startsWith(path.stem() + "/");
      case PREFIX -> requestPath.equals(path.stem()) || requestPath.startsWith(path.stem() + "/");
      case STRING_PREFIX -> requestPath.startsWith(path.value());
      case FALLBACK -> true;
    };
  }

  /** The path with its start written as this match writes it, if the two differ only in case. */
  String inOwnCase(String requestPath) {
    String start = kind == PathType.EXACT ? path.value() : path.stem();
    return pattern.isEmpty() && requestPath.regionMatches(true, 0, start, 0, start.length())
        ? start + requestPath.substring(start.length())
        : requestPath;
  }

  public boolean ignoresCase() {
    return pattern.filter(Regex::ignoresCase).isPresent();
  }

  /** For a pattern, the exact text that all of its paths begin with. */
  public String patternStart() {
    return pattern.orElseThrow().ignoresCase()
        ? path.value().replaceFirst("[A-Za-z].*", "")
        : path.value();
  }

  /** Whether it is a rule for ACME challenges, and for nothing else. */
  public boolean isChallenge() {
    boolean bySegments = kind != PathType.PATTERN && kind != PathType.STRING_PREFIX;
    return bySegments && (path.stem() + "/").startsWith(RouteFilters.ACME_CHALLENGES);
  }

  /** A matching path, with the part that matched replaced. A fallback matched no part. */
  public String replacePrefix(String requestPath, UrlPath replacement) {
    if (kind == PathType.FALLBACK) {
      return requestPath;
    }
    String rest =
        kind == PathType.EXACT || kind == PathType.PATTERN
            ? ""
            : requestPath.substring(path.stem().length());
    return rest.startsWith("/") ? replacement.stem() + rest : replacement.value() + rest;
  }

  @Override
  public int compareTo(PathMatch other) {
    return PRECEDENCE.compare(this, other);
  }

  @Override
  public String toString() {
    return switch (kind) {
      case EXACT -> "Exact " + path;
      case PATTERN -> "Pattern " + text();
      case BELOW -> path + "/*";
      case PREFIX -> "Prefix " + path;
      case STRING_PREFIX -> path + "*";
      case FALLBACK -> "the default backend";
    };
  }
}

package dev.portico.routing;

import dev.portico.api.RouteTableSpec.Match;
import java.util.Comparator;

/** A set of paths. The natural order is precedence: the first that matches a request wins. */
public record PathMatch(Match kind, UrlPath path) implements Comparable<PathMatch> {
  public static final PathMatch FALLBACK = new PathMatch(Match.FALLBACK, UrlPath.ROOT);

  private static final Comparator<PathMatch> PRECEDENCE =
      Comparator.comparingInt((PathMatch match) -> -match.path.stem().length())
          .thenComparing(PathMatch::kind)
          .thenComparing(PathMatch::path);

  /** Matches for the same paths are equal: only an exact one minds a trailing slash. */
  public PathMatch {
    if (kind == Match.FALLBACK) {
      path = UrlPath.ROOT;
    } else if (kind != Match.EXACT && path.stem().isEmpty()) {
      kind = Match.PREFIX;
    } else if (kind != Match.EXACT) {
      path = new UrlPath(path.stem());
    }
  }

  /** Takes a path from {@link UrlPath#ofRequest}. */
  public boolean matches(String requestPath) {
    return switch (kind) {
      case EXACT -> requestPath.equals(path.value());
      case BELOW -> requestPath.startsWith(path.stem() + "/");
      case PREFIX -> requestPath.equals(path.stem()) || requestPath.startsWith(path.stem() + "/");
      case FALLBACK -> true;
    };
  }

  /** A matching path, with the part that matched replaced. A fallback matched no part. */
  public String rewrite(String requestPath, UrlPath replacement) {
    if (kind == Match.FALLBACK) {
      return requestPath;
    }
    String rest = kind == Match.EXACT ? "" : requestPath.substring(path.stem().length());
    return rest.isEmpty() ? replacement.value() : replacement.stem() + rest;
  }

  @Override
  public int compareTo(PathMatch other) {
    return PRECEDENCE.compare(this, other);
  }

  @Override
  public String toString() {
    return switch (kind) {
      case EXACT -> "Exact " + path;
      case BELOW -> path + "/*";
      case PREFIX -> "Prefix " + path;
      case FALLBACK -> "the default backend";
    };
  }
}

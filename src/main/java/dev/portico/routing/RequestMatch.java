package dev.portico.routing;

import static java.util.Objects.requireNonNullElse;

import dev.portico.api.PathType;
import dev.portico.api.RouteMatch;
import dev.portico.problem.Parsed;
import dev.portico.routing.RequestCondition.Part;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;

/**
 * The requests to one host that a route takes.
 *
 * @param conditions sorted, so that equal matches are equal
 */
public record RequestMatch(PathMatch path, List<RequestCondition> conditions, int priority) {
  /**
   * Gateway API's order: the path, then a method, then more headers, then more parameters. Among
   * paths that are ranked by their length, ingress-nginx's comes first: the alphabet's reverse.
   */
  public static final Comparator<RequestMatch> PRECEDENCE =
      Comparator.comparing(RequestMatch::priority, Comparator.reverseOrder())
          .thenComparing(
              match -> match.priority() > 1 ? match.path().text() : "", Comparator.reverseOrder())
          .thenComparing(RequestMatch::path)
          .thenComparingLong(match -> -match.count(Part.METHOD))
          .thenComparingLong(match -> -match.count(Part.HEADER) - match.count(Part.COOKIE))
          .thenComparingLong(match -> -match.count(Part.QUERY));

  public RequestMatch {
    conditions =
        conditions.stream()
            .distinct()
            .sorted(
                Comparator.comparing(RequestCondition::part)
                    .thenComparing(RequestCondition::toString))
            .toList();
  }

  public static RequestMatch of(PathMatch path) {
    return new RequestMatch(path, List.of(), 0);
  }

  public static Parsed<RequestMatch> parse(RouteMatch stored) {
    return PathMatch.parse(stored)
        .flatMap(
            path ->
                Parsed.all(stored.conditions(), RequestCondition::parse)
                    .require(
                        all -> all.size() <= RequestCondition.MAX_COUNT,
                        "has more than " + RequestCondition.MAX_COUNT + " conditions")
                    .map(
                        all ->
                            new RequestMatch(path, all, requireNonNullElse(stored.priority(), 0))));
  }

  /**
   * What to close in place of a match that cannot be read: at least the requests that it would have
   * taken, and ahead of the rules that it would have beaten.
   */
  static RequestMatch inPlaceOf(RouteMatch stored) {
    PathMatch path =
        PathMatch.parse(stored)
            .ifValid()
            .orElseGet(
                () ->
                    new PathMatch(
                        PathType.STRING_PREFIX,
                        UrlPath.parse(stored.path().replaceFirst("(?s).?[^-\\w/~].*", ""))
                            .ifValid()
                            .orElse(UrlPath.ROOT)));
    int priority = requireNonNullElse(stored.priority(), 0);
    return new RequestMatch(path, List.of(), Math.max(priority, priority + 1));
  }

  /** Whether a prefix tree of paths is enough to decide it. */
  public boolean isPlain() {
    return conditions.isEmpty() && path.pattern().isEmpty();
  }

  /** Whether it is a rule for ACME challenges, and for nothing else. */
  public boolean isChallenge() {
    return conditions.isEmpty() && path.isChallenge();
  }

  /** The path is one reading of the request's own. */
  public boolean matches(HttpRequest request, String requestPath) {
    return path.matches(requestPath) && conditions.stream().allMatch(each -> each.isMetBy(request));
  }

  private long count(Part part) {
    return conditions.stream().filter(each -> each.part() == part).count();
  }

  @Override
  public String toString() {
    return conditions.isEmpty()
        ? path.toString()
        : conditions.stream()
            .map(RequestCondition::toString)
            .collect(Collectors.joining(" and ", path + " with ", ""));
  }
}

package dev.portico.routing;

import dev.portico.api.PathType;
import dev.portico.api.RouteFilter;
import dev.portico.problem.Parsed;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A new path for a request, or for a redirect. */
public sealed interface PathRewrite {
  /** A group in a whole path. */
  Pattern GROUP = Pattern.compile("\\$([1-9])");

  /** What a backend may read as a .. segment, which would climb out of the new path. */
  Pattern CLIMBS = Pattern.compile("(?i)(/|%2f|%5c|\\x5c)[.][.]($|[^-\\w.~])");

  /** Replaces the part that matched. */
  record Prefix(UrlPath replacement) implements PathRewrite {
    @Override
    public String toString() {
      return "prefix " + replacement;
    }
  }

  /** Replaces the whole path. $1 to $9 stand for a pattern's groups. */
  record Full(UrlPath template) implements PathRewrite {

    @Override
    public String toString() {
      return template.value();
    }
  }

  static Parsed<PathRewrite> parse(RouteFilter.PathChange stored) {
    if (stored.prefix() != null && stored.full() == null) {
      return UrlPath.parse(stored.prefix()).map(Prefix::new);
    }
    return stored.full() != null && stored.prefix() == null
        ? UrlPath.parse(stored.full()).map(Full::new)
        : new Parsed.Invalid<>("is not one change of the path");
  }

  /** The numbers of the groups that it uses. */
  default Stream<Integer> groups() {
    return this instanceof Full full
        ? GROUP
            .matcher(full.template().value())
            .results()
            .map(group -> Integer.valueOf(group.group(1)))
        : Stream.empty();
  }

  /** Takes the normalized path. Empty where the request is refused with 400. */
  default Optional<String> apply(PathMatch match, String path) {
    String result;
    if (this instanceof Full full) {
      List<String> groups = match.pattern().flatMap(regex -> regex.match(path)).orElse(List.of());
      result =
          GROUP
              .matcher(full.template().value())
              .replaceAll(
                  group -> {
                    int index = Integer.parseInt(group.group(1)) - 1;
                    return Matcher.quoteReplacement(index < groups.size() ? groups.get(index) : "");
                  });
    } else if (match.kind() == PathType.FALLBACK) {
      return Optional.of(path);
    } else {
      result = match.replacePrefix(path, ((Prefix) this).replacement());
    }
    return Optional.of(result).filter(each -> !CLIMBS.matcher(each).find());
  }
}

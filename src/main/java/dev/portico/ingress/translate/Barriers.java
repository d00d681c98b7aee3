package dev.portico.ingress.translate;

import static java.util.Objects.requireNonNullElse;

import dev.portico.api.RouteTableSpec;
import dev.portico.routing.PathMatch;
import dev.portico.routing.UrlPath;
import io.fabric8.kubernetes.api.model.networking.v1.HTTPIngressPath;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What is closed in place of a protected path that cannot be read. Dropping the path would leave
 * its requests to a shorter rule, which may be open.
 */
final class Barriers {
  private static final Pattern FIRST_SPECIAL = Pattern.compile("\\.?[*+?]|[^-\\w/.~]");

  /** As in /admin(/|$)(.*) and /admin$. */
  private static final Pattern SEGMENT_END = Pattern.compile("\\(/|\\(?\\$");

  private Barriers() {}

  /** Whether a valid path is more likely a regular expression, as /admin$ and /admin/(.+) are. */
  static boolean isPattern(HTTPIngressPath path) {
    String text = requireNonNullElse(path.getPath(), "");
    return "ImplementationSpecific".equals(path.getPathType())
        && (text.endsWith("$") || text.contains(".+"));
  }

  /** The prefixes that a path, most likely a pattern, is sure to lie under. */
  static List<PathMatch> around(String pattern) {
    Matcher special = FIRST_SPECIAL.matcher(pattern);
    String plain = special.find() ? pattern.substring(0, special.start()) : pattern;
    if (SEGMENT_END.matcher(pattern.substring(plain.length())).lookingAt()) {
      return List.of(prefix(plain));
    }
    // Prefix /api/v does not cover /api/v[12]. It still outranks an open /api, as the parent may
    // not.
    return List.of(prefix(plain), prefix(plain.substring(0, plain.lastIndexOf('/') + 1)));
  }

  private static PathMatch prefix(String text) {
    return new PathMatch(
        RouteTableSpec.Match.PREFIX, UrlPath.parse(text).ifValid().orElse(UrlPath.ROOT));
  }
}

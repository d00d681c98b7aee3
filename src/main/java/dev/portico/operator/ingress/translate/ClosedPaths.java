package dev.portico.operator.ingress.translate;

import dev.portico.api.PathType;
import dev.portico.routing.PathMatch;
import dev.portico.routing.Regex;
import dev.portico.routing.UrlPath;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * What is closed in place of a path that cannot be read. Dropping the path would leave its requests
 * to a shorter rule, which may be open or lead to another backend.
 */
final class ClosedPaths {
  private static final Pattern FIRST_SPECIAL = Pattern.compile("\\.?[*+?]|[^-\\w/.~]");

  /** As in /admin(/|$)(.*) and /admin$. */
  private static final Pattern SEGMENT_END = Pattern.compile("\\(/|\\(?\\$");

  private static final Pattern PATTERN_SYNTAX = Pattern.compile("[\\\\^$|?*+()\\[\\]{}]");

  /** As in /(.*) and /()(.+). */
  private static final Pattern EVERYTHING = Pattern.compile("/[/|$()?]*\\.[*+][)$]*");

  /** A group of plain alternatives, or a class of plain characters, that stands just once. */
  private static final Pattern FIRST_CHOICE =
      Pattern.compile("([-\\w/.~]*+)(?:\\((?:\\?:)?([-\\w/|]+)\\)|\\[(\\w+)])(?![*+?{])");

  private static final int MAX_CHOICES = 16;

  private ClosedPaths() {}

  /**
   * Whether a valid path is more likely a regular expression, as /admin$, /admin/(.+) and Kong's
   * /~/admin are.
   */
  static boolean isPattern(IngressPath route) {
    String text = route.path();
    return route.isImplementationSpecific()
        ? text.endsWith("$") || text.contains(".+") || text.startsWith("/~/")
        : text.contains("(.+)");
  }

  /** Whether a path means more as a regular expression. A dot or a final /* hardly does. */
  static boolean hasPatternSyntax(String path) {
    return PATTERN_SYNTAX.matcher(path.replaceFirst("/\\*$", "/")).find();
  }

  /**
   * For a pattern that protects nothing, the whole host is too high a price, unless the pattern is
   * for all of it.
   */
  static List<PathMatch> aroundOpen(String pattern) {
    return around(pattern).stream()
        .filter(
            match -> !match.path().equals(UrlPath.ROOT) || EVERYTHING.matcher(pattern).matches())
        .toList();
  }

  /**
   * The widest reading of a pattern that other controllers have: from the path's start, in any
   * case. It outranks a prefix of the same length, which another Ingress may serve openly. For one
   * that cannot be read, it is all that lies below the prefix.
   */
  static Optional<PathMatch> asPattern(String written) {
    String pattern = written.replaceFirst("^/~\\^?(?=/)", "");
    String below = beforeFirstSpecial(pattern).get(0).path().stem().replace(".", "\\.");
    return Regex.parse("(?i)" + pattern + ".*")
        .ifValid()
        .filter(regex -> hasPatternSyntax(pattern) && !regex.literalStart().isEmpty())
        .or(
            () ->
                Regex.parse("(?i)" + below + "(/.*)?").ifValid().filter(unused -> !below.isEmpty()))
        .map(PathMatch::of);
  }

  /** All that lies below the path, as a pattern, which outranks any other match for just that. */
  static Optional<PathMatch> below(UrlPath path) {
    return Regex.parse(path.stem().replaceAll("[.$()*+]", "\\\\$0") + "/.*")
        .ifValid()
        .map(PathMatch::of);
  }

  /** The prefixes that a path, most likely a pattern, is sure to lie under. */
  static List<PathMatch> around(String written) {
    String pattern = written.replaceFirst("^/~\\^?(?=/)", "");
    return Stream.concat(
            beforeFirstSpecial(pattern).stream(),
            spelledOut(pattern).limit(MAX_CHOICES).map(each -> beforeFirstSpecial(each).get(0)))
        .distinct()
        .toList();
  }

  /**
   * Each choice in /api/(admin|staff) is a longer prefix, which outranks another Ingress's /api.
   */
  private static Stream<String> spelledOut(String pattern) {
    Matcher choice = FIRST_CHOICE.matcher(pattern);
    if (!choice.lookingAt()) {
      return Stream.empty();
    }
    return Stream.of(
            choice.group(2) != null
                ? choice.group(2).split("\\|", -1)
                : choice.group(3).split("", 0))
        .map(each -> choice.group(1) + each + pattern.substring(choice.end()));
  }

  private static List<PathMatch> beforeFirstSpecial(String pattern) {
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
    return new PathMatch(PathType.PREFIX, UrlPath.parse(text).ifValid().orElse(UrlPath.ROOT));
  }
}

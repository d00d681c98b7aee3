package dev.portico.routing;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The path of a request, as the client sent it. HAProxy's paths.lua does the same, and is tested
 * against this.
 */
public record RequestPath(String sent) {
  /** Found in a path that not every server reads alike. HAProxy takes it as it is written here. */
  public static final String AMBIGUOUS = "[^-a-zA-Z0-9_.~/]|//|/[.][.]?(/|$)";

  private static final Pattern AMBIGUOUS_PATTERN = Pattern.compile(AMBIGUOUS);
  private static final Pattern DOT_SEGMENT = Pattern.compile("/(\\.|%2[eE]){1,2}(/|$)");
  private static final Pattern MARK = Pattern.compile("[!$&'()+,;=:@]");
  private static final Pattern NEVER_BARE = Pattern.compile("[^-\\w.~!$&'()+,;=:@/%]");
  private static final List<String> SEPARATORS =
      List.of("%2[fF]", "\\\\|%5[cC]", "%2[fF]|\\\\|%5[cC]");

  public static RequestPath of(String requestTarget) {
    return new RequestPath(requestTarget.replaceFirst("\\?.*", ""));
  }

  /** What rules are matched against. */
  public String normalized() {
    return mergeSlashes(resolveDots(UrlPath.normalizeEscapes(sent), false));
  }

  /** What the backend gets, unless a rule rewrites it. */
  public String forwarded() {
    return DOT_SEGMENT.matcher(sent).find() ? resolveDots(sent, false) : sent;
  }

  public boolean isAmbiguous() {
    return AMBIGUOUS_PATTERN.matcher(sent).find();
  }

  /** Only a path that can be nothing else is spared from protections as an ACME challenge. */
  public boolean isChallenge() {
    return sent.startsWith(RouteFilters.ACME_CHALLENGES) && !isAmbiguous();
  }

  /** Every path that a common server may take this one for, the normalized one first. */
  public Set<String> readings() {
    Set<String> readings = new LinkedHashSet<>(List.of(normalized()));
    for (String path : segmentations()) {
      for (String form :
          List.of(
              path,
              mergeSlashes(path),
              mergeSlashes(resolveDots(path, false)),
              mergeSlashes(resolveDots(path, true)))) {
        // Servers decode a path before they route it, and a rule may be written either way.
        String bare = escape(NEVER_BARE, unescapeMarks(form));
        readings.addAll(List.of(form, bare, escape(MARK, bare)));
      }
    }
    return readings;
  }

  /** With each choice of separators, and with parameters dropped before or after it. */
  private Set<String> segmentations() {
    Set<String> paths = new LinkedHashSet<>();
    for (String path :
        List.of(sent, UrlPath.normalizeEscapes(sent), UrlPath.normalizeEscapes(forwarded()))) {
      paths.addAll(List.of(path, dropParameters(path)));
      for (String separator : SEPARATORS) {
        String split = path.replaceAll(separator, "/");
        paths.addAll(
            List.of(split, dropParameters(split), dropParameters(path).replaceAll(separator, "/")));
      }
    }
    return paths;
  }

  /** Servers differ on whether the .. in /a//.. takes back the empty segment or the a. */
  private static String resolveDots(String path, boolean emptyCounts) {
    Deque<String> kept = new ArrayDeque<>();
    boolean endsInDots = false;
    for (String segment : path.replaceFirst("^/", "").split("/", -1)) {
      String dots = segment.replaceAll("%2[eE]", ".");
      endsInDots = dots.equals(".") || dots.equals("..");
      if (!endsInDots) {
        kept.addLast(segment);
      } else if (dots.equals("..")) {
        while (!emptyCounts && "".equals(kept.peekLast())) {
          kept.removeLast();
        }
        kept.pollLast();
      }
    }
    if (endsInDots) {
      kept.addLast("");
    }
    return "/" + String.join("/", kept);
  }

  private static String mergeSlashes(String path) {
    return path.replaceAll("//+", "/");
  }

  private static String dropParameters(String path) {
    return path.replaceAll(";[^/]*", "");
  }

  private static String unescapeMarks(String path) {
    return UrlPath.ESCAPE
        .matcher(path)
        .replaceAll(
            escape -> {
              String character = Character.toString(Integer.parseInt(escape.group(1), 16));
              return Matcher.quoteReplacement(
                  MARK.matcher(character).matches() ? character : escape.group());
            });
  }

  private static String escape(Pattern characters, String path) {
    return characters
        .matcher(path)
        .replaceAll(found -> UrlPath.ESCAPES.formatHex(found.group().getBytes(ISO_8859_1)));
  }
}

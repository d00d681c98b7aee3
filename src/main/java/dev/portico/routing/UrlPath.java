package dev.portico.routing;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.portico.problem.Parsed;
import java.util.HexFormat;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.regex.Pattern;

/**
 * An absolute path in the normal form of RFC 3986: unreserved characters bare, other escapes in
 * upper case, and no empty, "." or ".." segment. It holds only letters, digits and {@code
 * -._~!$&'()+,;=:@/%}.
 */
public record UrlPath(String value) implements Comparable<UrlPath> {
  public static final int MAX_LENGTH = 1024;

  private static final String UNRESERVED_MARKS = "-._~";
  private static final String RESERVED_MARKS = "!$&'()+,;=:@/%";
  static final Pattern ESCAPE = Pattern.compile("%([0-9a-fA-F]{2})");
  private static final Pattern BROKEN_ESCAPE = Pattern.compile("%(?![0-9a-fA-F]{2})");
  private static final Pattern ODD_SEGMENT = Pattern.compile("//|/\\.\\.?(/|$)");
  static final HexFormat ESCAPES = HexFormat.of().withPrefix("%").withUpperCase();

  private static final boolean[] PLAIN = new boolean[0x80];

  static {
    for (char c = 0; c < PLAIN.length; c++) {
      PLAIN[c] = c != '%' && (isUnreserved(c) || RESERVED_MARKS.indexOf(c) >= 0);
    }
  }

  public static final UrlPath ROOT = new UrlPath("/");

  public UrlPath {
    if (!isPlain(value) && (fault(value).isPresent() || !normalizeEscapes(value).equals(value))) {
      throw new IllegalArgumentException("Not a normal path: " + value);
    }
  }

  /** Also takes letters beyond ASCII, and encodes them as browsers do. */
  public static Parsed<UrlPath> parse(String text) {
    if (isPlain(text)) {
      return new Parsed.Valid<>(new UrlPath(text));
    }
    if (BROKEN_ESCAPE.matcher(text).find()) {
      return new Parsed.Invalid<>("has a % that two hexadecimal digits do not follow");
    }
    String normal = normalizeEscapes(encodeNonAscii(text));
    return fault(normal)
        .<Parsed<UrlPath>>map(Parsed.Invalid::new)
        .orElseGet(() -> new Parsed.Valid<>(new UrlPath(normal)));
  }

  /** Without a trailing slash, so the root is empty. */
  public String stem() {
    return value.endsWith("/") ? value.substring(0, value.length() - 1) : value;
  }

  @Override
  public int compareTo(UrlPath other) {
    return value.compareTo(other.value);
  }

  @Override
  public String toString() {
    return value;
  }

  /** Most paths have no escape and no segment with a leading dot, which one pass can tell. */
  private static boolean isPlain(String path) {
    for (int i = 0; i < path.length(); i++) {
      char c = path.charAt(i);
      if (c >= PLAIN.length || !PLAIN[c]) {
        return false;
      }
    }
    return path.startsWith("/")
        && path.length() <= MAX_LENGTH
        && !path.contains("//")
        && !path.contains("/.");
  }

  private static Optional<String> fault(String path) {
    if (!path.startsWith("/")) {
      return Optional.of("does not begin with /");
    }
    if (path.length() > MAX_LENGTH) {
      return Optional.of("is longer than the limit of " + MAX_LENGTH + " characters");
    }
    OptionalInt stray =
        path.chars().filter(c -> !isUnreserved(c) && RESERVED_MARKS.indexOf(c) < 0).findFirst();
    if (stray.isPresent()) {
      int c = stray.getAsInt();
      return Optional.of(
          c > ' ' && c < 0x7f
              ? "contains " + (char) c
              : "contains white space or a control character");
    }
    if (BROKEN_ESCAPE.matcher(path).find() || ODD_SEGMENT.matcher(path).find()) {
      return Optional.of("has an empty, \".\" or \"..\" segment");
    }
    return Optional.empty();
  }

  /** As browsers do. */
  public static String encodeNonAscii(String text) {
    StringBuilder encoded = new StringBuilder();
    text.codePoints()
        .forEach(
            c ->
                encoded.append(
                    c < 0x80
                        ? Character.toString(c)
                        : ESCAPES.formatHex(Character.toString(c).getBytes(UTF_8))));
    return encoded.toString();
  }

  static String normalizeEscapes(String path) {
    return ESCAPE
        .matcher(path)
        .replaceAll(
            escape -> {
              int c = Integer.parseInt(escape.group(1), 16);
              return isUnreserved(c)
                  ? Character.toString(c)
                  : escape.group().toUpperCase(Locale.ROOT);
            });
  }

  private static boolean isUnreserved(int c) {
    return c < 0x80 && (Character.isLetterOrDigit(c) || UNRESERVED_MARKS.indexOf(c) >= 0);
  }
}

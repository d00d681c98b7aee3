package dev.portico.routing;

import dev.portico.problem.Parsed;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A header for the load balancer to set. Its value is printable ASCII, and variables. */
public record CustomHeader(String name, List<Part> value) {
  public static final int MAX_COUNT = 16;
  public static final int MAX_NAME_LENGTH = 64;

  /** For all names and values of one direction. */
  public static final int MAX_CLOUD_LENGTH = 8192;

  /** HAProxy keeps only so much of its buffer free for added headers. */
  public static final int MAX_HAPROXY_LENGTH = 2048;

  /** What tls_sni_hostname counts as. */
  private static final int SERVER_NAME_LENGTH = 256;

  /** What any other variable counts as. The longest is an IPv6 address. */
  private static final int VARIABLE_LENGTH = 48;

  private static final Pattern NAME = Pattern.compile("[A-Za-z0-9][-A-Za-z0-9_.]*");
  private static final Pattern PART = Pattern.compile("\\{\\{|}}|\\{([a-z0-9_]{1,64})}|[ -z|~]+");
  private static final Pattern VARIABLE = Pattern.compile("[a-z0-9_]{1,64}");
  private static final Pattern TEXT = Pattern.compile("[ -~]+");

  /** These frame the message, or belong to one connection. */
  private static final Pattern FRAMING =
      Pattern.compile(
          "(?i)connection|content-length|keep-alive|proxy-(authenticate|authorization|connection)|te|trailers?|transfer-encoding|upgrade");

  /** A piece of a value. */
  public sealed interface Part {}

  public record Text(String text) implements Part {
    public Text {
      if (!TEXT.matcher(text).matches()) {
        throw new IllegalArgumentException("Not printable ASCII");
      }
    }
  }

  public record Variable(String name) implements Part {

    public Variable {
      if (!VARIABLE.matcher(name).matches()) {
        throw new IllegalArgumentException("Not a variable's name");
      }
    }
  }

  public CustomHeader {
    if (!isName(name) || FRAMING.matcher(name).matches()) {
      throw new IllegalArgumentException("Not a header that can be set");
    }
    value = List.copyOf(value);
  }

  public static boolean isName(String text) {
    return text.length() <= MAX_NAME_LENGTH && NAME.matcher(text).matches();
  }

  public static Parsed<CustomHeader> parse(String name, String value) {
    if (!isName(name)) {
      return new Parsed.Invalid<>(
          "does not have a name of 1 to "
              + MAX_NAME_LENGTH
              + " letters, digits, hyphens, underscores and dots");
    }
    if (FRAMING.matcher(name).matches()) {
      return new Parsed.Invalid<>("is a header that the load balancer manages itself");
    }
    List<Part> parts = new ArrayList<>();
    Matcher next = PART.matcher(value);
    for (int at = 0; at < value.length(); at = next.end()) {
      if (!next.region(at, value.length()).lookingAt()) {
        return new Parsed.Invalid<>(
            "has a stray brace, or a character that is not printable ASCII, at position "
                + (at + 1)
                + " of its value");
      }
      parts.add(
          next.group(1) != null
              ? new Variable(next.group(1))
              : new Text(next.group().replace("{{", "{").replace("}}", "}")));
    }
    return new Parsed.Valid<>(new CustomHeader(name, parts));
  }

  public List<String> variables() {
    return value.stream()
        .filter(Variable.class::isInstance)
        .map(part -> ((Variable) part).name())
        .toList();
  }

  /** The most that it can come to on HAProxy. */
  public int expandedLength() {
    return name.length() + value.stream().mapToInt(CustomHeader::lengthOf).sum();
  }

  private static int lengthOf(Part part) {
    if (part instanceof Variable variable) {
      return variable.name().equals("tls_sni_hostname") ? SERVER_NAME_LENGTH : VARIABLE_LENGTH;
    }
    return ((Text) part).text().length();
  }
}

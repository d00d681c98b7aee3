package dev.portico.routing;

import dev.portico.problem.Parsed;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Text with variables in braces, which the load balancer fills in for each request.
 *
 * @param parts text and the names of variables alternate, beginning with text
 */
public record Template(List<String> parts) {
  public static final int MAX_LENGTH = 4096;

  private static final Pattern PART = Pattern.compile("\\{\\{|}}|\\{([a-z0-9_]{1,64})}|[^{}]+");
  private static final Pattern PRINTABLE = Pattern.compile("[ -~]*");

  /** As in variables.lua. */
  private static final Pattern KNOWN =
      Pattern.compile(
          "client_(encrypted|ip_address|port|protocol)|tls_(sni_hostname|version)|host|authority|scheme|server_port|method|path|query|query_mark|script_name|service_name|user|time|forwarded_(for|host|proto)"
              + "|(escaped_)?request_uri|request_id|group_[1-9]|(header|parameter|cookie)_\\w+|date_in_\\d{1,9}|client_certificate(_(verify|subject|issuer))?");

  public static boolean isKnown(String variable) {
    return KNOWN.matcher(variable).matches();
  }

  /** Text that stands for itself in a template. */
  public static String escape(String text) {
    return text.replace("{", "{{").replace("}", "}}");
  }

  /** For a URL or a header. */
  public static Parsed<Template> parse(String text) {
    return PRINTABLE.matcher(text).matches()
        ? parseBody(text)
        : new Parsed.Invalid<>("has a character that is not printable ASCII");
  }

  public static Parsed<Template> parseBody(String text) {
    if (text.length() > MAX_LENGTH) {
      return new Parsed.Invalid<>("is longer than " + MAX_LENGTH + " characters");
    }
    List<String> parts = new ArrayList<>();
    StringBuilder literal = new StringBuilder();
    Matcher next = PART.matcher(text);
    for (int at = 0; at < text.length(); at = next.end()) {
      if (!next.region(at, text.length()).lookingAt()) {
        return new Parsed.Invalid<>("has a stray brace; a literal one is doubled");
      }
      if (next.group(1) == null) {
        literal.append(next.group().replace("{{", "{").replace("}}", "}"));
      } else if (isKnown(next.group(1))) {
        parts.addAll(List.of(literal.toString(), next.group(1)));
        literal.setLength(0);
      } else {
        return new Parsed.Invalid<>("has the unknown variable " + next.group());
      }
    }
    parts.add(literal.toString());
    return new Parsed.Valid<>(new Template(List.copyOf(parts)));
  }

  public Stream<String> variables() {
    return IntStream.range(0, parts.size() / 2).mapToObj(i -> parts.get(2 * i + 1));
  }

  public String fill(UnaryOperator<String> values) {
    return IntStream.range(0, parts.size())
        .mapToObj(i -> i % 2 == 0 ? parts.get(i) : values.apply(parts.get(i)))
        .collect(Collectors.joining());
  }

  @Override
  public String toString() {
    return fill(name -> "{" + name + "}");
  }
}

package dev.portico.cli.explain.url;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.portico.problem.Parsed;
import dev.portico.routing.RequestCondition;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Parses headers as curl's -H takes them. A fault never repeats a value, which may be a token. */
public final class HeaderArguments {
  private static final Pattern FORM = Pattern.compile("(?s)([^:;]*)(?::(.*)|;\\s*)");
  private static final Pattern CONTROL = Pattern.compile("[\\x00-\\x08\\x0a-\\x1f\\x7f]");
  private static final Pattern AUTHORITY = Pattern.compile("[!-~&&[^/?#@]]+");

  private HeaderArguments() {}

  /** The lines of each header, by its name in lower case, with one character for each byte. */
  public static Parsed<Map<String, List<String>>> parse(List<String> arguments) {
    Map<String, List<String>> headers = new TreeMap<>();
    for (String argument : arguments) {
      Matcher parts = FORM.matcher(argument);
      if (!parts.matches() || !RequestCondition.Part.HEADER.isName(parts.group(1))) {
        return new Parsed.Invalid<>("does not begin with a header's name and a colon");
      }
      String name = parts.group(1).toLowerCase(Locale.ROOT);
      String value = requireNonNullElse(parts.group(2), "");
      if (CONTROL.matcher(value).find()) {
        return new Parsed.Invalid<>("has a control character in the value of " + parts.group(1));
      }
      if (name.equals("host") && (headers.containsKey(name) || !isAuthority(value.strip()))) {
        return new Parsed.Invalid<>("does not give Host one host name, with or without a port");
      }
      // For curl, "Name:" sends no header and "Name;" an empty one.
      if (parts.group(2) == null || !value.isBlank()) {
        headers
            .computeIfAbsent(name, unused -> new ArrayList<>())
            .add(new String(value.strip().getBytes(UTF_8), ISO_8859_1));
      }
    }
    return new Parsed.Valid<>(headers);
  }

  private static boolean isAuthority(String text) {
    return AUTHORITY.matcher(text).matches() && RequestUrl.parse(text).ifValid().isPresent();
  }
}

package dev.portico.routing;

import dev.portico.api.Listener;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.stream.Stream;

/**
 * A request, as far as routing goes by it.
 *
 * @param listener the name of the one that it arrived at
 * @param host the Host header
 * @param target the path and the query, as they were sent
 * @param headers the lines of each header, by its name in lower case
 */
public record HttpRequest(
    String listener, String method, String host, String target, Map<String, List<String>> headers) {
  /** A GET without TLS or further headers. */
  public static HttpRequest get(String host, String target) {
    return new HttpRequest(Listener.HTTP, "GET", host, target, Map.of());
  }

  public RequestPath path() {
    return RequestPath.of(target);
  }

  /** With its question mark, or empty. */
  public String query() {
    return target.substring(path().sent().length());
  }

  public List<String> header(String name) {
    return name.equals("host") ? List.of(host) : headers.getOrDefault(name, List.of());
  }

  /** The first of that name, decoded to one character for each byte. */
  public Optional<String> queryParameter(String name) {
    return first(
        name, Stream.of(query().replaceFirst("^\\?", "").split("&", -1)), HttpRequest::decode);
  }

  /** The first of that name. */
  public Optional<String> cookie(String name) {
    return first(
        name,
        header("cookie").stream().flatMap(line -> Stream.of(line.split(";", -1))),
        String::strip);
  }

  private static Optional<String> first(
      String name, Stream<String> pairs, UnaryOperator<String> decode) {
    return pairs
        .map(pair -> pair.split("=", 2))
        .filter(pair -> decode.apply(pair[0]).equals(name))
        .map(pair -> pair.length == 2 ? decode.apply(pair[1]) : "")
        .findFirst();
  }

  /** Unlike URLDecoder, this leaves a stray % as it is, as servers do. */
  private static String decode(String text) {
    return UrlPath.ESCAPE
        .matcher(text.replace('+', ' '))
        .replaceAll(
            escape ->
                Matcher.quoteReplacement(
                    Character.toString(Integer.parseInt(escape.group(1), 16))));
  }
}

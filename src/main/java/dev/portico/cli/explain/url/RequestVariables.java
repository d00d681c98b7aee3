package dev.portico.cli.explain.url;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.portico.net.IpAddress;
import dev.portico.routing.HttpRequest;
import dev.portico.routing.Template;
import java.net.URLEncoder;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The variables of a template for one request, as in HAProxy's variables.lua.
 *
 * @param https may differ from the URL's scheme, after a redirect
 * @param path one reading of the request's own
 */
record RequestVariables(ExplainRequest request, boolean https, String path) {

  boolean knowsAll(Template template) {
    return template.variables().allMatch(name -> value(name).isPresent());
  }

  /** One that only the real request has stays in braces. */
  String valueOrName(String name) {
    return value(name).orElse("{" + name + "}");
  }

  private Optional<String> value(String name) {
    HttpRequest http = request.http();
    String query = http.query().replaceFirst("^\\?", "");
    String uri = http.path().forwarded() + http.query();
    return switch (name) {
      case "client_ip_address" -> request.client().map(IpAddress::toString);
      case "client_encrypted" -> Optional.of(Boolean.toString(https));
      case "tls_sni_hostname" -> Optional.of(https ? request.url().host() : "");
      case "host" -> Optional.of(request.routedUrl().host());
      case "authority" -> Optional.of(http.host());
      case "scheme" -> Optional.of(https ? "https" : "http");
      case "server_port" ->
          Optional.of(
              Integer.toString(https == request.url().secure() ? request.url().port() : 443));
      case "method" -> Optional.of(http.method());
      case "path" -> Optional.of(path);
      case "query" -> Optional.of(query);
      case "query_mark" -> Optional.of(query.isEmpty() ? "" : "?");
      case "request_uri" -> Optional.of(uri);
      case "escaped_request_uri" ->
          Optional.of(
              URLEncoder.encode(uri, UTF_8)
                  .replace("+", "%20")
                  .replace("*", "%2A")
                  .replace("%7E", "~"));
      case "request_id" -> http.header("x-request-id").stream().findFirst();
      default -> ofFamily(name, query);
    };
  }

  private Optional<String> ofFamily(String name, String query) {
    String[] parts = name.split("_", 2);
    HttpRequest http = request.http();
    return switch (parts[0]) {
      case "header" -> header(parts[1].replace('_', '-'));
      case "forwarded" ->
          http.header("x-forwarded-" + parts[1]).stream()
              .findFirst()
              .or(() -> header("x-forwarded-" + parts[1]));
      case "parameter" -> Optional.of(firstInAnyCase(query, "&", parts[1]));
      case "cookie" ->
          Optional.of(firstInAnyCase(String.join(";", http.header("cookie")), ";", parts[1]));
      default -> Optional.empty();
    };
  }

  /** The load balancer has set its own headers by then. */
  private Optional<String> header(String name) {
    return switch (name) {
      case "x-forwarded-proto" -> value("scheme");
      case "x-forwarded-port" -> value("server_port");
      case "x-forwarded-host" -> value("authority");
      case "x-forwarded-for", "x-real-ip" -> value("client_ip_address");
      default -> Optional.of(request.http().header(name).stream().findFirst().orElse(""));
    };
  }

  private static String firstInAnyCase(String text, String separator, String name) {
    return Stream.of(text.split(separator))
        .map(pair -> pair.stripLeading().split("=", 2))
        .filter(pair -> pair.length == 2 && pair[0].equalsIgnoreCase(name))
        .map(pair -> pair[1])
        .findFirst()
        .orElse("");
  }
}

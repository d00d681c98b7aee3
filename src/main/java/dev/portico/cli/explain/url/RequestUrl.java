package dev.portico.cli.explain.url;

import static java.util.Objects.requireNonNullElse;

import dev.portico.net.HostAddresses;
import dev.portico.problem.Parsed;
import dev.portico.routing.Host;
import dev.portico.routing.RequestPath;
import dev.portico.routing.UrlPath;
import java.net.IDN;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The parts of a URL that routing uses.
 *
 * @param host in lower case; an IPv6 address has no brackets
 * @param target the path and the query, as a client would send them
 */
public record RequestUrl(boolean secure, String host, int port, String target) {
  private static final Pattern FORM =
      Pattern.compile(
          "(?i)(?:(https?)://)?(?:[^/?#@]*@)?(?:\\[([0-9a-f:.]+)]|([^/?#:\\[\\]\\s]+))(?::(\\d{1,5}))?([/?][^#]*)?(?:#.*)?");

  private static final Pattern NAME =
      Pattern.compile(Host.ANY_LABEL + "([.]" + Host.ANY_LABEL + ")*");

  /** Without a scheme it is http, as for curl. */
  public static Parsed<RequestUrl> parse(String text) {
    Matcher parts = FORM.matcher(text.strip());
    if (!parts.matches()) {
      return new Parsed.Invalid<>("is not an http or https URL");
    }
    boolean secure = "https".equalsIgnoreCase(parts.group(1));
    int port = parts.group(4) == null ? defaultPort(secure) : Integer.parseInt(parts.group(4));
    Optional<String> host =
        parts.group(2) == null
            ? name(parts.group(3))
            : Optional.of(parts.group(2)).filter(HostAddresses::isIp);
    if (host.isEmpty() || port < 1 || port > 65535) {
      return new Parsed.Invalid<>("does not have a valid " + (host.isEmpty() ? "host" : "port"));
    }
    String target =
        UrlPath.encodeNonAscii(requireNonNullElse(parts.group(5), "")).replace(" ", "%20");
    return new Parsed.Valid<>(
        new RequestUrl(
            secure,
            host.get().toLowerCase(Locale.ROOT),
            port,
            target.startsWith("/") ? target : "/" + target));
  }

  public String path() {
    return requestPath().normalized();
  }

  RequestPath requestPath() {
    return RequestPath.of(target);
  }

  public String scheme() {
    return secure ? "https" : "http";
  }

  /** The hosts of rules that could serve it, best first. */
  List<Host> candidates() {
    return Host.candidates(host);
  }

  RequestUrl onPort(int other) {
    return new RequestUrl(secure, host, other, target);
  }

  /** As in a Host header. */
  String authority() {
    return (host.contains(":") ? "[" + host + "]" : host)
        + (port == defaultPort(secure) ? "" : ":" + port);
  }

  /** Without the query, which may hold a token. */
  @Override
  public String toString() {
    return scheme() + "://" + authority() + requestPath().sent();
  }

  private static int defaultPort(boolean secure) {
    return secure ? 443 : 80;
  }

  private static Optional<String> name(String text) {
    try {
      return Optional.of(IDN.toASCII(text).toLowerCase(Locale.ROOT).replaceFirst("\\.$", ""))
          .filter(name -> NAME.matcher(name).matches());
    } catch (IllegalArgumentException e) {
      return Optional.empty();
    }
  }
}

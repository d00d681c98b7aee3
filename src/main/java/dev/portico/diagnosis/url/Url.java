package dev.portico.diagnosis.url;

import static java.util.Objects.requireNonNullElse;

import dev.portico.routing.Addresses;
import dev.portico.routing.DnsNames;
import dev.portico.routing.Host;
import dev.portico.routing.Parsed;
import dev.portico.routing.UrlPath;
import java.net.IDN;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A request, as far as routing goes by it.
 *
 * @param host in lower case; an IPv6 address has no brackets
 * @param target the path and the query, as a client would send them
 */
public record Url(boolean secure, String host, int port, String target) {
  private static final Pattern FORM =
      Pattern.compile(
          "(?i)(?:(https?)://)?(?:[^/?#@]*@)?(?:\\[([0-9a-f:.]+)]|([^/?#:\\[\\]\\s]+))(?::(\\d{1,5}))?([/?][^#]*)?(?:#.*)?");

  /** Without a scheme it is http, as for curl. */
  public static Parsed<Url> parse(String text) {
    Matcher parts = FORM.matcher(text.strip());
    if (!parts.matches()) {
      return new Parsed.Invalid<>("is not an http or https URL");
    }
    boolean secure = "https".equalsIgnoreCase(parts.group(1));
    int port = parts.group(4) == null ? defaultPort(secure) : Integer.parseInt(parts.group(4));
    Optional<String> host =
        parts.group(2) == null
            ? name(parts.group(3))
            : Optional.of(parts.group(2)).filter(Addresses::isIp);
    if (host.isEmpty() || port < 1 || port > 65535) {
      return new Parsed.Invalid<>("does not have a valid " + (host.isEmpty() ? "host" : "port"));
    }
    String target =
        UrlPath.encodeNonAscii(requireNonNullElse(parts.group(5), "")).replace(" ", "%20");
    return new Parsed.Valid<>(
        new Url(
            secure,
            host.get().toLowerCase(Locale.ROOT),
            port,
            target.startsWith("/") ? target : "/" + target));
  }

  public String path() {
    return UrlPath.ofRequest(target);
  }

  public String scheme() {
    return secure ? "https" : "http";
  }

  /** The hosts of rules that could serve it, best first. */
  List<Host> candidates() {
    return Host.candidates(host);
  }

  Url onPort(int other) {
    return new Url(secure, host, other, target);
  }

  /** Without the query, which routing ignores and which may hold a token. */
  @Override
  public String toString() {
    return scheme()
        + "://"
        + (host.contains(":") ? "[" + host + "]" : host)
        + (port == defaultPort(secure) ? "" : ":" + port)
        + target.replaceFirst("\\?.*", "");
  }

  private static int defaultPort(boolean secure) {
    return secure ? 443 : 80;
  }

  private static Optional<String> name(String text) {
    try {
      return Optional.of(IDN.toASCII(text).toLowerCase(Locale.ROOT).replaceFirst("\\.$", ""))
          .filter(DnsNames::isSubdomain);
    } catch (IllegalArgumentException e) {
      return Optional.empty();
    }
  }
}

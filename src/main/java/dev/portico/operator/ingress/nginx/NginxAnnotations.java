package dev.portico.operator.ingress.nginx;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/** Every annotation of ingress-nginx. The manual's table comes from it. */
public final class NginxAnnotations {
  public static final String PREFIX = "nginx.ingress.kubernetes.io/";

  /** What becomes of an annotation. */
  public enum Fate {
    HONOURED,
    /** It is honoured, unless the class waives it. */
    PROTECTS,
    /** Its purpose is met by other means, so it is a note. */
    MET,
    /** The routes are served without it, and a warning says so. */
    LACKING,
    /** It is access control that Portico does not have. */
    CLOSES
  }

  /**
   * Annotations that belong together.
   *
   * @param example a value for the first; for one that Portico lacks, the value that asks for
   *     nothing
   * @param meaning in Markdown if it is honoured, and otherwise a clause for messages too
   */
  public record Row(Fate fate, List<String> names, String example, String meaning) {}

  public static final List<Row> ALL =
      List.of(
          row(
              Fate.HONOURED,
              "use-regex",
              "true",
              "Paths are [patterns](#paths) for a request's start, in any case"),
          row(
              Fate.HONOURED,
              "rewrite-target",
              "/$2",
              "Replaces the whole path, and turns patterns on. A URL gives a 302."),
          row(
              Fate.HONOURED,
              "x-forwarded-prefix",
              "/app",
              "Sets that header, if the path is rewritten"),
          row(
              Fate.HONOURED,
              "backend-protocol",
              "HTTPS",
              "`HTTP`, `HTTPS`, `GRPC`, `GRPCS`, `AUTO_HTTP` or `FCGI`, whatever the port's"
                  + " `appProtocol`"),
          row(
              Fate.HONOURED,
              "fastcgi-index fastcgi-params-configmap",
              "index.php",
              "For `FCGI`: the script for a directory, and [some parameters](#differences)"),
          row(
              Fate.PROTECTS,
              "ssl-redirect force-ssl-redirect",
              "true",
              "Plain HTTP gets a 308: if the host has a certificate, or always"),
          row(
              Fate.HONOURED,
              "preserve-trailing-slash",
              "true",
              "That redirect keeps a path's final slash"),
          row(
              Fate.HONOURED,
              "permanent-redirect temporal-redirect",
              "https://new.example.com$request_uri",
              "301 or 302 to exactly this URL, before any access control"),
          row(
              Fate.HONOURED,
              "permanent-redirect-code temporal-redirect-code",
              "308",
              "Another status for those"),
          row(Fate.HONOURED, "app-root", "/app", "`/` alone gets a 302 to it"),
          row(
              Fate.HONOURED,
              "from-to-www-redirect",
              "true",
              "308 from the host's twin with or without `www.`"),
          row(
              Fate.HONOURED,
              "server-alias",
              "www.example.com, *.example.org",
              "Further names for the first host, with every Ingress's routes for it"),
          row(Fate.HONOURED, "proxy-body-size", "10m", "A larger body gets 413; `0` is unlimited"),
          row(
              Fate.HONOURED,
              "proxy-read-timeout",
              "600",
              "Seconds for which a backend or a WebSocket may stay silent"),
          row(
              Fate.PROTECTS,
              "whitelist-source-range allowlist-source-range denylist-source-range",
              "192.0.2.0/24, 2001:db8::/32",
              "Other clients, or these, get 403"),
          row(
              Fate.HONOURED,
              "satisfy",
              "any",
              "With `any`, one of the allowed ranges, the password and the auth URL is enough"),
          row(
              Fate.PROTECTS,
              "auth-type auth-secret auth-secret-type auth-realm",
              "basic",
              "[Basic auth](authentication.md#passwords), from htpasswd lines or an `auth-map`"),
          row(
              Fate.PROTECTS,
              "auth-url",
              "https://$host/oauth2/auth",
              "[External auth](authentication.md#an-auth-service)"),
          row(
              Fate.PROTECTS,
              "auth-method auth-request-redirect auth-proxy-set-headers auth-snippet",
              "GET",
              "The method and headers of that request"),
          row(
              Fate.PROTECTS,
              "auth-response-headers auth-always-set-cookie",
              "X-User",
              "What is taken from its answer"),
          row(
              Fate.PROTECTS,
              "auth-signin auth-signin-redirect-param",
              "https://$host/oauth2/start",
              "Where its 401 is redirected to"),
          row(
              Fate.PROTECTS,
              "enable-global-auth",
              "false",
              "`false` leaves out the ConfigMap's `global-auth-url`"),
          row(
              Fate.PROTECTS,
              "auth-tls-secret auth-tls-verify-client auth-tls-verify-depth auth-tls-match-cn"
                  + " auth-tls-error-page auth-tls-pass-certificate-to-upstream",
              "on",
              "[Client certificates](authentication.md#client-certificates), for the whole host"),
          row(
              Fate.PROTECTS,
              "proxy-ssl-secret proxy-ssl-verify",
              "on",
              "The certificate to present to backends, and the `ca.crt` to verify them against"),
          row(
              Fate.HONOURED,
              "proxy-ssl-name proxy-ssl-server-name",
              "web.example.com",
              "The name to verify, and to send by SNI"),
          row(
              Fate.HONOURED,
              "canary canary-by-header canary-by-header-value canary-by-header-pattern"
                  + " canary-by-cookie canary-weight canary-weight-total",
              "true",
              "A second backend for another Ingress's host and path, under that one's settings"),
          row(
              Fate.HONOURED,
              "enable-cors cors-allow-origin cors-allow-methods cors-allow-headers"
                  + " cors-allow-credentials cors-expose-headers cors-max-age",
              "true",
              "CORS. Any `OPTIONS` of an allowed origin gets 204, before any access control."),
          row(
              Fate.HONOURED,
              "affinity affinity-canary-behavior session-cookie-name session-cookie-path"
                  + " session-cookie-domain session-cookie-max-age session-cookie-expires"
                  + " session-cookie-samesite session-cookie-secure",
              "cookie",
              "A cookie keeps a client with one pod"),
          row(
              Fate.HONOURED,
              "upstream-hash-by",
              "$remote_addr",
              "A consistent hash of these variables chooses the pod"),
          row(
              Fate.HONOURED,
              "limit-rps limit-rpm limit-burst-multiplier limit-connections limit-whitelist"
                  + " limit-allowlist",
              "10",
              "[Limits](authentication.md#limits) for each address. Requests beyond get 503."),
          row(
              Fate.HONOURED,
              "default-backend",
              "error-pages",
              "This Service answers while the route's own has no endpoint"),
          row(
              Fate.HONOURED,
              "custom-http-errors disable-proxy-intercept-errors",
              "404,503",
              "Responses with these statuses are fetched again from it"),
          row(
              Fate.HONOURED,
              "upstream-vhost",
              "$service_name.$namespace.svc",
              "The `Host` that the backend gets"),
          row(Fate.HONOURED, "service-upstream", "true", "Sends to the Service's cluster IP"),
          row(
              Fate.HONOURED,
              "custom-headers",
              "shop/headers",
              "Sets the response headers that this ConfigMap lists"),
          row(
              Fate.HONOURED,
              "mirror-target mirror-host mirror-request-body",
              "http://shadow$request_uri",
              "Sends a copy of each request there"),
          row(
              Fate.PROTECTS,
              "ssl-passthrough",
              "true",
              "The host's TLS goes to the Service untouched"),
          row(
              Fate.PROTECTS,
              "configuration-snippet server-snippet",
              "more_set_headers \"X-Frame-Options: DENY\";",
              "With `ingressNginx`, the [common idioms](#snippets). Anything else closes the"
                  + " routes."),
          row(
              Fate.MET,
              "proxy-buffering proxy-request-buffering proxy-buffer-size proxy-buffers-number"
                  + " proxy-busy-buffers-size proxy-max-temp-file-size client-body-buffer-size",
              "",
              "bodies are streamed, and a response may have 24 KiB of headers"),
          row(
              Fate.MET,
              "proxy-send-timeout",
              "",
              "the read timeout also limits a backend that does not read"),
          row(
              Fate.MET,
              "proxy-connect-timeout proxy-next-upstream proxy-next-upstream-timeout"
                  + " proxy-next-upstream-tries",
              "",
              "an endpoint has 2 s to accept a connection, and three others are then tried"),
          row(
              Fate.MET,
              "proxy-http-version connection-proxy-header auth-keepalive auth-keepalive-requests"
                  + " auth-keepalive-timeout auth-keepalive-share-vars",
              "",
              "connections to backends and auth services are kept alive, and WebSockets need no"
                  + " setting"),
          row(
              Fate.MET,
              "auth-cache-key auth-cache-duration",
              "",
              "the auth service is asked for each request, over connections that stay open"),
          row(
              Fate.MET,
              "affinity-mode session-cookie-change-on-failure",
              "",
              "a session stays with its pod for as long as that is ready, and then gets a new"
                  + " cookie"),
          row(
              Fate.MET,
              "session-cookie-conditional-samesite-none",
              "",
              "every browser gets the same SameSite, which only those from before 2020 misread"),
          row(Fate.MET, "load-balance", "", "requests go round-robin"),
          row(
              Fate.MET,
              "ssl-ciphers ssl-prefer-server-ciphers proxy-ssl-ciphers proxy-ssl-protocols"
                  + " proxy-ssl-verify-depth",
              "",
              "TLS is 1.2 or later, and clients get only ciphers with forward secrecy and AEAD"),
          row(
              Fate.MET,
              "use-port-in-redirects relative-redirects http2-push-preload enable-rewrite-log"
                  + " modsecurity-transaction-id",
              "",
              "it changes nothing that clients rely on here"),
          row(
              Fate.LACKING,
              "enable-access-log",
              "true",
              "the class's haproxy.accessLog decides for all routes"),
          row(
              Fate.LACKING,
              "upstream-hash-by-subset upstream-hash-by-subset-size",
              "false",
              "each key hashes to one pod, and not to a group of them"),
          row(Fate.LACKING, "limit-rate limit-rate-after", "0", "bandwidth is not limited"),
          row(
              Fate.LACKING,
              "proxy-cookie-domain proxy-cookie-path proxy-redirect-from proxy-redirect-to",
              "off",
              "the backend's cookies and redirects are passed on unchanged"),
          row(
              Fate.LACKING,
              "enable-opentelemetry opentelemetry-trust-incoming-span opentelemetry-operation-name",
              "false",
              "no spans are made, though trace headers are passed on"),
          row(
              Fate.CLOSES,
              "enable-modsecurity enable-owasp-core-rules modsecurity-snippet stream-snippet",
              "",
              "The routes answer 503, unless the class [waives it](other-controllers.md)"));

  private static final Map<String, Row> BY_NAME =
      ALL.stream()
          .flatMap(row -> row.names().stream().map(name -> Map.entry(name, row)))
          .collect(Collectors.toUnmodifiableMap(Map.Entry::getKey, Map.Entry::getValue));

  private NginxAnnotations() {}

  /** Takes the key without its prefix. */
  static Optional<Row> named(String name) {
    return Optional.ofNullable(BY_NAME.get(name));
  }

  private static Row row(Fate fate, String names, String example, String meaning) {
    return new Row(fate, List.of(names.split(" ", -1)), example, meaning);
  }
}

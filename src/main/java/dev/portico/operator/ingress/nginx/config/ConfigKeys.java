package dev.portico.operator.ingress.nginx.config;

import dev.portico.problem.Problem;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/** What becomes of the keys of ingress-nginx's ConfigMap that nothing in Portico reads. */
final class ConfigKeys {
  private static final String OFF = "false|False|FALSE|[fF0]|off";
  private static final String ON = "true|True|TRUE|[tT1]|on";
  private static final String NEVER = "";

  /**
   * One row of the table.
   *
   * @param harmless a pattern of the values that ask for what Portico does anyway
   */
  record Rule(
      Pattern keys, Problem.Severity severity, String harmless, String fault, String remedy) {}

  /** The first row that matches counts. */
  private static final List<Rule> RULES =
      List.of(
          error(
              "main-snippet|http-snippet|stream-snippet|plugins",
              "it may restrict access, and Portico runs no nginx configuration or plugin",
              "Move what it does into annotations or the class"),
          error(
              "modsecurity-snippet",
              "it holds firewall rules, and Portico has no ModSecurity",
              "Put a web application firewall in front of the load balancer"),
          error(
              "bind-address",
              "it limits the addresses that nginx listens on, and Portico listens on all of its"
                  + " pod's",
              "Limit who reaches the load balancer with its exposure or a firewall"),
          warning(
              "use-gzip|enable-brotli",
              OFF,
              "Portico does not compress responses",
              "Compress them in the backends, or in a CDN"),
          warning(
              "log-format-upstream",
              NEVER,
              "Portico's access log has a format of its own",
              "Adapt what parses the log"),
          warning(
              "skip-access-log-urls",
              NEVER,
              "Portico logs every request or none",
              "Filter the log where it is collected"),
          warning(
              "enable-syslog",
              OFF,
              "Portico logs to its pods' output only",
              "Collect the log from there"),
          warning(
              "enable-opentelemetry|enable-opentracing",
              OFF,
              "Portico passes trace headers on, and makes no spans",
              "Begin traces in the backends"),
          warning(
              "use-geoip2?",
              OFF,
              "Portico has no GeoIP data",
              "Look the client's address up in the backends"),
          warning(
              "enable-ocsp",
              OFF,
              "Portico staples no OCSP answers",
              "Use certificates without must-staple"),
          warning(
              "ssl-ciphers|ssl-ecdh-curve|ssl-dh-param",
              "auto",
              "Portico offers its own ciphers and curves",
              "Check them against your policy and your oldest clients, or allow only TLS 1.3 with"
                  + " `haproxy: {minTlsVersion: TLSv1.3}`"),
          warning(
              "ssl-reject-handshake",
              OFF,
              "an unknown server name gets the default certificate, and no refusal",
              "Leave out the class's defaultCertificate if it names hosts that should stay"
                  + " unknown"),
          warning(
              "use-http2",
              ON,
              "Portico always offers HTTP/2",
              "Check the clients for which it was turned off"),
          warning(
              "forwarded-for-header",
              "(?i)X-Forwarded-For",
              "Portico takes the client's address from X-Forwarded-For only",
              "Have the proxy in front send that header"),
          warning(
              "forwarded-host-header",
              "(?i)X-Forwarded-Host",
              "Portico knows that header only as X-Forwarded-Host",
              "Have the proxy in front send that header"),
          warning(
              "forwarded-for-proxy-protocol-header",
              NEVER,
              "Portico sends no such header",
              "Have the backends read X-Forwarded-For"),
          warning(
              "proxy-add-original-uri-header",
              OFF,
              "Portico sends backends no X-Original-URI",
              "Check that no backend reads it"),
          warning(
              "generate-request-id",
              ON,
              "Portico gives every request an X-Request-ID",
              "Check that no backend minds it"),
          warning(
              "limit-rate",
              "0",
              "Portico does not limit a response's speed",
              "Limit it in the backends"),
          warning(
              "limit-conn-zone-variable",
              "\\$(binary_)?remote_addr",
              "Portico counts its limits by the client's address",
              "Check that the limits suit that"),
          warning(
              "load-balance",
              "round_robin",
              "Portico has no such way of balancing",
              "Check that the backends' load stays even"),
          warning(
              "upstream-hash-by-subset",
              OFF,
              "Portico hashes to one endpoint, not to a subset",
              "Check that one endpoint bears the load of a key"),
          warning(
              "retry-non-idempotent",
              OFF,
              "Portico does not send a POST again once a backend may have seen it",
              "Retry in the clients"),
          warning(
              "proxy-next-upstream",
              "error( timeout)?|timeout error",
              "Portico has its own rule for trying another endpoint",
              "Check that the clients retry what they need"),
          warning(
              "proxy-cookie-(domain|path)|proxy-redirect-(from|to)",
              "off",
              "Portico does not rewrite a backend's cookies or redirects",
              "Have the backends send them as clients should see them"),
          warning(
              "proxy-http-version",
              "1\\.1",
              "Portico speaks HTTP/1.1 to backends",
              "Check that they all accept it"),
          warning(
              "use-port-in-redirects|relative-redirects",
              OFF,
              "Portico's own redirects are absolute, and name no port",
              "Serve the class on ports 80 and 443"),
          warning(
              "disable-proxy-intercept-errors",
              OFF,
              "custom-http-errors replaces backends' answers all the same",
              "List only the statuses that should be replaced"),
          warning(
              "app-root",
              NEVER,
              "Portico reads it only on an Ingress",
              "Annotate each Ingress that needs it with nginx.ingress.kubernetes.io/app-root"),
          warning(
              "proxy-ssl-location-only",
              ON,
              "Portico applies proxy-ssl-* to the paths of its own Ingress only",
              "Annotate each Ingress of the host"),
          warning(
              "global-auth-cache-(key|duration)",
              NEVER,
              "Portico asks the auth service about every request",
              "Check that it bears that load"),
          warning(
              "annotations-risk-level",
              "(?i)Critical|High",
              "Portico lets tenants use every annotation that it knows",
              "Refuse the unwanted ones with a ValidatingAdmissionPolicy"),
          warning(
              "disable-ipv6",
              OFF,
              "the class's exposure decides on the IP families",
              "Give the class `haproxy: {exposure: {ipFamilyPolicy: SingleStack}}`"),
          warning(
              "client-header-buffer-size|large-client-header-buffers|http2-max-(field|header)-size",
              "(\\d+ +)?(1?\\d|2[0-4])[kK]",
              "Portico takes 24 KiB of a request's headers",
              "Try your largest cookies and tokens on the new address"),
          note(
              "allow-snippet-annotations|annotation-value-word-blocklist|strict-validate-path-type|global-allowed-response-headers",
              "Portico parses annotations, paths and snippets, and passes no text on to the proxy"),
          note(
              "proxy-(buffer-size|buffers-number|busy-buffers-size|buffering|request-buffering|max-temp-file-size)"
                  + "|client-body-buffer-size|ssl-buffer-size|grpc-buffer-size-kb|enable-aio-write",
              "Portico streams requests and responses through buffers of its own"),
          note(
              "proxy-(connect|send)-timeout|client-(header|body)-timeout|proxy-protocol-header-timeout"
                  + "|proxy-next-upstream-(timeout|tries)",
              "Portico has its own timeouts and retries for this"),
          note(
              "keep-alive(-requests)?|upstream-keepalive-(connections|time|timeout|requests)|http2-max-(requests|concurrent-streams)",
              "Portico keeps and reuses connections by itself"),
          note(
              "worker-(processes|cpu-affinity|shutdown-timeout)|max-worker-(connections|open-files)|enable-(multi-accept|serial-reloads)"
                  + "|reuse-port|lua-shared-dicts|(map|server-name|proxy-headers|variables)-hash-(bucket|max)-size",
              "it tunes nginx, and Portico sizes HAProxy by its pod's resources"),
          note(
              "ssl-session-(cache|cache-size|tickets|ticket-key|timeout)|ssl-early-data",
              "Portico resumes TLS sessions by itself"),
          note(
              "((http|stream)-)?access-log-path|access-log-params|error-log-(path|level)|log-format-(escape-none|escape-json|stream)"
                  + "|enable-access-log-for-default-backend|enable-auth-access-log|disable-stream-access-log|debug-connections",
              "Portico writes its logs to its pods' output, in a format of its own"),
          note("nginx-status-ipv[46]-whitelist", "Portico serves no status page to clients"),
          note(
              "compute-full-forwarded-for",
              "Portico appends to the X-Forwarded-For of a trusted proxy"),
          note(
              "proxy-stream-(timeout|responses|next-upstream(-timeout|-tries)?)",
              "TCP and UDP get Services of their own, with no proxy between"),
          note(
              "ignore-invalid-headers|default-type|disable-ipv6-dns",
              "HAProxy has its own way with this"),
          note(
              "gzip-.+|brotli-.+|syslog-(host|port)|geoip2-.+|(otel|otlp|opentelemetry|opentracing|zipkin|jaeger|datadog)-.+"
                  + "|limit-rate-after|upstream-hash-by-subset-size",
              "it only tunes a feature that another key turns on"),
          note(
              "allow-backend-server-header|server-tokens",
              "Portico passes a backend's Server header on, and adds none"));

  private ConfigKeys() {}

  /** Empty for a key that ingress-nginx does not know. */
  static Optional<Rule> rule(String key) {
    return RULES.stream().filter(rule -> rule.keys().matcher(key).matches()).findFirst();
  }

  private static Rule error(String keys, String fault, String remedy) {
    return new Rule(Pattern.compile(keys), Problem.Severity.ERROR, NEVER, fault, remedy);
  }

  private static Rule warning(String keys, String harmless, String fault, String remedy) {
    return new Rule(Pattern.compile(keys), Problem.Severity.WARNING, harmless, fault, remedy);
  }

  private static Rule note(String keys, String how) {
    return new Rule(Pattern.compile(keys), Problem.Severity.NOTE, NEVER, how, "");
  }
}

package dev.portico.operator.ingress.nginx;

import dev.portico.api.AccessFilters;
import dev.portico.api.AccessFilters.Verification;
import dev.portico.api.RouteFilter;
import dev.portico.net.Cidr;
import dev.portico.operator.ingress.annotations.AnnotationValues;
import dev.portico.operator.ingress.annotations.OwnAccess;
import dev.portico.operator.ingress.annotations.OwnAnnotation.IfInvalid;
import dev.portico.operator.ingress.annotations.OwnAnnotations;
import dev.portico.operator.ingress.annotations.SecretReader;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Reason;
import dev.portico.routing.ProtectionWaivers;
import dev.portico.routing.Regex;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/** Reads ingress-nginx's access control and limits. */
final class NginxAccess {
  private static final int SERVICE_UNAVAILABLE = 503;
  private static final long DEFAULT_BODY_BYTES = 1024 * 1024;
  private static final int MAX_COUNT = 1_000_000;
  private static final String RANGES = "192.0.2.0/24, 2001:db8::/32";

  private final NginxSource source;

  NginxAccess(NginxSource source) {
    this.source = source;
  }

  void read() {
    ranges();
    if (!source.isOverridden(List.of(OwnAccess.PASSWORDS), "auth-(type|secret.*|realm)")) {
      passwords();
    }
    if (!source.isOverridden(List.of(OwnAccess.CLIENT_CA), "auth-tls-.*")) {
      certificates();
    }
    if (!source.isOverridden(List.of(OwnAccess.RATE, OwnAccess.CONNECTIONS), "limit-(?!rate).*")) {
      limits();
    }
    if (!source.isOverridden(List.of(OwnAccess.BODY), "proxy-body-size")) {
      source
          .lenient("proxy-body-size", AnnotationValues::bytes, "10m")
          .or(() -> source.config.map(unused -> DEFAULT_BODY_BYTES))
          .filter(bytes -> bytes > 0)
          .ifPresent(
              bytes ->
                  source.add(
                      "proxy-body-size", new AccessFilters.BodyLimit(bytes), IfInvalid.PROTECTS));
    }
    firewall();
  }

  private void ranges() {
    if (!source.isOverridden(
        List.of(OwnAnnotations.SOURCE_RANGES), "(white|allow)list-source-range")) {
      String name =
          source.has("allowlist-source-range")
              ? "allowlist-source-range"
              : "whitelist-source-range";
      // cert-manager's solver lists the whole internet, which needs no enforcing.
      source
          .strict(name, AnnotationValues::ranges, IfInvalid.PROTECTS, RANGES)
          .filter(ranges -> !Cidr.holdEveryAddress(ranges) || source.has("satisfy"))
          .ifPresent(
              ranges ->
                  source.add(
                      name, new RouteFilter.SourceRanges(texts(ranges)), IfInvalid.PROTECTS));
    }
    if (!source.isOverridden(List.of(OwnAccess.DENY), "denylist-source-range")) {
      source
          .strict("denylist-source-range", AnnotationValues::ranges, IfInvalid.PROTECTS, RANGES)
          .ifPresent(
              ranges ->
                  source.add(
                      "denylist-source-range",
                      new AccessFilters.DeniedRanges(texts(ranges)),
                      IfInvalid.PROTECTS));
    }
  }

  private void passwords() {
    if (!source.has("auth-type") && !source.has("auth-secret")) {
      return;
    }
    for (String name : List.of("auth-type", "auth-secret")) {
      if (source.text(name).isEmpty()) {
        source.requested.unenforceable(
            source.field(name),
            IfInvalid.PROTECTS,
            "it is missing, and basic auth needs both auth-type and auth-secret",
            "Add `"
                + NginxAnnotations.PREFIX
                + name
                + ": "
                + (name.equals("auth-type") ? "basic`" : "NAME`"));
      }
    }
    Optional<Boolean> basic =
        source.strict(
            "auth-type",
            text -> AnnotationValues.oneOf(text, Map.of("basic", true)),
            IfInvalid.PROTECTS,
            "basic");
    boolean keyPerUser =
        source
            .strict(
                "auth-secret-type",
                text -> AnnotationValues.oneOf(text, Map.of("auth-file", false, "auth-map", true)),
                IfInvalid.PROTECTS,
                "auth-map")
            .orElse(false);
    String realm = source.text("auth-realm").orElse("");
    source
        .reference("auth-secret", IfInvalid.PROTECTS)
        .filter(unused -> basic.isPresent())
        .ifPresent(
            secret ->
                new SecretReader(source.cluster, source.requested)
                    .requirePasswords(
                        source.field("auth-secret"),
                        new AccessFilters.BasicAuth(secret.toString(), keyPerUser, realm)));
  }

  private void certificates() {
    IfInvalid cost = IfInvalid.PROTECTS_HOST;
    Optional<String> mode =
        source.text("auth-tls-verify-client").map(text -> text.toLowerCase(Locale.ROOT));
    if (mode.equals(Optional.of("off")) || (mode.isEmpty() && !source.has("auth-tls-secret"))) {
      return;
    }
    if (source.text("auth-tls-secret").isEmpty()) {
      source.requested.unenforceable(
          source.field("auth-tls-verify-client"),
          IfInvalid.PROTECTS,
          "there is no auth-tls-secret to verify clients against",
          "Add `" + NginxAnnotations.PREFIX + "auth-tls-secret: NAME`");
      return;
    }
    Verification verification =
        source
            .lenient(
                "auth-tls-verify-client",
                text ->
                    AnnotationValues.oneOf(
                        text,
                        Map.of(
                            "on",
                            Verification.REQUIRED,
                            "optional",
                            Verification.OPTIONAL,
                            "optional_no_ca",
                            Verification.UNVERIFIED)),
                "on")
            .orElse(Verification.REQUIRED);
    int depth =
        source
            .lenient(
                "auth-tls-verify-depth", text -> AnnotationValues.number(text, 0, MAX_COUNT), "1")
            .map(given -> Math.min(Math.max(given, 1), 10))
            .orElse(1);
    boolean forward = source.isOn("auth-tls-pass-certificate-to-upstream");
    String page =
        source
            .strict("auth-tls-error-page", source::template, cost, "https://example.com/error")
            .orElse(null);
    String subject =
        source
            .strict(
                "auth-tls-match-cn",
                text -> NginxPatterns.searching(text, false),
                cost,
                "CN=(one|other)")
            .map(Regex::text)
            .orElse(null);
    source
        .reference("auth-tls-secret", cost)
        .ifPresent(
            secret ->
                new SecretReader(source.cluster, source.requested)
                    .requireCertificates(
                        source.field("auth-tls-secret"),
                        secret,
                        source.ingress,
                        (bundle, crl) ->
                            new AccessFilters.ClientCertificate(
                                bundle, crl, verification, depth, forward, page, subject)));
  }

  private void limits() {
    Function<String, Optional<Integer>> count =
        name ->
            source
                .strict(
                    name,
                    text -> AnnotationValues.number(text, 0, MAX_COUNT),
                    IfInvalid.PROTECTS,
                    "10")
                .filter(value -> value > 0);
    Optional<Integer> perSecond = count.apply("limit-rps");
    Optional<Integer> perMinute = count.apply("limit-rpm");
    Optional<Integer> connections = count.apply("limit-connections");
    if (perSecond.isEmpty() && perMinute.isEmpty() && connections.isEmpty()) {
      return;
    }
    int multiplier =
        count.apply("limit-burst-multiplier").map(given -> Math.min(given, 2000)).orElse(5);
    List<AccessFilters.Rate> rates =
        Stream.concat(
                perSecond.stream()
                    .map(requests -> new AccessFilters.Rate(requests, 1, requests * multiplier)),
                perMinute.stream()
                    .map(
                        requests ->
                            new AccessFilters.Rate(
                                requests, 60, requests * Math.min(multiplier, 60))))
            .toList();
    List<Cidr> exempt =
        source
            .strict(
                source.has("limit-allowlist") ? "limit-allowlist" : "limit-whitelist",
                AnnotationValues::ranges,
                IfInvalid.PROTECTS,
                RANGES)
            .orElse(List.of());
    source.add(
        perSecond.isPresent()
            ? "limit-rps"
            : perMinute.isPresent() ? "limit-rpm" : "limit-connections",
        new AccessFilters.RateLimit(
            ObjectKey.of(source.ingress).toString(),
            rates,
            connections.orElse(null),
            texts(exempt),
            status("limit-req-status-code"),
            status("limit-conn-status-code")),
        IfInvalid.PROTECTS);
  }

  private int status(String key) {
    return source
        .setting(key)
        .flatMap(text -> AnnotationValues.number(text, 400, 599).ifValid())
        .orElse(SERVICE_UNAVAILABLE);
  }

  /** An Ingress that asks for it itself is closed like one with any other controller's firewall. */
  private void firewall() {
    String name = "enable-modsecurity";
    if (source.has(name)
        && AnnotationValues.bool(
                source
                    .ingress
                    .getMetadata()
                    .getAnnotations()
                    .getOrDefault(NginxAnnotations.PREFIX + name, ""))
            .ifValid()
            .orElse(true)) {
      return;
    }
    if (source.isOn(name)) {
      source.requested.fault(
          IfInvalid.PROTECTS,
          ProtectionWaivers.judge(
              Reason.PROTECTION_NOT_ENFORCED,
              source.field(name),
              NginxAnnotations.PREFIX + name,
              "it turns ModSecurity on for every Ingress, and Portico has no such firewall",
              "Put a firewall in front",
              source.classSpec));
    }
  }

  static List<String> texts(List<Cidr> ranges) {
    return ranges.stream().map(Cidr::toString).toList();
  }
}

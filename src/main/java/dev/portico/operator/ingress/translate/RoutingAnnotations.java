package dev.portico.operator.ingress.translate;

import static dev.portico.operator.ingress.translate.AnnotationRule.ReadFrom.BOTH;
import static dev.portico.operator.ingress.translate.AnnotationRule.ReadFrom.SERVICE;
import static dev.portico.operator.ingress.translate.AnnotationTable.ALB;
import static dev.portico.operator.ingress.translate.AnnotationTable.F5;
import static dev.portico.operator.ingress.translate.AnnotationTable.KONG;
import static dev.portico.operator.ingress.translate.AnnotationTable.TRAEFIK;

import dev.portico.api.PathType;
import dev.portico.operator.ingress.annotations.OwnAnnotations;
import dev.portico.operator.ingress.translate.AnnotationRule.Effect;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;

/** Other controllers' settings that decide where a request goes, or in what form it arrives. */
final class RoutingAnnotations {
  private static final List<AnnotationRule> MATCHING =
      List.of(
          AnnotationRule.of(Effect.CANARY, "makes this Ingress the canary of another", "*/canary")
              .remedy(
                  "To send it traffic, name its Service in "
                      + OwnAnnotations.WEIGHTS
                      + " on the main Ingress"),
          condition(KONG + "methods", KONG + "headers.*", "*/http-header-match*")
              .onlyIf(it -> !it.value().isEmpty()),
          condition(KONG + "snis")
              .unless(it -> it.words().containsAll(RuleTranslator.hostsOf(it.ingress()))),
          condition(ALB + "conditions.*").where(RoutingAnnotations::keyNamesService),
          condition("*/route-acl").on(SERVICE),
          pattern("*/use-regex", F5 + "path-regex", ALB + "use-regex-path-match"),
          // In ingress-nginx a rewrite turns patterns on.
          pattern("*/rewrite-target", KONG + "rewrite", KONG + "regex-prefix"),
          pattern("*/path-type", TRAEFIK + "router.pathmatcher")
              .onlyIf(it -> it.lists("regex", "pathregexp")),
          destination("matches the path exactly", "*/path-type", TRAEFIK + "router.pathmatcher")
              .onlyIf(it -> it.lists("exact", "path"))
              .where((it, route) -> route.isImplementationSpecific())
              .remedy("Use pathType Exact"),
          destination("matches the path exactly", F5 + "path-regex", TRAEFIK + "rule-type")
              .onlyIf(it -> it.lists("exact", "path"))
              .where((it, route) -> !route.pathType().equals("Exact"))
              .remedy("Use pathType Exact"),
          AnnotationRule.of(
                  Effect.ADDS_HOSTS,
                  "answers for further hosts",
                  "*/server-alias*",
                  "*/from-to-www-redirect",
                  "*/redirect-from",
                  "*/redirect-from-regex",
                  KONG + "host-aliases")
              .remedy("Add a rule for each host, and remove it"));

  private static final List<AnnotationRule> REWRITES =
      List.of(
          rewrite("*/rewrite-target", KONG + "rewrite")
              .on(BOTH)
              .where(
                  (it, route) ->
                      !route.isDefaultBackend()
                          && !it.value().equals(route.path().isEmpty() ? "/" : route.path())),
          rewrite(KONG + "strip-path").where((it, route) -> !route.isRoot()),
          rewrite(TRAEFIK + "rule-type")
              .unless(it -> it.lists("path", "pathprefix"))
              .where((it, route) -> !route.isRoot()),
          rewrite("*/path-rewrite", "*/request-modifier", "*/backend-path-prefix"),
          rewrite(KONG + "path").on(SERVICE).unless(it -> it.value().equals("/")),
          rewrite(F5 + "rewrites")
              .where(
                  (it, route) ->
                      List.of(it.value().split("[;\\s]+"))
                          .contains("serviceName=" + route.service())),
          rewrite(ALB + "transforms.*").where(RoutingAnnotations::keyNamesService),
          host("*/upstream-vhost", "*/set-host"),
          host(KONG + "host-header").on(SERVICE),
          host("*/preserve-host", TRAEFIK + "service.passhostheader")
              .on(BOTH)
              .onlyIf(it -> it.lists("false")));

  private static final List<AnnotationRule> DESTINATIONS =
      List.of(
          destination(
                  "answers with a redirect",
                  "*/permanent-redirect",
                  "*/temporal-redirect",
                  "*/request-redirect",
                  "*/redirect-to",
                  "*/redirect-regex")
              .on(BOTH)
              .unless(it -> it.own().answers())
              .remedy("Use " + OwnAnnotations.REDIRECT),
          AnnotationRule.of(Effect.REDIRECTS_ROOT, "redirects the path /", "*/app-root")
              .unless(it -> it.value().equals("/"))
              .remedy("Let the backend send the redirect, and remove it"),
          destination("takes the place of the backend", ALB + "actions.*")
              .where(RoutingAnnotations::keyNamesService)
              .remedy("Name a Service and its port as the backend, and remove it"),
          destination(
                  "divides requests among backends",
                  "*/blue-green-balance",
                  "*/blue-green-deploy",
                  "*/blue-green-header",
                  "*/blue-green-cookie",
                  "*/service-weights")
              .on(BOTH)
              .remedy("Replace it with " + OwnAnnotations.WEIGHTS),
          destination("serves plain TCP on a port of its own", "*/tcp-service-port")
              .remedy("Use a Service of type LoadBalancer"));

  private static final List<AnnotationRule> PROTOCOLS =
      List.of(
          protocol("*/backend-protocol", ALB + "backend-protocol-version", "*/server-proto")
              .on(BOTH)
              .where(RoutingAnnotations::speaksOtherwise),
          protocol("ingress.kubernetes.io/protocol").where(RoutingAnnotations::speaksOtherwise),
          protocol(KONG + "protocol", TRAEFIK + "service.serversscheme")
              .on(SERVICE)
              .where(RoutingAnnotations::speaksOtherwise),
          protocol("*/server-ssl", "*/secure-backends")
              .on(BOTH)
              .where((it, route) -> route.lacksTls()),
          protocol("*/grpc-backend").where((it, route) -> route.lacksHttp2()),
          protocol(F5 + "ssl-services")
              .where((it, route) -> it.lists(route.service()) && route.lacksTls()),
          protocol(F5 + "grpc-services")
              .where((it, route) -> it.lists(route.service()) && route.lacksHttp2()),
          destination("speaks the PROXY protocol", "*/send-proxy-protocol", "*/proxy-protocol")
              .on(BOTH)
              .unless(it -> it.lists("no"))
              .remedy("Let the backend read X-Forwarded-For, and remove it"));

  static final List<List<AnnotationRule>> RULES =
      List.of(MATCHING, REWRITES, DESTINATIONS, PROTOCOLS);

  private static final Set<String> PLAIN = Set.of("http", "http1", "h1", "ws", "auto_http");

  private RoutingAnnotations() {}

  /** A Service port that offers more than the annotation asks for is believed. */
  private static boolean speaksOtherwise(ForeignAnnotation annotation, IngressPath route) {
    String asked = annotation.value().toLowerCase(Locale.ROOT);
    return switch (asked) {
      case "https", "h1-ssl", "wss" -> route.lacksTls();
      case "grpc", "h2", "h2c", "http2" -> route.lacksHttp2();
      case "grpcs", "h2-ssl" -> route.lacksTls() || route.lacksHttp2();
      default -> !PLAIN.contains(asked);
    };
  }

  /** As in conditions.web, for the backend web. */
  private static boolean keyNamesService(ForeignAnnotation annotation, IngressPath route) {
    return annotation.key().endsWith("." + route.service());
  }

  private static AnnotationRule condition(String... keys) {
    return AnnotationRule.of(
            Effect.CONDITION, "takes only the requests that meet a condition", keys)
        .remedy("Replace it with portico.dev/match-methods or portico.dev/match-headers");
  }

  private static AnnotationRule pattern(String... keys) {
    return AnnotationRule.of(Effect.PATTERN, "reads paths as regular expressions", keys)
        .where(
            (it, route) ->
                ClosedPaths.hasPatternSyntax(route.path())
                    && !(route.isImplementationSpecific()
                        && it.own().pathType().equals(Optional.of(PathType.PATTERN))))
        .remedy(
            "Use "
                + OwnAnnotations.PATH_MATCH
                + ", with "
                + OwnAnnotations.REWRITE_PATH
                + " for a rewrite");
  }

  private static AnnotationRule rewrite(String... keys) {
    return destination("rewrites the path", keys)
        .unless(it -> it.own().rewrites())
        .remedy("Use " + OwnAnnotations.REWRITE_PREFIX);
  }

  private static AnnotationRule host(String... keys) {
    return destination("sends the backend another Host header", keys)
        .remedy("Replace it with a line \"set Host: NAME\" as in portico.dev/request-headers");
  }

  private static AnnotationRule protocol(String... keys) {
    return destination("chooses the backend's protocol", keys)
        .remedy("Use the Service port's appProtocol: https, grpc or grpcs");
  }

  private static AnnotationRule destination(String purpose, String... keys) {
    return AnnotationRule.of(Effect.CHANGES_DESTINATION, purpose, keys);
  }
}

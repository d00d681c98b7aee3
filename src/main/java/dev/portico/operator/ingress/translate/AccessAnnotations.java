package dev.portico.operator.ingress.translate;

import static dev.portico.operator.ingress.translate.AnnotationRule.ReadFrom.BOTH;
import static dev.portico.operator.ingress.translate.AnnotationTable.ALB;
import static dev.portico.operator.ingress.translate.AnnotationTable.F5;
import static dev.portico.operator.ingress.translate.AnnotationTable.KONG;
import static dev.portico.operator.ingress.translate.AnnotationTable.TRAEFIK;

import dev.portico.operator.ingress.annotations.OwnAccess;
import dev.portico.operator.ingress.annotations.OwnAnnotations;
import dev.portico.operator.ingress.translate.AnnotationRule.Effect;
import java.util.List;
import java.util.regex.Pattern;

/** Other controllers' settings for who gets in, and how, each with the scope that it has there. */
final class AccessAnnotations {
  private static final String USE_RANGES = "Use " + OwnAnnotations.SOURCE_RANGES;

  private static final Pattern ALB_CLIENT_CERTIFICATES_OFF =
      Pattern.compile("(?s)(?!.*(verify|passthrough)).*\"off\".*");

  private static final List<AnnotationRule> WHOLE_HOST =
      List.of(
          host("*/auth-tls-secret").unless(AccessAnnotations::isTurnedOff),
          host("*/server-snippet", "*/server-snippets"),
          // The backend ends TLS itself, and may ask for a client certificate.
          host("*/ssl-passthrough").on(BOTH),
          host(TRAEFIK + "router.tls.options").unless(it -> it.lists("default")),
          // The AWS controller sets these on the load balancer or its listener.
          host(ALB + "mutual-authentication")
              .unless(it -> ALB_CLIENT_CERTIFICATES_OFF.matcher(it.value()).matches()),
          host(ALB + "*security-groups", ALB + "security-group-prefix-lists", ALB + "waf*"),
          host(ALB + "scheme", ALB + "frontend-nlb-scheme")
              .unless(it -> it.lists("internet-facing"))
              .remedy("Use a class whose address is internal, and remove it"),
          host(ALB + "inbound-cidrs")
              .unless(it -> it.allowsEveryone() || it.value().equals("0.0.0.0/0"))
              // In a group it also guards the other members, which may have no ranges.
              .unless(it -> it.equalsSourceRanges() && it.companion("group.name").isEmpty())
              .remedy(
                  "Replace it with "
                      + OwnAnnotations.SOURCE_RANGES
                      + " on each Ingress of the host"),
          // F5's controller gives a host to one Ingress, whose minions inherit these.
          host(
                  F5 + "basic-auth-secret",
                  F5 + "jwt-key",
                  F5 + "policies",
                  "appprotect.f5.com/app-protect-enable",
                  "appprotectdos.f5.com/app-protect-dos-resource",
                  "nsm.nginx.com/internal-route")
              .unless(AccessAnnotations::isMinion));

  private static final List<AnnotationRule> OWN_PATHS =
      List.of(
          path("*/auth-*", "*/oauth*", "*/basic-auth-*", "*/jwt-*")
              .on(BOTH)
              .unless(AccessAnnotations::isTurnedOff)
              .remedy("Replace it with " + OwnAccess.PASSWORDS + " or " + OwnAccess.AUTH_URL),
          path(
                  "*/whitelist-source-range",
                  "*/allowlist-source-range",
                  "*/whitelist",
                  "*/white-list",
                  "*/allowlist",
                  "*/allow-list")
              .on(BOTH)
              .unless(it -> it.allowsEveryone() || it.equalsSourceRanges())
              .remedy(USE_RANGES),
          path("*source-range").on(BOTH).unless(it -> it.key().matches(".*/(white|allow)list-.*")),
          path("*/denylist", "*/deny-list", "*/blacklist", "*/black-list")
              .on(BOTH)
              .remedy("Replace it with " + OwnAccess.DENY),
          path("*/inbound-cidrs", "*/security-groups").unless(it -> it.key().startsWith(ALB)),
          path("*/allowed-hosts"),
          path("*/waf*").on(BOTH).unless(it -> it.companion("waf-mode").equals("detect")),
          path("*/enable-modsecurity", "*/enable-owasp-core-rules", "*/modsecurity-snippet")
              .unless(it -> it.isTurnedOffBy("enable-modsecurity")),
          // Free text, and references to objects, can hold any rule.
          path("*snippet", "*snippets", "*/config-backend", "*/cr-backend")
              .on(BOTH)
              .unless(it -> it.key().endsWith("/modsecurity-snippet")),
          path("*/router.middlewares", "*/service.middlewares", "*/plugins", "*/policies").on(BOTH),
          path(KONG + "override").on(BOTH),
          // Another entry point or port is how a route is kept from the public.
          path(TRAEFIK + "router.entrypoints", TRAEFIK + "frontend-entry-points")
              .unless(it -> it.lists("web", "http", "websecure", "https")),
          path(F5 + "listen-ports", F5 + "listen-ports-ssl").unless(it -> it.lists("80", "443")),
          path(ALB + "listen-ports").unless(it -> it.value().matches("(?s).*\\b(80|443)\\b.*")),
          // The proxy and the backend prove to each other who they are.
          path(
                  "*/proxy-ssl-secret",
                  "*/server-ca",
                  "*/server-crt",
                  "*/secure-crt-secret",
                  "*/secure-verify-*",
                  KONG + "client-cert",
                  KONG + "tls-verify",
                  TRAEFIK + "service.serverstransport")
              .on(BOTH));

  private static final List<AnnotationRule> HTTPS_ONLY =
      List.of(
          redirect(
              "*/force-ssl-redirect",
              TRAEFIK + "redirect-entry-point",
              F5 + "redirect-to-https",
              ALB + "ssl-redirect"),
          redirect("*/ssl-redirect", "*/ssl-temporary-redirect")
              .unless(it -> it.ingress().getSpec().getTls().isEmpty()),
          https(TRAEFIK + "router.tls"),
          https(TRAEFIK + "router.entrypoints", TRAEFIK + "frontend-entry-points")
              .unless(it -> it.lists("web", "http") || !it.lists("websecure", "https")),
          https(KONG + "protocols").unless(it -> it.lists("http", "grpc", "ws")),
          https(ALB + "listen-ports").unless(it -> it.value().contains("\"HTTP\"")),
          // With a certificate, the controller listens for HTTPS alone unless it is told otherwise.
          https(ALB + "certificate-arn").unless(it -> !it.companion("listen-ports").isEmpty()));

  static final List<List<AnnotationRule>> RULES = List.of(WHOLE_HOST, OWN_PATHS, HTTPS_ONLY);

  private AccessAnnotations() {}

  private static boolean isTurnedOff(ForeignAnnotation annotation) {
    return annotation.key().contains("/auth-tls-")
        ? annotation.companion("auth-tls-verify-client").equals("off")
        : annotation.key().startsWith(ALB + "auth-") && annotation.isTurnedOffBy("auth-type");
  }

  private static boolean isMinion(ForeignAnnotation annotation) {
    return "minion"
        .equals(
            annotation
                .object()
                .getMetadata()
                .getAnnotations()
                .get("nginx.org/mergeable-ingress-type"));
  }

  private static AnnotationRule host(String... keys) {
    return AnnotationRule.of(Effect.PROTECTS_HOST, "may control access to the whole host", keys);
  }

  private static AnnotationRule path(String... keys) {
    return AnnotationRule.of(Effect.PROTECTS_PATH, "may control access", keys);
  }

  private static AnnotationRule redirect(String... keys) {
    return AnnotationRule.of(Effect.REDIRECTS_TO_HTTPS, "redirects plain HTTP", keys)
        .remedy("Use " + OwnAnnotations.HTTPS_REDIRECT);
  }

  private static AnnotationRule https(String... keys) {
    return AnnotationRule.of(Effect.REQUIRES_HTTPS, "keeps plain HTTP from the backend", keys)
        .remedy("Use " + OwnAnnotations.HTTPS_REDIRECT);
  }
}

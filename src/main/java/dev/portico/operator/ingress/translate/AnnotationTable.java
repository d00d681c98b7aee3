package dev.portico.operator.ingress.translate;

import dev.portico.api.CloudStatus;
import dev.portico.api.gke.GkeAnnotations;
import dev.portico.operator.ingress.annotations.OwnAccess;
import dev.portico.operator.ingress.annotations.OwnAnnotations;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Which annotations are other controllers', and the rules for them. One without is harmless. */
final class AnnotationTable {
  static final String NGINX = "nginx.ingress.kubernetes.io/";
  static final String TRAEFIK = "traefik.ingress.kubernetes.io/";
  static final String ALB = "alb.ingress.kubernetes.io/";
  static final String KONG = "konghq.com/";

  /** nginx.org and nginx.com. */
  static final String F5 = "nginx.???/";

  /** The controllers that also read a backend's Service. ingress-nginx and F5's do not. */
  private static final String READ_SERVICES =
      "((traefik|alb)\\.)?ingress\\.kubernetes\\.io/|haproxy\\.(org|com)/"
          + "|haproxy-ingress\\.github\\.io/|konghq\\.com/";

  private static final Pattern ON_SERVICES = Pattern.compile("(" + READ_SERVICES + ").+");

  private static final Pattern ON_INGRESSES =
      Pattern.compile(
          "("
              + READ_SERVICES
              + "|.+\\.ingress\\.kubernetes\\.io/|kubernetes\\.io/ingress\\."
              + "|ingress\\.gcp\\.kubernetes\\.io/|networking\\.gke\\.io/|projectcontour\\.io/"
              + "|nginx\\.(org|com)/|nsm\\.nginx\\.com/|appprotect(dos)?\\.f5\\.com/).+");

  /** ingress-gce's notes on its own resources, which nobody asked for. */
  private static final Pattern GCE_BOOKKEEPING =
      Pattern.compile(
          "ingress\\.kubernetes\\.io/(backends|ssl-cert|static-ip|(redirect-)?url-map|(https-)?(forwarding-rule|target-proxy))");

  private static final Map<String, String> EQUIVALENTS =
      Map.of(
          "ssl-redirect",
          OwnAnnotations.HTTPS_REDIRECT,
          "proxy-read-timeout",
          OwnAnnotations.RESPONSE_TIMEOUT,
          "client-max-body-size",
          OwnAccess.BODY,
          "proxy-body-size",
          OwnAccess.BODY,
          "limit-rps",
          OwnAccess.RATE,
          "timeout-server",
          OwnAnnotations.RESPONSE_TIMEOUT,
          "timeout-tunnel",
          OwnAnnotations.TUNNEL_TIMEOUT);

  private static final List<AnnotationRule> RULES =
      Stream.concat(AccessAnnotations.RULES.stream(), RoutingAnnotations.RULES.stream())
          .flatMap(List::stream)
          .toList();

  private AnnotationTable() {}

  static boolean isForeignOnIngress(String key) {
    return ON_INGRESSES.matcher(key).matches()
        && !key.equals(OwnAnnotations.ALLOW_HTTP)
        && !key.equals(ClassSelection.CLASS_ANNOTATION)
        && !key.equals(CloudStatus.INSTANCE_GROUPS)
        && !GkeAnnotations.ALL.contains(key)
        && !GCE_BOOKKEEPING.matcher(key).matches();
  }

  static boolean isForeignOnService(String key) {
    return ON_SERVICES.matcher(key).matches();
  }

  /** Portico's own annotation for the purpose of a harmless one. */
  static Optional<String> equivalent(String key) {
    return Optional.ofNullable(EQUIVALENTS.get(key.substring(key.indexOf('/') + 1)));
  }

  /** Whatever its value. The rule that closes most comes first. */
  static List<AnnotationRule> rulesFor(ForeignAnnotation annotation) {
    return RULES.stream().filter(rule -> rule.covers(annotation)).toList();
  }
}

package dev.portico.ingress.translate;

import dev.portico.api.CloudStatus;
import dev.portico.api.Field;
import dev.portico.api.LoadBalancerClassSpec;
import dev.portico.api.Names;
import dev.portico.api.Problem;
import dev.portico.api.Reason;
import dev.portico.api.RouteTableSpec.Options;
import dev.portico.api.gke.GkeAnnotations;
import dev.portico.routing.Cidr;
import dev.portico.routing.Waivers;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Pattern;

/**
 * Annotations that Portico does not act on. One that controls access is an error, which closes the
 * routes that it was meant to protect; any other is a warning.
 */
final class Protections {
  private static final Pattern OTHER_CONTROLLERS =
      Pattern.compile(
          "((.+\\.)?ingress\\.kubernetes\\.io/|kubernetes\\.io/ingress\\.|ingress\\.gcp\\.kubernetes\\.io/|networking\\.gke\\.io/|nginx\\.(org|com)/|haproxy\\.(org|com)/|haproxy-ingress\\.github\\.io/|konghq\\.com/|projectcontour\\.io/).+");

  /** ingress-gce's notes on its own resources, which nobody asked for. */
  private static final Pattern GCE_BOOKKEEPING =
      Pattern.compile(
          "ingress\\.kubernetes\\.io/(backends|ssl-cert|static-ip|(redirect-)?url-map|(https-)?(forwarding-rule|target-proxy))");

  private static final Pattern ACCESS_CONTROL =
      Pattern.compile(
          ".+/(auth-.+|oauth.*|basic-auth-.+|jwt-.+|.*source-range|.*snippets?|(allow|deny|white|black)-?list|inbound-cidrs|security-groups|waf.*|enable-modsecurity|enable-owasp-core-rules|router\\.middlewares|plugins|policies)");

  private static final Pattern ALLOW_LIST =
      Pattern.compile(".+/(whitelist|allowlist)-source-range");

  /** A slip in the name of this one must not open a route. */
  private static final Pattern MEANT_AS_SOURCE_RANGES =
      Pattern.compile("(?i)portico\\.dev/.*(source|range|cidr|allow|white|deny).*");

  private static final Map<String, String> EQUIVALENTS =
      Map.of(
          "ssl-redirect", Settings.HTTPS_REDIRECT,
          "force-ssl-redirect", Settings.HTTPS_REDIRECT,
          "rewrite-target", Settings.REWRITE_PREFIX,
          "proxy-read-timeout", Settings.RESPONSE_TIMEOUT,
          "whitelist-source-range", Settings.SOURCE_RANGES,
          "allowlist-source-range", Settings.SOURCE_RANGES,
          "backend-protocol", "the Service port's appProtocol");

  private Protections() {}

  static List<Problem> ofIngress(Ingress ingress, Options options, LoadBalancerClassSpec rules) {
    List<Problem> problems = new ArrayList<>();
    new TreeMap<>(ingress.getMetadata().getAnnotations())
        .forEach(
            (key, value) ->
                ofAnnotation(ingress, key, value.strip(), options, rules).ifPresent(problems::add));
    Optional.ofNullable(rules.haproxy())
        .ifPresent(haproxy -> problems.addAll(ExposureLimits.of(ingress, options, haproxy)));
    return problems;
  }

  private static Optional<Problem> ofAnnotation(
      Ingress ingress, String key, String value, Options options, LoadBalancerClassSpec rules) {
    if (isReadElsewhere(key)
        || key.equals(CloudStatus.INSTANCE_GROUPS)
        || GCE_BOOKKEEPING.matcher(key).matches()) {
      return Optional.empty();
    }
    Field field = Field.annotation(ingress, key);
    if (key.equals(ClassSelection.CLASS_ANNOTATION)) {
      return ClassSelection.className(ingress)
          .filter(name -> !name.equals(value))
          .map(
              name ->
                  Reason.NO_EFFECT.at(field, "spec.ingressClassName overrides it", "Remove it"));
    }
    if (MEANT_AS_SOURCE_RANGES.matcher(key).matches()) {
      return Optional.of(unenforced(ingress, key, "Use " + Settings.SOURCE_RANGES, rules));
    }
    if (key.startsWith(Names.GROUP + "/")) {
      return Optional.of(
          Reason.NO_EFFECT.at(
              field,
              "Portico has no such annotation",
              "Use one of " + String.join(", ", Settings.OWN_KEYS)));
    }
    if (!OTHER_CONTROLLERS.matcher(key).matches()
        || (ALLOW_LIST.matcher(key).matches() && isMet(value, options))) {
      return Optional.empty();
    }
    String remedy =
        Optional.ofNullable(EQUIVALENTS.get(key.substring(key.indexOf('/') + 1)))
            .map(own -> "Use " + own)
            .orElse("Remove it");
    return Optional.of(
        ACCESS_CONTROL.matcher(key).matches() && !value.isEmpty() && !value.equals("false")
            ? unenforced(ingress, key, remedy, rules)
            : Reason.NO_EFFECT.at(field, "it is another controller's, and has no effect", remedy));
  }

  private static boolean isReadElsewhere(String key) {
    return Settings.OWN_KEYS.contains(key)
        || key.equals(Names.ADOPTED_ANNOTATION)
        || key.equals(Settings.ALLOW_HTTP)
        || GkeAnnotations.ALL.contains(key);
  }

  /** cert-manager's solver Ingress lists the whole internet, which needs no enforcing. */
  private static boolean isMet(String allowList, Options options) {
    List<Cidr> ranges = Settings.ranges(allowList).ifValid().orElse(List.of());
    boolean everyone = ranges.stream().filter(range -> range.bits() == 0).count() == 2;
    return everyone
        || (!ranges.isEmpty()
            && ranges.stream().map(Cidr::toString).toList().equals(options.sourceRanges()));
  }

  private static Problem unenforced(
      HasMetadata object, String key, String remedy, LoadBalancerClassSpec rules) {
    return Waivers.judge(
        Reason.PROTECTION_NOT_ENFORCED,
        Field.annotation(object, key),
        key,
        "it may control access and Portico cannot enforce it",
        remedy,
        rules);
  }
}

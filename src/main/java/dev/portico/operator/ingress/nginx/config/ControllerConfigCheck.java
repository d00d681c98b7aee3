package dev.portico.operator.ingress.nginx.config;

import dev.portico.api.HaproxySettings;
import dev.portico.api.LoadBalancerClass;
import dev.portico.api.LoadBalancerClassSpec;
import dev.portico.net.Cidr;
import dev.portico.problem.ObjectField;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Problem;
import dev.portico.problem.Reason;
import dev.portico.routing.ClusterView;
import dev.portico.routing.ProtectionWaivers;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/**
 * Reports each key of ingress-nginx's ConfigMap that {@link ControllerConfig} does not honour. It
 * quotes no value but address ranges, since a few are secret.
 */
public final class ControllerConfigCheck {
  private final ControllerConfig config;
  private final LoadBalancerClassSpec classSpec;
  private final HaproxySettings haproxy;
  private final ProxySettings asked;

  private ControllerConfigCheck(
      ControllerConfig config, LoadBalancerClassSpec classSpec, HaproxySettings haproxy) {
    this.config = config;
    this.classSpec = classSpec;
    this.haproxy = haproxy;
    asked = ProxySettings.of(config);
  }

  /** Errors come first, since a condition's message holds only a few problems. */
  public static List<Problem> problems(LoadBalancerClass loadBalancerClass, ClusterView cluster) {
    LoadBalancerClassSpec spec = loadBalancerClass.getSpec();
    Optional<ObjectKey> source = ControllerConfig.sourceOf(spec);
    if (source.isEmpty() || spec.haproxy() == null) {
      return List.of();
    }
    if (cluster.configMap(source.get()).isEmpty()) {
      return List.of(
          Reason.INVALID_SETTING.at(
              ObjectField.of(loadBalancerClass, "spec.ingressNginx.configMap"),
              "ConfigMap " + source.get() + " does not exist, and it may hold access control",
              "Restore it, correct the name, or remove this field for ingress-nginx's defaults"));
    }
    ControllerConfig config = ControllerConfig.of(spec, cluster).orElseThrow();
    ControllerConfigCheck check = new ControllerConfigCheck(config, spec, spec.haproxy());
    return config.data().keySet().stream()
        .filter(key -> !ControllerConfig.honours(key))
        .sorted()
        .map(check::problem)
        .sorted(Comparator.comparing(Problem::severity))
        .toList();
  }

  /** For a setting of the old controller that may restrict access. The key is what waives it. */
  public static Problem unenforced(
      ObjectField field, String key, String fault, String remedy, LoadBalancerClassSpec classSpec) {
    return ProtectionWaivers.cover(key, classSpec)
        ? Reason.PROTECTION_WAIVED.at(field, fault + "; the class waives it", remedy)
        : Reason.PROTECTION_NOT_ENFORCED.at(
            field,
            fault + ", so the class's routes would lack that protection",
            remedy + ", and then give the class `waivedProtections: [" + key + "]`");
  }

  private Problem problem(String key) {
    return switch (key) {
      case "use-forwarded-headers", "enable-real-ip" ->
          byField(
              key, config.isOn(key, false), !haproxy.trustedProxies().isEmpty(), trustedProxies());
      case ProxySettings.RANGES ->
          byField(
              key,
              !asked.trustedProxies().isEmpty(),
              !haproxy.trustedProxies().isEmpty(),
              trustedProxies());
      case ProxySettings.PROXY_PROTOCOL ->
          byField(
              key,
              asked.proxyProtocol(),
              haproxy.proxyProtocol(),
              "proxyProtocol: true, " + trustedProxies());
      case "disable-access-log", "disable-http-access-log" ->
          byField(key, config.isOn(key, false), !haproxy.accessLog(), "accessLog: false");
      case "ssl-protocols" -> tlsVersions(key);
      default ->
          ConfigKeys.rule(key)
              .map(rule -> byRule(key, rule))
              .orElseGet(
                  () ->
                      Reason.IGNORED_BY_NGINX.at(
                          config.field(key), "ingress-nginx 1.15 has no such key", ""));
    };
  }

  private String trustedProxies() {
    List<String> ranges =
        Cidr.parseAll(asked.trustedProxies()).stream().map(range -> "\"" + range + "\"").toList();
    return "trustedProxies: " + (ranges.isEmpty() ? "[192.0.2.0/24]" : ranges);
  }

  private Problem byField(String key, boolean wanted, boolean given, String fields) {
    if (!wanted) {
      return asksForNothing(key);
    }
    return given
        ? Reason.MET_OTHERWISE.at(
            config.field(key),
            "the class's spec.haproxy."
                + fields.substring(0, fields.indexOf(':'))
                + " takes its place",
            "")
        : Reason.NO_EFFECT.at(
            config.field(key),
            "it applies to the whole proxy, so only the class can set it",
            "Give the class `haproxy: {" + fields + "}`");
  }

  private Problem tlsVersions(String key) {
    List<String> versions = ProxySettings.tlsVersions(config);
    if (versions.stream().anyMatch(version -> !version.matches("TLSv1\\.[23]"))) {
      return Reason.NO_EFFECT.at(
          config.field(key),
          "it allows versions before TLS 1.2, which Portico refuses",
          "Upgrade the clients that need them, and write `ssl-protocols: TLSv1.2 TLSv1.3`");
    }
    return byField(
        key,
        true,
        haproxy.minTlsVersion() == asked.minTlsVersion(),
        "minTlsVersion: " + (versions.contains("TLSv1.2") ? "TLSv1.2" : "TLSv1.3"));
  }

  private Problem byRule(String key, ConfigKeys.Rule rule) {
    if (rule.severity() == Problem.Severity.NOTE) {
      return Reason.MET_OTHERWISE.at(config.field(key), rule.fault(), "");
    }
    if (config.get(key).map(value -> value.matches(rule.harmless())).orElse(true)) {
      return asksForNothing(key);
    }
    return rule.severity() == Problem.Severity.ERROR
        ? unenforced(config.field(key), key, rule.fault(), rule.remedy(), classSpec)
        : Reason.NO_EFFECT.at(config.field(key), rule.fault(), rule.remedy());
  }

  private Problem asksForNothing(String key) {
    return Reason.MET_OTHERWISE.at(config.field(key), "as it is set, it changes nothing here", "");
  }
}

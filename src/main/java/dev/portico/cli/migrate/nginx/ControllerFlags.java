package dev.portico.cli.migrate.nginx;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.portico.api.HaproxySettings;
import dev.portico.api.StoredNames;
import dev.portico.cli.diagnosis.ReadResult;
import dev.portico.cli.migrate.source.Conversion;
import dev.portico.cli.migrate.source.LabelSelector;
import dev.portico.cli.migrate.source.MigrationSource;
import dev.portico.cli.migrate.source.WorkloadContainer.Flag;
import dev.portico.net.Cidr;
import dev.portico.operator.ingress.nginx.config.ControllerConfig;
import dev.portico.operator.ingress.nginx.config.ProxySettings;
import dev.portico.problem.ObjectField;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Reason;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.ServicePort;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * Puts a controller's flags and its ConfigMap into the class, and reports the flags that remain.
 */
final class ControllerFlags {
  /** Read here, or by another class of this package. */
  private static final Pattern CONVERTED =
      Pattern.compile(
          "((tcp|udp)-services-)?configmap|default-backend-service|default-ssl-certificate|(ingress|controller)-class"
              + "|ingress-class-by-name|watch-(ingress-without-class|namespace|namespace-selector)|enable-ssl-passthrough"
              + "|publish-service|https?-port|disable-(svc-external-name|catch-all)");

  /** About the controller's own process. */
  private static final Pattern INTERNAL =
      Pattern.compile(
          "apiserver-host|certificate-authority|kubeconfig|sync-(period|rate-limit)|profil(ing|er-port|er-address)"
              + "|health(-check-(path|timeout)|z-(port|host))|election-(id|ttl)|disable-(leader-election|full-test|sync-events)"
              + "|update-status(-on-shutdown)?|status-(port|update-interval)|report-(node-internal-ip-address|status-classes)"
              + "|(stream|default-server|ssl-passthrough-proxy)-port|internal-logger-address|(post-)?shutdown-grace-period"
              + "|deep-inspect|dynamic-configuration-retries|enable-annotation-validation|validating-webhook-(certificate|key)"
              + "|metrics-per-(undefined-)?host|(time|length|size|max)-buckets|bucket-factor|exclude-socket-metrics"
              + "|monitor-max-batch-size|maxmind-.+|v|vmodule|(also)?logtostderr|stderrthreshold|log[-_].+");

  /** For a flag that is on, what differs and what to do. */
  private static final Map<String, List<String>> DIFFERENCES =
      Map.of(
          "enable-metrics",
          List.of("Portico's metrics have other names", "Adapt your dashboards and alerts"),
          "enable-topology-aware-routing",
          List.of(
              "Portico's proxies send to the endpoints of every zone",
              "Allow for the traffic between zones"),
          "enable-ssl-chain-completion",
          List.of(
              "Portico fetches no intermediate certificates",
              "Put the whole chain into each Secret's tls.crt"));

  private final NginxController controller;
  private final MigrationSource source;
  private final ClassDraft draft;

  private ControllerFlags(NginxController controller, MigrationSource source, ClassDraft draft) {
    this.controller = controller;
    this.source = source;
    this.draft = draft;
  }

  static void addTo(ClassDraft draft, NginxController controller, MigrationSource source) {
    ControllerFlags flags = new ControllerFlags(controller, source, draft);
    controller.named(NginxController.CONFIG_MAP, draft.problems).ifPresent(flags::configMap);
    if (controller.container().isPresent()) {
      draft.ingressNginx.put("sslPassthrough", controller.isOn("enable-ssl-passthrough"));
    }
    controller
        .named("default-ssl-certificate", draft.problems)
        .ifPresent(secret -> reference(draft.haproxy, "defaultCertificate", secret));
    controller.named("default-backend-service", draft.problems).ifPresent(flags::defaultBackend);
    controller
        .flag("watch-namespace")
        .ifPresent(flag -> draft.spec.putArray("allowedNamespaces").add(flag.value()));
    controller.flag("watch-namespace-selector").ifPresent(flags::namespaceSelector);
    if (controller.isOn("disable-catch-all")) {
      // An empty list would allow all.
      draft.spec.putArray("catchAllNamespaces").add(StoredNames.DEFAULT_NAMESPACE);
    }
    controller.flags().forEach(flags::report);
  }

  private void configMap(ObjectKey key) {
    ReadResult<ConfigMap> found = source.get(ConfigMap.class, key);
    ObjectField field = controller.flag(NginxController.CONFIG_MAP).orElseThrow().field();
    if (found.items().isEmpty()) {
      draft.add(
          Reason.NOT_CHECKED,
          field,
          "ConfigMap "
              + key
              + " "
              + source.whyMissing(found)
              + ", so this report assumes ingress-nginx's defaults",
          source.live()
              ? "Name one that you may read with `--configmap NAMESPACE/NAME`"
              : "Add it with -f");
    }
    if (!found.items().isEmpty() || source.isUnknown(found)) {
      reference(draft.ingressNginx, "configMap", key);
    }
    found
        .first()
        .ifPresent(
            map ->
                proxySettings(
                    new ControllerConfig(
                        requireNonNull(draft.build().getSpec().ingressNginx()),
                        Optional.of(key),
                        map.getData())));
  }

  private void proxySettings(ControllerConfig config) {
    ProxySettings settings = ProxySettings.of(config);
    List<Cidr> trusted = new ArrayList<>();
    for (String range : settings.trustedProxies()) {
      Cidr.parse(range)
          .orReport(
              fault ->
                  draft.add(
                      Reason.NOT_CONVERTIBLE,
                      config.field(ProxySettings.RANGES),
                      ObjectField.quote(range) + " " + fault + ", so it is not trusted",
                      "Write it like 192.0.2.0/24"))
          .ifPresent(trusted::add);
    }
    Conversion.set(draft.haproxy, "trustedProxies", trusted.stream().map(Cidr::toString).toList());
    if (settings.proxyProtocol() && !trusted.isEmpty()) {
      draft.haproxy.put("proxyProtocol", true);
    }
    if (trusted.stream().anyMatch(range -> range.bits() == 0)) {
      draft.add(
          Reason.TRUSTS_EVERYONE,
          config.field(
              ProxySettings.TRUSTING.stream()
                  .filter(key -> config.isOn(key, false))
                  .findFirst()
                  .orElseThrow()),
          "the class believes everyone's X-Forwarded-For"
              + (settings.proxyProtocol() ? " and PROXY header" : "")
              + ", so a client can forge its address and pass source ranges and limits",
          "Narrow the class to the proxies in front, as in `haproxy: {trustedProxies:"
              + " [192.0.2.0/24]}`");
    }
    if (settings.minTlsVersion() != HaproxySettings.TlsVersion.TLS_1_2) {
      Conversion.set(draft.haproxy, "minTlsVersion", settings.minTlsVersion());
    }
    if (!settings.accessLog()) {
      draft.haproxy.put("accessLog", false);
    }
  }

  /** ingress-nginx takes the Service's first port. */
  private void defaultBackend(ObjectKey key) {
    ReadResult<Service> found = source.get(Service.class, key);
    Optional<Integer> port =
        found
            .first()
            .flatMap(service -> service.getSpec().getPorts().stream().findFirst())
            .map(ServicePort::getPort);
    reference(draft.spec, "defaultBackend", key).put("port", port.orElse(80));
    if (source.isUnknown(found)) {
      draft.add(
          Reason.NOT_CHECKED,
          draft.field("spec.defaultBackend.port"),
          "Service " + key + " " + source.whyMissing(found) + ", so port 80 is assumed",
          "Put in its first port");
    }
  }

  private void namespaceSelector(Flag flag) {
    List<String> namespaces =
        LabelSelector.parse(flag.value()).map(source::namespaces).orElse(List.of());
    if (namespaces.isEmpty()) {
      draft.unenforced(
          flag.field(),
          "watch-namespace-selector",
          "a class has no selector, and no namespace that can be read matches this one",
          "Give the class `allowedNamespaces: [NAME]`");
      return;
    }
    Conversion.set(draft.spec, "allowedNamespaces", namespaces);
    draft.add(
        Reason.NOT_CARRIED_OVER,
        flag.field(),
        "a class has no selector, so it lists the namespaces that match today",
        "Add later ones to its allowedNamespaces");
  }

  /** It quotes no value that it does not know, since one may be a licence key. */
  private void report(String name, Flag flag) {
    List<String> difference = DIFFERENCES.get(name);
    if (INTERNAL.matcher(name).matches() || (difference != null && !controller.isOn(name))) {
      draft.add(
          Reason.MET_OTHERWISE,
          flag.field(),
          "--" + name + " concerns only ingress-nginx itself",
          "");
    } else if (difference != null) {
      draft.add(
          Reason.NOT_CARRIED_OVER,
          flag.field(),
          "--" + name + " is on, and " + difference.get(0),
          difference.get(1));
    } else if (!CONVERTED.matcher(name).matches()) {
      reportOther(name, flag);
    }
  }

  private void reportOther(String name, Flag flag) {
    switch (name) {
      case "annotations-prefix" -> {
        if (!flag.value().equals("nginx.ingress.kubernetes.io")) {
          draft.unenforced(
              flag.field(),
              name,
              "Portico does not read annotations, such as those for authentication, under "
                  + ObjectField.quote(flag.value()),
              "Copy each to nginx.ingress.kubernetes.io/");
        }
      }
      case "validating-webhook" ->
          draft.add(
              Reason.MET_OTHERWISE,
              flag.field(),
              "Portico has no webhook: a faulty Ingress costs only its own routes, and portico plan"
                  + " checks one beforehand",
              "");
      case "publish-status-address" ->
          draft.add(
              Reason.LEFT_FOR_CUTOVER,
              flag.field(),
              "--" + name + " names the old controller's addresses, so the class publishes its own",
              "Once they lead to Portico, "
                  + draft.patch(
                      "{\"haproxy\":{\"publishedAddresses\":"
                          + Conversion.JSON.valueToTree(
                              flag.value().replaceAll("[^-\\w.:,]", "").split(",", -1))
                          + "}}"));
      default ->
          draft.add(
              Reason.NOT_CARRIED_OVER,
              flag.field(),
              "Portico does not know the flag " + ObjectField.quote("--" + name),
              "Look up what it does in your release of ingress-nginx");
    }
  }

  private static ObjectNode reference(ObjectNode parent, String field, ObjectKey key) {
    return parent.putObject(field).put("namespace", key.namespace()).put("name", key.name());
  }
}

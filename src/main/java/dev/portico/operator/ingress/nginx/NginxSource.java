package dev.portico.operator.ingress.nginx;

import static java.util.Objects.requireNonNull;

import dev.portico.api.BackendSettings.Header;
import dev.portico.api.LoadBalancerClassSpec;
import dev.portico.api.RouteFilter;
import dev.portico.net.DnsNames;
import dev.portico.operator.ingress.annotations.AnnotationValues;
import dev.portico.operator.ingress.annotations.OwnAnnotation.IfInvalid;
import dev.portico.operator.ingress.annotations.RequestedFilters;
import dev.portico.operator.ingress.nginx.NginxAnnotations.Fate;
import dev.portico.operator.ingress.nginx.config.ControllerConfig;
import dev.portico.problem.ObjectField;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Parsed;
import dev.portico.problem.Reason;
import dev.portico.routing.ClusterView;
import dev.portico.routing.ProtectionWaivers;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.networking.v1.HTTPIngressPath;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * One Ingress's annotations for ingress-nginx, with the ConfigMap's defaults behind them. It notes
 * which were read, so that none goes unreported.
 */
final class NginxSource {
  final Ingress ingress;
  final LoadBalancerClassSpec classSpec;
  final ClusterView cluster;
  final Optional<ControllerConfig> config;
  final RequestedFilters requested = new RequestedFilters();

  /** By name, without the prefix. */
  private final Map<String, String> given = new TreeMap<>();

  /** From an annotation's name to the ConfigMap's key. */
  private final Map<String, String> defaults = new HashMap<>();

  private final Set<String> read = new HashSet<>();

  NginxSource(Ingress ingress, LoadBalancerClassSpec classSpec, ClusterView cluster) {
    this.ingress = ingress;
    this.classSpec = classSpec;
    this.cluster = cluster;
    config = ControllerConfig.of(classSpec, cluster);
    config.ifPresent(
        present ->
            ControllerConfig.ANNOTATION_DEFAULTS.forEach(
                (key, name) -> present.get(key).ifPresent(unused -> defaults.put(name, key))));
    new TreeMap<>(ingress.getMetadata().getAnnotations())
        .forEach(
            (key, value) -> {
              if (key.startsWith(NginxAnnotations.PREFIX)) {
                take(key.substring(NginxAnnotations.PREFIX.length()), value.strip());
              }
            });
  }

  private void take(String name, String value) {
    boolean protects =
        NginxAnnotations.named(name).filter(row -> row.fate() == Fate.PROTECTS).isPresent();
    if (protects
        && ProtectionWaivers.cover(NginxAnnotations.PREFIX + name, classSpec)
        && !AnnotationValues.bool(value).ifValid().equals(Optional.of(false))) {
      read.add(name);
      defaults.remove(name);
      requested.report(
          Reason.PROTECTION_WAIVED.at(
              field(name),
              "the class waives it, and serves its routes without it",
              "To enforce it, ask for its removal from spec.waivedProtections of the"
                  + " LoadBalancerClass"));
    } else {
      given.put(name, value);
    }
  }

  /** Whether the Ingress itself has it, with a value. */
  boolean has(String name) {
    return !given.getOrDefault(name, "").isEmpty();
  }

  /** Empty counts as absent, as in ingress-nginx. */
  Optional<String> text(String name) {
    read.add(name);
    return has(name)
        ? Optional.of(requireNonNull(given.get(name)))
        : Optional.ofNullable(defaults.get(name)).flatMap(this::setting);
  }

  Optional<String> setting(String key) {
    return config.flatMap(present -> present.get(key));
  }

  ObjectField field(String name) {
    return has(name) || !defaults.containsKey(name)
        ? ObjectField.annotation(ingress, NginxAnnotations.PREFIX + name)
        : config.orElseThrow().field(requireNonNull(defaults.get(name)));
  }

  void dropDefaults(Predicate<String> names) {
    defaults.keySet().removeIf(names);
  }

  /** For a value that ingress-nginx would pass over if it is bad. */
  <T> Optional<T> lenient(String name, Function<String, Parsed<T>> parser, String example) {
    Optional<String> text = text(name);
    Optional<T> value =
        text.flatMap(
            each ->
                parser
                    .apply(each)
                    .orReport(
                        fault ->
                            requested.report(
                                Reason.IGNORED_BY_NGINX.at(
                                    field(name),
                                    ObjectField.quote(each)
                                        + " "
                                        + fault
                                        + ", so the default applies, as in ingress-nginx",
                                    remedy(name, example)))));
    return value.or(
        () ->
            Optional.ofNullable(defaults.get(name))
                .flatMap(this::setting)
                .flatMap(each -> parser.apply(each).ifValid()));
  }

  /** For a value without which the routes would be open, or lead elsewhere. */
  <T> Optional<T> strict(
      String name, Function<String, Parsed<T>> parser, IfInvalid cost, String example) {
    return text(name)
        .flatMap(
            each ->
                parser
                    .apply(each)
                    .orReport(
                        fault ->
                            requested.invalid(
                                field(name),
                                cost,
                                ObjectField.quote(each) + " " + fault,
                                remedy(name, example))));
  }

  Optional<Boolean> bool(String name) {
    return lenient(name, AnnotationValues::bool, "true");
  }

  boolean isOn(String name) {
    return bool(name).orElse(false);
  }

  /** With nginx's variables turned into the route model's. */
  Parsed<String> template(String text) {
    return NginxVariables.translate(text, ingress);
  }

  /**
   * Whether the Ingress has one of those annotations of Portico's, which then replaces each of
   * these.
   */
  boolean isOverridden(List<String> own, String... names) {
    Optional<String> twin =
        own.stream().filter(ingress.getMetadata().getAnnotations()::containsKey).findFirst();
    twin.ifPresent(
        key ->
            unread().stream()
                .filter(name -> Stream.of(names).anyMatch(name::matches))
                .forEach(name -> note(Reason.MET_OTHERWISE, name, key + " takes its place")));
    return twin.isPresent();
  }

  /**
   * A Secret or ConfigMap, as name or namespace/name. Another namespace's needs the class's
   * consent.
   */
  Optional<ObjectKey> reference(String name, IfInvalid cost) {
    ObjectKey self = ObjectKey.of(ingress);
    return strict(name, text -> keyIn(self, text), cost, self.namespace() + "/NAME")
        .filter(
            key -> {
              boolean allowed =
                  key.namespace().equals(self.namespace())
                      || config.filter(ControllerConfig::allowsOtherNamespaces).isPresent();
              if (!allowed) {
                requested.unenforceable(
                    field(name),
                    cost,
                    key + " is in another namespace",
                    "Copy it to this one, or ask for `ingressNginx: {allowCrossNamespaceResources:"
                        + " true}` in the spec of the LoadBalancerClass");
              }
              return allowed;
            });
  }

  static Parsed<ObjectKey> keyIn(ObjectKey ingress, String text) {
    return new Parsed.Valid<>(
            text.contains("/") ? ObjectKey.parse(text.strip()) : ingress.sibling(text.strip()))
        .require(
            key -> DnsNames.isLabel(key.namespace()) && DnsNames.isSubdomain(key.name()),
            "is not a name or namespace/name");
  }

  /** The entries of a ConfigMap as headers, sorted. */
  List<Header> headersIn(
      ObjectKey map, ObjectField field, IfInvalid cost, Function<String, Parsed<String>> values) {
    return cluster
        .configMap(map)
        .<Parsed<ConfigMap>>map(Parsed.Valid::new)
        .orElse(new Parsed.Invalid<>("does not exist"))
        .flatMap(
            found ->
                Parsed.all(
                    List.copyOf(new TreeMap<>(found.getData()).entrySet()),
                    entry ->
                        values
                            .apply(entry.getValue().strip())
                            .map(value -> new Header(entry.getKey(), value))))
        .orReport(
            fault ->
                requested.invalid(
                    field,
                    cost,
                    "ConfigMap " + map + " " + fault,
                    "Give it an entry for each name, such as `X-Team: shop`"))
        .orElse(List.of());
  }

  void add(String name, Record filter, IfInvalid cost) {
    requested.add(field(name), RouteFilter.of(filter), cost);
  }

  void note(Reason reason, String name, String statement) {
    read.add(name);
    requested.report(reason.at(field(name), statement, ""));
  }

  List<String> unread() {
    return given.keySet().stream().filter(name -> !read.contains(name)).toList();
  }

  boolean wasRead(String name) {
    return read.contains(name);
  }

  String remedy(String name, String example) {
    return "Write it like `"
        + (has(name) ? NginxAnnotations.PREFIX + name : defaults.getOrDefault(name, name))
        + ": \""
        + example
        + "\"`";
  }

  static Stream<HTTPIngressPath> pathsOf(Ingress ingress) {
    return ingress.getSpec().getRules().stream()
        .flatMap(rule -> Stream.ofNullable(rule.getHttp()))
        .flatMap(http -> http.getPaths().stream());
  }
}

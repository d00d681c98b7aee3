package dev.portico.operator.ingress.gke;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.portico.api.ServiceBackend;
import dev.portico.api.ServiceBackend.Protocol;
import dev.portico.api.gke.BackendConfig;
import dev.portico.net.DnsNames;
import dev.portico.problem.ObjectField;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Parsed;
import dev.portico.problem.Reason;
import dev.portico.routing.ClusterView;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.ServicePort;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** What GKE's annotations on a Service say about one of its ports. */
public final class GkeServiceAnnotations {
  private static final String BACKEND_CONFIG = "cloud.google.com/backend-config";

  /** This list and the next are in GKE's order of precedence. */
  private static final List<String> BACKEND_CONFIG_KEYS =
      List.of(BACKEND_CONFIG, "beta." + BACKEND_CONFIG);

  private static final List<String> PROTOCOL_KEYS =
      List.of("service.alpha.kubernetes.io/app-protocols", "cloud.google.com/app-protocols");
  private static final List<String> IGNORED_KEYS =
      List.of(
          "networking.gke.io/capacity-scaler",
          "networking.gke.io/max-rate-per-endpoint",
          "networking.gke.io/transparent-health-checker");
  private static final Map<String, Protocol> PROTOCOLS =
      Map.of("HTTP", Protocol.HTTP, "HTTPS", Protocol.HTTPS, "HTTP2", Protocol.H2);

  private final Service service;
  private final ServiceBackend backend;
  private final ProblemCollector collector;

  GkeServiceAnnotations(Service service, ServiceBackend backend, ProblemCollector collector) {
    this.service = service;
    this.backend = backend;
    this.collector = collector;
  }

  /** Every BackendConfig that the Service names. */
  public static List<ObjectKey> backendConfigsOf(Service service) {
    return BACKEND_CONFIG_KEYS.stream()
        .flatMap(key -> JsonAnnotation.text(service, key).stream())
        .flatMap(text -> configNames(text).ifValid().stream())
        .flatMap(names -> names.all().stream())
        .map(ObjectKey.of(service)::sibling)
        .toList();
  }

  public static boolean asksForBackendConfig(Service service) {
    return BACKEND_CONFIG_KEYS.stream()
        .anyMatch(service.getMetadata().getAnnotations()::containsKey);
  }

  void reportIgnored() {
    IGNORED_KEYS.stream()
        .filter(service.getMetadata().getAnnotations()::containsKey)
        .forEach(key -> collector.unsupported(ObjectField.annotation(service, key), "Remove it"));
  }

  /** A missing BackendConfig might have restricted access, so the port then fails closed. */
  Optional<BackendConfig> backendConfig(ClusterView cluster) {
    return firstOf(BACKEND_CONFIG_KEYS).flatMap(key -> backendConfig(key, cluster));
  }

  /** The annotation wins over the port's appProtocol. */
  Protocol protocol() {
    return firstOf(PROTOCOL_KEYS).flatMap(this::protocol).orElseGet(this::appProtocol);
  }

  /** GKE ignores the field, so a manifest that works there may ask for what the cloud refuses. */
  private Protocol appProtocol() {
    if (backend.protocol() != Protocol.H2C || collector.kind() != LoadBalancerKind.GLOBAL) {
      return backend.protocol();
    }
    collector.noEffect(
        ObjectField.of(service, "spec.ports"),
        LoadBalancerKind.GLOBAL.describe()
            + " cannot speak HTTP/2 without TLS, so port "
            + backend.port()
            + " gets HTTP/1.1",
        "Serve TLS there and set appProtocol: h2, or remove the appProtocol");
    return Protocol.HTTP;
  }

  private Optional<BackendConfig> backendConfig(String key, ClusterView cluster) {
    ObjectField field = ObjectField.annotation(service, key);
    Optional<ConfigNames> names =
        configNames(value(key))
            .orReport(
                fault ->
                    collector.closeUnlessWaived(
                        Reason.INVALID_ANNOTATION,
                        field,
                        BACKEND_CONFIG,
                        "it " + fault,
                        "Write it like {\"default\": \"my-config\"} or {\"ports\": {\"http\":"
                            + " \"my-config\"}}"));
    names.ifPresent(valid -> reportUnknownPorts(field, valid.byPort().keySet(), true));
    Optional<ObjectKey> name =
        names.flatMap(valid -> valid.of(backend)).map(ObjectKey.of(service)::sibling);
    Optional<BackendConfig> config = name.flatMap(cluster::backendConfig);
    if (name.isPresent() && config.isEmpty()) {
      collector.closeUnlessWaived(
          Reason.BACKEND_CONFIG_NOT_FOUND,
          field,
          BACKEND_CONFIG,
          "BackendConfig " + name.get() + " does not exist, and it may control access",
          "Create it (off GKE, install crds/gke first)");
    }
    return config;
  }

  private Optional<Protocol> protocol(String key) {
    ObjectField field = ObjectField.annotation(service, key);
    // Guessing could send in the clear what was meant to be encrypted.
    Consumer<String> close =
        fault ->
            collector.close(
                Reason.INVALID_ANNOTATION.at(
                    field,
                    "it " + fault + ", so its routes answer 503",
                    "Write it like {\"my-port\": \"HTTPS\"}, with HTTP, HTTPS or HTTP2"));
    Optional<ObjectNode> byName = JsonAnnotation.parse(value(key)).orReport(close);
    byName.ifPresent(
        all ->
            reportUnknownPorts(
                field, all.properties().stream().map(Map.Entry::getKey).toList(), false));
    Optional<String> keyword = byName.map(all -> all.get(backend.portName())).map(JsonNode::asText);
    if (keyword.isPresent() && !PROTOCOLS.containsKey(keyword.get())) {
      close.accept("names the unknown protocol " + ObjectField.quote(keyword.get()));
    }
    return keyword.map(PROTOCOLS::get);
  }

  private void reportUnknownPorts(
      ObjectField field, Collection<String> ports, boolean numbersCount) {
    Set<String> known = new HashSet<>();
    for (ServicePort port : service.getSpec().getPorts()) {
      known.add(requireNonNullElse(port.getName(), ""));
      if (numbersCount) {
        known.add(port.getPort().toString());
      }
    }
    String remedy =
        numbersCount ? "Use a port's name or number" : "Use a port's name, or \"\" if it has none";
    for (String port : ports) {
      if (!known.contains(port)) {
        collector.noEffect(field, "the Service has no port " + ObjectField.quote(port), remedy);
      }
    }
  }

  private Optional<String> firstOf(List<String> keys) {
    List<String> present =
        keys.stream().filter(service.getMetadata().getAnnotations()::containsKey).toList();
    if (present.size() > 1 && !value(present.get(0)).equals(value(present.get(1)))) {
      collector.noEffect(
          ObjectField.annotation(service, present.get(1)),
          present.get(0) + " overrides it",
          "Remove it");
    }
    return present.stream().findFirst();
  }

  private String value(String key) {
    return JsonAnnotation.text(service, key).orElseThrow();
  }

  private static Parsed<ConfigNames> configNames(String text) {
    Parsed<ObjectNode> parsed = JsonAnnotation.parse(text);
    if (parsed instanceof Parsed.Invalid<ObjectNode> invalid) {
      return new Parsed.Invalid<>(invalid.fault());
    }
    ObjectNode json = parsed.ifValid().orElseThrow();
    JsonNode fallback = json.remove("default");
    JsonNode ports = requireNonNullElse(json.remove("ports"), json.objectNode());
    if (!json.isEmpty()) {
      return new Parsed.Invalid<>(
          "has the unknown key " + ObjectField.quote(json.fieldNames().next()));
    }
    Map<String, String> byPort = new TreeMap<>();
    ports.properties().forEach(port -> byPort.put(port.getKey(), port.getValue().asText()));
    ConfigNames names =
        new ConfigNames(
            Optional.ofNullable(fallback).map(JsonNode::asText).filter(name -> !name.isEmpty()),
            byPort);
    List<String> all = names.all();
    return ports.isObject() && !all.isEmpty() && all.stream().allMatch(DnsNames::isSubdomain)
        ? new Parsed.Valid<>(names)
        : new Parsed.Invalid<>("does not hold names of BackendConfigs");
  }

  private record ConfigNames(Optional<String> fallback, Map<String, String> byPort) {
    List<String> all() {
      return Stream.concat(fallback.stream(), byPort.values().stream()).toList();
    }

    Optional<String> of(ServiceBackend backend) {
      return Optional.ofNullable(byPort.get(backend.portName()))
          .or(() -> Optional.ofNullable(byPort.get(Integer.toString(backend.port()))))
          .or(() -> fallback);
    }
  }
}

package dev.portico.cli.migrate.nginx;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.portico.cli.diagnosis.ReadResult;
import dev.portico.cli.migrate.source.Conversion;
import dev.portico.cli.migrate.source.MigrationSource;
import dev.portico.problem.ObjectField;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Reason;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.ServicePort;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Turns tcp-services and udp-services into one Service of type LoadBalancer for each backend. */
final class StreamServices {
  private static final String CREATED_BY = "app.kubernetes.io/created-by";
  private static final String MIGRATE = "portico-migrate";
  private static final Pattern TARGET =
      Pattern.compile("(?<service>[^:]+):(?<port>[^:]+)(?::(?<reads>[^:]*)(?::(?<sends>[^:]*))?)?");

  private final Conversion result;
  private final MigrationSource source;
  private final Optional<Service> front;
  private final String protocol;
  private final Map<ObjectKey, ObjectNode> byBackend = new HashMap<>();

  /** The front is the old controller's Service, if clients come through one. */
  StreamServices(
      Conversion result, MigrationSource source, Optional<Service> front, String protocol) {
    this.result = result;
    this.source = source;
    this.front = front;
    this.protocol = protocol;
  }

  void convert(ObjectKey key) {
    ReadResult<ConfigMap> found = source.get(ConfigMap.class, key);
    if (found.items().isEmpty()) {
      report(
          source.isUnknown(found) ? Reason.NOT_CHECKED : Reason.IGNORED_BY_NGINX,
          new ObjectField("ConfigMap", key, ""),
          "it " + source.whyMissing(found) + ", so no " + protocol + " port is converted",
          source.live() ? "" : "Add it with -f");
      return;
    }
    ConfigMap map = found.items().get(0);
    new TreeMap<>(map.getData())
        .forEach(
            (port, text) -> entry(ObjectField.of(map, "data[" + port + "]"), port, text.strip()));
  }

  private void entry(ObjectField field, String portText, String text) {
    Matcher target = TARGET.matcher(text);
    Optional<ObjectKey> backend =
        target.matches() ? NginxController.reference(target.group("service")) : Optional.empty();
    int port = portText.matches("\\d{1,5}") ? Integer.parseInt(portText) : 0;
    if (backend.isEmpty() || port < 1 || port > 65535) {
      report(
          Reason.NOT_CONVERTIBLE,
          field,
          "it does not map a port to a Service",
          "Write it like `\"5432\": shop/db:5432`");
    } else if (port == 80 || port == 443) {
      report(Reason.IGNORED_BY_NGINX, field, "ingress-nginx keeps this port for HTTP", "");
    } else if (front.isPresent()
        && front.get().getSpec().getPorts().stream().noneMatch(each -> leadsTo(port, each))) {
      report(
          Reason.NOT_CARRIED_OVER,
          field,
          "Service "
              + ObjectKey.of(front.get())
              + " does not expose this port, so it gets no load balancer",
          "If it should be reachable, add the port there and run this again");
    } else if (isProxy(target.group("sends"))) {
      report(
          Reason.NOT_CONVERTIBLE,
          field,
          "the backend expects the PROXY protocol, which a Service does not send, so the port is"
              + " left out",
          "Turn that off in the backend, write `\""
              + port
              + "\": "
              + backend.get()
              + ":"
              + target.group("port")
              + "`, and keep the client's address with externalTrafficPolicy: Local");
    } else {
      if (isProxy(target.group("reads"))) {
        report(
            Reason.NOT_CARRIED_OVER,
            field,
            "nothing reads the PROXY protocol on the way to a Service",
            "Turn it off for this port in what stands in front");
      }
      add(field, port, backend.get(), target.group("port"));
    }
  }

  private boolean isProxy(@Nullable String word) {
    return protocol.equals("TCP") && "PROXY".equalsIgnoreCase(word);
  }

  /** The chart names a container's port like 5432-tcp. */
  private boolean leadsTo(int port, ServicePort exposed) {
    Object target = exposed.getTargetPort().getValue();
    return protocol.equals(exposed.getProtocol())
        && (target.equals(port)
            || target.equals(portName(port))
            || (target instanceof String && exposed.getPort() == port));
  }

  private String portName(int port) {
    return port + "-" + protocol.toLowerCase(Locale.ROOT);
  }

  private void add(ObjectField field, int port, ObjectKey backend, String wanted) {
    ReadResult<Service> found = source.get(Service.class, backend);
    if (found.items().isEmpty()) {
      report(
          Reason.NOT_CONVERTIBLE,
          field,
          "Service "
              + backend
              + " "
              + source.whyMissing(found)
              + ", and the new one needs its selector",
          source.live() ? "Check the name, and your rights" : "Add it with -f");
      return;
    }
    Service service = found.items().get(0);
    Optional<ServicePort> target =
        service.getSpec().getPorts().stream()
            .filter(each -> protocol.equals(each.getProtocol()))
            .filter(
                each -> wanted.equals(each.getName()) || wanted.equals(each.getPort().toString()))
            .findFirst();
    if (service.getSpec().getSelector().isEmpty()) {
      report(
          Reason.NOT_CONVERTIBLE,
          field,
          "Service " + backend + " has no selector to copy",
          "Write a Service of type LoadBalancer with EndpointSlices of its own");
    } else if (target.isEmpty()) {
      report(
          Reason.NOT_CONVERTIBLE,
          field,
          "Service " + backend + " has no " + protocol + " port " + ObjectField.quote(wanted),
          "Name one of its ports");
    } else {
      // Clients know the port of the old Service, which may differ from the one that nginx listens
      // on.
      int outer =
          front
              .flatMap(
                  each ->
                      each.getSpec().getPorts().stream()
                          .filter(exposed -> leadsTo(port, exposed))
                          .findFirst())
              .map(ServicePort::getPort)
              .orElse(port);
      ObjectNode added =
          byBackend
              .computeIfAbsent(backend, unused -> service(field, service))
              .withArray("/spec/ports")
              .addObject()
              .put("name", portName(port))
              .put("protocol", protocol)
              .put("port", outer);
      Conversion.set(added, "targetPort", target.get().getTargetPort().getValue());
    }
  }

  private ObjectNode service(ObjectField field, Service backend) {
    ObjectKey key = ObjectKey.of(backend);
    String wanted =
        key.name().substring(0, Math.min(key.name().length(), 55))
            + "-"
            + protocol.toLowerCase(Locale.ROOT);
    ObjectKey name = key.sibling(result.freeName("Service", key.sibling(wanted), this::isTaken));
    ObjectNode manifest = Conversion.manifest(Service.class, name);
    manifest.withObject("/metadata/labels").put(CREATED_BY, MIGRATE);
    ObjectNode spec = manifest.putObject("spec").put("type", "LoadBalancer");
    front.ifPresent(
        old -> {
          Map<String, String> annotations = new TreeMap<>(ServiceAnnotations.of(old).copied());
          // These are about the controller's own ports, and would garble another protocol.
          annotations
              .keySet()
              .removeIf(
                  each ->
                      each.matches(
                          "(?i).*(proxy-?protocol|-ssl-|tls|http|certificate|backend-protocol|health).*"));
          Conversion.set(manifest.withObject("/metadata"), "annotations", annotations);
          Conversion.set(spec, "loadBalancerClass", old.getSpec().getLoadBalancerClass());
          Conversion.set(
              spec, "loadBalancerSourceRanges", old.getSpec().getLoadBalancerSourceRanges());
        });
    Conversion.set(spec, "selector", backend.getSpec().getSelector());
    result.manifests.add(manifest);
    report(
        Reason.LEFT_FOR_CUTOVER,
        field,
        "Service "
            + name
            + " takes its place, with no proxy before the pods, at an address of its own"
            + (front.filter(old -> "LoadBalancer".equals(old.getSpec().getType())).isPresent()
                ? ""
                : " that may be public"),
        "Move the clients to that address, and let them through any NetworkPolicy");
    return manifest;
  }

  /** One that an earlier run printed is not in the way. */
  private boolean isTaken(ObjectKey key) {
    return source
        .get(Service.class, key)
        .first()
        .filter(each -> !MIGRATE.equals(each.getMetadata().getLabels().get(CREATED_BY)))
        .isPresent();
  }

  private void report(Reason reason, ObjectField field, String fault, String remedy) {
    result.problems.add(reason.at(field, fault, remedy));
  }
}

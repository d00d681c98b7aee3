package dev.portico.cli.migrate.nginx;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.portico.api.AddressPoolNames;
import dev.portico.cli.migrate.source.Conversion;
import dev.portico.cli.migrate.source.MigrationSource;
import dev.portico.cli.migrate.source.WorkloadContainer;
import dev.portico.cli.migrate.source.WorkloadContainer.Flag;
import dev.portico.problem.ObjectField;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Reason;
import dev.portico.routing.BackendResolver;
import io.fabric8.kubernetes.api.model.ContainerPort;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.ServicePort;
import io.fabric8.kubernetes.api.model.ServiceSpec;
import io.fabric8.kubernetes.api.model.apps.DaemonSet;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Gives the class the old controller's pods and way in, but none of its addresses or node ports,
 * which are in use until the cut-over.
 */
final class ControllerExposure {
  private static final String SOURCE_RANGES = "loadBalancerSourceRanges";

  /** Added to a host port, so that both proxies fit on one node. */
  private static final int BESIDE = 8000;

  private final NginxController controller;
  private final WorkloadContainer old;
  private final ClassDraft draft;
  private final ObjectNode exposure = Conversion.JSON.createObjectNode();

  private ControllerExposure(NginxController controller, WorkloadContainer old, ClassDraft draft) {
    this.controller = controller;
    this.old = old;
    this.draft = draft;
  }

  /** Returns the Service through which clients reach the old controller. */
  static Optional<Service> addTo(
      ClassDraft draft, NginxController controller, WorkloadContainer old, MigrationSource source) {
    ControllerExposure self = new ControllerExposure(controller, old, draft);
    self.pods();
    List<Service> services = self.services(source);
    Optional<Service> service = services.stream().findFirst();
    boolean onHost = self.hostPort("http").isPresent() || self.hostPort("https").isPresent();
    if (service.filter(each -> !onHost || is("LoadBalancer", each)).isPresent()) {
      self.byService(service.get());
      if (onHost) {
        draft.add(
            Reason.NOT_CARRIED_OVER,
            old.field().child("ports"),
            "clients can also reach the old pods on their nodes' ports, and a class has one way in",
            "If those are the way that matters, give the class `haproxy: {exposure: {type:"
                + " HostPort}}` once the old pods are gone");
      }
    } else if (onHost) {
      self.byHostPorts();
    } else {
      draft.add(
          Reason.NOT_CHECKED,
          ObjectField.of(old.workload(), ""),
          "no Service of type LoadBalancer or NodePort was found for it, so the class gets a load"
              + " balancer with no annotations, which may be public",
          "Check spec.haproxy.exposure before you apply the class");
    }
    services.stream()
        .skip(1)
        .forEach(
            other ->
                draft.add(
                    Reason.NOT_CARRIED_OVER,
                    ObjectField.of(other, ""),
                    "it is a second way in to the controller, and a class has one",
                    "Make a Service like it in Portico's namespace, with the selector and ports of"
                        + " the class's own"));
    Conversion.set(draft.haproxy, "exposure", self.exposure);
    return service.filter(each -> !onHost || is("LoadBalancer", each));
  }

  private void pods() {
    Optional<Integer> replicas =
        old.workload() instanceof DaemonSet set
            ? Optional.ofNullable(set.getStatus()).map(status -> status.getDesiredNumberScheduled())
            : old.replicas();
    replicas.filter(count -> count > 0).ifPresent(count -> draft.haproxy.put("replicas", count));
    if (old.workload() instanceof DaemonSet) {
      draft.add(
          Reason.NOT_CARRIED_OVER,
          ObjectField.of(old.workload(), ""),
          "Portico runs a number of pods, and not one on each node",
          "Keep spec.haproxy.replicas in step with the nodes that take traffic");
    }
    ObjectNode placement = Conversion.JSON.createObjectNode();
    Conversion.set(placement, "nodeSelector", old.pod().getNodeSelector());
    Conversion.set(placement, "tolerations", old.pod().getTolerations());
    Conversion.set(placement, "priorityClassName", old.pod().getPriorityClassName());
    // Affinity to pods names the old labels, and Portico's pods spread by themselves.
    Optional.ofNullable(old.pod().getAffinity())
        .map(affinity -> affinity.getNodeAffinity())
        .ifPresent(nodes -> Conversion.set(placement.putObject("affinity"), "nodeAffinity", nodes));
    Conversion.set(draft.haproxy, "placement", placement);
    if (old.pod().getContainers().size() > 1) {
      draft.add(
          Reason.NOT_CARRIED_OVER,
          ObjectField.of(old.workload(), "spec.template.spec.containers"),
          "Portico's pods have no further containers",
          "Run what the others do elsewhere");
    }
    if (old.container().getVolumeMounts().stream()
        .anyMatch(
            mount ->
                requireNonNullElse(mount.getMountPath(), "")
                    .matches("/etc/nginx/(template|lua)(/.*)?"))) {
      draft.unenforced(
          old.field().child("volumeMounts"),
          "template",
          "a template or Lua code of your own may restrict access, and Portico runs neither",
          "Move what it does into annotations or the class");
    }
  }

  /** The published one first, and then those of type LoadBalancer. */
  private List<Service> services(MigrationSource source) {
    String namespace = old.workload().getMetadata().getNamespace();
    Optional<ObjectKey> published = controller.named("publish-service", draft.problems);
    return source.list(Service.class, namespace).items().stream()
        .filter(each -> each.getMetadata().getNamespace().equals(namespace))
        .filter(each -> is("LoadBalancer", each) || is("NodePort", each))
        .filter(
            each ->
                !each.getSpec().getSelector().isEmpty()
                    && old.labels().entrySet().containsAll(each.getSpec().getSelector().entrySet()))
        .filter(each -> port(each, "http").or(() -> port(each, "https")).isPresent())
        .sorted(
            Comparator.comparing(
                    (Service each) -> !published.equals(Optional.of(ObjectKey.of(each))))
                .thenComparing(each -> !is("LoadBalancer", each)))
        .toList();
  }

  private void byService(Service service) {
    ServiceSpec spec = service.getSpec();
    ServiceAnnotations annotations = ServiceAnnotations.of(service);
    if (is("NodePort", service)) {
      exposure.put("type", "NodePort");
      nodePorts(service);
    } else {
      ports(service);
      Conversion.set(exposure, "loadBalancerClass", spec.getLoadBalancerClass());
    }
    Conversion.set(exposure, "serviceAnnotations", annotations.copied());
    exposure.put(
        "externalTrafficPolicy",
        "Local".equals(spec.getExternalTrafficPolicy()) ? "Local" : "Cluster");
    Optional.ofNullable(spec.getIpFamilyPolicy())
        .filter(policy -> policy.matches("SingleStack|(Prefer|Require)DualStack"))
        .ifPresent(policy -> exposure.put("ipFamilyPolicy", policy));
    for (String key : annotations.identifying()) {
      draft.add(
          Reason.LEFT_FOR_CUTOVER,
          ObjectField.annotation(service, key),
          "it claims an address or a name that the old Service holds, so the class goes without it",
          "To take that over once the old Service is gone, "
              + annotate(key, requireNonNull(service.getMetadata().getAnnotations().get(key))));
    }
    if (!requireNonNullElse(spec.getLoadBalancerIP(), "").isEmpty()) {
      draft.add(
          Reason.LEFT_FOR_CUTOVER,
          ObjectField.of(service, "spec.loadBalancerIP"),
          "the old Service holds this address, so the class gets another",
          "Move DNS to the new one. To take this one from an AddressPool once the old Service is"
              + " gone, "
              + annotate(AddressPoolNames.ADDRESSES_ANNOTATION, spec.getLoadBalancerIP()));
    }
    if (!spec.getExternalIPs().isEmpty()) {
      draft.add(
          Reason.NOT_CARRIED_OVER,
          ObjectField.of(service, "spec.externalIPs"),
          "a class's Service has no externalIPs",
          "Put them into an AddressPool, and have the class ask for one with"
              + " portico.dev/addresses");
    }
    if (spec.getLoadBalancerSourceRanges().stream()
        .anyMatch(range -> !range.strip().endsWith("/0"))) {
      draft.unenforced(
          ObjectField.of(service, "spec." + SOURCE_RANGES),
          SOURCE_RANGES,
          "it limits who may connect, and a class's Service has no such field",
          "Add `whitelist-source-range: "
              + String.join(",", spec.getLoadBalancerSourceRanges())
              + "` to the controller's ConfigMap, where an Ingress can override it, or use a"
              + " firewall");
    }
  }

  private String annotate(String key, String value) {
    String pair =
        Conversion.JSON
            .createObjectNode()
            .put(key, value)
            .toString()
            .replace("'", "\\u0027")
            .replace("`", "\\u0060");
    return draft.patch("{\"haproxy\":{\"exposure\":{\"serviceAnnotations\":" + pair + "}}}");
  }

  private void ports(Service service) {
    int http =
        port(service, "http").map(ServicePort::getPort).filter(port -> port != 443).orElse(80);
    int https = port(service, "https").map(ServicePort::getPort).orElse(443);
    if (http != https && (http != 80 || https != 443)) {
      exposure.put("httpPort", http).put("httpsPort", https);
    }
    ObjectField field = ObjectField.of(service, "spec.ports");
    if (service.getSpec().getPorts().stream()
        .anyMatch(port -> port.getPort() == 443 && leadsTo("http", port))) {
      draft.add(
          Reason.NOT_CONVERTIBLE,
          field,
          "port 443 leads to plain HTTP, so TLS ends in front of the controller, and Portico's port"
              + " 443 expects TLS",
          "Have the load balancer pass TLS on or encrypt again, by the class's serviceAnnotations");
    } else if (port(service, "http").isEmpty()) {
      draft.unenforced(
          field,
          "https-only",
          "it has no port for plain HTTP, and a class's Service has one",
          "Add `force-ssl-redirect: \"true\"` to the controller's ConfigMap");
    }
  }

  private void nodePorts(Service service) {
    ObjectNode ports = Conversion.JSON.createObjectNode();
    for (String scheme : List.of("http", "https")) {
      port(service, scheme)
          .map(ServicePort::getNodePort)
          .ifPresent(port -> ports.put(scheme + "Port", port));
    }
    if (!ports.isEmpty()) {
      draft.add(
          Reason.LEFT_FOR_CUTOVER,
          ObjectField.of(service, "spec.ports"),
          "the old Service holds its node ports, so the cluster picks others for the class",
          "Once it is gone, " + draft.patch("{\"haproxy\":{\"exposure\":" + ports + "}}"));
    }
  }

  private void byHostPorts() {
    int http = hostPort("http").orElse(80);
    int https = hostPort("https").orElse(443);
    exposure.put("type", "HostPort").put("httpPort", beside(http)).put("httpsPort", beside(https));
    draft.add(
        Reason.LEFT_FOR_CUTOVER,
        old.field().child("ports"),
        "the old pods hold their nodes' ports, so the class has "
            + beside(http)
            + " and "
            + beside(https),
        "Once they are gone, "
            + draft.patch(
                "{\"haproxy\":{\"exposure\":{\"httpPort\":"
                    + http
                    + ",\"httpsPort\":"
                    + https
                    + "}}}"));
  }

  private static int beside(int port) {
    return port + BESIDE > 65535 ? port - BESIDE : port + BESIDE;
  }

  private int listening(String scheme) {
    return controller
        .flag(scheme + "-port")
        .map(Flag::value)
        .filter(text -> text.matches("\\d{1,5}"))
        .map(Integer::valueOf)
        .orElse(scheme.equals("http") ? 80 : 443);
  }

  private Stream<ContainerPort> containerPorts(String scheme) {
    return old.container().getPorts().stream()
        .filter(port -> port.getContainerPort() == listening(scheme));
  }

  private Optional<Integer> hostPort(String scheme) {
    return requireNonNullElse(old.pod().getHostNetwork(), false)
        ? Optional.of(listening(scheme))
        : containerPorts(scheme).flatMap(port -> Stream.ofNullable(port.getHostPort())).findFirst();
  }

  private Optional<ServicePort> port(Service service, String scheme) {
    return BackendResolver.tcpPorts(service).stream()
        .filter(port -> leadsTo(scheme, port))
        .findFirst();
  }

  private boolean leadsTo(String scheme, ServicePort port) {
    Object target = port.getTargetPort().getValue();
    return target.equals(scheme)
        || target.equals(listening(scheme))
        || containerPorts(scheme).anyMatch(each -> target.equals(each.getName()));
  }

  private static boolean is(String type, Service service) {
    return type.equals(service.getSpec().getType());
  }
}

package dev.portico.operator.ingress.gke;

import static java.util.Objects.requireNonNullElse;

import dev.portico.api.BackendSettings;
import dev.portico.api.CloudBackend;
import dev.portico.api.LoadBalancer;
import dev.portico.api.RouteTable;
import dev.portico.api.StoredNames;
import dev.portico.problem.ObjectKey;
import dev.portico.routing.BackendResolver;
import dev.portico.routing.ClusterView;
import io.fabric8.kubernetes.api.model.IntOrString;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.ServiceBuilder;
import io.fabric8.kubernetes.api.model.ServicePort;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * GKE makes network endpoint groups for other controllers only where a Service lists a port under
 * exposed_ports. A companion does so in place of the user's Service, and selects the same pods.
 */
public final class CompanionService {
  /** On a companion: the name of the Service that it stands for. */
  public static final String SOURCE_ANNOTATION = "portico.dev/companion-of";

  private static final String PREFIX = "portico-neg-";

  /** GKE takes 56 characters for a group's name, and adds a suffix in other subnets. */
  private static final int READABLE_LENGTH = 26;

  private CompanionService() {}

  /**
   * The name of the companion and of its groups. With the UID in it, no other namespace can take
   * the name first, and a restored cluster does not meet the old one's groups, which GKE refuses.
   */
  static String name(Service source, int port) {
    return prefix(source.getMetadata().getName(), port)
        + StoredNames.digest(
            ObjectKey.of(source) + ":" + port + ":" + source.getMetadata().getUid(), 16);
  }

  /** The part of the name that stays when the Service is made again. */
  static String prefix(String service, int port) {
    String readable = service + "-" + port;
    return PREFIX + readable.substring(0, Math.min(readable.length(), READABLE_LENGTH)) + "-";
  }

  /** The companions that a load balancer's tables and default backend need. */
  public static List<Service> of(
      LoadBalancer loadBalancer, List<RouteTable> tables, ClusterView cluster) {
    Stream<Optional<Service>> routed =
        tables.stream()
            .flatMap(
                table ->
                    table.getSpec().backends().stream()
                        .map(backend -> of(table.getMetadata().getNamespace(), backend, cluster)));
    Optional<Service> fallback =
        Optional.ofNullable(loadBalancer.getSpec().defaultBackend())
            .flatMap(
                backend ->
                    Optional.ofNullable(backend.settings())
                        .flatMap(settings -> of(backend.namespace(), settings, cluster)));
    return Stream.concat(routed, Stream.of(fallback)).flatMap(Optional::stream).distinct().toList();
  }

  /** Empty if the backend needs none, or its Service has changed since. */
  private static Optional<Service> of(
      String namespace, BackendSettings backend, ClusterView cluster) {
    return Optional.ofNullable(backend.cloud())
        .map(CloudBackend::companionService)
        .flatMap(
            name ->
                cluster
                    .service(new ObjectKey(namespace, backend.service()))
                    .filter(source -> name.equals(name(source, backend.port()))))
        .flatMap(
            source ->
                BackendResolver.tcpPorts(source).stream()
                    .filter(port -> port.getPort() == backend.port())
                    .findFirst()
                    .map(port -> of(source, port)));
  }

  /** The Service that this one stands for, if it is a companion. */
  public static Optional<ObjectKey> sourceOf(Service service) {
    return Optional.ofNullable(service.getMetadata().getAnnotations().get(SOURCE_ANNOTATION))
        .filter(name -> service.getMetadata().getName().startsWith(PREFIX))
        .map(ObjectKey.of(service)::sibling);
  }

  /** Whether the actual Service equals the wanted one in every field that GKE reads. */
  public static boolean matches(Service actual, Service wanted) {
    Map<String, String> annotations = actual.getMetadata().getAnnotations();
    return annotations.entrySet().containsAll(wanted.getMetadata().getAnnotations().entrySet())
        && actual.getSpec().getSelector().equals(wanted.getSpec().getSelector())
        && actual.getSpec().getPorts().containsAll(wanted.getSpec().getPorts());
  }

  // Headless, so that it takes no cluster IP and no rule on any node.
  private static Service of(Service source, ServicePort port) {
    String name = name(source, port.getPort());
    ObjectMeta owner = source.getMetadata();
    return new ServiceBuilder()
        .withNewMetadata()
        .withNamespace(owner.getNamespace())
        .withName(name)
        .addToLabels(StoredNames.MANAGED_BY_LABEL, StoredNames.MANAGED_BY)
        .addToAnnotations(SOURCE_ANNOTATION, owner.getName())
        .addToAnnotations(
            CloudEndpoints.NEG,
            "{\"exposed_ports\":{\"" + port.getPort() + "\":{\"name\":\"" + name + "\"}}}")
        .addNewOwnerReference()
        .withApiVersion("v1")
        .withKind("Service")
        .withName(owner.getName())
        .withUid(owner.getUid())
        .endOwnerReference()
        .endMetadata()
        .withNewSpec()
        .withClusterIP("None")
        .withSelector(source.getSpec().getSelector())
        .addNewPort()
        .withName(port.getName())
        .withProtocol("TCP")
        .withPort(port.getPort())
        .withTargetPort(requireNonNullElse(port.getTargetPort(), new IntOrString(port.getPort())))
        .endPort()
        .endSpec()
        .build();
  }
}

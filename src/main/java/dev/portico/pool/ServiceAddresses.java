package dev.portico.pool;

import static java.util.Objects.requireNonNullElse;

import dev.portico.api.CreationOrder;
import dev.portico.api.core.Services;
import dev.portico.net.IpAddress;
import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.api.model.LoadBalancerIngress;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.ServicePort;
import io.fabric8.kubernetes.api.model.ServiceSpec;
import java.util.List;
import java.util.stream.Stream;

/**
 * The addresses that a Service has or claims, and its ports on them.
 *
 * @param loadBalancerIps its load-balancer addresses, whoever assigned them
 * @param external its spec.externalIPs, allowed or not, up to {@link #maxExternalIps}
 */
public record ServiceAddresses(
    CreationOrder age,
    List<IpAddress> loadBalancerIps,
    List<IpAddress> external,
    List<Port> ports) {
  private static final int MAX_EXTERNAL_IPS = 128;
  private static final int MAX_EXTERNAL_PORTS = 4096;

  /** The protocol is TCP, UDP or SCTP. */
  public record Port(String protocol, int number) {
    public static Port of(ServicePort port) {
      return new Port(requireNonNullElse(port.getProtocol(), "TCP"), port.getPort());
    }

    @Override
    public String toString() {
      return number + "/" + protocol;
    }
  }

  public static ServiceAddresses of(Service service) {
    return new ServiceAddresses(
        CreationOrder.of(service),
        parsed(ingress(service).stream().map(LoadBalancerIngress::getIp)),
        parsed(externalIps(service).stream().limit(maxExternalIps(service))),
        service.getSpec().getPorts().stream().map(Port::of).toList());
  }

  /** The keys of an index of Services by address. */
  public static List<IpAddress> addressesOf(Service service) {
    return ingress(service).isEmpty() && externalIps(service).isEmpty()
        ? List.of()
        : of(service).all();
  }

  public static boolean isLoadBalancer(Service service) {
    return "LoadBalancer".equals(service.getSpec().getType());
  }

  public static boolean hasLocalPolicy(Service service) {
    return "Local".equals(service.getSpec().getExternalTrafficPolicy());
  }

  public static List<LoadBalancerIngress> ingress(Service service) {
    return isLoadBalancer(service) ? Services.ingress(service) : List.of();
  }

  /** Empty for a Service without a cluster IP, because no proxy serves such a Service. */
  public static List<String> externalIps(Service service) {
    ServiceSpec spec = service.getSpec();
    return "None".equals(spec.getClusterIP()) || "ExternalName".equals(spec.getType())
        ? List.of()
        : spec.getExternalIPs();
  }

  /** A tenant can list thousands of addresses and ports, and each agent checks every pair. */
  public static int maxExternalIps(Service service) {
    int ports = Math.max(1, service.getSpec().getPorts().size());
    return Math.min(MAX_EXTERNAL_IPS, MAX_EXTERNAL_PORTS / ports);
  }

  public ObjectKey service() {
    return age.key();
  }

  public List<IpAddress> all() {
    return Stream.concat(loadBalancerIps.stream(), external.stream()).distinct().toList();
  }

  private static List<IpAddress> parsed(Stream<String> texts) {
    return texts.flatMap(text -> IpAddress.parse(text).stream()).distinct().toList();
  }
}

package dev.portico.address.plan;

import static java.util.Objects.requireNonNullElse;

import dev.portico.api.Age;
import dev.portico.api.ObjectKey;
import io.fabric8.kubernetes.api.model.LoadBalancerIngress;
import io.fabric8.kubernetes.api.model.LoadBalancerStatus;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.ServicePort;
import io.fabric8.kubernetes.api.model.ServiceSpec;
import io.fabric8.kubernetes.api.model.ServiceStatus;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The addresses that a Service has or claims, and its ports on them.
 *
 * @param balanced its load-balancer addresses, whoever assigned them
 * @param external its spec.externalIPs, allowed or not, up to {@link #mostExternalIps}
 */
public record AddressUse(
    Age age, List<IpAddress> balanced, List<IpAddress> external, List<Port> ports) {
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

  public static AddressUse of(Service service) {
    return new AddressUse(
        Age.of(service),
        parsed(ingress(service).stream().map(LoadBalancerIngress::getIp)),
        parsed(externalIps(service).stream().limit(mostExternalIps(service))),
        service.getSpec().getPorts().stream().map(Port::of).toList());
  }

  /** The keys of an index of Services by address. */
  public static List<IpAddress> addressesOf(Service service) {
    return ingress(service).isEmpty() && externalIps(service).isEmpty()
        ? List.of()
        : of(service).addresses();
  }

  public static boolean isLoadBalancer(Service service) {
    return "LoadBalancer".equals(service.getSpec().getType());
  }

  static List<LoadBalancerIngress> ingress(Service service) {
    return Optional.ofNullable(service.getStatus())
        .filter(status -> isLoadBalancer(service))
        .map(ServiceStatus::getLoadBalancer)
        .map(LoadBalancerStatus::getIngress)
        .orElse(List.of());
  }

  /** No proxy serves a Service without a cluster IP, so its claims hold nothing. */
  static List<String> externalIps(Service service) {
    ServiceSpec spec = service.getSpec();
    return "None".equals(spec.getClusterIP()) || "ExternalName".equals(spec.getType())
        ? List.of()
        : spec.getExternalIPs();
  }

  /** Any tenant can list thousands of addresses and ports, and every agent judges each pair. */
  static int mostExternalIps(Service service) {
    int ports = Math.max(1, service.getSpec().getPorts().size());
    return Math.min(MAX_EXTERNAL_IPS, MAX_EXTERNAL_PORTS / ports);
  }

  public ObjectKey service() {
    return age.key();
  }

  public List<IpAddress> addresses() {
    return Stream.concat(balanced.stream(), external.stream()).distinct().toList();
  }

  private static List<IpAddress> parsed(Stream<String> texts) {
    return texts.flatMap(text -> IpAddress.parse(text).stream()).distinct().toList();
  }
}

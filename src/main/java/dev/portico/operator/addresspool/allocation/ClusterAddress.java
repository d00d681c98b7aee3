package dev.portico.operator.addresspool.allocation;

import dev.portico.api.NodeAgent;
import dev.portico.net.AddressRange;
import dev.portico.net.Cidr;
import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.networking.v1.ServiceCIDR;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Addresses that the cluster itself uses, and that no pool may cover.
 *
 * @param role completes "which is", such as "an address of Node a"
 */
public record ClusterAddress(AddressRange range, String role) {
  public static List<ClusterAddress> of(Node node) {
    String name = "Node " + node.getMetadata().getName();
    return Stream.concat(
            Stream.ofNullable(node.getStatus())
                .flatMap(status -> status.getAddresses().stream())
                .flatMap(address -> parse(address.getAddress(), "an address of " + name)),
            Stream.ofNullable(node.getSpec())
                .flatMap(spec -> spec.getPodCIDRs().stream())
                .flatMap(cidr -> parse(cidr, "in the podCIDRs of " + name)))
        .toList();
  }

  public static List<ClusterAddress> of(Pod pod) {
    return Stream.ofNullable(pod.getStatus())
        .flatMap(status -> status.getPodIPs().stream())
        .flatMap(ip -> parse(ip.getIp(), "an address of Pod " + ObjectKey.of(pod)))
        .toList();
  }

  public static List<ClusterAddress> of(Service service) {
    return service.getSpec().getClusterIPs().stream()
        .flatMap(ip -> parse(ip, "a cluster IP of Service " + ObjectKey.of(service)))
        .toList();
  }

  public static List<ClusterAddress> of(ServiceCIDR cidr) {
    return cidr.getSpec().getCidrs().stream()
        .flatMap(text -> parse(text, "in ServiceCIDR " + cidr.getMetadata().getName()))
        .toList();
  }

  public static List<ClusterAddress> of(NodeAgent agent) {
    return agent.getSpec().podCIDRs().stream()
        .flatMap(cidr -> parse(cidr, "in the NodeAgent's podCIDRs"))
        .toList();
  }

  /** Nothing for a host name, or for a headless Service's "None". */
  private static Stream<ClusterAddress> parse(@Nullable String cidr, String role) {
    return Stream.ofNullable(cidr)
        .flatMap(text -> Cidr.parse(text).ifValid().stream())
        .map(parsed -> new ClusterAddress(AddressRange.of(parsed), role));
  }
}

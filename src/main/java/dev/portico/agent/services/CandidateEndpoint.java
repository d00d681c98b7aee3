package dev.portico.agent.services;

import static java.util.Objects.requireNonNullElse;

import dev.portico.api.core.EndpointSliceFields;
import dev.portico.net.IpAddress;
import dev.portico.net.IpFamily;
import dev.portico.net.IpPort;
import dev.portico.net.Protocol;
import io.fabric8.kubernetes.api.model.discovery.v1.Endpoint;
import io.fabric8.kubernetes.api.model.discovery.v1.EndpointHints;
import io.fabric8.kubernetes.api.model.discovery.v1.EndpointPort;
import io.fabric8.kubernetes.api.model.discovery.v1.EndpointSlice;
import io.fabric8.kubernetes.api.model.discovery.v1.ForNode;
import io.fabric8.kubernetes.api.model.discovery.v1.ForZone;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.BinaryOperator;

/**
 * An endpoint of one Service port, as one node sees it.
 *
 * @param nodeName empty if the slice does not say
 */
record CandidateEndpoint(
    IpPort address,
    String nodeName,
    boolean ready,
    boolean serving,
    boolean terminating,
    List<String> forNodes,
    List<String> forZones) {

  /** Pods move between slices, so an address may be listed twice, and even for two pods. */
  private static final Comparator<CandidateEndpoint> BEST_FIRST =
      Comparator.comparing(CandidateEndpoint::terminating)
          .thenComparing(CandidateEndpoint::ready, Comparator.reverseOrder())
          .thenComparing(CandidateEndpoint::toString);

  /** Sorted by address, with each address once. */
  static List<CandidateEndpoint> of(
      List<EndpointSlice> slices, IpFamily family, String portName, Protocol protocol) {
    Map<IpPort, CandidateEndpoint> found = new TreeMap<>();
    for (EndpointSlice slice : slices) {
      int port =
          family.toString().equals(slice.getAddressType()) ? port(slice, portName, protocol) : 0;
      if (port == 0) {
        continue;
      }
      for (Endpoint endpoint : requireNonNullElse(slice.getEndpoints(), List.<Endpoint>of())) {
        List<String> addresses = endpoint.getAddresses();
        Optional<IpAddress> ip =
            addresses.isEmpty() ? Optional.empty() : IpAddress.parse(addresses.get(0));
        if (ip.isPresent() && ip.get().family() == family) {
          IpPort address = new IpPort(ip.get(), port);
          found.merge(address, of(address, endpoint), BinaryOperator.minBy(BEST_FIRST));
        }
      }
    }
    return List.copyOf(found.values());
  }

  private static CandidateEndpoint of(IpPort address, Endpoint endpoint) {
    EndpointHints hints = endpoint.getHints();
    return new CandidateEndpoint(
        address,
        requireNonNullElse(endpoint.getNodeName(), ""),
        EndpointSliceFields.isReady(endpoint),
        EndpointSliceFields.isServing(endpoint),
        EndpointSliceFields.isTerminating(endpoint),
        hints == null ? List.of() : hints.getForNodes().stream().map(ForNode::getName).toList(),
        hints == null ? List.of() : hints.getForZones().stream().map(ForZone::getName).toList());
  }

  /** Zero if the slice has no such port. */
  private static int port(EndpointSlice slice, String name, Protocol protocol) {
    for (EndpointPort port : requireNonNullElse(slice.getPorts(), List.<EndpointPort>of())) {
      if (name.equals(port.getName())
          && Protocol.parse(port.getProtocol()).equals(Optional.of(protocol))) {
        // The API server does not check this number.
        int number = requireNonNullElse(port.getPort(), 0);
        return number > 0 && number <= 0xffff ? number : 0;
      }
    }
    return 0;
  }

  boolean isDraining() {
    return serving && terminating;
  }
}

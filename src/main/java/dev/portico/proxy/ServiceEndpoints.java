package dev.portico.proxy;

import static java.util.Objects.requireNonNullElse;

import dev.portico.api.StoredNames;
import dev.portico.api.core.EndpointSliceFields;
import dev.portico.net.IpAddress;
import dev.portico.net.IpFamily;
import dev.portico.net.IpPort;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.ObjectReference;
import io.fabric8.kubernetes.api.model.discovery.v1.EndpointSlice;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads a Service's endpoints from its slices. Readiness is the only health check there is. */
final class ServiceEndpoints {
  private record Candidate(IpPort endpoint, Object identity, boolean ready) {}

  private ServiceEndpoints() {}

  /** Keeps what {@link #usable} reads, since every slice of the cluster is cached. */
  static void prune(EndpointSlice slice) {
    ObjectMeta metadata = slice.getMetadata();
    metadata.setManagedFields(List.of());
    metadata.setOwnerReferences(List.of());
    metadata.setAnnotations(Map.of());
    String service = metadata.getLabels().get(StoredNames.SERVICE_NAME_LABEL);
    metadata.setLabels(
        service == null ? Map.of() : Map.of(StoredNames.SERVICE_NAME_LABEL, service));
    for (var endpoint : orEmpty(slice.getEndpoints())) {
      endpoint.setHints(null);
      endpoint.setNodeName(null);
      endpoint.setZone(null);
      endpoint.setDeprecatedTopology(Map.of());
      ObjectReference pod = endpoint.getTargetRef();
      if (pod != null) {
        pod.setUid(null);
        pod.setResourceVersion(null);
      }
    }
  }

  /**
   * The ready endpoints, or failing those, the terminating ones that still serve. A pod with an
   * address in each family counts once.
   */
  static Set<IpPort> usable(List<EndpointSlice> slices, String portName, boolean preferIpv4) {
    List<Candidate> candidates =
        slices.stream().flatMap(slice -> candidates(slice, portName)).toList();
    boolean anyReady = candidates.stream().anyMatch(Candidate::ready);
    List<Candidate> chosen = candidates.stream().filter(each -> each.ready() == anyReady).toList();
    Predicate<Candidate> preferred =
        each -> (each.endpoint().ip().family() == IpFamily.IPV4) == preferIpv4;
    Set<Object> covered =
        chosen.stream().filter(preferred).map(Candidate::identity).collect(Collectors.toSet());
    return chosen.stream()
        .filter(preferred.or(each -> !covered.contains(each.identity())))
        .map(Candidate::endpoint)
        .collect(Collectors.toSet());
  }

  private static Stream<Candidate> candidates(EndpointSlice slice, String portName) {
    Optional<Integer> port =
        orEmpty(slice.getPorts()).stream()
            .filter(each -> requireNonNullElse(each.getName(), "").equals(portName))
            .filter(each -> requireNonNullElse(each.getProtocol(), "TCP").equals("TCP"))
            .flatMap(each -> Stream.ofNullable(each.getPort()))
            .findFirst();
    if (port.isEmpty()) {
      return Stream.empty();
    }
    List<Candidate> candidates = new ArrayList<>();
    for (var entry : orEmpty(slice.getEndpoints())) {
      boolean terminating = EndpointSliceFields.isTerminating(entry);
      ObjectReference pod = entry.getTargetRef();
      if (terminating ? EndpointSliceFields.isServing(entry) : EndpointSliceFields.isReady(entry)) {
        // Further addresses of an endpoint have no defined meaning.
        orEmpty(entry.getAddresses()).stream()
            .findFirst()
            .flatMap(IpAddress::parse)
            .flatMap(address -> IpPort.ifReachable(address, port.get()))
            .map(endpoint -> new Candidate(endpoint, pod == null ? endpoint : pod, !terminating))
            .ifPresent(candidates::add);
      }
    }
    return candidates.stream();
  }

  private static <T> List<T> orEmpty(@Nullable List<T> list) {
    return list == null ? List.of() : list;
  }
}

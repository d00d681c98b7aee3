package dev.portico.operator.apiservice.diagnosis;

import static java.util.Objects.requireNonNullElse;

import dev.portico.api.core.EndpointSliceFields;
import dev.portico.net.DnsNames;
import dev.portico.problem.ObjectField;
import io.fabric8.kubernetes.api.model.ObjectReference;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.ServicePort;
import io.fabric8.kubernetes.api.model.ServiceSpec;
import io.fabric8.kubernetes.api.model.discovery.v1.Endpoint;
import io.fabric8.kubernetes.api.model.discovery.v1.EndpointPort;
import io.fabric8.kubernetes.api.model.discovery.v1.EndpointSlice;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The endpoints behind an APIService's Service, or why there are none. */
public sealed interface ApiServiceEndpoints {
  /** There is at least one. */
  record Ready(List<ProbeTarget> targets) implements ApiServiceEndpoints {}

  /**
   * There is no endpoint to probe.
   *
   * @param checked whether the aggregator looks for this gap, or only meets it in its probe
   */
  record Broken(FailedCheck failedCheck, String finding, boolean checked)
      implements ApiServiceEndpoints {}

  /** In the order in which the aggregator looks. */
  enum FailedCheck {
    NO_SERVICE,
    SERVICE_UNREADABLE,
    NO_PORT,
    SLICES_UNREADABLE,
    NO_SLICES,
    NO_READY_ENDPOINT
  }

  default List<ProbeTarget> targets() {
    return List.of();
  }

  /** For a remote API. */
  static ApiServiceEndpoints of(
      AggregatedApi api, CacheLookup<Service> service, CacheLookup<List<EndpointSlice>> slices) {
    String named = "Service " + api.service();
    if (service instanceof CacheLookup.Failed<Service> failed) {
      return new Broken(
          FailedCheck.SERVICE_UNREADABLE, named + " cannot be read: " + failed.error(), true);
    }
    if (!(service instanceof CacheLookup.Found<Service> found)) {
      return new Broken(FailedCheck.NO_SERVICE, named + " does not exist", true);
    }
    ServiceSpec spec = found.value().getSpec();
    String type = requireNonNullElse(spec.getType(), "ClusterIP");
    if (type.equals("ExternalName")) {
      return new Ready(
          List.of(new ProbeTarget(spec.getExternalName(), api.port(), Optional.empty())));
    }
    boolean checked = type.equals("ClusterIP");
    Optional<ServicePort> port =
        spec.getPorts().stream().filter(each -> each.getPort() == api.port()).findFirst();
    if (port.isEmpty()) {
      List<Integer> others = spec.getPorts().stream().map(ServicePort::getPort).toList();
      return new Broken(
          FailedCheck.NO_PORT,
          named + " has no port " + api.port() + "; its ports are " + others,
          checked);
    }
    if (slices instanceof CacheLookup.Failed<List<EndpointSlice>> failed) {
      return new Broken(
          FailedCheck.SLICES_UNREADABLE,
          "The EndpointSlices of " + named + " cannot be read: " + failed.error(),
          checked);
    }
    if (!(slices instanceof CacheLookup.Found<List<EndpointSlice>> all) || all.value().isEmpty()) {
      return new Broken(FailedCheck.NO_SLICES, named + " has no EndpointSlice", checked);
    }
    String portName = requireNonNullElse(port.get().getName(), "");
    List<ProbeTarget> ready = ready(all.value(), portName, primaryFamily(spec));
    return ready.isEmpty()
        ? new Broken(FailedCheck.NO_READY_ENDPOINT, named + whyNone(all.value(), portName), checked)
        : new Ready(ready);
  }

  /** A dual-stack pod is probed once, in the family that the aggregator would use. */
  private static List<ProbeTarget> ready(List<EndpointSlice> slices, String port, String family) {
    Map<Boolean, List<ProbeTarget>> byPreference =
        slices.stream()
            .collect(
                Collectors.partitioningBy(
                    slice -> family.equals(slice.getAddressType()),
                    Collectors.flatMapping(slice -> ready(slice, port), Collectors.toList())));
    List<ProbeTarget> preferred = byPreference.getOrDefault(true, List.of());
    Set<String> seen = new HashSet<>();
    return (preferred.isEmpty() ? byPreference.getOrDefault(false, List.of()) : preferred)
        .stream().sorted(ProbeTarget.ORDER).filter(each -> seen.add(each.address())).toList();
  }

  private static Stream<ProbeTarget> ready(EndpointSlice slice, String portName) {
    return Stream.ofNullable(slice.getPorts())
        .flatMap(List::stream)
        .filter(port -> portName.equals(port.getName()))
        .map(EndpointPort::getPort)
        .filter(Objects::nonNull)
        .limit(1)
        .flatMap(
            port ->
                endpoints(slice)
                    .filter(EndpointSliceFields::isReady)
                    .map(each -> new ProbeTarget(each.getAddresses().get(0), port, pod(each))));
  }

  private static String whyNone(List<EndpointSlice> slices, String portName) {
    List<Endpoint> endpoints = slices.stream().flatMap(ApiServiceEndpoints::endpoints).toList();
    if (endpoints.isEmpty()) {
      return " has no endpoints";
    }
    return endpoints.stream().anyMatch(EndpointSliceFields::isReady)
        ? " has ready endpoints, but none has the port named " + ObjectField.quote(portName)
        : " has endpoints, but none is ready";
  }

  private static Stream<Endpoint> endpoints(EndpointSlice slice) {
    return EndpointSliceFields.endpoints(slice)
        .filter(endpoint -> !endpoint.getAddresses().isEmpty());
  }

  private static Optional<String> pod(Endpoint endpoint) {
    return Optional.ofNullable(endpoint.getTargetRef())
        .filter(target -> "Pod".equals(target.getKind()))
        .map(ObjectReference::getName)
        .filter(DnsNames::isSubdomain);
  }

  private static String primaryFamily(ServiceSpec spec) {
    return spec.getIpFamilies().stream()
        .findFirst()
        .orElse(requireNonNullElse(spec.getClusterIP(), "").contains(":") ? "IPv6" : "IPv4");
  }
}

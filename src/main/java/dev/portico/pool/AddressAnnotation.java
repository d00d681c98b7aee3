package dev.portico.pool;

import dev.portico.api.AddressPoolNames;
import io.fabric8.kubernetes.api.model.Service;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** A Service annotation about addresses: Portico's own, or another product's such as MetalLB's. */
public record AddressAnnotation(String key, String value) {
  public static Optional<AddressAnnotation> own(Service service, String key) {
    return Optional.ofNullable(service.getMetadata().getAnnotations().get(key))
        .map(value -> new AddressAnnotation(key, value));
  }

  /**
   * The first of another product's annotation names that the Service has. An empty value counts as
   * absent, as it does in those products.
   */
  public static Optional<AddressAnnotation> foreign(Service service, List<String> names) {
    Map<String, String> annotations = service.getMetadata().getAnnotations();
    return names.stream()
        .filter(annotations::containsKey)
        .findFirst()
        .flatMap(key -> own(service, key))
        .filter(found -> !found.value().isBlank());
  }

  /** The annotations of MetalLB, kube-vip and Cilium in which the Service requests addresses. */
  public static List<AddressAnnotation> foreignAddresses(Service service) {
    return Stream.of(
            AddressPoolNames.METALLB_ADDRESSES,
            AddressPoolNames.KUBE_VIP_ADDRESSES,
            AddressPoolNames.CILIUM_ADDRESSES)
        .flatMap(names -> foreign(service, names).stream())
        .toList();
  }

  public List<String> items() {
    return Stream.of(value.split(",", -1)).map(String::strip).toList();
  }
}

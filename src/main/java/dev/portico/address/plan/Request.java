package dev.portico.address.plan;

import static java.util.Objects.requireNonNullElse;

import dev.portico.api.AddressPoolNames;
import dev.portico.api.AddressPoolReason;
import dev.portico.api.Field;
import dev.portico.api.Problem;
import dev.portico.routing.Family;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.ServiceSpec;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * What a Service asks for.
 *
 * @param families those of its cluster IPs, the primary one first
 * @param needsAll whether one family alone is of no use to it
 * @param addressField where it names its addresses
 * @param problems if there are any, the rest is incomplete
 */
record Request(
    List<Family> families,
    boolean needsAll,
    Optional<String> pool,
    List<IpAddress> addresses,
    Field addressField,
    List<Problem> problems) {

  static Request of(Service service) {
    ServiceSpec spec = service.getSpec();
    Map<String, String> annotations = service.getMetadata().getAnnotations();
    List<Family> families =
        spec.getIpFamilies().isEmpty()
            ? List.of(Family.IPV4)
            : spec.getIpFamilies().stream()
                .map(name -> name.equals("IPv6") ? Family.IPV6 : Family.IPV4)
                .toList();
    String annotated = annotations.get(AddressPoolNames.ADDRESSES_ANNOTATION);
    String legacy = requireNonNullElse(spec.getLoadBalancerIP(), "");
    Field legacyField = Field.of(service, "spec.loadBalancerIP");
    Field field =
        annotated == null
            ? legacyField
            : Field.annotation(service, AddressPoolNames.ADDRESSES_ANNOTATION);
    List<Problem> problems = new ArrayList<>();
    List<IpAddress> addresses =
        annotated == null && legacy.isEmpty()
            ? List.of()
            : parse(requireNonNullElse(annotated, legacy), families, field, problems);
    if (problems.isEmpty()
        && !legacy.isEmpty()
        && IpAddress.parse(legacy.strip()).filter(addresses::contains).isEmpty()) {
      problems.add(
          AddressPoolReason.INVALID_ADDRESS_REQUEST.at(
              legacyField,
              Field.quote(legacy)
                  + " is not an address in "
                  + AddressPoolNames.ADDRESSES_ANNOTATION,
              "Ask with that annotation alone"));
    }
    return new Request(
        families,
        "RequireDualStack".equals(spec.getIpFamilyPolicy()),
        Optional.ofNullable(annotations.get(AddressPoolNames.POOL_ANNOTATION)),
        addresses,
        field,
        List.copyOf(problems));
  }

  Optional<IpAddress> address(Family family) {
    return addresses.stream().filter(address -> address.family() == family).findFirst();
  }

  boolean isSpecific() {
    return pool.isPresent() || !addresses.isEmpty() || !problems.isEmpty();
  }

  private static List<IpAddress> parse(
      String text, List<Family> families, Field field, List<Problem> problems) {
    Map<Family, IpAddress> addresses = new EnumMap<>(Family.class);
    for (String item : text.split(",", -1)) {
      IpAddress address = IpAddress.parse(item.strip()).orElse(null);
      String fault;
      if (address == null) {
        fault = Field.quote(item.strip()) + " is not an IP address";
      } else if (!families.contains(address.family())) {
        fault = address + " is " + address.family() + ", which spec.ipFamilies lacks";
      } else if (addresses.putIfAbsent(address.family(), address) != null) {
        fault = "it has two " + address.family() + " addresses";
      } else {
        continue;
      }
      problems.add(
          AddressPoolReason.INVALID_ADDRESS_REQUEST.at(
              field, fault, "Name at most one address for each of the Service's families"));
      break;
    }
    return List.copyOf(addresses.values());
  }
}

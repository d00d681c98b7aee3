package dev.portico.pool;

import dev.portico.api.AddressPoolNames;
import dev.portico.api.AddressPoolSpec;
import dev.portico.pool.ServicesByAddress.ParsedService;
import io.fabric8.kubernetes.api.model.Service;
import java.util.List;
import java.util.Optional;

/** When two Services may have one load-balancer address. */
public final class AddressSharing {
  private AddressSharing() {}

  public static Optional<AddressAnnotation> key(Service service) {
    return AddressAnnotation.own(service, AddressPoolNames.SHARING_KEY_ANNOTATION)
        .or(() -> AddressAnnotation.foreign(service, AddressPoolNames.METALLB_SHARING_KEY))
        .or(() -> AddressAnnotation.foreign(service, AddressPoolNames.CILIUM_SHARING_KEY))
        .filter(found -> !found.value().isBlank());
  }

  /**
   * Why the two Services may not share an address. The text never shows a sharing key, because the
   * other Service may belong to another tenant.
   */
  public static Optional<String> conflict(ParsedService one, ParsedService other, ActivePool pool) {
    Optional<String> key = key(one.service()).map(AddressAnnotation::value);
    if (key.isEmpty() || !key.equals(key(other.service()).map(AddressAnnotation::value))) {
      return Optional.of("they have no sharing key in common");
    }
    return namespaceConflict(one, other, pool)
        .or(() -> commonPort(one, other).map(port -> "both have port " + port))
        .or(() -> policyConflict(one.service(), other.service()));
  }

  /** Whether sharing takes traffic from nobody: one namespace, and no port in common. */
  public static boolean isHarmless(ParsedService one, ParsedService other) {
    return one.key().namespace().equals(other.key().namespace())
        && commonPort(one, other).isEmpty();
  }

  public static Optional<ServiceAddresses.Port> commonPort(ParsedService one, ParsedService other) {
    return one.addresses().ports().stream().filter(other.addresses().ports()::contains).findFirst();
  }

  private static Optional<String> namespaceConflict(
      ParsedService one, ParsedService other, ActivePool pool) {
    AddressPoolSpec spec = pool.spec();
    if (one.key().namespace().equals(other.key().namespace())) {
      return Optional.empty();
    }
    if (!spec.allowSharingAcrossNamespaces()) {
      return Optional.of(
          "they are in different namespaces, and AddressPool %s lacks allowSharingAcrossNamespaces"
              .formatted(pool.name()));
    }
    return admits(one, other) && admits(other, one)
        ? Optional.empty()
        : Optional.of(
            "one lacks the other's namespace in "
                + AddressPoolNames.CILIUM_SHARING_NAMESPACES.get(0));
  }

  /** A key in Cilium's annotation is valid only for the namespaces that its Service lists. */
  private static boolean admits(ParsedService one, ParsedService other) {
    List<String> listed =
        AddressAnnotation.foreign(one.service(), AddressPoolNames.CILIUM_SHARING_NAMESPACES)
            .map(AddressAnnotation::items)
            .orElse(List.of());
    return !AddressPoolNames.CILIUM_SHARING_KEY.contains(key(one.service()).orElseThrow().key())
        || listed.contains("*")
        || listed.contains(other.key().namespace());
  }

  /** One node gets all of an address's traffic, and the policy Local needs a pod there. */
  private static Optional<String> policyConflict(Service one, Service other) {
    if (ServiceAddresses.hasLocalPolicy(one) != ServiceAddresses.hasLocalPolicy(other)) {
      return Optional.of("only one has externalTrafficPolicy Local");
    }
    return ServiceAddresses.hasLocalPolicy(one)
            && !one.getSpec().getSelector().equals(other.getSpec().getSelector())
        ? Optional.of("they have externalTrafficPolicy Local and different selectors")
        : Optional.empty();
  }
}

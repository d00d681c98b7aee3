package dev.portico.operator.addresspool.allocation;

import dev.portico.api.AddressPoolNames;
import dev.portico.api.StoredNames;
import dev.portico.net.IpAddress;
import dev.portico.net.IpFamily;
import dev.portico.pool.ActivePool;
import dev.portico.pool.ActivePools;
import dev.portico.pool.AddressAnnotation;
import dev.portico.problem.ObjectField;
import dev.portico.problem.Problem;
import dev.portico.problem.Reason;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.ServiceSpec;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * What a Service asks for. Each of Portico's own annotations overrides other products'.
 *
 * @param families those of its cluster IPs, the primary one first
 * @param needsAll whether one family alone is of no use to it
 * @param poolField where it names its pool
 * @param addressField where it names its addresses
 * @param digest changes when the pool or the addresses that it asks for are edited
 * @param problems if there are any, the rest is incomplete
 */
record AddressRequest(
    List<IpFamily> families,
    boolean needsAll,
    Optional<String> pool,
    ObjectField poolField,
    List<IpAddress> addresses,
    ObjectField addressField,
    String digest,
    List<Problem> problems) {

  /** One place in which a Service names addresses. */
  private record Source(ObjectField field, List<String> items) {}

  static AddressRequest of(Service service) {
    return read(
        service,
        AddressAnnotation.foreign(service, AddressPoolNames.METALLB_POOL),
        AddressAnnotation.foreignAddresses(service));
  }

  static AddressRequest withoutForeignAnnotations(Service service) {
    return read(service, Optional.empty(), List.of());
  }

  static boolean hasOwnAnnotation(Service service) {
    return Stream.of(AddressPoolNames.POOL_ANNOTATION, AddressPoolNames.ADDRESSES_ANNOTATION)
        .anyMatch(service.getMetadata().getAnnotations()::containsKey);
  }

  Optional<IpAddress> address(IpFamily family) {
    return family.firstOf(addresses);
  }

  boolean isSpecific() {
    return pool.isPresent() || !addresses.isEmpty() || !problems.isEmpty();
  }

  boolean isMetBy(IpAddress held, ActivePools pools) {
    return problems.isEmpty()
        && address(held.family()).map(held::equals).orElse(true)
        && (pool.isEmpty() || pool.equals(pools.covering(held).map(ActivePool::name)));
  }

  private static AddressRequest read(
      Service service, Optional<AddressAnnotation> foreignPool, List<AddressAnnotation> foreign) {
    ServiceSpec spec = service.getSpec();
    List<IpFamily> families =
        spec.getIpFamilies().isEmpty()
            ? List.of(IpFamily.IPV4)
            : spec.getIpFamilies().stream()
                .map(name -> name.equals("IPv6") ? IpFamily.IPV6 : IpFamily.IPV4)
                .toList();
    Optional<AddressAnnotation> ownPool =
        AddressAnnotation.own(service, AddressPoolNames.POOL_ANNOTATION);
    Optional<AddressAnnotation> ownAddresses =
        AddressAnnotation.own(service, AddressPoolNames.ADDRESSES_ANNOTATION);
    Optional<AddressAnnotation> pool = ownPool.or(() -> foreignPool);
    List<Source> sources = new ArrayList<>();
    for (AddressAnnotation each : ownAddresses.map(List::of).orElse(foreign)) {
      sources.add(new Source(ObjectField.annotation(service, each.key()), each.items()));
    }
    ObjectField legacyField = ObjectField.of(service, "spec.loadBalancerIP");
    if (spec.getLoadBalancerIP() != null && !spec.getLoadBalancerIP().isEmpty()) {
      sources.add(new Source(legacyField, List.of(spec.getLoadBalancerIP().strip())));
    }
    List<Problem> problems = new ArrayList<>();
    List<IpAddress> addresses = parse(sources, families, problems);
    // Switching between other products' annotations is not an edit. Repeating the request in
    // Portico's annotations is one.
    List<Object> requested =
        List.of(
            pool.map(AddressAnnotation::value).orElse(""),
            ownPool.isPresent(),
            sources.stream().flatMap(each -> each.items().stream()).distinct().sorted().toList(),
            ownAddresses.isPresent());
    return new AddressRequest(
        families,
        "RequireDualStack".equals(spec.getIpFamilyPolicy()),
        pool.map(AddressAnnotation::value),
        ObjectField.annotation(
            service, pool.map(AddressAnnotation::key).orElse(AddressPoolNames.POOL_ANNOTATION)),
        addresses,
        sources.isEmpty() ? legacyField : sources.get(0).field(),
        StoredNames.digest(requested.toString(), 12),
        List.copyOf(problems));
  }

  /** The first source counts, and the others may only repeat it. */
  private static List<IpAddress> parse(
      List<Source> sources, List<IpFamily> families, List<Problem> problems) {
    if (sources.isEmpty()) {
      return List.of();
    }
    Source first = sources.get(0);
    List<IpAddress> addresses = parse(first, families, problems);
    for (Source other : sources.subList(1, sources.size())) {
      for (String item : other.items()) {
        if (problems.isEmpty() && IpAddress.parse(item).filter(addresses::contains).isEmpty()) {
          problems.add(
              Reason.INVALID_ADDRESS_REQUEST.at(
                  other.field(),
                  ObjectField.quote(item) + " is not an address in " + first.field().path(),
                  "Ask in one place only"));
        }
      }
    }
    return addresses;
  }

  private static List<IpAddress> parse(
      Source source, List<IpFamily> families, List<Problem> problems) {
    Map<IpFamily, IpAddress> addresses = new EnumMap<>(IpFamily.class);
    for (String item : source.items()) {
      IpAddress address = IpAddress.parse(item).orElse(null);
      String fault;
      if (address == null) {
        fault = ObjectField.quote(item) + " is not an IP address";
      } else if (!families.contains(address.family())) {
        fault = address + " is " + address.family() + ", which spec.ipFamilies lacks";
      } else if (addresses.putIfAbsent(address.family(), address) != null) {
        fault = "it has two " + address.family() + " addresses";
      } else {
        continue;
      }
      problems.add(
          Reason.INVALID_ADDRESS_REQUEST.at(
              source.field(),
              fault,
              "Name at most one address for each of the Service's families"));
      break;
    }
    return List.copyOf(addresses.values());
  }
}

package dev.portico.operator.addresspool.allocation;

import dev.portico.api.AddressPoolNames;
import dev.portico.net.IpAddress;
import dev.portico.pool.AddressAnnotation;
import io.fabric8.kubernetes.api.model.Service;
import java.util.List;
import java.util.stream.Stream;

/** The addresses that a Service names anywhere, whether or not its request is valid. */
public final class RequestedAddresses {
  private RequestedAddresses() {}

  public static List<IpAddress> of(Service service) {
    return Stream.concat(
            annotations(service).flatMap(each -> each.items().stream()),
            Stream.ofNullable(service.getSpec().getLoadBalancerIP()).map(String::strip))
        .flatMap(text -> IpAddress.parse(text).stream())
        .toList();
  }

  /** Whether it asks as one would ask an allocator in the cluster, and not a cloud. */
  public static boolean areAnnotated(Service service) {
    return annotations(service).findAny().isPresent();
  }

  private static Stream<AddressAnnotation> annotations(Service service) {
    return Stream.concat(
        AddressAnnotation.own(service, AddressPoolNames.ADDRESSES_ANNOTATION).stream(),
        AddressAnnotation.foreignAddresses(service).stream());
  }
}

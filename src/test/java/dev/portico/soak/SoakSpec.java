package dev.portico.soak;

import java.util.Optional;
import java.util.stream.IntStream;

/** What the soak test writes into one object. */
sealed interface SoakSpec {
  /**
   * An Ingress with one path, which is its own name, so that no two compete for a request.
   *
   * @param dedicated whether it has a load balancer to itself
   */
  record Route(
      String host, String service, Optional<String> secret, int timeoutSeconds, boolean dedicated)
      implements SoakSpec {}

  /** A Service that selects the pod {@code app}. With a pool, it is of type LoadBalancer. */
  record Backend(String app, Optional<String> pool) implements SoakSpec {}

  /** A Secret. A broken one has the version of the last valid one. */
  record KeyPair(int version, boolean broken) implements SoakSpec {}

  /** An AddressPool of 192.0.2.{@code first} to 192.0.2.{@code last}. */
  record Range(int first, int last) implements SoakSpec {
    boolean contains(String address) {
      return IntStream.rangeClosed(first, last).mapToObj(Range::address).anyMatch(address::equals);
    }

    static String address(int lastOctet) {
      return "192.0.2." + lastOctet;
    }
  }
}

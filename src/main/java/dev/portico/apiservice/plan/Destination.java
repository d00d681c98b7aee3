package dev.portico.apiservice.plan;

import java.net.InetAddress;
import java.util.Comparator;
import java.util.Optional;

/**
 * One place to probe.
 *
 * @param host an IP address, or the name of an ExternalName Service
 */
public record Destination(String host, int port, Optional<String> pod) {
  static final Comparator<Destination> ORDER =
      Comparator.comparing((Destination each) -> each.pod().orElse(""))
          .thenComparing(Destination::address);

  public String address() {
    return (host.contains(":") ? "[" + host + "]" : host) + ":" + port;
  }

  /** The others would lead to the operator's own pod, or to its node's metadata service. */
  public static boolean mayProbe(InetAddress address) {
    return !address.isLoopbackAddress()
        && !address.isLinkLocalAddress()
        && !address.isAnyLocalAddress()
        && !address.isMulticastAddress();
  }

  @Override
  public String toString() {
    return pod.map(name -> "pod " + name + " (" + address() + ")").orElse(address());
  }
}

package dev.portico.operator.apiservice.diagnosis;

import java.util.Comparator;
import java.util.Optional;

/**
 * One place to probe.
 *
 * @param host an IP address, or the name of an ExternalName Service
 */
public record ProbeTarget(String host, int port, Optional<String> pod) {
  static final Comparator<ProbeTarget> ORDER =
      Comparator.comparing((ProbeTarget each) -> each.pod().orElse(""))
          .thenComparing(ProbeTarget::address);

  public String address() {
    return (host.contains(":") ? "[" + host + "]" : host) + ":" + port;
  }

  @Override
  public String toString() {
    return pod.map(name -> "pod " + name + " (" + address() + ")").orElse(address());
  }
}

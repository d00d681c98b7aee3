package dev.portico.routing;

import dev.portico.api.LoadBalancerClassSpec.DomainPin;
import dev.portico.net.DnsNames;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** A class's pinned domains. For any name, the longest that it lies within decides. */
public record DomainPins(List<DomainPin> pins) {
  public static final DomainPins NONE = new DomainPins(List.of());

  public DomainPins {
    pins = pins.stream().filter(pin -> DnsNames.isSubdomain(pin.domain())).toList();
  }

  public Optional<DomainPin> deciding(String name) {
    return pins.stream()
        .filter(pin -> DnsNames.isWithin(name, pin.domain()))
        .max(Comparator.comparingInt(pin -> pin.domain().length()));
  }

  /** Whether each of the namespaces may serve the name. */
  public boolean allow(String name, Set<String> namespaces) {
    return deciding(name).map(pin -> pin.namespaces().containsAll(namespaces)).orElse(true);
  }

  /** Such a host may lie under a wildcard that another pin governs. Its subdomains cannot. */
  public boolean isPinned(Host host) {
    return pins.stream().anyMatch(pin -> pin.domain().equals(host.name()));
  }

  public List<Host> domains() {
    return pins.stream().map(pin -> new Host(pin.domain())).distinct().toList();
  }
}

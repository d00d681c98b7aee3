package dev.portico.routing;

import java.util.function.Function;

/**
 * Decides whether a request that a host has no rule for may go on to a broader host, which may be
 * another tenant's.
 */
public record HostFallback(Function<Host, VirtualHost> hosts, DomainPins pins) {

  /** If so, the load balancer's default gets what the host's own rules leave. */
  public boolean endsAt(Host host) {
    VirtualHost own = hosts.apply(host);
    if (own.use() == HostUse.SITE) {
      return true;
    }
    for (Host broader : host.broader()) {
      VirtualHost next = hosts.apply(broader);
      if ((own.use() == HostUse.CERTIFICATE && !own.namespaces().containsAll(next.namespaces()))
          || (broader.isWildcard()
              && pins.isPinned(host)
              && !pins.allow(host.name(), next.namespaces()))) {
        return true;
      }
      if (next.use() == HostUse.SITE) {
        break;
      }
    }
    return false;
  }

  /** Whether the name is pinned to namespaces other than the catch-all's. */
  public boolean barsCatchAll(String name) {
    return !pins.allow(name, hosts.apply(Host.ANY).namespaces());
  }
}

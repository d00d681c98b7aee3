package dev.portico.operator.loadbalancer.gcp.resources;

import dev.portico.routing.DomainPins;
import dev.portico.routing.Host;
import dev.portico.routing.HostUse;
import dev.portico.routing.Route;
import dev.portico.routing.Router;
import dev.portico.routing.VirtualHost;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The hosts of a URL map, each with the rules that a {@link Router} would try for it. The cloud
 * picks one host for good, its wildcards span any number of labels, and it knows of no holder.
 *
 * @param withheld hosts whose holders are not served, but which must not fall to another's rules
 * @param refused hosts that only refused tables hold, for which no room is kept
 */
record CloudHosts(Router router, Set<Host> withheld, Set<Host> refused) {
  /** Broader ones come first. */
  List<Host> all() {
    return Stream.of(router.hosts().keySet().stream(), withheld.stream(), pinned(router.pins()))
        .flatMap(hosts -> hosts)
        .distinct()
        .sorted(
            Comparator.comparingInt(
                    (Host host) -> host.isAny() ? 0 : host.name().split("\\.", -1).length)
                .thenComparing(Comparator.naturalOrder()))
        .toList();
  }

  /** The patterns that cover the pinned domains. */
  static Stream<Host> pinned(DomainPins pins) {
    return pins.domains().stream()
        .flatMap(domain -> Stream.of(domain.name(), "*." + domain.name()))
        .flatMap(name -> Host.parse(name).ifValid().stream());
  }

  /** In order of precedence, the host's own first. */
  List<Route> routes(Host host) {
    List<Route> own =
        Optional.ofNullable(router.hosts().get(host)).map(VirtualHost::routes).orElse(List.of());
    if (withheld.contains(host)) {
      // A certificate that would end this may be waiting for a challenge.
      return own.stream().filter(route -> route.match().isChallenge()).toList();
    }
    if (host.isAny()) {
      return own;
    }
    // No rule can have an underscore, so this stands for the names that only the wildcard matches.
    String name = host.name().replace('*', '_');
    List<VirtualHost> consulted = new ArrayList<>(router.consulted(name));
    List<VirtualHost> near = consulted.stream().filter(each -> !each.host().isAny()).toList();
    broader(host).stream()
        .flatMap(each -> Stream.ofNullable(router.hosts().get(each)))
        .filter(wildcard -> wildcard.use() == HostUse.SITE)
        .findFirst()
        .filter(wildcard -> wildcard.host().isWildcard() && mayReach(name, near, wildcard))
        .ifPresent(
            wildcard -> {
              consulted.retainAll(near);
              consulted.add(wildcard);
            });
    return consulted.stream().flatMap(each -> each.routes().stream()).distinct().toList();
  }

  /** The patterns that the cloud would fall back on for this host, best first. */
  static List<Host> broader(Host host) {
    List<Host> patterns = new ArrayList<>();
    String name = host.isWildcard() ? host.name().substring(2) : host.name();
    for (int dot = name.indexOf('.'); dot >= 0; dot = name.indexOf('.', dot + 1)) {
      patterns.add(new Host("*" + name.substring(dot)));
    }
    if (!host.isAny()) {
      patterns.add(Host.ANY);
    }
    return patterns;
  }

  /**
   * A wildcard several labels up keeps the names that the cloud gives it, unless they are
   * another's.
   */
  private boolean mayReach(String name, List<VirtualHost> near, VirtualHost wildcard) {
    return router.pins().allow(name, wildcard.namespaces())
        && near.stream()
            .noneMatch(
                each ->
                    each.use() == HostUse.SITE
                        || (each.use() == HostUse.CERTIFICATE
                            && !each.namespaces().containsAll(wildcard.namespaces())));
  }
}

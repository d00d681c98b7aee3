package dev.portico.routing;

import dev.portico.api.ObjectKey;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * Everything that a load balancer serves for one host.
 *
 * @param namespaces those that hold the host; more than one only where the class shares hosts
 * @param routes in order of precedence; none if the host is held only for its certificate
 * @param keyPair the Secret to present
 */
public record VirtualHost(
    Host host, Set<String> namespaces, List<Route> routes, Optional<ObjectKey> keyPair) {

  /**
   * Merges the members that hold the host. Of two rules for the same paths, or two certificates,
   * the older member's wins. So does its namespace, if two claims were stored at the same moment.
   */
  public static VirtualHost merge(Host host, Collection<Member> members, boolean shareHosts) {
    List<Member> holders =
        members.stream()
            .filter(member -> member.held().contains(host))
            .sorted(Member.OLDEST_FIRST)
            .toList();
    Set<String> namespaces = new TreeSet<>();
    Map<PathMatch, Route> routes = new TreeMap<>();
    Optional<ObjectKey> keyPair = Optional.empty();
    for (Member holder : holders) {
      String namespace = holder.key().namespace();
      if (shareHosts || namespace.equals(holders.get(0).key().namespace())) {
        namespaces.add(namespace);
        holder
            .routes()
            .getOrDefault(host, List.of())
            .forEach(route -> routes.putIfAbsent(route.match(), route));
        keyPair = keyPair.or(() -> Optional.ofNullable(holder.keyPairs().get(host)));
      }
    }
    return new VirtualHost(host, namespaces, List.copyOf(routes.values()), keyPair);
  }

  public boolean isHeld() {
    return !namespaces.isEmpty();
  }
}

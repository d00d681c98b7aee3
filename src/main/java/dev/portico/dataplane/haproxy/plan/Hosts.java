package dev.portico.dataplane.haproxy.plan;

import dev.portico.api.ObjectKey;
import dev.portico.routing.Host;
import dev.portico.routing.Member;
import dev.portico.routing.VirtualHost;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** The members of a load balancer, indexed so that a change merges only the hosts it touches. */
final class Hosts {
  private final Map<ObjectKey, Member> members = new HashMap<>();
  private final Map<Host, Map<ObjectKey, Member>> holders = new HashMap<>();

  /** Returns the hosts that may have changed. */
  Set<Host> update(Map<ObjectKey, Optional<Member>> changes) {
    Set<Host> touched = new HashSet<>();
    changes.forEach(
        (key, member) -> {
          if (!member.equals(Optional.ofNullable(members.get(key)))) {
            touched.addAll(remove(key));
            member.ifPresent(present -> touched.addAll(add(present)));
          }
        });
    return touched;
  }

  Set<Host> all() {
    return holders.keySet();
  }

  VirtualHost merge(Host host, boolean shareHosts) {
    return VirtualHost.merge(host, holders.getOrDefault(host, Map.of()).values(), shareHosts);
  }

  private Set<Host> add(Member member) {
    members.put(member.key(), member);
    for (Host host : member.held()) {
      holders.computeIfAbsent(host, unused -> new HashMap<>(2)).put(member.key(), member);
    }
    return member.held();
  }

  private Set<Host> remove(ObjectKey key) {
    Member member = members.remove(key);
    if (member == null) {
      return Set.of();
    }
    for (Host host : member.held()) {
      holders.computeIfPresent(
          host,
          (unused, those) -> {
            those.remove(key);
            return those.isEmpty() ? null : those;
          });
    }
    return member.held();
  }
}

package dev.portico.routing;

import dev.portico.api.RouteTable;
import dev.portico.api.RouteTableSpec;
import dev.portico.api.RouteTableSpec.Rule;
import java.util.HashSet;
import java.util.Set;

/**
 * Something on a load balancer that two tables can both ask for: a host, one set of its paths, or
 * its certificate. Indexing tables by slot finds a table's rivals without a look at the others.
 */
public record Slot(String loadBalancer, String host, String part) {
  private static final String CERTIFICATE = "certificate";

  public static Slot host(String loadBalancer, String host) {
    return new Slot(loadBalancer, host, "");
  }

  public static Slot paths(String loadBalancer, Rule rule) {
    return new Slot(loadBalancer, rule.host(), rule.match() + " " + rule.path());
  }

  public static Slot certificate(String loadBalancer, String host) {
    return new Slot(loadBalancer, host, CERTIFICATE);
  }

  /** What the table asks for on its load balancer, and still holds on one that it is leaving. */
  public static Set<Slot> of(RouteTable table) {
    Set<Slot> slots = new HashSet<>();
    RouteTableSpec spec = table.getSpec();
    for (String loadBalancer : table.loadBalancers()) {
      Set<Slot> there = new HashSet<>();
      for (Rule rule : spec.routes()) {
        there.add(host(loadBalancer, rule.host()));
        there.add(paths(loadBalancer, rule));
      }
      for (RouteTableSpec.Tls tls : spec.certificates()) {
        tls.hosts().forEach(host -> there.add(host(loadBalancer, host)));
        tls.hosts().stream()
            .filter(host -> !tls.missing())
            .forEach(host -> there.add(certificate(loadBalancer, host)));
      }
      if (!table.isMeantFor(loadBalancer)) {
        Set<String> held = Set.copyOf(table.statusOrEmpty().hostsOn(loadBalancer));
        there.removeIf(slot -> !held.contains(slot.host()));
      }
      slots.addAll(there);
    }
    return slots;
  }

  public boolean isWholeHost() {
    return part.isEmpty();
  }
}

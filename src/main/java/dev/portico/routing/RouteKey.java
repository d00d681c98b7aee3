package dev.portico.routing;

import dev.portico.api.Attachment;
import dev.portico.api.FirstReleaseForm;
import dev.portico.api.HostPolicy;
import dev.portico.api.RouteMatch;
import dev.portico.api.RouteStream;
import dev.portico.api.RouteTable;
import dev.portico.api.RouteTableSpec;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * Something on a load balancer that two tables can both ask for: a host, one set of its paths, or
 * its certificate. Indexing tables by these keys finds a table's rivals without a look at the
 * others.
 */
public record RouteKey(String loadBalancer, String host, String part) {
  private static final String CERTIFICATE = "certificate";
  private static final String CANARY = "canary";
  private static final String CLOSING = "closing";

  public static RouteKey host(String loadBalancer, String host) {
    return new RouteKey(loadBalancer, host, "");
  }

  /** Two matches have the same key if they take the same requests on the same listeners. */
  public static RouteKey paths(Attachment attachment, RouteMatch match) {
    return paths(attachment.loadBalancer(), attachment.listeners(), match);
  }

  private static RouteKey paths(String loadBalancer, List<String> listeners, RouteMatch match) {
    String part = match.pathType() + " " + match.path();
    if (!listeners.isEmpty() || !match.conditions().isEmpty() || match.priority() != null) {
      part +=
          " "
              + new TreeSet<>(listeners)
              + RequestMatch.parse(match)
                  .ifValid()
                  .map(parsed -> parsed.priority() + " " + parsed.conditions())
                  .orElse("");
    }
    return new RouteKey(loadBalancer, match.host(), part);
  }

  public static RouteKey stream(String loadBalancer, RouteStream stream) {
    return new RouteKey(loadBalancer, stream.host(), "stream " + stream.listener());
  }

  /** For the few tables that close routes of the host's other tables, now or for old pods. */
  public static RouteKey closing(String loadBalancer, String host) {
    return new RouteKey(loadBalancer, host, CLOSING);
  }

  /** A canary asks for nothing else, so it is nobody's rival. */
  public static RouteKey canary(String loadBalancer, String host) {
    return new RouteKey(loadBalancer, host, CANARY);
  }

  public static RouteKey certificate(String loadBalancer, String host) {
    return new RouteKey(loadBalancer, host, CERTIFICATE);
  }

  /** What the table asks for on its load balancer, and still holds on one that it is leaving. */
  public static Set<RouteKey> of(RouteTable table) {
    Set<RouteKey> keys = new HashSet<>();
    RouteTableSpec spec = table.getSpec();
    for (String loadBalancer : table.loadBalancers()) {
      if (spec.servesAsCanary()) {
        spec.matches().forEach(match -> keys.add(canary(loadBalancer, match.host())));
        continue;
      }
      Set<RouteKey> there = new HashSet<>();
      List<String> listeners =
          spec.attachmentTo(loadBalancer).map(Attachment::listeners).orElse(List.of());
      spec.matches().forEach(match -> there.add(host(loadBalancer, match.host())));
      spec.rules().stream()
          .filter(rule -> !rule.yields())
          .flatMap(rule -> rule.matches().stream())
          .forEach(match -> there.add(paths(loadBalancer, listeners, match)));
      for (RouteStream stream : spec.streams()) {
        there.add(host(loadBalancer, stream.host()));
        there.add(stream(loadBalancer, stream));
      }
      for (RouteTableSpec.Tls tls : spec.certificates()) {
        tls.hosts().forEach(host -> there.add(host(loadBalancer, host)));
        tls.hosts().stream()
            .filter(host -> !tls.missing())
            .forEach(host -> there.add(certificate(loadBalancer, host)));
      }
      spec.unservedHosts().forEach(host -> there.add(host(loadBalancer, host)));
      spec.closedHosts().forEach(host -> there.add(host(loadBalancer, host)));
      Stream.ofNullable(spec.hostPolicy())
          .flatMap(HostPolicy::names)
          .forEach(host -> there.add(host(loadBalancer, host)));
      FirstReleaseForm.protectedHosts(spec).forEach(host -> there.add(closing(loadBalancer, host)));
      if (!table.isMeantFor(loadBalancer)) {
        Set<String> held = Set.copyOf(table.hostsOn(loadBalancer));
        there.removeIf(slot -> !held.contains(slot.host()));
      }
      keys.addAll(there);
    }
    return keys;
  }

  public boolean isWholeHost() {
    return part.isEmpty();
  }

  public boolean isCertificate() {
    return part.equals(CERTIFICATE);
  }

  public boolean isClosing() {
    return part.equals(CLOSING);
  }

  /** Whether the table has a claim to this key's host. */
  public boolean isHeldBy(RouteTable table) {
    return table.heldSince(loadBalancer, host).isPresent();
  }
}

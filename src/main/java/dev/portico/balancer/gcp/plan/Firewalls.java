package dev.portico.balancer.gcp.plan;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.portico.api.GcpSettings;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.SortedSet;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The one rule of a class that lets Google's proxies and health checks reach the backends. */
public final class Firewalls {
  /** Where Google's front ends and health checks come from. */
  static final List<String> GOOGLE = List.of("130.211.0.0/22", "35.191.0.0/16");

  private static final int MAX_RANGES = 100;

  private Firewalls() {}

  public static List<Wanted> wanted(Site site, SortedSet<Integer> ports) {
    GcpSettings settings = site.settings();
    boolean proxied = settings.scheme() != GcpSettings.Scheme.MULTI_CLUSTER;
    // A rule without tags would open every machine of the network.
    if (!proxied
        || ports.isEmpty()
        || !settings.manageFirewall()
        || settings.nodeTags().isEmpty()) {
      return List.of();
    }
    ObjectNode spec = Specs.with("networkRef", site.network()).put("direction", "INGRESS");
    spec.set(
        "sourceRanges",
        Specs.strings(
            Stream.concat(GOOGLE.stream(), settings.proxyOnlyRanges().stream()).toList()));
    spec.set("targetTags", Specs.strings(settings.nodeTags()));
    spec.putArray("allow")
        .addObject()
        .put("protocol", "tcp")
        .set("ports", Specs.strings(ranges(List.copyOf(ports))));
    return List.of(Wanted.of(CloudKind.FIREWALL, site.name(CloudKind.FIREWALL, "", ""), spec));
  }

  /** Runs of ports. If there are too many, the narrowest gaps between them are opened too. */
  private static List<String> ranges(List<Integer> ports) {
    Set<Integer> breaks =
        IntStream.range(1, ports.size())
            .filter(i -> ports.get(i) - ports.get(i - 1) > 1)
            .boxed()
            .sorted(Comparator.comparingInt(i -> ports.get(i - 1) - ports.get(i)))
            .limit(MAX_RANGES - 1)
            .collect(Collectors.toSet());
    List<String> ranges = new ArrayList<>();
    int first = 0;
    for (int i = 1; i <= ports.size(); i++) {
      if (i == ports.size() || breaks.contains(i)) {
        ranges.add(ports.get(first) + (first == i - 1 ? "" : "-" + ports.get(i - 1)));
        first = i;
      }
    }
    return ranges;
  }
}

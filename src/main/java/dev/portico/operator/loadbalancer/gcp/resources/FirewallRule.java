package dev.portico.operator.loadbalancer.gcp.resources;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.portico.api.GcpSettings;
import dev.portico.api.configconnector.ComputeObject;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.SortedSet;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;

/** The one rule of a class that lets Google's proxies and health checks reach the backends. */
public final class FirewallRule {
  /** Where Google's front ends and health checks come from. */
  static final List<String> GOOGLE = List.of("130.211.0.0/22", "35.191.0.0/16");

  private static final int MAX_RANGES = 100;

  private FirewallRule() {}

  public static List<DesiredObject> wanted(CloudScope scope, SortedSet<Integer> ports) {
    GcpSettings settings = scope.settings();
    boolean proxied = settings.scheme() != GcpSettings.Scheme.MULTI_CLUSTER;
    // A rule without tags would open every machine of the network.
    if (!proxied
        || ports.isEmpty()
        || !settings.manageFirewall()
        || settings.nodeTags().isEmpty()) {
      return List.of();
    }
    ObjectNode spec = JsonSpecs.with("networkRef", scope.network()).put("direction", "INGRESS");
    spec.set(
        "sourceRanges",
        JsonSpecs.strings(
            Stream.concat(GOOGLE.stream(), settings.proxyOnlyRanges().stream()).toList()));
    spec.set("targetTags", JsonSpecs.strings(settings.nodeTags()));
    spec.putArray("allow")
        .addObject()
        .put("protocol", "tcp")
        .set("ports", JsonSpecs.strings(ranges(List.copyOf(ports))));
    // An object's project cannot change, so one in another project has another name.
    String variant =
        scope.networkProject().equals(settings.project()) ? "" : scope.networkProject();
    return List.of(
        DesiredObject.of(CloudKind.FIREWALL, scope.name(CloudKind.FIREWALL, "", variant), spec));
  }

  /** On a Shared VPC, often only the network's administrators may write firewall rules. */
  static String remedy(ObservedObject rule) {
    JsonNode spec = rule.spec();
    String project = rule.name() + " --project " + rule.annotation(ComputeObject.PROJECT);
    if (rule.object().isMarkedForDeletion()) {
      return "Have an administrator of the network run `gcloud compute firewall-rules delete "
          + project
          + "`";
    }
    return "Let Config Connector manage the network's firewall rules, or have an administrator run"
        + " `gcloud compute firewall-rules "
        + (rule.isCreated()
            ? "update " + project
            : "create "
                + project
                + " --network "
                + spec.at("/networkRef/external").asText().replaceFirst(".*/", ""))
        + " --allow "
        + joined("tcp:", spec.at("/allow/0/ports"))
        + " --source-ranges "
        + joined("", spec.path("sourceRanges"))
        + " --target-tags "
        + joined("", spec.path("targetTags"))
        + "`. If Config Connector may not even read them, then set manageFirewall: false";
  }

  private static String joined(String prefix, JsonNode list) {
    return StreamSupport.stream(list.spliterator(), false)
        .map(each -> prefix + each.asText())
        .collect(Collectors.joining(","));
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

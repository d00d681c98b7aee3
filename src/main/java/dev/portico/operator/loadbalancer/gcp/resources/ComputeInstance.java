package dev.portico.operator.loadbalancer.gcp.resources;

import static java.util.Objects.requireNonNullElse;

import dev.portico.api.StoredNames;
import dev.portico.api.core.Nodes;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.NodeSpec;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A node that is a Compute Engine instance and may take a load balancer's traffic.
 *
 * @param subnet empty if GKE has not labelled it, which it does outside the cluster's default one
 */
public record ComputeInstance(String zone, String subnet, String link, boolean ready) {
  private static final String SUBNET_LABEL = "cloud.google.com/gke-node-pool-subnet";
  private static final Pattern PROVIDER_ID =
      Pattern.compile("gce://([-.:a-z0-9]+)/([-a-z0-9]+)/([-a-z0-9]+)");
  private static final List<String> EXCLUDING_LABELS =
      List.of(
          StoredNames.EXCLUSION_LABEL,
          "alpha.service-controller.kubernetes.io/exclude-balancer",
          "node-role.kubernetes.io/master");

  public static Optional<ComputeInstance> of(Node node) {
    NodeSpec spec = requireNonNullElse(node.getSpec(), new NodeSpec());
    Matcher id = PROVIDER_ID.matcher(requireNonNullElse(spec.getProviderID(), ""));
    if (!id.matches()
        || EXCLUDING_LABELS.stream().anyMatch(node.getMetadata().getLabels()::containsKey)
        || spec.getTaints().stream()
            .anyMatch(taint -> taint.getKey().equals(StoredNames.AUTOSCALER_TAINT))) {
      return Optional.empty();
    }
    boolean ready = Nodes.hasCondition(node, "Ready");
    // Config Connector takes a shorter form on creation, and then refuses every update.
    String link =
        CloudScope.API
            + String.join(
                "/", "projects", id.group(1), "zones", id.group(2), "instances", id.group(3));
    return Optional.of(
        new ComputeInstance(
            id.group(2),
            node.getMetadata().getLabels().getOrDefault(SUBNET_LABEL, ""),
            link,
            ready));
  }
}

package dev.portico.balancer.gcp.plan;

import static java.util.Objects.requireNonNullElse;

import dev.portico.api.Names;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.NodeSpec;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A node that is a Compute Engine instance and may take a load balancer's traffic. */
public record Machine(String zone, String link, boolean ready) {
  private static final Pattern PROVIDER_ID =
      Pattern.compile("gce://([-.:a-z0-9]+)/([-a-z0-9]+)/([-a-z0-9]+)");
  private static final List<String> EXCLUDING_LABELS =
      List.of(
          Names.EXCLUSION_LABEL,
          "alpha.service-controller.kubernetes.io/exclude-balancer",
          "node-role.kubernetes.io/master");

  public static Optional<Machine> of(Node node) {
    NodeSpec spec = requireNonNullElse(node.getSpec(), new NodeSpec());
    Matcher id = PROVIDER_ID.matcher(requireNonNullElse(spec.getProviderID(), ""));
    if (!id.matches()
        || EXCLUDING_LABELS.stream().anyMatch(node.getMetadata().getLabels()::containsKey)
        || spec.getTaints().stream()
            .anyMatch(taint -> taint.getKey().equals(Names.AUTOSCALER_TAINT))) {
      return Optional.empty();
    }
    boolean ready =
        Stream.ofNullable(node.getStatus())
            .flatMap(status -> status.getConditions().stream())
            .anyMatch(
                condition ->
                    condition.getType().equals("Ready") && condition.getStatus().equals("True"));
    // Config Connector takes a shorter form on creation, and then refuses every update.
    String link =
        Site.API
            + String.join(
                "/", "projects", id.group(1), "zones", id.group(2), "instances", id.group(3));
    return Optional.of(new Machine(id.group(2), link, ready));
  }
}

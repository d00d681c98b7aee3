package dev.portico.operator.cache;

import dev.portico.kube.watch.WatchSpec;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.NodeStatusBuilder;
import java.util.Map;
import java.util.Set;

/** What the operator keeps of a Node. */
final class NodePruning {
  private static final Set<String> READ_CONDITIONS = Set.of("Ready", "NetworkUnavailable");

  private NodePruning() {}

  static void prune(Node node) {
    WatchSpec.dropBookkeeping(node);
    node.getMetadata().setAnnotations(Map.of());
    if (node.getStatus() != null) {
      node.setStatus(
          new NodeStatusBuilder()
              .withAddresses(node.getStatus().getAddresses())
              .withConditions(
                  node.getStatus().getConditions().stream()
                      .filter(each -> READ_CONDITIONS.contains(each.getType()))
                      .toList())
              .build());
    }
  }
}

package dev.portico.kube;

import dev.portico.kube.watch.WatchSpec;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.NodeStatusBuilder;
import java.util.Map;

/** What the operator keeps of a Node. */
final class NodePruning {
  private NodePruning() {}

  static void prune(Node node) {
    WatchSpec.dropBookkeeping(node);
    node.getMetadata().setAnnotations(Map.of());
    if (node.getStatus() != null) {
      node.setStatus(
          new NodeStatusBuilder()
              .withConditions(
                  node.getStatus().getConditions().stream()
                      .filter(each -> each.getType().equals("Ready"))
                      .toList())
              .build());
    }
  }
}

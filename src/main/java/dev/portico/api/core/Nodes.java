package dev.portico.api.core;

import dev.portico.api.StoredNames;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.NodeAddress;
import io.fabric8.kubernetes.api.model.NodeSpec;
import java.util.List;
import java.util.stream.Stream;

/** Reads Nodes. */
public final class Nodes {
  private Nodes() {}

  /** By kubectl, or by the cluster autoscaler before it drains the node. */
  public static boolean isCordoned(Node node) {
    NodeSpec spec = node.getSpec();
    return spec != null
        && (Boolean.TRUE.equals(spec.getUnschedulable())
            || spec.getTaints().stream()
                .anyMatch(taint -> StoredNames.AUTOSCALER_TAINT.equals(taint.getKey())));
  }

  /** Ready, and not cordoned. */
  public static boolean takesPods(Node node) {
    return !isCordoned(node) && hasCondition(node, "Ready");
  }

  /** Whether the condition of this type is True. */
  public static boolean hasCondition(Node node, String type) {
    return Stream.ofNullable(node.getStatus())
        .flatMap(status -> status.getConditions().stream())
        .anyMatch(each -> type.equals(each.getType()) && "True".equals(each.getStatus()));
  }

  public static List<String> addresses(Node node) {
    return Stream.ofNullable(node.getStatus())
        .flatMap(status -> status.getAddresses().stream())
        .map(NodeAddress::getAddress)
        .distinct()
        .toList();
  }
}

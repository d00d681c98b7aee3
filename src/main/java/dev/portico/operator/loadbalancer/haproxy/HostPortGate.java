package dev.portico.operator.loadbalancer.haproxy;

import dev.portico.api.core.Nodes;
import dev.portico.api.core.Pods;
import io.fabric8.kubernetes.api.model.Affinity;
import io.fabric8.kubernetes.api.model.AffinityBuilder;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.NodeSelectorRequirement;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodSchedulingGate;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Keeps pods with host ports on their nodes. A stopping pod holds its ports to the end, so the
 * scheduler would put its replacement on any node but that one. Each new pod therefore waits behind
 * a scheduling gate until the node is free, and then prefers it.
 *
 * @param published the nodes whose addresses the load balancer shows
 */
record HostPortGate(
    int replicas, List<Pod> pods, List<Node> published, Function<String, Optional<Node>> nodes) {
  static final PodSchedulingGate GATE = new PodSchedulingGate("portico.dev/host-ports");

  /** On a pod: the node that it waits for. */
  static final String NODE_ANNOTATION = "portico.dev/preferred-node";

  /** What to write to one pod. Without {@code open}, it goes on waiting for that node. */
  record Step(Pod pod, Optional<String> node, boolean open) {
    /** By JSON pointer. */
    Map<String, Object> fields() {
      Map<String, Object> fields = new HashMap<>();
      Map<String, String> annotations = new HashMap<>(pod.getMetadata().getAnnotations());
      annotations.remove(NODE_ANNOTATION);
      node.ifPresent(name -> annotations.put(NODE_ANNOTATION, name));
      fields.put("/metadata/annotations", annotations);
      if (open) {
        fields.put(
            "/spec/schedulingGates",
            pod.getSpec().getSchedulingGates().stream()
                .filter(gate -> !gate.equals(GATE))
                .toList());
        node.ifPresent(name -> fields.put("/spec/affinity", preferring(name)));
      }
      return fields;
    }

    /** Only a preference, since the new pod may no longer fit there. */
    private Affinity preferring(String name) {
      return new AffinityBuilder(pod.getSpec().getAffinity())
          .editOrNewNodeAffinity()
          .addNewPreferredDuringSchedulingIgnoredDuringExecution()
          .withWeight(100)
          .withNewPreference()
          .withMatchFields(new NodeSelectorRequirement("metadata.name", "In", List.of(name)))
          .endPreference()
          .endPreferredDuringSchedulingIgnoredDuringExecution()
          .endNodeAffinity()
          .build();
    }
  }

  /** The node that a pod is on, or else the one that it waits for. */
  static Optional<String> nodeOf(Pod pod) {
    return Optional.ofNullable(pod.getSpec().getNodeName())
        .or(() -> Optional.ofNullable(pod.getMetadata().getAnnotations().get(NODE_ANNOTATION)));
  }

  List<Step> steps() {
    List<Pod> active = pods.stream().filter(pod -> !Pods.isFinished(pod)).toList();
    List<Pod> live = active.stream().filter(pod -> !pod.isMarkedForDeletion()).toList();
    List<Pod> gated =
        live.stream()
            .filter(pod -> pod.getSpec().getSchedulingGates().contains(GATE))
            .sorted(Comparator.comparing(pod -> pod.getMetadata().getName()))
            .toList();
    // A replacement can show up before its predecessor is told to stop.
    if (live.size() - gated.size() >= replicas) {
      return List.of();
    }
    Set<String> taken =
        live.stream().flatMap(pod -> nodeOf(pod).stream()).collect(Collectors.toSet());
    List<String> stopping =
        active.stream()
            .filter(Pod::isMarkedForDeletion)
            .flatMap(pod -> Stream.ofNullable(pod.getSpec().getNodeName()))
            .toList();
    Iterator<String> vacant =
        Stream.concat(
                stopping.stream(), published.stream().map(node -> node.getMetadata().getName()))
            .filter(name -> !taken.contains(name) && isUsable(name))
            .distinct()
            .iterator();
    List<Step> steps = new ArrayList<>();
    for (Pod pod : gated) {
      Optional<String> node =
          nodeOf(pod)
              .filter(this::isUsable)
              .or(() -> vacant.hasNext() ? Optional.of(vacant.next()) : Optional.empty());
      boolean open = node.filter(stopping::contains).isEmpty();
      if (open || !node.equals(nodeOf(pod))) {
        steps.add(new Step(pod, node, open));
      }
    }
    return steps;
  }

  private boolean isUsable(String node) {
    return nodes.apply(node).filter(Nodes::takesPods).isPresent();
  }
}

package dev.portico.operator.loadbalancer.haproxy;

import dev.portico.api.StoredNames;
import io.fabric8.kubernetes.api.model.Affinity;
import io.fabric8.kubernetes.api.model.AffinityBuilder;
import io.fabric8.kubernetes.api.model.PodAffinityTermBuilder;
import io.fabric8.kubernetes.api.model.TopologySpreadConstraint;
import io.fabric8.kubernetes.api.model.TopologySpreadConstraintBuilder;
import io.fabric8.kubernetes.api.model.WeightedPodAffinityTerm;
import java.util.Optional;

/**
 * Where the scheduler should put the pods: apart from each other, and in a rollout beside the pods
 * that they replace, so that addresses and health checks need not follow them to other nodes.
 */
final class PodPlacement {
  private static final String NODE = "kubernetes.io/hostname";
  private static final String REVISION = "pod-template-hash";

  private PodPlacement() {}

  /**
   * Adds to the class's own. One pod of the same revision offsets two of another, so replicas that
   * share a node part at the next rollout.
   */
  static Affinity affinity(HaproxyObjects objects) {
    return Optional.ofNullable(objects.settings().placement().affinity())
        .map(AffinityBuilder::new)
        .orElseGet(AffinityBuilder::new)
        .editOrNewPodAffinity()
        .addToPreferredDuringSchedulingIgnoredDuringExecution(
            weighted(50, pods(objects, NODE).withMismatchLabelKeys(REVISION)))
        .endPodAffinity()
        .editOrNewPodAntiAffinity()
        .addToPreferredDuringSchedulingIgnoredDuringExecution(
            weighted(100, pods(objects, NODE).withMatchLabelKeys(REVISION)),
            weighted(25, pods(objects, StoredNames.ZONE_LABEL).withMatchLabelKeys(REVISION)))
        .endPodAntiAffinity()
        .build();
  }

  /** None for zones: the scheduler would then ignore both on a node that has no zone. */
  static TopologySpreadConstraint spread(HaproxyObjects objects) {
    return new TopologySpreadConstraintBuilder()
        .withTopologyKey(NODE)
        .withMaxSkew(1)
        .withWhenUnsatisfiable("ScheduleAnyway")
        .withLabelSelector(objects.selector())
        .withMatchLabelKeys(REVISION)
        .build();
  }

  private static PodAffinityTermBuilder pods(HaproxyObjects objects, String topologyKey) {
    return new PodAffinityTermBuilder()
        .withTopologyKey(topologyKey)
        .withLabelSelector(objects.selector());
  }

  private static WeightedPodAffinityTerm weighted(int weight, PodAffinityTermBuilder term) {
    return new WeightedPodAffinityTerm(term.build(), weight);
  }
}

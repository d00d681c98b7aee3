package dev.portico.api.agent;

import dev.portico.api.StoredNames;
import dev.portico.problem.Phrases;
import io.fabric8.kubernetes.api.model.coordination.v1.Lease;
import io.fabric8.kubernetes.api.model.coordination.v1.LeaseBuilder;
import io.fabric8.kubernetes.api.model.coordination.v1.LeaseSpec;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/**
 * The faults that an agent has found on its node. They reach the operator in a Lease, the only
 * persistent object that the agent may write. A node without faults has no such Lease.
 *
 * @param faults each with its evidence
 */
public record NodeReport(String node, Map<NodeFault, String> faults) {
  public static final String LABEL = "portico.dev/node-report";
  private static final String PREFIX = "report.portico.dev/";

  /** Faults that this release does not know are left out. */
  public static NodeReport of(Lease lease) {
    Map<NodeFault, String> faults = new EnumMap<>(NodeFault.class);
    for (NodeFault fault : NodeFault.values()) {
      Optional.ofNullable(lease.getMetadata().getAnnotations().get(PREFIX + fault.code()))
          .ifPresent(evidence -> faults.put(fault, Phrases.clause(evidence)));
    }
    return new NodeReport(
        Optional.ofNullable(lease.getSpec()).map(LeaseSpec::getHolderIdentity).orElse(""), faults);
  }

  public Lease toLease(String namespace) {
    Map<String, String> annotations = new HashMap<>();
    faults.forEach((fault, evidence) -> annotations.put(PREFIX + fault.code(), evidence));
    return new LeaseBuilder()
        .withNewMetadata()
        .withNamespace(namespace)
        .withName("portico-report-" + StoredNames.digest(node, 16))
        .addToLabels(LABEL, "true")
        .withAnnotations(annotations)
        .endMetadata()
        .withNewSpec()
        .withHolderIdentity(node)
        .endSpec()
        .build();
  }
}

package dev.portico.operator.cache;

import dev.portico.api.NodeAgentNames;
import dev.portico.api.StoredNames;
import dev.portico.kube.client.Interner;
import dev.portico.kube.watch.WatchSpec;
import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.PodStatus;
import io.fabric8.kubernetes.api.model.PodStatusBuilder;
import io.fabric8.kubernetes.api.model.Probe;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Every pod of the cluster is cached, so of a tenant's only the labels, addresses, ports and
 * readiness probes stay.
 */
final class PodPruning {
  /** Shared, since an empty status still holds a dozen lists. */
  private static final PodStatus FINISHED = new PodStatusBuilder().withPhase("Succeeded").build();

  /** The replicas of a workload have equal ones. */
  private static final Interner<PodSpec> SPECS = new Interner<>();

  private static final Interner<Map<String, String>> LABELS = new Interner<>();

  private PodPruning() {}

  static void prune(Pod pod, String ownNamespace) {
    if (Pruning.isOwn(pod, ownNamespace, StoredNames.LOAD_BALANCER_LABEL)
        || Pruning.isOwn(pod, ownNamespace, NodeAgentNames.LABEL)) {
      WatchSpec.dropBookkeeping(pod);
      PodSpec where = new PodSpec();
      where.setNodeName(pod.getSpec().getNodeName());
      where.setAffinity(pod.getSpec().getAffinity());
      where.setSchedulingGates(pod.getSpec().getSchedulingGates());
      pod.setSpec(where);
    } else {
      ofTenant(pod);
    }
  }

  private static void ofTenant(Pod pod) {
    ObjectMeta full = pod.getMetadata();
    Pruning.keepIdentity(pod);
    pod.getMetadata().setLabels(LABELS.shared(Map.copyOf(full.getLabels())));
    pod.getMetadata().setCreationTimestamp(full.getCreationTimestamp());
    pod.getMetadata().setDeletionTimestamp(full.getDeletionTimestamp());

    pod.setStatus(slim(pod.getStatus()));

    PodSpec kept = new PodSpec();
    kept.setContainers(
        Stream.concat(
                pod.getSpec().getContainers().stream(),
                pod.getSpec().getInitContainers().stream()
                    .filter(each -> "Always".equals(each.getRestartPolicy())))
            .filter(each -> each.getReadinessProbe() != null || !each.getPorts().isEmpty())
            .map(PodPruning::slim)
            .toList());
    pod.setSpec(SPECS.shared(kept));
    pod.setAdditionalProperties(Map.of());
  }

  private static @Nullable PodStatus slim(@Nullable PodStatus full) {
    if (full == null) {
      return null;
    }
    if ("Succeeded".equals(full.getPhase()) || "Failed".equals(full.getPhase())) {
      return FINISHED;
    }
    if (full.getPodIPs().isEmpty()) {
      return null;
    }
    PodStatus kept = new PodStatus();
    kept.setPodIPs(List.copyOf(full.getPodIPs()));
    kept.setAdditionalProperties(Map.of());
    return kept;
  }

  private static Container slim(Container full) {
    Container kept = new Container();
    kept.setName(full.getName());
    kept.setPorts(List.copyOf(full.getPorts()));
    Probe probe = full.getReadinessProbe();
    if (probe != null) {
      // A command or a header may hold a credential.
      probe.setExec(null);
      Stream.ofNullable(probe.getHttpGet())
          .flatMap(get -> get.getHttpHeaders().stream())
          .filter(header -> !header.getName().equalsIgnoreCase("Host"))
          .forEach(header -> header.setValue(""));
      kept.setReadinessProbe(probe);
    }
    return kept;
  }
}

package dev.portico.kube.reconcile;

import static dev.portico.testing.Cluster.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.api.StoredNames;
import dev.portico.problem.ObjectKey;
import dev.portico.testing.Cluster;
import dev.portico.testing.FaultProxy;
import dev.portico.testing.Manifests;
import dev.portico.testing.Rig;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.policy.v1.PodDisruptionBudget;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class SweepIT {
  private static final Rig RIG = Rig.shared();

  private static HasMetadata orphanedBudget(String name) {
    return Manifests.parse(
        PodDisruptionBudget.class,
        "metadata: {namespace: %s, name: haproxy-%s, labels: {%s: %2$s, %s: %s}}",
        Cluster.SYSTEM,
        name,
        StoredNames.LOAD_BALANCER_LABEL,
        StoredNames.MANAGED_BY_LABEL,
        StoredNames.MANAGED_BY);
  }

  private static HasMetadata unusedKeyPair(String name) {
    ObjectKey source = new ObjectKey("gone", name);
    return Manifests.parse(
        Secret.class,
        """
        metadata: {namespace: %s, name: %s, labels: {%s: 'true', %s: %s}, annotations: {%s: %s}}
        type: kubernetes.io/tls
        data: {tls.crt: '', tls.key: ''}
        """,
        Cluster.SYSTEM,
        StoredNames.keyPairCopy(source),
        StoredNames.KEY_PAIR_LABEL,
        StoredNames.MANAGED_BY_LABEL,
        StoredNames.MANAGED_BY,
        StoredNames.SOURCE_ANNOTATION,
        source);
  }

  /** With every deletion refused, the order of the sweep cannot hide one that was never tried. */
  @Test
  void aRefusedDeletionHoldsUpNoOther() {
    HasMetadata[] leftovers = {
      orphanedBudget("swept-a"), orphanedBudget("swept-b"), unusedKeyPair("a"), unusedKeyPair("b")
    };
    List<String> names =
        List.of(leftovers).stream().map(each -> each.getMetadata().getName()).toList();

    try (FaultProxy.Rule refusal =
        RIG.proxy.fail(
            request ->
                request.method().equals("DELETE")
                    && names.stream().anyMatch(request.uri()::contains),
            FaultProxy.Fault.status(403, "Forbidden", ""))) {
      RIG.cluster.apply(leftovers);

      eventually(
          () ->
              assertThat(names)
                  .allMatch(
                      name -> refusal.hits().stream().anyMatch(hit -> hit.uri().contains(name))));
    }
    eventually(() -> assertThat(leftovers).allMatch(each -> RIG.cluster.reread(each) == null));
  }
}

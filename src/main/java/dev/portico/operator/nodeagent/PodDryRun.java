package dev.portico.operator.nodeagent;

import dev.portico.api.NodeAgentNames;
import dev.portico.kube.client.ApiConnection;
import dev.portico.kube.client.ApiFailure;
import dev.portico.kube.client.FailureKind;
import dev.portico.kube.reconcile.ApiWriter;
import dev.portico.operator.nodeagent.rollout.AgentDaemonSets;
import dev.portico.operator.nodeagent.rollout.AgentStatusBuilder;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodBuilder;
import io.fabric8.kubernetes.api.model.apps.DaemonSet;
import io.fabric8.kubernetes.client.KubernetesClient;
import jakarta.inject.Singleton;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;

/**
 * Learns why a DaemonSet lacks pods, by creating one in a dry run. The DaemonSet's status does not
 * say, and its Events do not say whether a refusal still stands.
 */
@Singleton
final class PodDryRun {
  static final Duration PERIOD = Duration.ofSeconds(10);

  private record Result(String version, Instant at, Optional<String> refusal) {}

  private final KubernetesClient client;
  private final ApiWriter writer;
  private final Clock clock;
  private Result last = new Result("", Instant.EPOCH, Optional.empty());

  PodDryRun(ApiConnection api, ApiWriter writer, Clock clock) {
    this.client = api.client();
    this.writer = writer;
    this.clock = clock;
  }

  synchronized Optional<AgentStatusBuilder.Refusal> refusal(DaemonSet set) {
    String version = set.getMetadata().getUid() + "/" + set.getMetadata().getGeneration();
    Instant now = clock.instant();
    if (!last.version().equals(version) || !now.isBefore(last.at().plus(PERIOD))) {
      Optional<String> refusal = tryPod(set);
      if (refusal.isEmpty() && last.refusal().isPresent()) {
        // Any change wakes the DaemonSet controller, which backs off for up to 16 minutes.
        writer.merge(
            set,
            patch ->
                patch
                    .withObject("/metadata/annotations")
                    .put(NodeAgentNames.ADMITTED_ANNOTATION, now.toString()));
      }
      last = new Result(version, now, refusal);
    }
    return last.refusal().map(message -> new AgentStatusBuilder.Refusal(set, message));
  }

  private Optional<String> tryPod(DaemonSet set) {
    Pod pod =
        new PodBuilder()
            .withNewMetadataLike(set.getSpec().getTemplate().getMetadata())
            .withNamespace(set.getMetadata().getNamespace())
            .withName(set.getMetadata().getName())
            .endMetadata()
            .withSpec(AgentDaemonSets.pod(set))
            .build();
    try {
      client.resource(pod).dryRun().create();
      return Optional.empty();
    } catch (RuntimeException e) {
      return Optional.of(
          ApiFailure.causeOf(e)
              .filter(
                  failure ->
                      failure.kind() == FailureKind.FORBIDDEN
                          || failure.kind() == FailureKind.INVALID)
              .orElseThrow(() -> e)
              .message());
    }
  }
}

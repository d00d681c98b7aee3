package dev.portico.nodeagent;

import dev.portico.api.NodeAgentNames;
import dev.portico.kube.client.ApiConnection;
import dev.portico.kube.client.ApiFailure;
import dev.portico.kube.client.Outcome;
import dev.portico.kube.reconcile.ApiWriter;
import dev.portico.nodeagent.plan.Daemons;
import dev.portico.nodeagent.plan.Report;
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
final class Admission {
  static final Duration PERIOD = Duration.ofSeconds(10);

  private record Answer(String version, Instant at, Optional<String> refusal) {}

  private final KubernetesClient client;
  private final ApiWriter writer;
  private final Clock clock;
  private Answer last = new Answer("", Instant.EPOCH, Optional.empty());

  Admission(ApiConnection api, ApiWriter writer, Clock clock) {
    this.client = api.client();
    this.writer = writer;
    this.clock = clock;
  }

  synchronized Optional<Report.Refusal> refusal(DaemonSet set) {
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
      last = new Answer(version, now, refusal);
    }
    return last.refusal().map(message -> new Report.Refusal(set, message));
  }

  private Optional<String> tryPod(DaemonSet set) {
    Pod pod =
        new PodBuilder()
            .withNewMetadataLike(set.getSpec().getTemplate().getMetadata())
            .withNamespace(set.getMetadata().getNamespace())
            .withName(set.getMetadata().getName())
            .endMetadata()
            .withSpec(Daemons.pod(set))
            .build();
    try {
      client.resource(pod).dryRun().create();
      return Optional.empty();
    } catch (RuntimeException e) {
      return Optional.of(
          ApiFailure.behind(e)
              .filter(
                  failure ->
                      failure.outcome() == Outcome.FORBIDDEN
                          || failure.outcome() == Outcome.INVALID)
              .orElseThrow(() -> e)
              .message());
    }
  }
}

package dev.portico.dataplane.node.agent;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.portico.api.Names;
import dev.portico.dataplane.node.NodeCaches;
import io.fabric8.kubernetes.api.model.Node;
import io.micrometer.core.instrument.MeterRegistry;
import io.vertx.core.http.HttpServerRequest;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/** Answers /healthz and /livez as kube-proxy does, since load balancers ask them. */
final class Health {

  private final List<FamilyProxy> families;
  private final Inbox inbox;
  private final NodeCaches caches;
  private final Duration patience;
  private final MeterRegistry metrics;

  /** The agent is unhealthy once a change has waited for longer than the patience. */
  Health(
      List<FamilyProxy> families,
      Inbox inbox,
      NodeCaches caches,
      Duration patience,
      MeterRegistry metrics) {
    this.families = families;
    this.inbox = inbox;
    this.caches = caches;
    this.patience = patience;
    this.metrics = metrics;
  }

  boolean isHealthy() {
    return families.stream().allMatch(this::isHealthy);
  }

  void handle(HttpServerRequest request) {
    String path = request.path();
    if (!"/healthz".equals(path) && !"/livez".equals(path)) {
      request.response().setStatusCode(404).end();
      return;
    }
    Instant now = Instant.now();
    boolean healthy = isHealthy();
    Optional<Instant> lastUpdated =
        families.stream().flatMap(family -> family.lastSynced().stream()).max(Instant::compareTo);
    ObjectNode body =
        JsonNodeFactory.instance
            .objectNode()
            .put("lastUpdated", lastUpdated.orElse(now).toString())
            .put("currentTime", now.toString());
    if (path.equals("/healthz")) {
      boolean eligible = caches.node().map(Health::isEligible).orElse(true);
      body.put("nodeEligible", eligible);
      healthy &= eligible;
    }
    ObjectNode status = body.put("healthy", healthy).putObject("status");
    for (FamilyProxy family : families) {
      status
          .putObject(family.family().toString())
          .put("lastUpdated", family.lastSynced().orElse(now).toString())
          .put("healthy", isHealthy(family));
    }
    metrics
        .counter("portico.agent.health.requests", "path", path, "code", healthy ? "200" : "503")
        .increment();
    Listener.answer(request, healthy, body);
  }

  private boolean isHealthy(FamilyProxy family) {
    // Until the first sync, the inbox waits for the API server and not for the agent.
    return family
        .behindSince()
        .or(() -> family.lastSynced().flatMap(synced -> inbox.waitingSince()))
        .map(since -> since.plus(patience).isAfter(Instant.now()))
        .orElse(true);
  }

  private static boolean isEligible(Node node) {
    return !node.isMarkedForDeletion()
        && (node.getSpec() == null
            || node.getSpec().getTaints().stream()
                .noneMatch(taint -> Names.AUTOSCALER_TAINT.equals(taint.getKey())));
  }
}

package dev.portico.agent;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.portico.agent.node.NodeCaches;
import dev.portico.api.StoredNames;
import io.fabric8.kubernetes.api.model.Node;
import io.micrometer.core.instrument.MeterRegistry;
import io.vertx.core.http.HttpServerRequest;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/**
 * Answers /healthz and /livez as kube-proxy does, since load balancers ask them.
 *
 * @param timeout the agent is unhealthy once a change has waited for longer than this
 */
record HealthEndpoints(
    List<FamilySync> families,
    DirtyServices dirty,
    NodeCaches caches,
    Duration timeout,
    MeterRegistry metrics) {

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
      boolean eligible = caches.node().map(HealthEndpoints::isEligible).orElse(true);
      body.put("nodeEligible", eligible);
      healthy &= eligible;
    }
    ObjectNode status = body.put("healthy", healthy).putObject("status");
    for (FamilySync family : families) {
      status
          .putObject(family.family().toString())
          .put("lastUpdated", family.lastSynced().orElse(now).toString())
          .put("healthy", isHealthy(family));
    }
    metrics
        .counter("portico.agent.health.requests", "path", path, "code", healthy ? "200" : "503")
        .increment();
    RetryingHttpListener.answer(request, healthy, body);
  }

  private boolean isHealthy(FamilySync family) {
    // Before the first sync, pending changes wait for the API server, which is not the agent's
    // fault.
    return family
        .behindSince()
        .or(() -> family.lastSynced().flatMap(synced -> dirty.waitingSince()))
        .map(since -> since.plus(timeout).isAfter(Instant.now()))
        .orElse(true);
  }

  private static boolean isEligible(Node node) {
    return !node.isMarkedForDeletion()
        && (node.getSpec() == null
            || node.getSpec().getTaints().stream()
                .noneMatch(taint -> StoredNames.AUTOSCALER_TAINT.equals(taint.getKey())));
  }
}

package dev.portico.dataplane.node.announce;

import com.fasterxml.jackson.databind.JsonNode;
import dev.portico.api.NodeAgentNames;
import dev.portico.api.ObjectKey;
import dev.portico.kube.client.ApiConnection;
import dev.portico.kube.client.ApiPaths;
import dev.portico.kube.client.Threads;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.apps.DaemonSet;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jboss.logging.Logger;

/** Tells an agent that is being replaced from one that is being stopped. */
final class Rollout {
  private static final Logger LOG = Logger.getLogger(Rollout.class);

  private static final long PATIENCE_MILLIS = 2000;

  private Rollout() {}

  /** False if the API server does not say in time. */
  static boolean bringsSuccessor(ApiConnection api, String namespace, Node node)
      throws InterruptedException {
    String path = ApiPaths.object(DaemonSet.class, new ObjectKey(namespace, NodeAgentNames.AGENTS));
    FutureTask<JsonNode> read = new FutureTask<>(() -> api.json().readTree(api.get(path)));
    Threads.named("announce-rollout").newThread(read).start();
    try {
      JsonNode daemonSet = read.get(PATIENCE_MILLIS, TimeUnit.MILLISECONDS);
      return isRollingOut(daemonSet) && selects(daemonSet, node);
    } catch (ExecutionException | TimeoutException e) {
      LOG.debug("Cannot tell whether a rollout is under way.", e);
      return false;
    } finally {
      read.cancel(true);
    }
  }

  private static boolean isRollingOut(JsonNode daemonSet) {
    JsonNode status = daemonSet.path("status");
    return status.path("observedGeneration").asLong()
            < daemonSet.at("/metadata/generation").asLong()
        || status.path("updatedNumberScheduled").asInt()
            < status.path("desiredNumberScheduled").asInt();
  }

  private static boolean selects(JsonNode daemonSet, Node node) {
    Map<String, String> labels = node.getMetadata().getLabels();
    return daemonSet.at("/spec/template/spec/nodeSelector").properties().stream()
        .allMatch(label -> label.getValue().asText().equals(labels.get(label.getKey())));
  }
}

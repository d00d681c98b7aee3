package dev.portico.agent.layer2;

import com.fasterxml.jackson.databind.JsonNode;
import dev.portico.api.NodeAgentNames;
import dev.portico.kube.client.ApiConnection;
import dev.portico.kube.client.ApiPaths;
import dev.portico.kube.client.DaemonThreads;
import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.apps.DaemonSet;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jboss.logging.Logger;

/** Finds out whether a DaemonSet rollout is replacing this agent, or whether it stops for good. */
final class AgentReplacement {
  private static final Logger LOG = Logger.getLogger(AgentReplacement.class);

  private static final long TIMEOUT_MILLIS = 2000;

  private AgentReplacement() {}

  /** False if the API server does not answer in time. */
  static boolean isBeingReplaced(ApiConnection api, String namespace, Node node)
      throws InterruptedException {
    String path = ApiPaths.object(DaemonSet.class, new ObjectKey(namespace, NodeAgentNames.AGENTS));
    FutureTask<JsonNode> read = new FutureTask<>(() -> api.json().readTree(api.get(path)));
    DaemonThreads.named("announce-rollout").newThread(read).start();
    try {
      JsonNode daemonSet = read.get(TIMEOUT_MILLIS, TimeUnit.MILLISECONDS);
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

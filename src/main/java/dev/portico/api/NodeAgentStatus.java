package dev.portico.api;

import com.fasterxml.jackson.annotation.JsonClassDescription;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.portico.api.NodeAgentSpec.Mode;
import dev.portico.problem.ApiType;
import io.fabric8.kubernetes.api.model.Toleration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

@ApiType
@JsonClassDescription("What the agents run with, and how far their rollout is.")
public record NodeAgentStatus(
    @JsonPropertyDescription(
            "The mode in force, which stays Replace until leaving it is confirmed. It is absent"
                + " once the agents have been told to stop.")
        @Nullable Mode mode,
    @JsonPropertyDescription("The API server's URL in force.") @Nullable String apiServer,
    @JsonPropertyDescription("The labels that select the agents' nodes, as they are in force.")
        Map<String, String> nodeSelector,
    @JsonPropertyDescription("The agents' tolerations, as they are in force.")
        List<Toleration> tolerations,
    @JsonPropertyDescription("How many nodes should run an agent.") int desiredNodes,
    @JsonPropertyDescription("How many run one with the settings and image in force.")
        int updatedNodes,
    @JsonPropertyDescription("How many run one that has applied its rules.") int readyNodes,
    @JsonPropertyDescription(
            "While a change waits: the value of the annotation portico.dev/confirm that lets it go"
                + " ahead. It is good for that one change.")
        @Nullable String confirmation,
    @JsonPropertyDescription(
            "Accepted, Confirmed, PodsHealthy, RolledOut, OldRulesRemoved and Ready.")
        List<StatusCondition> conditions) {
  public static final NodeAgentStatus EMPTY =
      new NodeAgentStatus(null, null, Map.of(), List.of(), 0, 0, 0, null, List.of());

  public NodeAgentStatus {
    nodeSelector = EmptyDefaults.orEmpty(nodeSelector);
    tolerations = EmptyDefaults.orEmpty(tolerations);
    conditions = EmptyDefaults.orEmpty(conditions);
  }
}

package dev.portico.operator.nodeagent.rollout;

import io.fabric8.kubernetes.api.model.EnvVar;
import java.util.List;

/** What the agents take over from the operator. */
public record AgentInstallation(String namespace, String image, List<EnvVar> environment) {}

package dev.portico.nodeagent.plan;

import io.fabric8.kubernetes.api.model.EnvVar;
import java.util.List;

/** What the agents take over from the operator. */
public record Installation(String namespace, String image, List<EnvVar> environment) {}

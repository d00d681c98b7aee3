package dev.portico.operator.workload;

/** The image of the HAProxy pods and the agents, which is the operator's own. */
public record OperatorImage(String reference) {}

package dev.portico.nodeagent.plan;

/** Where the agents run, and their image, which is the operator's own. */
public record Installation(String namespace, String image) {}

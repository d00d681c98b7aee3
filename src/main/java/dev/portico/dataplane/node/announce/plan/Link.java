package dev.portico.dataplane.node.announce.plan;

/** An Ethernet interface that is up. */
public record Link(String name, int index, Mac mac) {}

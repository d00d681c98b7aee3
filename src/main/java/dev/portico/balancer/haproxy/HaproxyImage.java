package dev.portico.balancer.haproxy;

/** The image of the HAProxy pods, which is the operator's own. */
public record HaproxyImage(String reference) {}

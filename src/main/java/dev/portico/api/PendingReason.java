package dev.portico.api;

/** Why a condition is false although nothing needs mending. */
public record PendingReason(String reason, String message) {}

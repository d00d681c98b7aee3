package dev.portico.api.gke;

import dev.portico.problem.ApiType;

/** A spec or status that Portico has no use for. */
@ApiType
public record UnusedFields() {}

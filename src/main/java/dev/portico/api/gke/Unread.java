package dev.portico.api.gke;

import dev.portico.api.ApiType;

/** A spec or status that Portico has no use for. */
@ApiType
public record Unread() {}

package dev.portico.manifest;

import java.util.List;

/**
 * All that was read.
 *
 * @param manifests in the order given, each object once
 */
public record Input(List<Manifest> manifests, List<Flaw> flaws) {}

package dev.portico.cli.manifest;

import java.util.List;

/**
 * The objects and problems that were read from the input.
 *
 * @param manifests in the order given, each object once
 */
public record ManifestSet(List<Manifest> manifests, List<ManifestProblem> problems) {}

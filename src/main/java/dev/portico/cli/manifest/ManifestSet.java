package dev.portico.cli.manifest;

import dev.portico.problem.ObjectField;
import dev.portico.problem.ObjectKey;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * The objects and problems that were read from the input.
 *
 * @param manifests in the order given, each object once
 * @param ofConfigMaps problems that count only if something names their ConfigMap
 * @param untyped the objects of other kinds that the caller asked for, and the lines of their
 *     fields
 */
public record ManifestSet(
    List<Manifest> manifests,
    List<ManifestProblem> problems,
    Map<ObjectKey, List<ManifestProblem>> ofConfigMaps,
    Map<UntypedObject, Function<String, SourceLocation>> untyped) {
  public static final ManifestSet EMPTY = new ManifestSet(List.of(), List.of(), Map.of(), Map.of());

  /** The problems, with those of the ConfigMaps among these objects. */
  public List<ManifestProblem> problemsWith(Collection<ObjectField> named) {
    return Stream.concat(
            problems.stream(),
            named.stream()
                .filter(object -> object.kind().equals("ConfigMap"))
                .flatMap(object -> ofConfigMaps.getOrDefault(object.object(), List.of()).stream()))
        .toList();
  }
}

package dev.portico.cli.manifest;

import io.fabric8.kubernetes.api.model.HasMetadata;
import java.util.function.Function;

/** An object as the API server would store it, and the text that it came from. */
public final class Manifest {
  private final HasMetadata object;
  private final Function<String, SourceLocation> locator;

  Manifest(HasMetadata object, Function<String, SourceLocation> locator) {
    this.object = object;
    this.locator = locator;
  }

  public HasMetadata object() {
    return object;
  }

  /** The line of a field such as spec.rules[0].host, or of the nearest one above it. */
  public SourceLocation location(String path) {
    return locator.apply(path);
  }
}

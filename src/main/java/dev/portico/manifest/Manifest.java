package dev.portico.manifest;

import io.fabric8.kubernetes.api.model.HasMetadata;

/** An object as the API server would store it, and the text that it came from. */
public final class Manifest {
  private final HasMetadata object;
  private final Document document;

  Manifest(HasMetadata object, Document document) {
    this.object = object;
    this.document = document;
  }

  public HasMetadata object() {
    return object;
  }

  /** The line of a field such as spec.rules[0].host, or of the nearest one above it. */
  public Place place(String path) {
    return document.place(path);
  }
}

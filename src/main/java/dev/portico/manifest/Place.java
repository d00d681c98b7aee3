package dev.portico.manifest;

/** A line of an input. The first is 1. */
public record Place(String file, int line) {
  @Override
  public String toString() {
    return file + ":" + line;
  }
}

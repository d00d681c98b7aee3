package dev.portico.cli.manifest;

/** A line of an input. The first is 1. */
public record SourceLocation(String file, int line) {
  @Override
  public String toString() {
    return file + ":" + line;
  }
}

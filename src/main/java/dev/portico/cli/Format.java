package dev.portico.cli;

import java.util.Locale;

/** The forms of a report for programs. */
enum Format {
  JSON,
  YAML;

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}

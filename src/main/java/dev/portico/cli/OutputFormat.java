package dev.portico.cli;

import java.util.Locale;

/** The machine-readable formats of a report. */
enum OutputFormat {
  JSON,
  YAML;

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}

package dev.portico.cli.report;

import java.util.List;

/**
 * The state of Portico's components and of the objects that they serve.
 *
 * @param problems errors first, and notes last
 * @param unknown what the user may not read
 */
public record StatusReport(List<Finding> problems, List<Part> parts, List<String> unknown)
    implements CommandReport {

  /** One object, or all Ingresses together. */
  public record Part(String kind, String name, boolean ready, String summary) {}

  @Override
  public boolean passes() {
    return Finding.onlyNotes(problems);
  }
}

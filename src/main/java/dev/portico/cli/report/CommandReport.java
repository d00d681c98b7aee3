package dev.portico.cli.report;

/** The answer of one command. */
public sealed interface CommandReport
    permits PlanReport, Explanation, StatusReport, MigrationReport {
  /** Whether the exit status is 0. */
  boolean passes();
}

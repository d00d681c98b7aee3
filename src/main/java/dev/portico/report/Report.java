package dev.portico.report;

/** The answer of one command. */
public sealed interface Report permits PlanReport, Explanation, StatusReport {
  /** Whether the exit status is 0. */
  boolean passes();
}

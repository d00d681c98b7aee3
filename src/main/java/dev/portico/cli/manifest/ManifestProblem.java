package dev.portico.cli.manifest;

import dev.portico.problem.Problem;
import dev.portico.problem.Reason;
import java.util.Optional;

/** A problem, and the line that causes it if the input has one. */
public record ManifestProblem(Problem problem, Optional<SourceLocation> location) {
  static ManifestProblem at(SourceLocation location, Problem problem) {
    return new ManifestProblem(problem, Optional.of(location));
  }

  /** For a problem in text that belongs to no known object. */
  static ManifestProblem withoutObject(
      Reason reason, SourceLocation location, String fault, String remedy) {
    return at(location, reason.withoutObject(fault, remedy));
  }
}

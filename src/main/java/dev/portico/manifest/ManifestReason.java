package dev.portico.manifest;

import dev.portico.api.Cause;
import dev.portico.api.Problem;
import dev.portico.api.Reason;

/** What can be wrong with a manifest before the operator would see it. */
public enum ManifestReason implements Cause {
  INVALID_SYNTAX("InvalidSyntax", Problem.Severity.ERROR),
  NOT_AN_OBJECT("NotAnObject", Problem.Severity.WARNING),
  UNKNOWN_KIND("UnknownKind", Problem.Severity.ERROR),
  UNSERVED_VERSION("UnservedVersion", Problem.Severity.ERROR),
  UNKNOWN_FIELD("UnknownField", Problem.Severity.ERROR),
  MISSING_FIELD("MissingField", Problem.Severity.ERROR),
  INVALID_VALUE("InvalidValue", Problem.Severity.ERROR),
  UNFILLED_VARIABLE("UnfilledVariable", Problem.Severity.ERROR),
  DUPLICATE_FIELD("DuplicateField", Problem.Severity.ERROR),
  DUPLICATE_OBJECT("DuplicateObject", Problem.Severity.WARNING);

  private final String code;
  private final Problem.Severity severity;

  ManifestReason(String code, Problem.Severity severity) {
    this.code = code;
    this.severity = severity;
  }

  @Override
  public String code() {
    return code;
  }

  @Override
  public String conditionType() {
    return Reason.Topic.ACCEPTED.conditionType();
  }

  @Override
  public Problem.Severity severity() {
    return severity;
  }

  /** For text that cannot be told to belong to an object. */
  Flaw at(Place place, String fault, String remedy) {
    return Flaw.at(
        place, new Problem(code, conditionType(), severity, fault + ". " + remedy + "."));
  }
}

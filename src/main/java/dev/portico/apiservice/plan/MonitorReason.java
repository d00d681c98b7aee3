package dev.portico.apiservice.plan;

import dev.portico.api.Cause;
import dev.portico.api.Problem;

/** What can be wrong with a monitor itself. The codes are public. */
public enum MonitorReason implements Cause {
  SECRET_NOT_FOUND("SecretNotFound", ApiNames.ACCEPTED, Problem.Severity.ERROR),
  SECRET_EXPOSED("SecretExposed", ApiNames.ACCEPTED, Problem.Severity.ERROR),
  INVALID_CLIENT_CERTIFICATE("InvalidClientCertificate", ApiNames.ACCEPTED, Problem.Severity.ERROR),
  OTHER_WRITER("OtherWriter", ApiNames.AVAILABLE_MANAGED, Problem.Severity.WARNING);

  private final String code;
  private final String conditionType;
  private final Problem.Severity severity;

  MonitorReason(String code, String conditionType, Problem.Severity severity) {
    this.code = code;
    this.conditionType = conditionType;
    this.severity = severity;
  }

  @Override
  public String code() {
    return code;
  }

  @Override
  public String conditionType() {
    return conditionType;
  }

  @Override
  public Problem.Severity severity() {
    return severity;
  }
}

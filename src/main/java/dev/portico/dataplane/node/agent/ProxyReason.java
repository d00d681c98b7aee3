package dev.portico.dataplane.node.agent;

import dev.portico.api.Cause;
import dev.portico.api.Problem;

/** The reasons of the Events that an agent puts on a Service. */
public enum ProxyReason implements Cause {
  RULES_REFUSED("RulesRefused"),
  HEALTH_CHECK_PORT_TAKEN("HealthCheckPortUnavailable");

  private final String code;

  ProxyReason(String code) {
    this.code = code;
  }

  @Override
  public String code() {
    return code;
  }

  @Override
  public String conditionType() {
    return "Ready";
  }

  @Override
  public Problem.Severity severity() {
    return Problem.Severity.ERROR;
  }
}

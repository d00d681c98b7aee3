package dev.portico.nodeagent.plan;

import dev.portico.api.Cause;
import dev.portico.api.Problem;

/** The problems of the NodeAgent. The codes are public: they are condition and Event reasons. */
enum AgentReason implements Cause {
  INVALID_SETTING("InvalidSetting", AgentReason.ACCEPTED),
  CONFIRMATION_REQUIRED("ConfirmationRequired", AgentReason.CONFIRMED),
  NODE_NOT_ANSWERING("NodeNotAnswering", AgentReason.PODS_HEALTHY),
  NO_NODES("NoNodes", AgentReason.ROLLED_OUT),
  STALE_RULES("StaleRules", AgentReason.OLD_RULES_REMOVED),
  KUBE_PROXY_STILL_RUNS("KubeProxyStillRuns", AgentReason.OLD_RULES_REMOVED),
  NODE_ABANDONED("NodeAbandoned", AgentReason.OLD_RULES_REMOVED);

  static final String ACCEPTED = "Accepted";
  static final String CONFIRMED = "Confirmed";
  static final String PODS_HEALTHY = "PodsHealthy";
  static final String ROLLED_OUT = "RolledOut";
  static final String OLD_RULES_REMOVED = "OldRulesRemoved";

  private final String code;
  private final String conditionType;

  AgentReason(String code, String conditionType) {
    this.code = code;
    this.conditionType = conditionType;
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
    return this == NODE_ABANDONED ? Problem.Severity.WARNING : Problem.Severity.ERROR;
  }
}

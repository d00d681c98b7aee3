package dev.portico.proxy.engine;

import java.util.Locale;

/** Why a new process is needed. Also the values of a metric's label. */
public enum ReloadReason {
  START("the first complete state has arrived"),
  SETTINGS("the front end's settings changed"),
  BACKENDS(
      "spare backends or files for checks are running out, or a health check needs its own"
          + " backend"),
  FAILED_UPDATE("a live update failed"),
  DIED("it died"),
  STOP("the pod is stopping, and accepts no more connections");

  private final String explanation;

  ReloadReason(String explanation) {
    this.explanation = explanation;
  }

  String explanation() {
    return explanation;
  }

  public String label() {
    return name().toLowerCase(Locale.ROOT);
  }
}

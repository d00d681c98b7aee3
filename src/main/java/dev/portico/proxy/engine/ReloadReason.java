package dev.portico.proxy.engine;

import java.time.Duration;

/** Why a new process is needed. */
public enum ReloadReason {
  START("start", "the first complete state has arrived", 0),
  SETTINGS("settings", "the front end's settings changed", 15),
  BACKENDS("backends", "spare backends are running out", 15),

  /** A tenant can cause any number of these, and its routes are served meanwhile. */
  CHECKS("backends", "a health check is new, or needs more files", 300),

  FAILED_UPDATE("failed_update", "a live update failed", 0),
  DIED("died", "it died", 0),
  STOP("stop", "the pod is stopping, and accepts no more connections", 0);

  private final String label;
  private final String explanation;
  private final int graceIntervals;

  ReloadReason(String label, String explanation, int graceIntervals) {
    this.label = label;
    this.explanation = explanation;
    this.graceIntervals = graceIntervals;
  }

  String explanation() {
    return explanation;
  }

  /** For a metric. */
  public String label() {
    return label;
  }

  /** How long a replaced process may finish its requests before it is ended for such a reload. */
  Duration grace(Duration interval) {
    return interval.multipliedBy(graceIntervals);
  }
}

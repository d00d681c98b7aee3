package dev.portico.api;

import java.time.Duration;

/** What the operator and {@code portico haproxy} agree on about the pod that the latter runs in. */
public final class HaproxyPod {
  public static final int HTTP_PORT = 8080;
  public static final int HTTPS_PORT = 8443;

  /** Serves /healthz, /readyz and /metrics, in every Portico process. */
  public static final int STATUS_PORT = 9090;

  /** Outlives the container, so that a restart finds the last good files. */
  public static final String STATE_DIRECTORY = "/var/lib/portico";

  /**
   * How long HAProxy still accepts connections after SIGTERM. The pod's preStop hook adds to it.
   */
  public static final Duration DRAIN_DELAY = Duration.ofSeconds(5);

  private HaproxyPod() {}
}

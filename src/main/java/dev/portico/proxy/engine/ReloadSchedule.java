package dev.portico.proxy.engine;

import java.time.Duration;
import java.util.Optional;
import org.jboss.logging.Logger;

/** Spaces reloads out, and more widely while HAProxy keeps rejecting them. */
final class ReloadSchedule {
  private static final Logger LOG = Logger.getLogger(ReloadSchedule.class);
  private static final int MAX_BACK_OFF_FACTOR = 32;

  private final Duration interval;
  private Optional<String> rejection = Optional.empty();
  private long next = System.nanoTime();
  private int backOffFactor = 1;

  ReloadSchedule(Duration interval) {
    this.interval = interval;
  }

  boolean isDue() {
    return System.nanoTime() - next >= 0;
  }

  /** What HAProxy said of the configuration that is wanted. */
  Optional<String> rejection() {
    return rejection;
  }

  void succeeded() {
    nothingWanted();
    next = System.nanoTime() + interval.toNanos();
  }

  void rejected(String fault) {
    if (!rejection.equals(Optional.of(fault))) {
      LOG.errorf("HAProxy rejected a new configuration: %s", fault);
    }
    rejection = Optional.of(fault);
    backOffFactor = Math.min(backOffFactor * 2, MAX_BACK_OFF_FACTOR);
    next = System.nanoTime() + interval.toNanos() * backOffFactor;
  }

  void nothingWanted() {
    rejection = Optional.empty();
    backOffFactor = 1;
  }

  /** The pause after a rejection assumes that something still serves. */
  void endBackOff() {
    if (rejection.isPresent()) {
      next = System.nanoTime();
    }
  }
}

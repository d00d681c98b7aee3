package dev.portico.proxy.config;

import java.util.Optional;

/** One backend: a spare one of a pool, or one that was made for a target with a health check. */
public record BackendSlot(BackendPool pool, int index, Optional<HealthCheckConfig> check) {
  public String name() {
    return (isDedicated() ? "t" : pool.prefix) + index;
  }

  boolean isDedicated() {
    return check.isPresent();
  }
}

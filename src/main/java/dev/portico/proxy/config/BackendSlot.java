package dev.portico.proxy.config;

import java.util.Optional;

/** One backend of a pool, with the health check that its present target wants. */
public record BackendSlot(BackendPool pool, int index, Optional<HealthCheckConfig> check) {
  public String name() {
    return pool.prefix + index;
  }
}

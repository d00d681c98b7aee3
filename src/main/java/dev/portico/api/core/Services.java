package dev.portico.api.core;

import io.fabric8.kubernetes.api.model.Condition;
import io.fabric8.kubernetes.api.model.Service;
import java.util.Optional;
import java.util.stream.Stream;

/** Reads a Service's status. */
public final class Services {
  private Services() {}

  public static Optional<Condition> condition(Service service, String type) {
    return Stream.ofNullable(service.getStatus())
        .flatMap(status -> status.getConditions().stream())
        .filter(condition -> type.equals(condition.getType()))
        .findFirst();
  }
}

package dev.portico.apiservice.plan;

import java.util.Optional;

/** The result of reading something from the cluster. */
public sealed interface Lookup<T> {
  record Found<T>(T value) implements Lookup<T> {}

  record Missing<T>() implements Lookup<T> {}

  record Failed<T>(String error) implements Lookup<T> {}

  static <T> Lookup<T> of(Optional<T> value) {
    return value.isPresent() ? new Found<>(value.get()) : new Missing<>();
  }
}

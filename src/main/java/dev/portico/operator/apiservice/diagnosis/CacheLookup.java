package dev.portico.operator.apiservice.diagnosis;

import java.util.Optional;

/** The result of reading something from the cluster. */
public sealed interface CacheLookup<T> {
  record Found<T>(T value) implements CacheLookup<T> {}

  record Missing<T>() implements CacheLookup<T> {}

  record Failed<T>(String error) implements CacheLookup<T> {}

  static <T> CacheLookup<T> of(Optional<T> value) {
    return value.isPresent() ? new Found<>(value.get()) : new Missing<>();
  }
}

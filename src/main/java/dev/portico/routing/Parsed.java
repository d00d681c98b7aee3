package dev.portico.routing;

import java.util.Optional;
import java.util.function.Consumer;

/** A value of a restricted type, or why some text is not one. */
public sealed interface Parsed<T> {
  record Valid<T>(T value) implements Parsed<T> {}

  /** The fault completes a sentence about the text, such as "is not a DNS name". */
  record Invalid<T>(String fault) implements Parsed<T> {}

  /** The value, after telling {@code onFault} if there is none. */
  default Optional<T> orReport(Consumer<String> onFault) {
    if (this instanceof Valid<T> valid) {
      return Optional.of(valid.value());
    }
    onFault.accept(((Invalid<T>) this).fault());
    return Optional.empty();
  }

  default Optional<T> ifValid() {
    return orReport(fault -> {});
  }
}

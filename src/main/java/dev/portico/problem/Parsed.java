package dev.portico.problem;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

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

  default <U> Parsed<U> map(Function<T, U> mapper) {
    return flatMap(value -> new Valid<>(mapper.apply(value)));
  }

  default <U> Parsed<U> flatMap(Function<T, Parsed<U>> mapper) {
    return this instanceof Valid<T> valid
        ? mapper.apply(valid.value())
        : new Invalid<>(((Invalid<T>) this).fault());
  }

  /** This, or the fault if the value fails the test. */
  default Parsed<T> require(Predicate<T> test, String fault) {
    return flatMap(value -> test.test(value) ? this : new Invalid<>(fault));
  }

  /** Every value, or the first fault. */
  static <S, T> Parsed<List<T>> all(List<S> inputs, Function<S, Parsed<T>> parser) {
    List<T> values = new ArrayList<>();
    for (S input : inputs) {
      Parsed<T> parsed = parser.apply(input);
      if (parsed instanceof Invalid<T> invalid) {
        return new Invalid<>(invalid.fault());
      }
      parsed.ifValid().ifPresent(values::add);
    }
    return new Valid<>(List.copyOf(values));
  }

  /** For a field that may be absent. */
  static <S, T> Parsed<Optional<T>> optional(@Nullable S input, Function<S, Parsed<T>> parser) {
    return input == null ? new Valid<>(Optional.empty()) : parser.apply(input).map(Optional::of);
  }
}

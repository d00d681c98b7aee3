package dev.portico.kube.watch;

import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/** An object's addition, update or deletion. At least one side is present. */
public record WatchEvent<T extends HasMetadata>(
    ObjectKey key, Optional<T> before, Optional<T> after) {

  /** Both sides, since what an object stopped referring to is affected too. */
  public Stream<T> versions() {
    return Stream.concat(before.stream(), after.stream());
  }

  /** Both sides if the change {@link #alters} this aspect, and neither otherwise. */
  public Stream<T> ifAlters(Function<T, ?> aspect) {
    return alters(aspect) ? versions() : Stream.empty();
  }

  /** Whether the object came, went, or differs in this aspect. */
  public boolean alters(Function<T, ?> aspect) {
    return before.isEmpty()
        || after.isEmpty()
        || !Objects.equals(aspect.apply(before.get()), aspect.apply(after.get()));
  }
}

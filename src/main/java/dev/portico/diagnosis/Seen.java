package dev.portico.diagnosis;

import dev.portico.report.Link;
import java.util.List;
import java.util.Optional;

/**
 * The objects that a read gave.
 *
 * @param denial a sentence that names the missing permission
 */
public record Seen<T>(List<T> items, Optional<String> denial) {
  public static <T> Seen<T> of(List<T> items) {
    return new Seen<>(items, Optional.empty());
  }

  public static <T> Seen<T> denied(String sentence) {
    return new Seen<>(List.of(), Optional.of(sentence));
  }

  public Optional<T> first() {
    return items.stream().findFirst();
  }

  /** For what nothing can be said without. */
  public List<T> required() {
    if (isDenied()) {
      throw new CannotTell(denial.orElseThrow());
    }
    return items;
  }

  public boolean isDenied() {
    return denial.isPresent();
  }

  /** Whether it is known that there is none. */
  public boolean isAbsent() {
    return items.isEmpty() && !isDenied();
  }

  /** The link for what could not be read. */
  public Link unknown(String link) {
    return Link.unknown(link, denial.orElseThrow());
  }
}

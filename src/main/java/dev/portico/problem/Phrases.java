package dev.portico.problem;

import static java.util.Objects.requireNonNullElse;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** Pieces of the messages in conditions and Events. */
public final class Phrases {
  private Phrases() {}

  /** The first few, and how many more there are. */
  public static String some(List<String> items, int most) {
    int more = items.size() - most;
    return more > 0
        ? String.join(", ", items.subList(0, most)) + " and " + more + " more"
        : String.join(", ", items);
  }

  /** Another program's message, without its full stop. */
  public static String clause(@Nullable String message) {
    return requireNonNullElse(message, "no reason was given").strip().replaceFirst("\\.$", "");
  }
}

package dev.portico.cli.report;

import static java.util.Objects.requireNonNullElse;

import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Formats counts, lists and commands for messages. */
public final class Wording {
  private static final int MAX_LISTED = 10;

  private Wording() {}

  public static String count(long number, String noun) {
    return number + " " + noun + (number == 1 ? "" : noun.endsWith("s") ? "es" : "s");
  }

  /** The first few lines, and how many more there are. */
  public static List<String> few(List<String> lines) {
    return lines.size() <= MAX_LISTED
        ? lines
        : Stream.concat(
                lines.stream().limit(MAX_LISTED),
                Stream.of("and " + (lines.size() - MAX_LISTED) + " more"))
            .toList();
  }

  public static String join(Collection<?> items) {
    return String.join(", ", few(items.stream().map(String::valueOf).toList()));
  }

  /** Kubernetes' own text, on one line and without its full stop. */
  public static String clause(@Nullable String message) {
    return requireNonNullElse(message, "no reason is given")
        .strip()
        .replaceAll("\\s+", " ")
        .replaceFirst("\\.$", "");
  }

  public static String selector(Map<String, String> labels) {
    return new TreeMap<>(labels)
        .entrySet().stream().map(Object::toString).collect(Collectors.joining(","));
  }

  public static String kubectl(String verbAndKind, HasMetadata object) {
    ObjectKey key = ObjectKey.of(object);
    return "`kubectl " + verbAndKind + " " + key.name() + " -n " + key.namespace() + "`";
  }
}

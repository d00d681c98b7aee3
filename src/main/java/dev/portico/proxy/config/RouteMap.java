package dev.portico.proxy.config;

import static java.util.Objects.requireNonNullElse;

import dev.portico.routing.Host;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * The one map that routes: host and path to backend and policy. Since one lookup yields both, no
 * request can find a route without its protection.
 */
final class RouteMap {
  static final String FILE = "routes.map";

  /** The key for requests that no host takes. No host begins like it. */
  static final String DEFAULT_KEY = "!default";

  /** The order in which a request tries keys: exact host, wildcard, any host; longest path. */
  private static final Comparator<Edit> MOST_SPECIFIC_FIRST =
      Comparator.comparingInt((Edit edit) -> breadth(edit.key()))
          .thenComparingInt(edit -> -edit.key().length())
          .thenComparing(Edit::key);

  /** One entry's change. It has no {@code before} if it is new, and no {@code after} if it goes. */
  record Edit(Host host, String key, Optional<RouteAction> before, Optional<RouteAction> after) {}

  private final Map<String, Map<String, RouteAction>> actionsByHost = new HashMap<>();
  private final Map<String, String> values = new HashMap<>();

  /** Pass the result to {@link #write}. */
  List<Edit> replace(Host host, Map<String, RouteAction> byPath) {
    return replace(host, host.name(), byPath);
  }

  /** What no host takes comes right after the catch-all, so it counts as part of that. */
  List<Edit> replaceDefault(RouteAction action) {
    return replace(Host.ANY, DEFAULT_KEY, Map.of("", action));
  }

  private List<Edit> replace(Host host, String start, Map<String, RouteAction> byPath) {
    Map<String, RouteAction> old =
        requireNonNullElse(
            byPath.isEmpty() ? actionsByHost.remove(start) : actionsByHost.put(start, byPath),
            Map.of());
    return Stream.concat(old.keySet().stream(), byPath.keySet().stream())
        .distinct()
        .filter(path -> !Objects.equals(old.get(path), byPath.get(path)))
        .map(
            path ->
                new Edit(
                    host,
                    start + path,
                    Optional.ofNullable(old.get(path)),
                    Optional.ofNullable(byPath.get(path))))
        .toList();
  }

  /**
   * Writes from the most specific key to the least, then deletes from the least to the most. After
   * every step, the best key for any request is then either its old one with the old value or its
   * new one with the new value.
   */
  List<RuntimeCommand> write(List<Edit> edits, Function<RouteAction, String> valueOf) {
    List<RuntimeCommand> writes = new ArrayList<>();
    Deque<RuntimeCommand> deletions = new ArrayDeque<>();
    for (Edit edit : edits.stream().sorted(MOST_SPECIFIC_FIRST).toList()) {
      if (edit.after().isPresent()) {
        String value = valueOf.apply(edit.after().get());
        String verb = values.put(edit.key(), value) == null ? "add map" : "set map";
        writes.add(RuntimeCommand.of(verb, FILE, edit.key(), value).forHost(edit.host()));
      } else {
        values.remove(edit.key());
        deletions.addFirst(RuntimeCommand.of("del map", FILE, edit.key()).forHost(edit.host()));
      }
    }
    writes.addAll(deletions);
    return writes;
  }

  boolean takesEveryPath(Host host) {
    return actionsByHost.getOrDefault(host.name(), Map.of()).containsKey("/");
  }

  Map<String, String> entries() {
    return new HashMap<>(values);
  }

  private static int breadth(String key) {
    if (key.startsWith(DEFAULT_KEY)) {
      return 3;
    }
    if (key.startsWith("*")) {
      return key.startsWith("*.") ? 1 : 2;
    }
    return 0;
  }
}

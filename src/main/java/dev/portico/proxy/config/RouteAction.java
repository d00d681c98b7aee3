package dev.portico.proxy.config;

import dev.portico.routing.Host;
import dev.portico.routing.PathMatch;
import dev.portico.routing.Route;
import dev.portico.routing.RouteFilters;
import dev.portico.routing.RouteTarget;
import dev.portico.routing.StreamRoute;
import dev.portico.routing.UrlPath;
import dev.portico.routing.VirtualHost;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * What one entry of the route map does with a request: the first choice that it meets. An entry
 * depends on no other, so each can be changed by one write.
 *
 * @param choices in order of precedence
 * @param guardedHost the entry's host, if its routes are not all protected alike
 * @param foldedHost the entry's host, if some of its routes ignore case. All of its keys are then
 *     in lower case.
 */
record RouteAction(
    List<RouteChoice> choices, Optional<Host> guardedHost, Optional<Host> foldedHost) {
  /** Ends the path in a request's key, so that a prefix tree can match a whole path too. */
  static final String END = "?";

  /** Stands between a host and a listener in a stream's key, where a request's has a slash. */
  static final String STREAM = "@";

  /** A choice, and its place among all of its host's. */
  private record Ranked(int rank, RouteChoice choice) {}

  static RouteAction otherwise(Optional<RouteTarget> target) {
    return new RouteAction(
        List.of(RouteChoice.otherwise(target, RouteFilters.NONE)),
        Optional.empty(),
        Optional.empty());
  }

  /**
   * A host's entries by key, of which the longest that begins a request's path wins. Without one
   * for "/", a path that the host lacks goes on to a broader host.
   */
  static Map<String, RouteAction> byKey(
      VirtualHost host,
      boolean endsHere,
      Optional<RouteTarget> otherwise,
      RouteChoice.Reach reach) {
    boolean folded = host.ignoresCase();
    NavigableMap<String, List<Ranked>> own = new TreeMap<>();
    Set<String> listeners = new HashSet<>(Route.DEFAULT_LISTENERS);
    for (int rank = 0; rank < host.routes().size(); rank++) {
      Route route = host.routes().get(rank);
      listeners.addAll(route.listeners());
      for (String key : keysOf(route.path())) {
        own.computeIfAbsent(
                folded ? key.toLowerCase(Locale.ROOT) : key, unused -> new ArrayList<>(1))
            .add(new Ranked(rank, RouteChoice.of(route, key, reach, folded)));
      }
    }
    if (endsHere) {
      own.putIfAbsent("/", List.of());
    }
    Map<String, List<RouteChoice>> choices =
        choices(own, listeners, RouteChoice.otherwise(otherwise, host.filters()));
    boolean guarded =
        choices.values().stream()
                    .flatMap(List::stream)
                    .map(RouteChoice::protection)
                    .distinct()
                    .count()
                > 1
            || choices.values().stream().flatMap(List::stream).anyMatch(RouteChoice::refusesByPath);
    Optional<Host> guardedHost = Optional.of(host.host()).filter(unused -> guarded);
    Map<String, RouteAction> actions = new HashMap<>(4);
    choices.forEach(
        (key, those) ->
            actions.put(
                key,
                new RouteAction(
                    those, guardedHost, Optional.of(host.host()).filter(unused -> folded))));
    for (StreamRoute stream : host.streams()) {
      String key = STREAM + stream.listener() + END;
      actions.put(
          key,
          new RouteAction(
              List.of(RouteChoice.of(stream, key, reach.externalNames())),
              Optional.empty(),
              Optional.empty()));
    }
    return actions;
  }

  boolean needsScript() {
    return foldedHost.isPresent() || choices.size() > 1 || choices.get(0).needsScript();
  }

  /** Prefix /a is "/a?" and "/a/", so that /ab misses it. */
  private static List<String> keysOf(PathMatch match) {
    UrlPath path = match.path();
    return switch (match.kind()) {
      case EXACT -> List.of(path.value() + END);
      case PATTERN -> List.of(path.value());
      case STRING_PREFIX -> List.of(path.value());
      case PREFIX ->
          path.stem().isEmpty() ? List.of("/") : List.of(path.value() + END, path.stem() + "/");
      case BELOW, FALLBACK -> List.of(path.stem() + "/");
    };
  }

  /** In sorted order a key follows those that it begins with, whose routes it inherits. */
  private static Map<String, List<RouteChoice>> choices(
      NavigableMap<String, List<Ranked>> own, Set<String> listeners, RouteChoice otherwise) {
    Map<String, List<RouteChoice>> choices = new HashMap<>(4);
    Deque<Map.Entry<String, List<Ranked>>> shorter = new ArrayDeque<>();
    own.forEach(
        (key, routes) -> {
          while (!shorter.isEmpty() && !key.startsWith(shorter.getLast().getKey())) {
            shorter.removeLast();
          }
          List<Ranked> inherited =
              shorter.isEmpty()
                  ? List.of(new Ranked(Integer.MAX_VALUE, otherwise))
                  : shorter.getLast().getValue();
          List<Ranked> reachable =
              reachable(Stream.concat(routes.stream(), inherited.stream()), listeners);
          shorter.addLast(Map.entry(key, reachable));
          choices.put(key, reachable.stream().map(Ranked::choice).toList());
        });
    return choices;
  }

  /** Up to where each listener has met a route that takes every request. */
  private static List<Ranked> reachable(Stream<Ranked> routes, Set<String> listeners) {
    List<Ranked> reachable = new ArrayList<>(1);
    Set<String> open = new HashSet<>(listeners);
    for (Ranked route : routes.sorted(Comparator.comparingInt(Ranked::rank)).toList()) {
      RouteChoice choice = route.choice();
      if (choice.listeners().isEmpty()
          ? !open.isEmpty()
          : !Collections.disjoint(open, choice.listeners())) {
        reachable.add(route);
        if (choice.isUnconditional()) {
          open.removeAll(choice.listeners());
        }
      }
    }
    return reachable;
  }
}

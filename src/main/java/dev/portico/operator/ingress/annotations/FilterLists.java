package dev.portico.operator.ingress.annotations;

import dev.portico.api.AccessFilters;
import dev.portico.api.BackendSettings;
import dev.portico.api.ForwardingFilters;
import dev.portico.api.RouteFilter;
import dev.portico.routing.FilterParser;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Joins the filters of several settings, of which a route may have one of each kind. */
public final class FilterLists {
  private FilterLists() {}

  /**
   * Header changes, steps and denied ranges add up. Of any other kind, the new filter replaces the
   * old.
   */
  public static List<RouteFilter> with(List<RouteFilter> filters, RouteFilter later) {
    Optional<RouteFilter> earlier =
        filters.stream().filter(each -> kindOf(each).equals(kindOf(later))).findFirst();
    return Stream.concat(
            filters.stream().filter(each -> !earlier.equals(Optional.of(each))),
            Stream.of(earlier.map(each -> joined(each, later)).orElse(later)))
        .toList();
  }

  /** With ranges that stand in for authentication, if there is any. */
  public static List<RouteFilter> satisfiedByAny(List<RouteFilter> filters) {
    if (filters.stream()
        .allMatch(filter -> filter.basicAuth() == null && filter.externalAuth() == null)) {
      return filters;
    }
    List<String> ranges =
        filters.stream()
            .flatMap(filter -> Stream.ofNullable(filter.sourceRanges()))
            .flatMap(each -> each.allow().stream())
            .toList();
    return with(
        filters.stream().filter(filter -> filter.sourceRanges() == null).toList(),
        RouteFilter.of(new AccessFilters.SatisfyAny(ranges)));
  }

  private static Optional<Class<?>> kindOf(RouteFilter filter) {
    return FilterParser.parse(filter).ifValid().map(Object::getClass);
  }

  private static RouteFilter joined(RouteFilter first, RouteFilter second) {
    if (first.requestHeaders() != null && second.requestHeaders() != null) {
      return RouteFilter.requestHeaders(joined(first.requestHeaders(), second.requestHeaders()));
    }
    if (first.responseHeaders() != null && second.responseHeaders() != null) {
      return RouteFilter.responseHeaders(joined(first.responseHeaders(), second.responseHeaders()));
    }
    if (first.successHeaders() != null && second.successHeaders() != null) {
      return RouteFilter.successHeaders(joined(first.successHeaders(), second.successHeaders()));
    }
    if (first.steps() != null && second.steps() != null) {
      return RouteFilter.of(
          new ForwardingFilters.Steps(both(first.steps().steps(), second.steps().steps())));
    }
    if (first.deniedRanges() != null && second.deniedRanges() != null) {
      return RouteFilter.of(
          new AccessFilters.DeniedRanges(
              both(first.deniedRanges().deny(), second.deniedRanges().deny())));
    }
    return first.timeouts() == null || second.timeouts() == null
        ? second
        : RouteFilter.of(joined(first.timeouts(), second.timeouts()));
  }

  private static RouteFilter.Timeouts joined(RouteFilter.Timeouts old, RouteFilter.Timeouts given) {
    return new RouteFilter.Timeouts(
        given.responseMillis() == null ? old.responseMillis() : given.responseMillis(),
        given.tunnelMillis() == null ? old.tunnelMillis() : given.tunnelMillis());
  }

  /** What the second sets or removes, the first no longer writes. */
  private static RouteFilter.HeaderChanges joined(
      RouteFilter.HeaderChanges first, RouteFilter.HeaderChanges second) {
    Predicate<BackendSettings.Header> stays =
        header ->
            Stream.concat(
                    second.set().stream().map(BackendSettings.Header::name),
                    second.remove().stream())
                .noneMatch(header.name()::equalsIgnoreCase);
    return new RouteFilter.HeaderChanges(
        both(first.set().stream().filter(stays).toList(), second.set()),
        both(first.add().stream().filter(stays).toList(), second.add()),
        both(first.remove(), second.remove()));
  }

  private static <T> List<T> both(List<T> first, List<T> second) {
    return Stream.concat(first.stream(), second.stream()).distinct().toList();
  }
}

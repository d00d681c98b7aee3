package dev.portico.cli.explain.url;

import static java.util.Objects.requireNonNull;

import dev.portico.cli.diagnosis.DiagnosisContext;
import dev.portico.cli.diagnosis.LoadBalancerView;
import dev.portico.cli.explain.backend.BackendLinks;
import dev.portico.cli.report.BackendShare;
import dev.portico.cli.report.ChainLink;
import dev.portico.cli.report.FilterSummary;
import dev.portico.routing.Filter;
import dev.portico.routing.HttpRequest;
import dev.portico.routing.Route;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/**
 * The backends that one request can reach, as in final_backend of HAProxy's backends.lua.
 *
 * @param warnings the faults of a canary that gets nothing for now
 */
record CanaryChoice(List<BackendShare> backends, List<String> lines, List<ChainLink> warnings) {

  /** Ends the value of a session cookie that a canary gave. */
  private static final String MARK = ".c";

  static CanaryChoice of(
      Route route, HttpRequest request, DiagnosisContext context, LoadBalancerView loadBalancer) {
    List<BackendShare> main = loadBalancer.backends(route);
    Filter.Canary filter = route.filters().find(Filter.Canary.class).orElse(null);
    if (filter == null) {
      return new CanaryChoice(main, List.of(), List.of());
    }
    String summary = FilterSummary.of(filter).summary();
    BackendShare canary = loadBalancer.canary(route).orElse(null);
    if (canary == null) {
      return new CanaryChoice(main, List.of(summary), List.of());
    }
    List<ChainLink> links =
        BackendLinks.of(context, loadBalancer, requireNonNull(canary.backend()));
    if (links.stream().anyMatch(ShareLinks::lacksEndpoints)) {
      return new CanaryChoice(
          main,
          List.of(summary, "the canary has no endpoint, so it gets nothing"),
          links.stream().filter(ChainLink::breaks).map(ChainLink::asWarning).toList());
    }
    return decision(filter, route, request)
        .map(
            chosen ->
                new CanaryChoice(
                    chosen ? List.of(canary) : main,
                    List.of(
                        summary,
                        "a header or cookie "
                            + (chosen ? "sends this request to" : "keeps this request from")
                            + " the canary"),
                    List.of()))
        .orElseGet(
            () ->
                new CanaryChoice(
                    BackendShare.withCanary(main, canary, filter.weight(), filter.total()),
                    List.of(summary),
                    List.of()));
  }

  /** Empty where the weight decides. */
  private static Optional<Boolean> decision(
      Filter.Canary canary, Route route, HttpRequest request) {
    Optional<String> session =
        route
            .filters()
            .find(Filter.SessionCookie.class)
            .filter(unused -> canary.sticky())
            .flatMap(cookie -> request.cookie(cookie.name()));
    Optional<String> header =
        canary
            .header()
            .flatMap(name -> request.header(name.toLowerCase(Locale.ROOT)).stream().findFirst());
    return session
        .filter(value -> value.endsWith(MARK))
        .map(unused -> true)
        .or(
            () ->
                header.flatMap(
                    value ->
                        canary.headerPattern().isPresent()
                            ? canary.headerPattern().get().match(value).map(unused -> true)
                            : alwaysOrNever(value)))
        .or(() -> canary.cookie().flatMap(request::cookie).flatMap(CanaryChoice::alwaysOrNever))
        .or(() -> session.map(unused -> false));
  }

  private static Optional<Boolean> alwaysOrNever(String value) {
    return Optional.ofNullable(Map.of("always", true, "never", false).get(value));
  }
}

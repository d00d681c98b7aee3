package dev.portico.cli.explain.url;

import dev.portico.cli.report.ChainLink;
import dev.portico.cli.report.FilterSummary;
import dev.portico.cli.report.Wording;
import dev.portico.routing.Filter;
import dev.portico.routing.Route;
import dev.portico.routing.RouteFilters;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * What a route does with one request, in the order of HAProxy's route.lua. After a redirect to
 * HTTPS or a demand for a password, it goes on as for the request that follows.
 *
 * @param fault why the request is refused, if that is not the route's purpose
 * @param status what the load balancer answers itself
 * @param forwards whether a backend gets the request, or the one that follows
 */
record RouteOutcome(
    List<String> lines,
    Optional<ChainLink> fault,
    Optional<ChainLink> auth,
    Optional<Integer> status,
    boolean forwards) {

  /** Present if the request is answered before any other route's protections are looked at. */
  static Optional<RouteOutcome> early(
      Route route, ExplainRequest request, AccessChecks access, boolean cloud) {
    boolean secure = request.url().secure();
    boolean awaitsTls =
        route.filters().find(Filter.ClientCertificate.class).isPresent()
            && (access.refusesHttp(route) || access.redirect(route).isPresent());
    EarlyEffects early =
        cloud || awaitsTls ? EarlyEffects.NONE : EarlyEffects.of(route.filters(), request, secure);
    return early
        .status()
        .map(unused -> FilterEffects.of(route, request.http(), secure, early, false))
        .map(
            effects ->
                new RouteOutcome(
                    effects.lines(), effects.fault(), Optional.empty(), effects.status(), false));
  }

  /** For a request that {@link #early} leaves open. */
  static RouteOutcome of(Route route, ExplainRequest request, AccessChecks access, boolean cloud) {
    RouteFilters filters = route.filters();
    Optional<ChainLink> refusal = access.refusal(route);
    Optional<Integer> redirect = access.redirect(route).filter(unused -> refusal.isEmpty());
    boolean https = request.url().secure() || access.redirect(route).isPresent();
    EarlyEffects early = cloud ? EarlyEffects.NONE : EarlyEffects.of(filters, request, https);
    FilterEffects effects = FilterEffects.of(route, request.http(), https, early, cloud);
    Optional<ChainLink> denied =
        access.denied(filters, route.table()).filter(unused -> early.status().isEmpty());

    List<String> lines = new ArrayList<>();
    if (access.restrictsClients(route)) {
      lines.add("admits only " + Wording.join(filters.sourceRanges()));
    }
    redirect.ifPresent(unused -> lines.add(toHttps(filters, request.url(), cloud)));
    filters
        .find(Filter.DeniedRanges.class)
        .ifPresent(each -> lines.add(FilterSummary.of(each).summary()));
    Optional<AuthLink> auth = Optional.empty();
    if (refusal.isEmpty() && denied.isEmpty()) {
      lines.addAll(effects.lines());
      if (early.status().isEmpty()
          && !FilterEffects.answersPreflight(filters, request.http(), cloud)) {
        auth =
            AuthLink.of(
                Stream.concat(access.overlapping(route).stream(), Stream.of(route))
                    .map(Route::filters)
                    .toList(),
                request,
                https);
      }
    }
    Optional<Integer> unauthenticated = auth.flatMap(AuthLink::status);
    return new RouteOutcome(
        lines,
        refusal.or(() -> denied).or(effects::fault),
        auth.map(AuthLink::link),
        refusal
            .map(unused -> 403)
            .or(() -> redirect)
            .or(() -> denied.map(unused -> 403))
            .or(() -> unauthenticated)
            .or(effects::status),
        effects.status().isEmpty());
  }

  private static String toHttps(RouteFilters filters, RequestUrl url, boolean cloud) {
    Filter.RequireHttps https = filters.find(Filter.RequireHttps.class).orElseThrow();
    boolean drops = https.dropSlash() && !cloud && url.target().matches(".+/");
    return "redirects to https"
        + (https.onlyWithTls() ? ", since the host has a certificate" : "")
        + (drops
            ? ", and drops the final slash; the chain goes on as if that stayed"
            : ", from where the chain goes on");
  }
}

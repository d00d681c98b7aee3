package dev.portico.cli.explain.url;

import dev.portico.api.PlainHttp;
import dev.portico.cli.diagnosis.LoadBalancerView;
import dev.portico.cli.report.ChainLink;
import dev.portico.cli.report.StoredMessages;
import dev.portico.net.IpAddress;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Problem;
import dev.portico.problem.ProblemText;
import dev.portico.routing.Filter;
import dev.portico.routing.Route;
import dev.portico.routing.RouteFilters;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Applies the routes' access rules, such as source ranges and HTTPS only, to one request. */
final class AccessChecks {
  private static final String PLAIN_PATH =
      "Write the path without dot segments, parameters or escaped separators.";

  private final LoadBalancerView loadBalancer;
  private final VisibleRoutes visible;
  private final ExplainRequest request;
  private final RequestUrl url;
  private final ProxyResponses responses;

  AccessChecks(LoadBalancerView loadBalancer, VisibleRoutes visible, ExplainRequest request) {
    this.loadBalancer = loadBalancer;
    this.visible = visible;
    this.request = request;
    url = request.url();
    responses = ProxyResponses.of(loadBalancer);
  }

  /** Why the request gets 403, before any redirect to HTTPS. */
  Optional<ChainLink> refusal(Route route) {
    if (refusesHttp(route)) {
      return Optional.of(httpRefused(route));
    }
    return restrictsClients(route) ? notAllowed(route.filters(), route.table()) : Optional.empty();
  }

  Optional<ChainLink> notAllowed(RouteFilters filters, ObjectKey table) {
    return filters
        .find(Filter.SourceRanges.class)
        .flatMap(ranges -> request.client().filter(client -> !contains(ranges, client)))
        .map(
            client ->
                ChainLink.broken(
                    RuleLink.NAME,
                    "SourceNotAllowed",
                    "Ingress " + table + " does not admit " + client + ".",
                    new SettingRemedies(visible, table).allowed()));
  }

  /** Why it gets 403 after that redirect. */
  Optional<ChainLink> denied(RouteFilters filters, ObjectKey table) {
    return filters
        .find(Filter.DeniedRanges.class)
        .flatMap(denied -> request.client().filter(client -> contains(denied.ranges(), client)))
        .map(IpAddress::toString)
        .or(() -> Optional.of("every client").filter(unused -> filters.deniesAll()))
        .map(
            client ->
                ChainLink.broken(
                    RuleLink.NAME,
                    "SourceDenied",
                    "Ingress " + table + " denies " + client + ".",
                    new SettingRemedies(visible, table).denied()));
  }

  /** The other routes that a backend could take the path for. */
  List<Route> overlapping(Route own) {
    return responses.cloud()
        ? List.of()
        : loadBalancer.router().protections(request.http()).stream()
            .filter(route -> !route.equals(own))
            .toList();
  }

  private static boolean contains(Filter.SourceRanges ranges, IpAddress client) {
    return ranges.allow().stream().anyMatch(range -> range.contains(client));
  }

  /**
   * A backend may normalize the path differently, so HAProxy also applies the access rules of every
   * other route that the path could be read as.
   */
  Optional<RuleLink.Result> refusalByOverlappingRule(Optional<Route> winner) {
    if (responses.cloud()
        || winner.flatMap(this::interception).isPresent()
        || winner.filter(route -> route.filters().refusesAll()).isPresent()) {
      return Optional.empty();
    }
    List<Route> routes = loadBalancer.router().protections(request.http());
    return routes.stream()
        .flatMap(
            route ->
                interception(route)
                    .or(() -> fixedRefusal(route))
                    .or(() -> refusalByStep(route, winner.equals(Optional.of(route))))
                    .or(
                        () ->
                            denied(route.filters(), route.table())
                                .filter(unused -> !winner.equals(Optional.of(route)))
                                .map(link -> answer(route, link, 403)))
                    .stream())
        .findFirst()
        .or(() -> secondLimit(routes));
  }

  boolean refusesHttp(Route route) {
    return applies(PlainHttp.REFUSE, route);
  }

  boolean restrictsClients(Route route) {
    return !route.filters().sourceRanges().isEmpty()
        && !(route.match().isChallenge() && url.requestPath().isChallenge());
  }

  Optional<Integer> redirect(Route route) {
    return Optional.of(route.filters().redirectCode())
        .filter(unused -> applies(PlainHttp.REDIRECT, route));
  }

  /** If a problem causes the refusal, the user did not ask for it, so its remedy is given. */
  private ChainLink httpRefused(Route route) {
    Optional<ProblemText> cause =
        loadBalancer.problems(route.table()).stream()
            .filter(problem -> problem.message().contains(Problem.HTTP_REFUSED))
            .map(StoredMessages::partsOf)
            .findFirst();
    return ChainLink.broken(
        RuleLink.NAME,
        "HttpRefused",
        cause
            .map(ProblemText::statement)
            .orElse("Ingress " + route.table() + " has plain HTTP turned off."),
        cause
            .map(ProblemText::remedy)
            .orElse("Use https, or remove its annotation kubernetes.io/ingress.allow-http."));
  }

  private Optional<RuleLink.Result> interception(Route route) {
    if (refusal(route).isPresent()) {
      return refusal(route).map(link -> answer(route, link, 403));
    }
    ChainLink redirected = ChainLink.ok(RuleLink.NAME, "It is redirected to https");
    Optional<ChainLink> closed =
        route.closedBy().map(unused -> ClosedRoute.link(route, loadBalancer, visible));
    return redirect(route)
        .map(code -> answer(route, redirected, code))
        .or(() -> closed.map(link -> answer(route, link, responses.unavailable())));
  }

  private Optional<RuleLink.Result> fixedRefusal(Route route) {
    if (!route.filters().refusesAll()) {
      return Optional.empty();
    }
    FilterEffects effects =
        FilterEffects.of(route, request.http(), url.secure(), EarlyEffects.NONE, false);
    return effects
        .status()
        .map(status -> answer(route, ambiguous(route).with(effects.lines()), status));
  }

  /** The request's own route has met its own reading already. */
  private Optional<RuleLink.Result> refusalByStep(Route route, boolean isOwn) {
    return url.requestPath().readings().stream()
        .filter(path -> route.path().matches(path) && !(isOwn && path.equals(url.path())))
        .flatMap(
            path ->
                EarlyEffects.refusal(
                    route.filters(), new RequestVariables(request, url.secure(), path))
                    .stream())
        .findFirst()
        .map(
            step ->
                answer(route, ambiguous(route).with(step.lines()), step.status().orElseThrow()));
  }

  /** A request is counted once, so one that could be under two limits is refused. */
  private Optional<RuleLink.Result> secondLimit(List<Route> routes) {
    Set<Filter.RateLimit> limits = new HashSet<>();
    return routes.stream()
        .filter(
            route ->
                route
                    .filters()
                    .find(Filter.RateLimit.class)
                    .filter(
                        limit ->
                            limit
                                .exempt()
                                .flatMap(
                                    ranges ->
                                        request.client().filter(client -> contains(ranges, client)))
                                .isEmpty())
                    .filter(limits::add)
                    .isPresent())
        .skip(1)
        .findFirst()
        .map(
            route ->
                answer(
                    route,
                    ChainLink.broken(
                        RuleLink.NAME,
                        "AmbiguousPath",
                        "Another reading of the path is under the different limit of Ingress "
                            + route.table()
                            + ".",
                        PLAIN_PATH),
                    400));
  }

  private static ChainLink ambiguous(Route route) {
    return ChainLink.broken(
        RuleLink.NAME,
        "AmbiguousPath",
        "A fixed response of Ingress " + route.table() + " refuses another reading of the path.",
        PLAIN_PATH);
  }

  private static RuleLink.Result answer(Route route, ChainLink link, int status) {
    String why = "a backend could read the path as one of " + RuleLink.describe(route);
    return new RuleLink.Result(List.of(link.with(List.of(why))), Optional.of(status), List.of());
  }

  private boolean applies(PlainHttp treatment, Route route) {
    return !url.secure() && route.filters().plainHttp() == treatment && !isExemptChallenge(route);
  }

  /** ACME challenges are exempt: on HAProxy by the request's path, in the cloud by the route's. */
  private boolean isExemptChallenge(Route route) {
    return responses.cloud() ? route.match().isChallenge() : url.requestPath().isChallenge();
  }
}

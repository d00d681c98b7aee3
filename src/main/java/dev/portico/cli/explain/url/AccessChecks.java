package dev.portico.cli.explain.url;

import dev.portico.api.PlainHttp;
import dev.portico.cli.diagnosis.LoadBalancerView;
import dev.portico.cli.report.ChainLink;
import dev.portico.cli.report.StoredMessages;
import dev.portico.problem.Problem;
import dev.portico.problem.ProblemText;
import dev.portico.routing.Route;
import java.util.List;
import java.util.Optional;

/** Applies the routes' access rules, such as source ranges and HTTPS only, to one request. */
final class AccessChecks {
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

  /** Why the request gets 403. */
  Optional<ChainLink> refusal(Route route) {
    if (refusesHttp(route)) {
      return Optional.of(httpRefused(route));
    }
    String remedy = "Add it to the annotation portico.dev/source-ranges.";
    return request
        .client()
        .filter(client -> restrictsClients(route))
        .filter(
            client -> route.filters().sourceRanges().stream().noneMatch(r -> r.contains(client)))
        .map(client -> "Ingress " + route.table() + " does not admit " + client + ".")
        .map(summary -> ChainLink.broken(RuleLink.NAME, "SourceNotAllowed", summary, remedy));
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
    return loadBalancer.router().protections(request.http()).stream()
        .flatMap(route -> interception(route).or(() -> fixedRefusal(route)).stream())
        .findFirst();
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
    FilterEffects effects = FilterEffects.of(route, request.http(), url.secure());
    ChainLink link =
        ChainLink.broken(
            RuleLink.NAME,
            "AmbiguousPath",
            "A fixed response of Ingress "
                + route.table()
                + " refuses another reading of the path.",
            "Write the path without dot segments, parameters or escaped separators.");
    return effects.status().map(status -> answer(route, link.with(effects.lines()), status));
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

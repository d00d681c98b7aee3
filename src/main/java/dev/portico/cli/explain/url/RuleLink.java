package dev.portico.cli.explain.url;

import dev.portico.api.LoadBalancerSpec;
import dev.portico.cli.diagnosis.DiagnosisContext;
import dev.portico.cli.diagnosis.LoadBalancerView;
import dev.portico.cli.explain.backend.BackendLinks;
import dev.portico.cli.report.BackendShare;
import dev.portico.cli.report.ChainLink;
import dev.portico.cli.report.StoredMessages;
import dev.portico.cli.report.Wording;
import dev.portico.problem.Problem;
import dev.portico.problem.Reason;
import dev.portico.routing.BackendProfile;
import dev.portico.routing.Host;
import dev.portico.routing.HttpRequest;
import dev.portico.routing.PathMatch;
import dev.portico.routing.Regex;
import dev.portico.routing.RequestCondition;
import dev.portico.routing.RequestMatch;
import dev.portico.routing.Route;
import dev.portico.routing.RouteTarget;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** The rule that wins a request, those that it beats, and what it does with the request. */
final class RuleLink {
  static final String NAME = "rule";

  private static final String MATCHED_RULE = "the request goes by ";

  /**
   * Where the request goes.
   *
   * @param links the rule's link, and the Service's if that is why there is no backend
   * @param status what the load balancer answers itself
   */
  record Result(List<ChainLink> links, Optional<Integer> status, List<BackendShare> backends) {}

  private final DiagnosisContext context;
  private final VisibleRoutes visible;
  private final LoadBalancerView loadBalancer;

  private final RequestUrl url;
  private final ProxyResponses responses;
  private final AccessChecks access;
  private final HttpRequest http;

  /** The rules for the request's host and path, best first, whatever their conditions. */
  private final List<Route> forPath;

  /** Those of them whose conditions it meets. */
  private final List<Route> matching;

  RuleLink(
      DiagnosisContext context,
      VisibleRoutes visible,
      LoadBalancerView loadBalancer,
      ExplainRequest request) {
    this.context = context;
    this.visible = visible;
    this.loadBalancer = loadBalancer;

    url = request.routedUrl();
    http = request.http();
    responses = ProxyResponses.of(loadBalancer);
    access = new AccessChecks(loadBalancer, visible, request);
    forPath =
        routes(url.candidates())
            .filter(route -> route.listeners().contains(http.listener()))
            .filter(route -> holds(() -> route.path().matches(url.path())))
            .sorted(precedence())
            .toList();
    matching = forPath.stream().filter(route -> unmet(route).isEmpty()).toList();
  }

  /** For a request on which the router gave up. */
  Result tooCostly() {
    String summary = "Matching a pattern against this request takes too much work.";
    if (responses.cloud()) {
      return new Result(List.of(ChainLink.unknown(NAME, summary)), Optional.empty(), List.of());
    }
    String remedy =
        "Simplify the host's patterns, or keep the path and each value within "
            + Regex.MAX_VALUE_LENGTH
            + " bytes.";
    return new Result(
        List.of(ChainLink.broken(NAME, "MatchTooCostly", summary, remedy)),
        Optional.of(414),
        List.of());
  }

  Result won(Route winner) {
    return access.refusalByOverlappingRule(Optional.of(winner)).orElseGet(() -> served(winner));
  }

  /** For a request that no rule matches. The caller supplies the link for an unknown host. */
  Result unmatched(Supplier<ChainLink> unknownHost) {
    return access
        .refusalByOverlappingRule(Optional.empty())
        .orElseGet(() -> toDefault(unknownHost));
  }

  private Result served(Route winner) {
    List<BackendShare> backends = loadBalancer.backends(winner);
    Optional<ChainLink> refusal = access.refusal(winner);
    Optional<Integer> redirect = access.redirect(winner);
    FilterEffects effects = FilterEffects.of(winner, http, url.secure() || redirect.isPresent());
    Optional<Integer> status = refusal.map(unused -> 403).or(() -> redirect).or(effects::status);
    List<String> details = new ArrayList<>();
    if (!winner.origin().isEmpty()) {
      details.add("from " + winner.origin());
    }
    details.addAll(protections(winner));
    if (refusal.isEmpty()) {
      details.addAll(effects.lines());
    }
    details.addAll(losers(winner));
    ChainLink rule =
        refusal
            .or(effects::fault)
            .or(() -> rejectedRule(Optional.of(winner)))
            .map(fault -> fault.with(List.of(MATCHED_RULE + describe(winner))))
            .orElseGet(() -> ChainLink.ok(NAME, describe(winner)))
            .with(details);
    if (responses.cloud() && access.refusesHttp(winner)) {
      // Nothing listens on port 80.
      return new Result(List.of(rule), Optional.empty(), List.of());
    }
    if (effects.status().isPresent()) {
      return new Result(List.of(rule), status, List.of());
    }
    if (!backends.isEmpty()) {
      return new Result(List.of(rule), status, backends);
    }
    ChainLink closed = ClosedRoute.link(winner, loadBalancer, visible);
    return new Result(
        closed.name().equals(NAME) && rule.state() == ChainLink.State.OK
            ? List.of(closed.with(List.of(MATCHED_RULE + describe(winner))).with(details))
            : List.of(rule, closed),
        status.or(() -> Optional.of(responses.unavailable())),
        backends);
  }

  private Result toDefault(Supplier<ChainLink> unknownHost) {
    Optional<ChainLink> rejectedRule = rejectedRule(Optional.empty());
    if (loadBalancer.spec().map(LoadBalancerSpec::defaultBackend).isPresent()) {
      ChainLink rule =
          rejectedRule
              .orElseGet(
                  () -> ChainLink.ok(NAME, "None matches, so the class's default backend gets it"))
              .with(Wording.few(skipped(forPath.stream())));
      if (loadBalancer.defaultBackend().isPresent()) {
        BackendProfile profile =
            loadBalancer.spec().flatMap(RouteTarget::defaultOf).orElseThrow().profile();
        BackendShare all = BackendShare.of(loadBalancer.defaultBackend().get(), 1, 1, profile);
        return new Result(List.of(rule), Optional.empty(), List.of(all));
      }
      ChainLink service =
          ChainLink.broken(
              BackendLinks.SERVICE,
              "DefaultBackendUnavailable",
              "The class's default backend cannot be used.",
              "Run `portico status` for the class's problem.");
      return new Result(List.of(rule, service), Optional.of(responses.unavailable()), List.of());
    }
    ChainLink rule =
        rejectedRule
            .or(this::noCondition)
            .or(this::noPath)
            .or(this::reserved)
            .orElseGet(unknownHost);
    return new Result(
        List.of(rule),
        Optional.of(responses.unmatched()).filter(unused -> loadBalancer.spec().isPresent()),
        List.of());
  }

  private Optional<ChainLink> noCondition() {
    List<String> skipped =
        skipped(
            loadBalancer.router().consulted(url.host()).stream()
                .flatMap(host -> host.routes().stream())
                .filter(forPath::contains));
    ChainLink link =
        ChainLink.broken(
            NAME,
            "ConditionNotMet",
            "The request meets the conditions of no rule for " + url.path() + ".",
            "Give its method with -X and its headers with -H, or add a rule without conditions.");
    return Optional.of(link.with(Wording.few(skipped))).filter(unused -> !skipped.isEmpty());
  }

  private Optional<ChainLink> noPath() {
    return loadBalancer.router().consulted(url.host()).stream()
        .filter(
            host ->
                host.choosesCertificate() && loadBalancer.router().fallback().endsAt(host.host()))
        .findFirst()
        .map(
            host -> {
              List<String> details =
                  new ArrayList<>(
                      host.routes().stream().map(route -> "it has " + describe(route)).toList());
              matching.forEach(
                  route ->
                      details.add(describe(route) + " would match, but the host is chosen first"));
              return ChainLink.broken(
                      NAME,
                      "NoMatchingPath",
                      "No rule of " + host.host().describe() + " matches " + url.path() + ".",
                      "Add a path for it, or a default backend.")
                  .with(Wording.few(details))
                  .with(Wording.few(invalidPaths()));
            });
  }

  private Optional<ChainLink> reserved() {
    return loadBalancer
        .router()
        .pins()
        .deciding(url.host())
        .filter(pin -> !matching.isEmpty())
        .map(
            pin ->
                ChainLink.broken(
                    NAME,
                    "UnknownHost",
                    "Domain "
                        + pin.domain()
                        + " is pinned, so "
                        + describe(matching.get(0))
                        + " does not get its requests.",
                    "Add a rule for "
                        + url.host()
                        + " in a namespace that the class's spec.domains lists for it."));
  }

  private List<String> invalidPaths() {
    return loadBalancer.holders(url.host()).stream()
        .flatMap(table -> loadBalancer.problems(table).stream())
        .filter(problem -> problem.has(Reason.INVALID_PATH))
        .map(problem -> StoredMessages.partsOf(problem).statement())
        .toList();
  }

  /**
   * Reports a rule that matches the request but lost a conflict. That breaks the chain if no other
   * rule takes the request, or if the rule is in the namespace given with -n.
   */
  private Optional<ChainLink> rejectedRule(Optional<Route> winner) {
    Comparator<Route> precedence = precedence();
    for (Route route : matching) {
      boolean own =
          context.scope() == DiagnosisContext.Scope.ONE && context.isInScope(route.table());
      if (winner
          .filter(won -> won.table().equals(route.table()) || precedence.compare(route, won) > 0)
          .isPresent()) {
        continue;
      }
      Optional<ChainLink> fault = conflictOf(route).map(problem -> ChainLink.broken(NAME, problem));
      if (fault.isPresent()) {
        boolean breaks = winner.map(won -> own && !context.isInScope(won.table())).orElse(true);
        return breaks ? fault : fault.map(ChainLink::asWarning);
      }
    }
    return Optional.empty();
  }

  private Optional<Problem> conflictOf(Route route) {
    String host = route.host().describe() + " ";
    return loadBalancer.problems(route.table()).stream()
        .filter(
            problem ->
                problem.has(Reason.PATH_TAKEN)
                    ? problem.message().contains(": " + route.match() + " of " + host)
                    : (problem.has(Reason.HOST_TAKEN) || problem.has(Reason.HOST_NOT_ALLOWED))
                        && problem.message().contains(host))
        .findFirst();
  }

  /** A rule has a route for each of its methods, and those of the winner's rule are no rivals. */
  private List<String> losers(Route winner) {
    Stream<Route> rivals =
        forPath.stream()
            .filter(
                route ->
                    !route.table().equals(winner.table())
                        || !loadBalancer.rule(route).equals(loadBalancer.rule(winner)));
    Stream<String> beaten =
        matching.stream()
            .filter(route -> !route.equals(winner))
            .map(route -> "beats " + describe(route) + ": " + whyBeaten(route, winner));
    return Wording.few(Stream.concat(skipped(rivals).stream(), beaten).toList());
  }

  private List<String> skipped(Stream<Route> routes) {
    return routes
        .filter(route -> !matching.contains(route))
        .map(
            route ->
                "skips " + describe(route) + ": the request lacks " + Wording.join(unmet(route)))
        .toList();
  }

  private List<RequestCondition> unmet(Route route) {
    return route.match().conditions().stream()
        .filter(condition -> !holds(() -> condition.isMetBy(http)))
        .toList();
  }

  /** The router stops at the winner, so a costly pattern further on does not refuse the request. */
  private static boolean holds(BooleanSupplier test) {
    try {
      return test.getAsBoolean();
    } catch (Regex.TooCostly e) {
      return false;
    }
  }

  private String whyBeaten(Route loser, Route winner) {
    if (loadBalancer.members().stream()
        .noneMatch(
            member -> member.key().equals(loser.table()) && member.held().contains(loser.host()))) {
      return "it does not hold the host";
    }
    if (rank(loser) > rank(winner)) {
      return "its host is less specific";
    }
    if (RequestMatch.PRECEDENCE.compare(loser.match(), winner.match()) == 0) {
      return loser.yields() ? "Portico cannot match as it asks" : "its Ingress is younger";
    }
    return whyOutranked(loser.match(), winner.match());
  }

  private static String whyOutranked(RequestMatch loser, RequestMatch winner) {
    if (loser.priority() < winner.priority()) {
      return "its priority is lower";
    }
    if (loser.path().equals(winner.path())) {
      return loser.conditions().isEmpty() ? "it has no conditions" : "its conditions rank lower";
    }
    if (loser.path().equals(PathMatch.FALLBACK)) {
      return "that gets only what no path matches";
    }
    return loser.path().path().stem().length() < winner.path().path().stem().length()
        ? "its path is shorter"
        : "its match is less exact";
  }

  private List<String> protections(Route route) {
    List<String> lines = new ArrayList<>();
    if (access.restrictsClients(route)) {
      lines.add("admits only " + Wording.join(route.filters().sourceRanges()));
    }
    if (access.redirect(route).isPresent() && access.refusal(route).isEmpty()) {
      lines.add("redirects to https, from where the chain goes on");
    }
    return lines;
  }

  private Stream<Route> routes(List<Host> hosts) {
    return loadBalancer.members().stream()
        .flatMap(
            member ->
                hosts.stream()
                    .flatMap(host -> member.routes().getOrDefault(host, List.of()).stream()));
  }

  private Comparator<Route> precedence() {
    return Comparator.comparingInt(this::rank).thenComparing(Route::match, RequestMatch.PRECEDENCE);
  }

  private int rank(Route route) {
    return url.candidates().indexOf(route.host());
  }

  static String describe(Route route) {
    return route.match()
        + " of "
        + (route.host().isAny() ? "any host" : route.host())
        + " (Ingress "
        + route.table()
        + ")";
  }
}

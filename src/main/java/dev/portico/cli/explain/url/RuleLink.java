package dev.portico.cli.explain.url;

import dev.portico.api.LoadBalancerSpec;
import dev.portico.cli.diagnosis.DiagnosisContext;
import dev.portico.cli.diagnosis.LoadBalancerView;
import dev.portico.cli.explain.backend.BackendLinks;
import dev.portico.cli.report.BackendShare;
import dev.portico.cli.report.ChainLink;
import dev.portico.cli.report.StoredMessages;
import dev.portico.cli.report.Wording;
import dev.portico.problem.Reason;
import dev.portico.routing.BackendProfile;
import dev.portico.routing.ParsedRouteTable;
import dev.portico.routing.PathMatch;
import dev.portico.routing.Regex;
import dev.portico.routing.RequestMatch;
import dev.portico.routing.Route;
import dev.portico.routing.RouteTarget;
import dev.portico.routing.WeightedTarget;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** The rule that wins a request, or why none does. */
final class RuleLink {
  static final String NAME = "rule";

  private static final String MATCHED_RULE = "the request goes by ";

  /**
   * Where the request goes.
   *
   * @param links the rule's link, and the Service's if that is why there is no backend
   * @param status what the load balancer answers itself
   * @param standby what answers if none of the backends has an endpoint
   */
  record Result(
      List<ChainLink> links,
      Optional<Integer> status,
      List<BackendShare> backends,
      Optional<BackendShare> standby) {

    Result(List<ChainLink> links, Optional<Integer> status, List<BackendShare> backends) {
      this(links, status, backends, Optional.empty());
    }
  }

  private final DiagnosisContext context;
  private final VisibleRoutes visible;
  private final LoadBalancerView loadBalancer;

  private final RequestUrl url;
  private final ProxyResponses responses;
  private final AccessChecks access;
  private final ExplainRequest request;
  private final RivalRules rivals;

  RuleLink(
      DiagnosisContext context,
      VisibleRoutes visible,
      LoadBalancerView loadBalancer,
      ExplainRequest request) {
    this.context = context;
    this.visible = visible;
    this.loadBalancer = loadBalancer;

    url = request.routedUrl();
    this.request = request;
    responses = ProxyResponses.of(loadBalancer);
    access = new AccessChecks(loadBalancer, visible, request);
    rivals = new RivalRules(context, loadBalancer, request);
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
    return RouteOutcome.early(winner, request, access, responses.cloud())
        .map(outcome -> served(winner, outcome))
        .or(() -> access.refusalByOverlappingRule(Optional.of(winner)))
        .orElseGet(
            () -> served(winner, RouteOutcome.of(winner, request, access, responses.cloud())));
  }

  /** For a request that no rule matches. The caller supplies the link for an unknown host. */
  Result unmatched(Supplier<ChainLink> unknownHost) {
    Route rest = restOfHost().orElse(null);
    if (rest == null) {
      return access
          .refusalByOverlappingRule(Optional.empty())
          .orElseGet(() -> toDefault(unknownHost));
    }
    return RouteOutcome.early(rest, request, access, false)
        .map(outcome -> byHost(rest, outcome, unknownHost))
        .or(() -> access.refusalByOverlappingRule(Optional.empty()))
        .orElseGet(() -> byHost(rest, RouteOutcome.of(rest, request, access, false), unknownHost));
  }

  /**
   * A route for the paths that the host has no rule for, which has the filters of the whole host.
   */
  private Optional<Route> restOfHost() {
    return loadBalancer.router().consulted(url.host()).stream()
        .filter(host -> !responses.cloud() && loadBalancer.router().fallback().endsAt(host.host()))
        .findFirst()
        .flatMap(
            host ->
                loadBalancer.members().stream()
                    .filter(member -> member.held().contains(host.host()) && !member.canary())
                    .min(
                        Comparator.comparing(
                            member ->
                                member
                                    .policy()
                                    .filter(policy -> !policy.filters().all().isEmpty())
                                    .isEmpty()))
                    .map(
                        member ->
                            new Route(
                                member.key(),
                                "",
                                host.host(),
                                Route.DEFAULT_LISTENERS,
                                RequestMatch.of(PathMatch.FALLBACK),
                                host.filters(),
                                WeightedTarget.UNAVAILABLE,
                                Optional.empty(),
                                false,
                                Optional.empty())));
  }

  private Result byHost(Route rest, RouteOutcome outcome, Supplier<ChainLink> unknownHost) {
    if (outcome.forwards() && outcome.fault().isEmpty()) {
      Result result = toDefault(unknownHost);
      List<ChainLink> links = new ArrayList<>(result.links());
      links.set(0, links.get(0).with(outcome.lines()));
      outcome.auth().ifPresent(link -> links.add(1, link));
      return new Result(links, outcome.status().or(result::status), result.backends());
    }
    ChainLink rule =
        outcome
            .fault()
            .orElse(
                ChainLink.ok(
                    NAME,
                    "None matches, and a setting for the whole host answers (Ingress "
                        + rest.table()
                        + ")"));
    return new Result(List.of(rule.with(outcome.lines())), outcome.status(), List.of());
  }

  private Result served(Route winner, RouteOutcome outcome) {
    CanaryChoice choice = CanaryChoice.of(winner, request.http(), context, loadBalancer);
    List<String> details = new ArrayList<>(origin(winner));
    details.addAll(outcome.lines());
    if (outcome.forwards() && outcome.fault().isEmpty()) {
      details.addAll(choice.lines());
    }
    details.addAll(rivals.losers(winner));
    ChainLink rule =
        outcome
            .fault()
            .map(fault -> withRemedy(fault, winner))
            .or(() -> rivals.rejectedRule(Optional.of(winner)))
            .map(fault -> fault.with(List.of(MATCHED_RULE + describe(winner))))
            .orElseGet(() -> ChainLink.ok(NAME, describe(winner)))
            .with(details);
    if (responses.cloud() && access.refusesHttp(winner)) {
      // Nothing listens on port 80.
      return new Result(List.of(rule), Optional.empty(), List.of());
    }
    List<ChainLink> links = new ArrayList<>(List.of(rule));
    outcome.auth().ifPresent(links::add);
    if (!outcome.forwards()) {
      return new Result(links, outcome.status(), List.of());
    }
    links.addAll(choice.warnings());
    Optional<BackendShare> standby = loadBalancer.standby(winner);
    if (choice.backends().isEmpty()) {
      ChainLink closed = ClosedRoute.link(winner, loadBalancer, visible);
      if (closed.name().equals(NAME) && rule.state() == ChainLink.State.OK) {
        links.set(0, closed.with(List.of(MATCHED_RULE + describe(winner))).with(details));
      } else {
        links.add(closed);
      }
    }
    boolean unavailable = choice.backends().isEmpty() && standby.isEmpty();
    return new Result(
        links,
        outcome
            .status()
            .or(() -> Optional.of(responses.unavailable()).filter(unused -> unavailable)),
        choice.backends(),
        standby);
  }

  private ChainLink withRemedy(ChainLink fault, Route route) {
    return FilterEffects.BODY_TOO_LARGE.equals(fault.reason())
        ? ChainLink.broken(
            NAME,
            FilterEffects.BODY_TOO_LARGE,
            fault.summary(),
            new SettingRemedies(visible, route.table()).bodyLimit())
        : fault;
  }

  private List<String> origin(Route route) {
    return Stream.of(
            Optional.of("from " + route.origin()).filter(unused -> !route.origin().isEmpty()),
            loadBalancer
                .aliasOf(route.host())
                .map(main -> route.host() + " is an alias of " + main),
            rivals
                .patternsAskedBy(route.host())
                .map(
                    table ->
                        "each path of the host is a pattern in any case, as Ingress "
                            + table
                            + " asks"))
        .flatMap(Optional::stream)
        .toList();
  }

  private Result toDefault(Supplier<ChainLink> unknownHost) {
    Optional<ChainLink> rejectedRule = rivals.rejectedRule(Optional.empty());
    if (loadBalancer.spec().map(LoadBalancerSpec::defaultBackend).isPresent()) {
      ChainLink rule =
          rejectedRule
              .orElseGet(
                  () -> ChainLink.ok(NAME, "None matches, so the class's default backend gets it"))
              .with(Wording.few(rivals.skipped()));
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
            .or(this::loneCanary)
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
    List<String> skipped = rivals.skippedInService();
    ChainLink link =
        ChainLink.broken(
            NAME,
            "ConditionNotMet",
            "The request meets the conditions of no rule for " + url.path() + ".",
            "Give its method with -X and its headers with -H, or add a rule without conditions.");
    return Optional.of(link.with(Wording.few(skipped))).filter(unused -> !skipped.isEmpty());
  }

  private Optional<ChainLink> loneCanary() {
    return loadBalancer.members().stream()
        .filter(ParsedRouteTable::canary)
        .flatMap(
            member ->
                url.candidates().stream()
                    .flatMap(host -> member.routes().getOrDefault(host, List.of()).stream()))
        .filter(route -> route.path().matches(url.path()))
        .flatMap(route -> loadBalancer.problems(route.table()).stream())
        .filter(problem -> problem.has(Reason.NO_MAIN_ROUTE))
        .findFirst()
        .map(problem -> ChainLink.broken(NAME, problem));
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
              rivals
                  .matching()
                  .forEach(
                      route ->
                          details.add(
                              describe(route) + " would match, but the host is chosen first"));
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
        .filter(pin -> !rivals.matching().isEmpty())
        .map(
            pin ->
                ChainLink.broken(
                    NAME,
                    "UnknownHost",
                    "Domain "
                        + pin.domain()
                        + " is pinned, so "
                        + describe(rivals.matching().get(0))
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

  static String describe(Route route) {
    return route.match()
        + " of "
        + (route.host().isAny() ? "any host" : route.host())
        + " (Ingress "
        + route.table()
        + ")";
  }
}

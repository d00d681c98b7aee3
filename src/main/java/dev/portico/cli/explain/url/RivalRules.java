package dev.portico.cli.explain.url;

import static java.util.Objects.requireNonNull;

import dev.portico.cli.diagnosis.DiagnosisContext;
import dev.portico.cli.diagnosis.LoadBalancerView;
import dev.portico.cli.report.ChainLink;
import dev.portico.cli.report.Wording;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Problem;
import dev.portico.problem.Reason;
import dev.portico.routing.Host;
import dev.portico.routing.HttpRequest;
import dev.portico.routing.ParsedRouteTable;
import dev.portico.routing.PathMatch;
import dev.portico.routing.PatternPaths;
import dev.portico.routing.Regex;
import dev.portico.routing.RequestCondition;
import dev.portico.routing.RequestMatch;
import dev.portico.routing.Route;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;

/** The rules that a request could have gone by, and why it does not. */
final class RivalRules {

  private final DiagnosisContext context;
  private final LoadBalancerView loadBalancer;
  private final RequestUrl url;
  private final HttpRequest http;

  /** From each rule as its host matches it, to the rule as it was written. */
  private final Map<Route, Route> written = new LinkedHashMap<>();

  /** The rules for the request's host and path, best first, whatever their conditions. */
  private final List<Route> forPath;

  /** Those of them whose conditions it meets. */
  private final List<Route> matching;

  RivalRules(DiagnosisContext context, LoadBalancerView loadBalancer, ExplainRequest request) {
    this.context = context;
    this.loadBalancer = loadBalancer;
    url = request.routedUrl();
    http = request.http();
    url.candidates().forEach(this::addRulesOf);
    forPath =
        written.keySet().stream()
            .filter(route -> route.listeners().contains(http.listener()))
            .filter(route -> holds(() -> route.path().matches(url.path())))
            .sorted(precedence())
            .toList();
    matching = forPath.stream().filter(route -> unmet(route).isEmpty()).toList();
  }

  List<Route> matching() {
    return matching;
  }

  /** A line for each rule of the path whose conditions the request does not meet. */
  List<String> skipped() {
    return skipped(forPath.stream());
  }

  /** Likewise, for those that are served on a host which the request is matched against. */
  List<String> skippedInService() {
    List<Route> served =
        loadBalancer.router().consulted(url.host()).stream()
            .flatMap(host -> host.routes().stream())
            .toList();
    return skipped(
        forPath.stream().filter(route -> served.stream().anyMatch(each -> isSame(each, route))));
  }

  /** The Ingress that has made each path of the host a pattern. */
  Optional<ObjectKey> patternsAskedBy(Host host) {
    Host source = loadBalancer.aliasOf(host).orElse(host);
    return loadBalancer.members().stream()
        .filter(member -> !member.canary() && member.held().contains(source))
        .filter(
            member ->
                member
                    .policy()
                    .filter(policy -> policy.patternPaths() && policy.hosts().contains(source))
                    .isPresent())
        .map(ParsedRouteTable::key)
        .findFirst();
  }

  /** A canary's rules are no rivals, and nor are those that give way to any other. */
  private void addRulesOf(Host host) {
    Host source = loadBalancer.aliasOf(host).orElse(host);
    boolean patterns = patternsAskedBy(host).isPresent();
    loadBalancer.members().stream()
        .filter(member -> !member.canary())
        .flatMap(member -> member.routes().getOrDefault(source, List.of()).stream())
        .filter(route -> !loadBalancer.rule(route).isImplied())
        .forEach(
            route ->
                written.put(
                    route.at(host, patterns ? PatternPaths.convert(route.match()) : route.match()),
                    route));
  }

  /** A route that is served has its host's filters too, and so does not equal its table's. */
  private static boolean isSame(Route one, Route other) {
    return one.table().equals(other.table())
        && one.origin().equals(other.origin())
        && one.host().equals(other.host())
        && one.match().equals(other.match());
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
  List<String> losers(Route winner) {
    Stream<Route> rivals =
        forPath.stream()
            .filter(
                route ->
                    !route.table().equals(winner.table())
                        || !loadBalancer.rule(route).equals(loadBalancer.rule(winner)));
    Stream<String> beaten =
        matching.stream()
            .filter(route -> !isSame(route, winner))
            .map(route -> "beats " + RuleLink.describe(route) + ": " + whyBeaten(route, winner));
    return Wording.few(Stream.concat(skipped(rivals).stream(), beaten).toList());
  }

  private List<String> skipped(Stream<Route> routes) {
    return routes
        .filter(route -> !matching.contains(route))
        .map(
            route ->
                "skips "
                    + RuleLink.describe(route)
                    + ": the request lacks "
                    + Wording.join(unmet(route)))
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
            member ->
                member.key().equals(loser.table())
                    && member.held().contains(requireNonNull(written.get(loser)).host()))) {
      return "it does not hold the host";
    }
    if (rank(loser) > rank(winner)) {
      return "its host is less specific";
    }
    if (RequestMatch.PRECEDENCE.compare(loser.match(), winner.match()) == 0) {
      return loser.yields() ? "Portico cannot match as it asks" : "its Ingress is younger";
    }
    if (loser.match().priority() < winner.match().priority()
        && loser.path().pattern().isPresent()
        && winner.match().priority() < PatternPaths.AHEAD
        && patternsAskedBy(winner.host()).isPresent()) {
      return "its pattern is shorter";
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

  private Comparator<Route> precedence() {
    return Comparator.comparingInt(this::rank).thenComparing(Route::match, RequestMatch.PRECEDENCE);
  }

  private int rank(Route route) {
    return url.candidates().indexOf(route.host());
  }

  /**
   * Reports a rule that matches the request but lost a conflict. That breaks the chain if no other
   * rule takes the request, or if the rule is in the namespace given with -n.
   */
  Optional<ChainLink> rejectedRule(Optional<Route> winner) {
    Comparator<Route> precedence = precedence();
    for (Route route : matching) {
      boolean own =
          context.scope() == DiagnosisContext.Scope.ONE && context.isInScope(route.table());
      if (winner
          .filter(won -> won.table().equals(route.table()) || precedence.compare(route, won) > 0)
          .isPresent()) {
        continue;
      }
      Optional<ChainLink> fault =
          conflictOf(requireNonNull(written.get(route)))
              .map(problem -> ChainLink.broken(RuleLink.NAME, problem));
      if (fault.isPresent()) {
        boolean breaks = winner.map(won -> own && !context.isInScope(won.table())).orElse(true);
        return breaks ? fault : fault.map(ChainLink::asWarning);
      }
    }
    return Optional.empty();
  }
}

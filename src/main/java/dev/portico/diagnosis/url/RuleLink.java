package dev.portico.diagnosis.url;

import dev.portico.api.LoadBalancerSpec;
import dev.portico.api.Problem;
import dev.portico.api.ProblemText;
import dev.portico.api.Reason;
import dev.portico.api.RouteTableSpec;
import dev.portico.diagnosis.Front;
import dev.portico.diagnosis.Viewpoint;
import dev.portico.diagnosis.Words;
import dev.portico.diagnosis.backend.BackendLinks;
import dev.portico.report.Link;
import dev.portico.report.ServedBackend;
import dev.portico.routing.Cidr;
import dev.portico.routing.Host;
import dev.portico.routing.PathMatch;
import dev.portico.routing.Policy;
import dev.portico.routing.Route;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** The rule that wins a request, those that it beats, and what it does with the request. */
final class RuleLink {
  static final String NAME = "rule";

  private static final String GOES_BY = "the request goes by ";

  /**
   * Where the request goes.
   *
   * @param links the rule's, and the Service's if that is why the route is closed
   * @param status what the load balancer answers itself
   */
  record Result(List<Link> links, Optional<Integer> status, Optional<ServedBackend> backend) {}

  private final Viewpoint view;
  private final Routing routing;
  private final Front front;
  private final Question question;
  private final Url url;
  private final OwnAnswers answers;
  private final List<Route> matching;

  RuleLink(Viewpoint view, Routing routing, Front front, Question question) {
    this.view = view;
    this.routing = routing;
    this.front = front;
    this.question = question;
    this.url = question.url();
    answers = OwnAnswers.of(front);
    matching =
        routes(url.candidates())
            .filter(route -> route.match().matches(url.path()))
            .sorted(precedence())
            .toList();
  }

  Result won(Route winner) {
    Optional<ServedBackend> backend = front.backend(winner);
    Optional<Link> refusal = httpRefusal(winner).or(() -> sourceRefusal(winner));
    Optional<Integer> status = refusal.map(unused -> 403).or(() -> redirect(winner));
    List<String> details = new ArrayList<>(effects(winner));
    details.addAll(
        Words.few(
            matching.stream()
                .filter(route -> !route.equals(winner))
                .map(route -> "beats " + describe(route) + ": " + whyBeaten(route, winner))
                .toList()));
    Link rule =
        refusal
            .or(() -> displaced(Optional.of(winner)))
            .map(fault -> fault.with(List.of(GOES_BY + describe(winner))))
            .orElseGet(() -> Link.ok(NAME, describe(winner)))
            .with(details);
    if (answers.cloud() && httpRefusal(winner).isPresent()) {
      // Nothing listens on port 80.
      return new Result(List.of(rule), Optional.empty(), Optional.empty());
    }
    if (backend.isPresent()) {
      return new Result(List.of(rule), status, backend);
    }
    Link closed = ClosedRoute.link(winner, front, routing);
    return new Result(
        closed.name().equals(NAME) && rule.state() == Link.State.OK
            ? List.of(closed.with(List.of(GOES_BY + describe(winner))).with(details))
            : List.of(rule, closed),
        status.or(() -> Optional.of(answers.unavailable())),
        backend);
  }

  /** The link for a host that no Ingress names is the caller's. */
  Result unmatched(Supplier<Link> unknownHost) {
    Optional<Link> displaced = displaced(Optional.empty());
    if (front.spec().map(LoadBalancerSpec::defaultBackend).isPresent()) {
      Link rule =
          displaced.orElseGet(
              () -> Link.ok(NAME, "None matches, so the class's default backend gets it"));
      return front.defaultBackend().isPresent()
          ? new Result(List.of(rule), Optional.empty(), front.defaultBackend())
          : new Result(
              List.of(
                  rule,
                  Link.broken(
                      BackendLinks.SERVICE,
                      "DefaultBackendUnavailable",
                      "The class's default backend cannot be used.",
                      "Run `portico status` for the class's problem.")),
              Optional.of(answers.unavailable()),
              Optional.empty());
    }
    Link rule = displaced.or(this::noPath).orElseGet(unknownHost);
    return new Result(
        List.of(rule),
        Optional.of(answers.unmatched()).filter(unused -> front.spec().isPresent()),
        Optional.empty());
  }

  private Optional<Link> noPath() {
    return url.candidates().stream()
        .flatMap(host -> Stream.ofNullable(front.router().hosts().get(host)))
        .filter(host -> !host.routes().isEmpty())
        .findFirst()
        .map(
            host -> {
              List<String> details =
                  new ArrayList<>(
                      host.routes().stream().map(route -> "it has " + describe(route)).toList());
              matching.forEach(
                  route ->
                      details.add(describe(route) + " would match, but the host is chosen first"));
              return Link.broken(
                      NAME,
                      "NoMatchingPath",
                      "No rule of " + host.host().describe() + " matches " + url.path() + ".",
                      "Add a path for it, or a default backend.")
                  .with(Words.few(details))
                  .with(Words.few(invalidPaths()));
            });
  }

  private List<String> invalidPaths() {
    return front.holders(url.host()).stream()
        .flatMap(table -> front.problems(table).stream())
        .filter(problem -> problem.has(Reason.INVALID_PATH))
        .map(problem -> ProblemText.of(problem.message()).statement())
        .toList();
  }

  /**
   * A rule that asks for this very request and is refused. That breaks the chain if nothing else
   * takes the request, or if it is the rule of the namespace that the user asks about.
   */
  private Optional<Link> displaced(Optional<Route> winner) {
    Comparator<Route> precedence = precedence();
    for (Route route : matching) {
      boolean own = view.scope() == Viewpoint.Scope.ONE && view.asksAbout(route.table());
      if (winner
          .filter(won -> won.table().equals(route.table()) || precedence.compare(route, won) > 0)
          .isPresent()) {
        continue;
      }
      Optional<Link> fault = lost(route).map(problem -> Link.broken(NAME, problem));
      if (fault.isPresent()) {
        boolean breaks = winner.map(won -> own && !view.asksAbout(won.table())).orElse(true);
        return breaks ? fault : fault.map(Link::asWarning);
      }
    }
    return Optional.empty();
  }

  private Optional<Problem> lost(Route route) {
    String host = route.host().describe() + " ";
    return front.problems(route.table()).stream()
        .filter(
            problem ->
                problem.has(Reason.PATH_TAKEN)
                    ? problem.message().contains(route.match() + " of " + host)
                    : (problem.has(Reason.HOST_TAKEN) || problem.has(Reason.HOST_NOT_ALLOWED))
                        && problem.message().contains(host))
        .findFirst();
  }

  private String whyBeaten(Route loser, Route winner) {
    if (front.members().stream()
        .noneMatch(
            member -> member.key().equals(loser.table()) && member.held().contains(loser.host()))) {
      return "it does not hold the host";
    }
    if (rank(loser) > rank(winner)) {
      return "its host is less specific";
    }
    if (loser.match().equals(winner.match())) {
      return "its Ingress is younger";
    }
    if (loser.match().equals(PathMatch.FALLBACK)) {
      return "that gets only what no path matches";
    }
    return loser.match().path().stem().length() < winner.match().path().stem().length()
        ? "its path is shorter"
        : "its match is less exact";
  }

  private Optional<Link> httpRefusal(Route route) {
    return Optional.of(
            Link.broken(
                NAME,
                "HttpRefused",
                "Ingress " + route.table() + " has plain HTTP turned off.",
                "Use https, or remove its annotation kubernetes.io/ingress.allow-http."))
        .filter(unused -> applies(RouteTableSpec.PlainHttp.REFUSE, route));
  }

  private Optional<Link> sourceRefusal(Route route) {
    List<Cidr> ranges = route.policy().sourceRanges();
    return question
        .client()
        .filter(
            client ->
                !ranges.isEmpty() && ranges.stream().noneMatch(range -> range.contains(client)))
        .map(
            client ->
                Link.broken(
                    NAME,
                    "SourceNotAllowed",
                    "Ingress " + route.table() + " does not admit " + client.getHostAddress() + ".",
                    "Add it to the annotation portico.dev/source-ranges."));
  }

  private Optional<Integer> redirect(Route route) {
    return Optional.of(route.policy().redirectCode())
        .filter(unused -> applies(RouteTableSpec.PlainHttp.REDIRECT, route));
  }

  private boolean applies(RouteTableSpec.PlainHttp treatment, Route route) {
    return !url.secure() && route.policy().plainHttp() == treatment && !isSparedChallenge(route);
  }

  /** HAProxy goes by the request. The cloud spares only routes, and only from its redirect. */
  private boolean isSparedChallenge(Route route) {
    return answers.cloud()
        ? route.policy().plainHttp() == RouteTableSpec.PlainHttp.REDIRECT
            && (route.match().path().stem() + "/").startsWith(Policy.ACME_CHALLENGES)
        : url.path().startsWith(Policy.ACME_CHALLENGES);
  }

  private List<String> effects(Route route) {
    Policy policy = route.policy();
    List<String> effects = new ArrayList<>();
    redirect(route)
        .ifPresent(code -> effects.add("redirects to https, from where the chain goes on"));
    if (!policy.sourceRanges().isEmpty()) {
      effects.add("admits only " + Words.join(policy.sourceRanges()));
    }
    policy
        .rewritePrefix()
        .ifPresent(
            prefix ->
                effects.add(
                    "the backend is asked for " + route.match().rewrite(url.path(), prefix)));
    return effects;
  }

  private Stream<Route> routes(List<Host> hosts) {
    return front.members().stream()
        .flatMap(
            member ->
                hosts.stream()
                    .flatMap(host -> member.routes().getOrDefault(host, List.of()).stream()));
  }

  private Comparator<Route> precedence() {
    return Comparator.comparingInt(this::rank).thenComparing(Route::match);
  }

  private int rank(Route route) {
    return url.candidates().indexOf(route.host());
  }

  private static String describe(Route route) {
    return route.match()
        + " of "
        + (route.host().isAny() ? "any host" : route.host())
        + " (Ingress "
        + route.table()
        + ")";
  }
}

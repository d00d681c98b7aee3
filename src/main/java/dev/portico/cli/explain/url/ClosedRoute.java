package dev.portico.cli.explain.url;

import dev.portico.cli.diagnosis.LoadBalancerView;
import dev.portico.cli.explain.backend.BackendLinks;
import dev.portico.cli.report.ChainLink;
import dev.portico.cli.report.Wording;
import dev.portico.operator.ingress.annotations.OwnAnnotations;
import dev.portico.problem.ConditionTypes;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Problem;
import dev.portico.problem.Reason;
import dev.portico.routing.Route;
import java.util.Comparator;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Finds the problem that leaves a route without a backend. */
final class ClosedRoute {
  private ClosedRoute() {}

  /** A table may have several problems of one reason, each about another route. */
  static ChainLink link(Route route, LoadBalancerView loadBalancer, VisibleRoutes visible) {
    String reason = loadBalancer.unavailable(route).orElse(Reason.PROTECTION_NOT_ENFORCED.code());
    Optional<IngressPaths.SpecPath> specPath =
        visible.ingress(route.table()).flatMap(ingress -> IngressPaths.at(route.origin(), ingress));
    Predicate<Problem> aboutPath =
        problem -> problem.message().contains(", " + route.origin() + ".");
    Optional<String> subject =
        specPath.map(path -> "Service " + route.table().sibling(path.service()) + ",");
    Predicate<Problem> aboutService =
        problem -> subject.filter(problem.message()::startsWith).isPresent();
    String remedy = remedy(route.table(), loadBalancer);
    return Stream.concat(Stream.of(route.table()), route.closedBy().stream())
        .flatMap(table -> loadBalancer.problems(table).stream())
        .filter(problem -> problem.reason().equals(reason))
        .min(
            Comparator.comparing(aboutPath.negate()::test)
                .thenComparing(aboutService.negate()::test))
        .map(problem -> ChainLink.broken(linkName(problem), problem))
        .orElse(ChainLink.broken(BackendLinks.SERVICE, reason, "The route is closed.", remedy));
  }

  /** For the weighted backend at that index, which has no Service to send to. */
  static ChainLink ofShare(
      ObjectKey table, int index, LoadBalancerView loadBalancer, VisibleRoutes visible) {
    // A RouteTable does not keep the name of a Service that is missing.
    String subject =
        visible.ingress(table).stream()
            .flatMap(ingress -> OwnAnnotations.weightsOf(ingress).stream())
            .filter(each -> each.weight() > 0)
            .skip(index)
            .findFirst()
            .map(each -> "Service " + table.sibling(each.service()) + " ")
            .orElse("");
    return loadBalancer
        .weightProblems(table)
        .filter(problem -> problem.message().contains(subject))
        .findFirst()
        .map(problem -> ChainLink.broken(BackendLinks.SERVICE, problem))
        .orElseGet(
            () ->
                ChainLink.broken(
                    BackendLinks.SERVICE,
                    "BackendUnavailable",
                    (subject.isEmpty() ? "A backend " : subject) + "cannot be used.",
                    remedy(table, loadBalancer)));
  }

  static String remedy(ObjectKey table, LoadBalancerView loadBalancer) {
    return "Read " + Wording.kubectl("describe ingress", loadBalancer.table(table)) + ".";
  }

  private static String linkName(Problem problem) {
    boolean ofBackend = problem.condition().equals(ConditionTypes.BACKENDS_RESOLVED);
    return ofBackend ? BackendLinks.SERVICE : RuleLink.NAME;
  }
}

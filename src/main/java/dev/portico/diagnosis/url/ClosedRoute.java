package dev.portico.diagnosis.url;

import static java.util.Objects.requireNonNullElse;

import dev.portico.api.Problem;
import dev.portico.api.Reason;
import dev.portico.diagnosis.Front;
import dev.portico.diagnosis.Words;
import dev.portico.diagnosis.backend.BackendLinks;
import dev.portico.report.Link;
import dev.portico.routing.Route;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/** Finds the problem that leaves a route without a backend. */
final class ClosedRoute {
  private ClosedRoute() {}

  /** A table may have several problems of one reason, each about another route. */
  static Link link(Route route, Front front, Routing routing) {
    String reason =
        requireNonNullElse(front.rule(route).unavailable(), Reason.PROTECTION_NOT_ENFORCED.code());
    Optional<IngressPaths.Written> written =
        routing.ingress(route.table()).flatMap(ingress -> IngressPaths.behind(route, ingress));
    Predicate<Problem> aboutPath =
        problem ->
            written
                .filter(path -> problem.message().contains(", " + path.field() + "."))
                .isPresent();
    Predicate<Problem> aboutService =
        problem ->
            written
                .filter(
                    path ->
                        problem
                            .message()
                            .startsWith("Service " + route.table().sibling(path.service()) + ","))
                .isPresent();
    return front.problems(route.table()).stream()
        .filter(problem -> problem.reason().equals(reason))
        .min(
            Comparator.comparing(aboutPath.negate()::test)
                .thenComparing(aboutService.negate()::test))
        .map(
            problem ->
                Link.broken(
                    Problem.about(Reason.Topic.BACKENDS, List.of(problem)).isEmpty()
                        ? RuleLink.NAME
                        : BackendLinks.SERVICE,
                    problem))
        .orElseGet(
            () ->
                Link.broken(
                    BackendLinks.SERVICE,
                    reason,
                    "The route is closed.",
                    "Read " + Words.kubectl("describe ingress", front.table(route.table())) + "."));
  }
}

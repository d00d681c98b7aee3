package dev.portico.operator.ingress.translate;

import dev.portico.operator.ingress.translate.AnnotationRule.Effect;
import dev.portico.problem.Problem;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The settings that keep an Ingress, or one of its routes, from being served as it is written. */
record RouteRestrictions(List<Refusal> all) {
  static final RouteRestrictions NONE = new RouteRestrictions(List.of());

  /** What a setting does to the routes, with the error that says so. */
  record Refusal(Effect effect, Problem problem) {}

  static RouteRestrictions of(Effect effect, List<Problem> problems) {
    return new RouteRestrictions(problems.stream().map(each -> new Refusal(effect, each)).toList());
  }

  RouteRestrictions and(RouteRestrictions more) {
    return new RouteRestrictions(Stream.concat(all.stream(), more.all.stream()).toList());
  }

  Optional<Problem> first(Effect... effects) {
    return all.stream()
        .filter(each -> List.of(effects).contains(each.effect()))
        .map(Refusal::problem)
        .findFirst();
  }

  boolean has(Effect... effects) {
    return first(effects).isPresent();
  }

  Optional<Problem> protection() {
    return first(Effect.PROTECTS_HOST, Effect.PROTECTS_PATH);
  }

  /** Why the route answers 503 in place of its backend. */
  Optional<Problem> closure() {
    return protection().or(() -> first(Effect.CHANGES_DESTINATION));
  }
}

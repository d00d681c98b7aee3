package dev.portico.operator.ingress.annotations;

import dev.portico.api.RouteFilter;
import dev.portico.operator.ingress.annotations.OwnAnnotation.IfInvalid;
import dev.portico.problem.ObjectField;
import dev.portico.problem.Parsed;
import dev.portico.problem.Problem;
import dev.portico.problem.Reason;
import dev.portico.routing.Feature;
import dev.portico.routing.FilterParser;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The filters that one dialect's annotations come to, and what is wrong with those. */
public final class RequestedFilters {
  /** A problem, and what it costs the routes. */
  public record Fault(IfInvalid cost, Problem problem) {}

  private final List<RouteFilter> forRoutes = new ArrayList<>();
  private final List<RouteFilter> forHosts = new ArrayList<>();
  private final List<Fault> faults = new ArrayList<>();
  private final List<Problem> problems = new ArrayList<>();
  private final Map<Feature, ObjectField> origins = new EnumMap<>(Feature.class);

  public List<RouteFilter> forRoutes() {
    return forRoutes;
  }

  public List<RouteFilter> forHosts() {
    return forHosts;
  }

  public List<Fault> faults() {
    return faults;
  }

  /** The faults' too. */
  public List<Problem> problems() {
    return problems;
  }

  public Optional<ObjectField> askingFor(Feature feature) {
    return Optional.ofNullable(origins.get(feature));
  }

  public void add(ObjectField field, RouteFilter filter, IfInvalid cost) {
    add(forRoutes, field, filter, cost);
  }

  public void addForHosts(ObjectField field, RouteFilter filter, IfInvalid cost) {
    add(forHosts, field, filter, cost);
  }

  /** The route model's own parser has the last word, so the pods accept what the operator does. */
  private void add(List<RouteFilter> all, ObjectField field, RouteFilter filter, IfInvalid cost) {
    List<RouteFilter> joined = FilterLists.with(all, filter);
    Parsed.all(joined, FilterParser::parse)
        .orReport(fault -> invalid(field, cost, "it " + fault, "Correct it"))
        .ifPresent(
            unused -> {
              all.clear();
              all.addAll(joined);
              Feature.of(filter).forEach(feature -> asks(feature, field));
            });
  }

  public void asks(Feature feature, ObjectField field) {
    origins.putIfAbsent(feature, field);
  }

  public void report(Problem problem) {
    problems.add(problem);
  }

  public void invalid(ObjectField field, IfInvalid cost, String fault, String remedy) {
    fault(cost, Reason.INVALID_ANNOTATION.at(field, fault + cost.consequence(), remedy));
  }

  /** For a protection whose Secret or service cannot be used. */
  public void unenforceable(ObjectField field, IfInvalid cost, String fault, String remedy) {
    fault(cost, Reason.PROTECTION_NOT_ENFORCED.at(field, fault + cost.consequence(), remedy));
  }

  public void fault(IfInvalid cost, Problem problem) {
    problems.add(problem);
    if (problem.severity() == Problem.Severity.ERROR) {
      faults.add(new Fault(cost, problem));
    }
  }
}

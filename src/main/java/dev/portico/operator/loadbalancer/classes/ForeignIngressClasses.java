package dev.portico.operator.loadbalancer.classes;

import static java.util.Objects.requireNonNullElse;

import dev.portico.api.LoadBalancerClass;
import dev.portico.api.StoredNames;
import dev.portico.problem.ObjectField;
import dev.portico.problem.Problem;
import dev.portico.problem.Reason;
import dev.portico.routing.ClusterView;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The names that LoadBalancerClasses list in spec.foreignIngressClasses. */
public final class ForeignIngressClasses {
  private ForeignIngressClasses() {}

  /** The classes that list the name, oldest first. */
  public static List<LoadBalancerClass> listing(String ingressClass, ClusterView cluster) {
    return cluster.loadBalancerClasses().stream()
        .filter(
            each ->
                each.getSpec().haproxy() != null
                    && each.getSpec().foreignIngressClasses().contains(ingressClass))
        .sorted(
            Comparator.comparing(
                    (LoadBalancerClass each) ->
                        requireNonNullElse(each.getMetadata().getCreationTimestamp(), ""))
                .thenComparing(each -> each.getMetadata().getName()))
        .toList();
  }

  /** For the names whose Ingresses another class may get. */
  static List<Problem> problems(LoadBalancerClass loadBalancerClass, ClusterView cluster) {
    List<Problem> problems = new ArrayList<>();
    List<String> names = loadBalancerClass.getSpec().foreignIngressClasses();
    for (int i = 0; i < names.size(); i++) {
      ObjectField field = ObjectField.of(loadBalancerClass, "spec.foreignIngressClasses").item(i);
      problem(loadBalancerClass, names.get(i), field, cluster).ifPresent(problems::add);
    }
    return problems;
  }

  private static Optional<Problem> problem(
      LoadBalancerClass loadBalancerClass, String name, ObjectField field, ClusterView cluster) {
    String self = loadBalancerClass.getMetadata().getName();
    if (loadBalancerClass.getSpec().haproxy() == null) {
      return Optional.of(
          Reason.NO_EFFECT.at(
              field,
              "only the haproxy provider serves other controllers' Ingresses",
              "List it in a class of that provider"));
    }
    Optional<String> parameters = parametersIfPorticos(name, cluster);
    if (parameters.isPresent()) {
      // One that refers to this class has been moved, and stays listed for the way back.
      return parameters
          .filter(other -> !other.equals(self))
          .map(
              other ->
                  Reason.NO_EFFECT.at(
                      field,
                      "IngressClass "
                          + name
                          + " is Portico's, and its Ingresses go to LoadBalancerClass "
                          + other,
                      "Name "
                          + self
                          + " in that IngressClass's spec.parameters, or take it off this list"));
    }
    return listing(name, cluster).stream()
        .map(each -> each.getMetadata().getName())
        .filter(other -> !other.equals(self))
        .findFirst()
        .map(
            other ->
                Reason.FOREIGN_CLASS_CONFLICT.at(
                    field,
                    "LoadBalancerClass "
                        + other
                        + " lists "
                        + ObjectField.quote(name)
                        + " too. Each Ingress stays where it is served, and new ones go to the"
                        + " oldest class",
                    "List it in one class only"));
  }

  private static Optional<String> parametersIfPorticos(String name, ClusterView cluster) {
    return cluster.ingressClasses().stream()
        .filter(each -> each.getMetadata().getName().equals(name))
        .flatMap(each -> Stream.ofNullable(each.getSpec()))
        .filter(spec -> StoredNames.INGRESS_CONTROLLER.equals(spec.getController()))
        .map(
            spec ->
                spec.getParameters() == null
                    ? StoredNames.DEFAULT_CLASS
                    : spec.getParameters().getName())
        .findFirst();
  }
}

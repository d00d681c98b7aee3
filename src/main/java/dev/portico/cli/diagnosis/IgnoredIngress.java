package dev.portico.cli.diagnosis;

import dev.portico.api.StoredNames;
import dev.portico.operator.ingress.translate.ClassSelection;
import dev.portico.operator.ingress.translate.IngressAdoption;
import dev.portico.operator.ingress.translate.IngressOwnership;
import dev.portico.problem.ObjectField;
import dev.portico.problem.Problem;
import dev.portico.problem.Reason;
import dev.portico.routing.ClusterView;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import io.fabric8.kubernetes.api.model.networking.v1.IngressClass;
import java.util.List;
import java.util.Optional;

/** Explains why the operator ignores an Ingress, which the operator itself never reports. */
public final class IgnoredIngress {
  private IgnoredIngress() {}

  /** Empty if the Ingress's class is Portico's, or is listed as foreign. */
  public static Optional<Problem> problem(Ingress ingress, ClusterView classes, boolean live) {
    if (IngressAdoption.of(ingress, classes) instanceof IngressOwnership.SideBySide) {
      return Optional.empty();
    }
    Optional<String> named = ClassSelection.className(ingress);
    ObjectField field =
        named.isPresent() && ingress.getSpec().getIngressClassName() == null
            ? ObjectField.annotation(ingress, ClassSelection.CLASS_ANNOTATION)
            : ObjectField.of(ingress, "spec.ingressClassName");
    Optional<IngressClass> found =
        named.isEmpty()
            ? ClassSelection.defaultClass(classes)
            : classes.ingressClasses().stream()
                .filter(each -> each.getMetadata().getName().equals(named.get()))
                .findFirst();
    List<String> ours =
        classes.ingressClasses().stream()
            .filter(ClassSelection::isOurs)
            .map(each -> each.getMetadata().getName())
            .sorted()
            .toList();
    String remedy =
        ours.isEmpty()
            ? "Create an IngressClass with the controller " + StoredNames.INGRESS_CONTROLLER
            : "Set it to " + String.join(" or ", ours);
    if (found.isPresent()) {
      return found
          .filter(each -> !ClassSelection.isOurs(each))
          .map(
              each ->
                  Reason.OTHER_CONTROLLER.at(
                      field,
                      "IngressClass "
                          + each.getMetadata().getName()
                          + " is another controller's, so Portico does not serve it",
                      remedy));
    }
    String fault =
        named
            .map(
                name ->
                    "IngressClass "
                        + ObjectField.quote(name)
                        + (live ? " does not exist" : " is not in the input"))
            .orElse(
                "it is empty, and no IngressClass "
                    + (live ? "" : "in the input ")
                    + "is the default");
    return Optional.of(
        Reason.CLASS_MISSING.at(
            field,
            fault + ", so Portico does not serve it",
            live
                ? remedy
                : "Add the class to the input, or choose with --provider haproxy or gcp"));
  }
}

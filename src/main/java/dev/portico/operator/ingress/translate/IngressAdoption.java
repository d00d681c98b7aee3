package dev.portico.operator.ingress.translate;

import dev.portico.api.RouteTable;
import dev.portico.api.StoredNames;
import dev.portico.problem.KubectlCommands;
import dev.portico.problem.ObjectField;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Problem;
import dev.portico.problem.Reason;
import dev.portico.routing.ClusterView;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import java.util.Optional;
import java.util.Set;

/**
 * The first step for every Ingress: whether Portico serves it. {@link ClassSelection} finds its
 * class, and this leaves alone what ingress-gce still holds.
 */
public final class IngressAdoption {
  private static final String FINALIZER = "networking.gke.io/ingress-finalizer";
  private static final Set<String> CLASSES =
      Set.of("gce", "gce-internal", "gce-regional-external", "gce-multi-cluster");

  private IngressAdoption() {}

  /** For an Ingress that has no table. */
  public static IngressOwnership of(Ingress ingress, ClusterView cluster) {
    return of(ingress, Optional.empty(), cluster);
  }

  /** Whose the Ingress is: by its class, unless ingress-gce holds it. */
  public static IngressOwnership of(
      Ingress ingress, Optional<RouteTable> table, ClusterView cluster) {
    IngressOwnership byClass = ClassSelection.of(ingress, table, cluster);
    Optional<String> finalizer = finalizer(ingress);
    // One that was edited over to ingress-gce is released, even if that controller was quicker.
    if (finalizer.isEmpty()
        || byClass instanceof IngressOwnership.Foreign
        || byClass instanceof IngressOwnership.SideBySide) {
      return byClass;
    }
    // Its class has become Portico's, and it goes on being served until ingress-gce lets go.
    Optional<String> foreignClass = table.flatMap(RouteTable::foreignClass);
    if (foreignClass.isPresent() && !ingress.hasFinalizer(StoredNames.FINALIZER)) {
      return new IngressOwnership.SideBySide(foreignClass.get(), byClass);
    }
    return ingress.hasFinalizer(StoredNames.FINALIZER)
        ? new IngressOwnership.Contested(
            Reason.OTHER_CONTROLLER.at(
                ObjectField.of(ingress, "metadata.finalizers"),
                finalizer.get() + " shows that ingress-gce serves it too" + ClassSelection.FROZEN,
                ClassSelection.wantedClass(ingress, cluster)
                    .map(name -> remedy(ingress, name))
                    .orElse("Give it a class that only one controller claims")))
        : new IngressOwnership.Foreign();
  }

  /**
   * For an Ingress that asks for a class of Portico's, and that ingress-gce holds or would take.
   */
  public static Optional<Problem> ingressGceConflict(Ingress ingress, ClusterView cluster) {
    Optional<String> finalizer = finalizer(ingress);
    if (ingress.isMarkedForDeletion() || (finalizer.isEmpty() && !isClaimed(ingress))) {
      return Optional.empty();
    }
    return ClassSelection.wantedClass(ingress, cluster)
        .map(
            name ->
                finalizer.isPresent()
                    ? Reason.INGRESS_NEEDS_EDIT.at(
                        ObjectField.of(ingress, "metadata.finalizers"),
                        "ingress-gce holds it, so Portico leaves it alone. On letting go,"
                            + " ingress-gce deletes its load balancer, and any address that is not"
                            + " static",
                        remedy(ingress, name))
                    : Reason.INGRESS_NEEDS_EDIT.at(
                        ObjectField.annotation(ingress, ClassSelection.CLASS_ANNOTATION),
                        "ingress-gce claims this Ingress too wherever it runs, and Portico then"
                            + " stops changing it",
                        remedy(ingress, name)));
  }

  private static Optional<String> finalizer(Ingress ingress) {
    return ingress.getFinalizers().stream().filter(name -> name.startsWith(FINALIZER)).findFirst();
  }

  /** ingress-gce goes by the annotation, and without one takes whatever names no class at all. */
  private static boolean isClaimed(Ingress ingress) {
    String annotated =
        ingress.getMetadata().getAnnotations().getOrDefault(ClassSelection.CLASS_ANNOTATION, "");
    return annotated.isEmpty()
        ? ingress.getSpec().getIngressClassName() == null
        : CLASSES.contains(annotated);
  }

  /** The edit that makes ingress-gce let go. */
  private static String remedy(Ingress ingress, String ingressClass) {
    ObjectKey key = ObjectKey.of(ingress);
    if (isClaimed(ingress)) {
      return KubectlCommands.run(
          "patch ingress",
          key,
          "--type merge --patch",
          "{\"metadata\":{\"annotations\":{\""
              + ClassSelection.CLASS_ANNOTATION
              + "\":null}},\"spec\":{\"ingressClassName\":\""
              + ingressClass
              + "\"}}");
    }
    String finalizer = finalizer(ingress).orElseThrow();
    String path = "/metadata/finalizers/" + ingress.getFinalizers().indexOf(finalizer);
    return "It lets go once it has deleted its load balancer. Does it no longer run here? "
        + KubectlCommands.run(
            "patch ingress",
            key,
            "--type json --patch",
            "[{\"op\":\"test\",\"path\":\""
                + path
                + "\",\"value\":\""
                + finalizer
                + "\"},{\"op\":\"remove\",\"path\":\""
                + path
                + "\"}]");
  }
}

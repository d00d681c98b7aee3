package dev.portico.ingress.translate;

import static java.util.Objects.requireNonNullElse;

import dev.portico.api.Field;
import dev.portico.api.LoadBalancerClass;
import dev.portico.api.Names;
import dev.portico.api.Problem;
import dev.portico.api.Reason;
import dev.portico.routing.ClusterView;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import io.fabric8.kubernetes.api.model.networking.v1.IngressClass;
import io.fabric8.kubernetes.api.model.networking.v1.IngressClassParametersReference;
import java.util.Comparator;
import java.util.Optional;
import java.util.stream.Stream;

/** Decides whose an Ingress is. Only an edit to the Ingress makes one of Portico's foreign. */
public final class ClassSelection {
  public static final String CLASS_ANNOTATION = "kubernetes.io/ingress.class";

  private static final String DEFAULT_ANNOTATION = "ingressclass.kubernetes.io/is-default-class";

  private static final String BY_DEFAULT = "default:";
  private static final String FROZEN =
      ", so changes to this Ingress wait and what is being served stays";

  private ClassSelection() {}

  public static Adoption of(Ingress ingress, ClusterView cluster) {
    Optional<String> mark =
        Optional.ofNullable(ingress.getMetadata().getAnnotations().get(Names.ADOPTED_ANNOTATION))
            .filter(unused -> ingress.hasFinalizer(Names.FINALIZER));
    Optional<String> gceFinalizer = Handover.finalizer(ingress);
    Adoption byClass =
        className(ingress)
            .map(name -> named(ingress, name, mark, cluster))
            .orElseGet(() -> byDefault(ingress, mark, cluster));
    // One that was edited over to ingress-gce is released, even if that controller was quicker.
    if (gceFinalizer.isEmpty() || byClass instanceof Adoption.Foreign) {
      return byClass;
    }
    return ingress.hasFinalizer(Names.FINALIZER)
        ? new Adoption.Contested(
            Reason.OTHER_CONTROLLER.at(
                Field.of(ingress, "metadata.finalizers"),
                gceFinalizer.get() + " shows that ingress-gce serves it too" + FROZEN,
                wantedClass(ingress, cluster)
                    .map(name -> Handover.remedy(ingress, name))
                    .orElse("Give it a class that only one controller claims")))
        : new Adoption.Foreign();
  }

  /**
   * For an Ingress that asks for a class of Portico's, and that ingress-gce holds or would take.
   */
  public static Optional<Problem> rivalry(Ingress ingress, ClusterView cluster) {
    Optional<String> finalizer = Handover.finalizer(ingress);
    if (ingress.isMarkedForDeletion() || (finalizer.isEmpty() && !Handover.isClaimed(ingress))) {
      return Optional.empty();
    }
    return wantedClass(ingress, cluster)
        .map(
            name ->
                finalizer.isPresent()
                    ? Reason.INGRESS_NEEDS_EDIT.at(
                        Field.of(ingress, "metadata.finalizers"),
                        "ingress-gce holds it, so Portico leaves it alone. On letting go,"
                            + " ingress-gce deletes its load balancer, and any address that is not"
                            + " static",
                        Handover.remedy(ingress, name))
                    : Reason.INGRESS_NEEDS_EDIT.at(
                        Field.annotation(ingress, CLASS_ANNOTATION),
                        "ingress-gce claims this Ingress too wherever it runs, and Portico then"
                            + " stops changing it",
                        Handover.remedy(ingress, name)));
  }

  /** The field wins over the legacy annotation. */
  public static Optional<String> className(Ingress ingress) {
    return Stream.of(
            ingress.getSpec().getIngressClassName(),
            ingress.getMetadata().getAnnotations().get(CLASS_ANNOTATION))
        .filter(name -> name != null && !name.isEmpty())
        .findFirst();
  }

  public static boolean isOurs(IngressClass ingressClass) {
    return ingressClass.getSpec() != null
        && Names.INGRESS_CONTROLLER.equals(ingressClass.getSpec().getController());
  }

  public static boolean isDefault(IngressClass ingressClass) {
    return "true".equals(ingressClass.getMetadata().getAnnotations().get(DEFAULT_ANNOTATION));
  }

  /** The LoadBalancerClass of one of Portico's IngressClasses. */
  public static String parametersName(IngressClass ingressClass) {
    IngressClassParametersReference parameters = ingressClass.getSpec().getParameters();
    return parameters == null ? Names.DEFAULT_CLASS : parameters.getName();
  }

  private static Optional<String> wantedClass(Ingress ingress, ClusterView cluster) {
    return className(ingress)
        .map(name -> ingressClass(name, cluster))
        .orElseGet(() -> defaultClass(cluster))
        .filter(ClassSelection::isOurs)
        .map(each -> each.getMetadata().getName());
  }

  /** Of several defaults Kubernetes takes the newest, then the first by name. */
  public static Optional<IngressClass> defaultClass(ClusterView cluster) {
    return cluster.ingressClasses().stream()
        .filter(ClassSelection::isDefault)
        .min(
            Comparator.comparing(
                    (IngressClass each) ->
                        requireNonNullElse(each.getMetadata().getCreationTimestamp(), ""),
                    Comparator.reverseOrder())
                .thenComparing(each -> each.getMetadata().getName()));
  }

  private static Optional<IngressClass> ingressClass(String name, ClusterView cluster) {
    return cluster.ingressClasses().stream()
        .filter(each -> each.getMetadata().getName().equals(name))
        .findFirst();
  }

  private static Adoption named(
      Ingress ingress, String name, Optional<String> mark, ClusterView cluster) {
    Optional<IngressClass> ingressClass = ingressClass(name, cluster);
    if (ingressClass.filter(ClassSelection::isOurs).isPresent()) {
      return withParameters(ingressClass.get(), name, cluster);
    }
    if (mark.filter(adopted -> adopted.equals(name) || adopted.equals(BY_DEFAULT + name))
        .isEmpty()) {
      return new Adoption.Foreign();
    }
    Field field =
        ingress.getSpec().getIngressClassName() != null
            ? Field.of(ingress, "spec.ingressClassName")
            : Field.annotation(ingress, CLASS_ANNOTATION);
    String fault =
        "IngressClass "
            + name
            + (ingressClass.isEmpty() ? " does not exist" : " now has another controller");
    return new Adoption.Frozen(
        name, Reason.CLASS_MISSING.at(field, fault + FROZEN, "Restore the class, or name another"));
  }

  private static Adoption byDefault(Ingress ingress, Optional<String> mark, ClusterView cluster) {
    Optional<IngressClass> current = defaultClass(cluster).filter(ClassSelection::isOurs);
    Optional<String> currentMark =
        current.map(ingressClass -> BY_DEFAULT + ingressClass.getMetadata().getName());
    if (mark.filter(adopted -> adopted.startsWith(BY_DEFAULT)).isPresent()
        && !mark.equals(currentMark)) {
      String name = mark.get().substring(BY_DEFAULT.length());
      return new Adoption.Frozen(
          mark.get(),
          Reason.CLASS_NOT_DEFAULT.at(
              Field.of(ingress, "spec.ingressClassName"),
              "it is empty, and IngressClass "
                  + Field.quote(name)
                  + " is no longer the default"
                  + FROZEN,
              "Name a class here, or make that one the default again"));
    }
    return current.isEmpty()
        ? new Adoption.Foreign()
        : withParameters(current.get(), currentMark.orElseThrow(), cluster);
  }

  private static Adoption withParameters(
      IngressClass ingressClass, String mark, ClusterView cluster) {
    Field field = Field.of(ingressClass, "spec.parameters");
    IngressClassParametersReference parameters = ingressClass.getSpec().getParameters();
    if (parameters != null
        && !(Names.GROUP.equals(parameters.getApiGroup())
            && LoadBalancerClass.KIND.equals(parameters.getKind())
            && !"Namespace".equals(parameters.getScope()))) {
      return new Adoption.Frozen(
          mark,
          Reason.INVALID_CLASS.at(
              field,
              "it does not refer to a LoadBalancerClass" + FROZEN,
              "Set apiGroup: portico.dev, kind: LoadBalancerClass and scope: Cluster"));
    }
    String name = parametersName(ingressClass);
    String fault =
        (parameters == null ? "it is empty, and " : "")
            + "LoadBalancerClass "
            + name
            + " does not exist";
    return cluster
        .loadBalancerClass(name)
        .<Adoption>map(found -> new Adoption.Ours(mark, found))
        .orElseGet(
            () ->
                new Adoption.Frozen(
                    mark,
                    Reason.CLASS_MISSING.at(
                        field,
                        fault + FROZEN,
                        "Create it (the least is spec: {haproxy: {}}), or refer to another")));
  }
}

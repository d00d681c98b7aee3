package dev.portico.operator.ingress.translate;

import static java.util.Objects.requireNonNullElse;

import dev.portico.api.LoadBalancerClass;
import dev.portico.api.RouteTable;
import dev.portico.api.StoredNames;
import dev.portico.operator.ingress.nginx.config.ControllerConfig;
import dev.portico.problem.ObjectField;
import dev.portico.problem.Reason;
import dev.portico.routing.ClusterView;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import io.fabric8.kubernetes.api.model.networking.v1.IngressClass;
import io.fabric8.kubernetes.api.model.networking.v1.IngressClassParametersReference;
import java.util.Comparator;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Finds an Ingress's class. Only an edit to the Ingress, or a class that lists it as foreign, makes
 * Portico let go of one.
 */
public final class ClassSelection {
  public static final String CLASS_ANNOTATION = "kubernetes.io/ingress.class";

  private static final String DEFAULT_ANNOTATION = "ingressclass.kubernetes.io/is-default-class";

  static final String BY_DEFAULT = "default:";
  static final String FROZEN = ", so changes to this Ingress wait and what is being served stays";

  private ClassSelection() {}

  static IngressOwnership of(Ingress ingress, Optional<RouteTable> table, ClusterView cluster) {
    Optional<String> adoptedClass =
        Optional.ofNullable(
                ingress.getMetadata().getAnnotations().get(StoredNames.ADOPTED_ANNOTATION))
            .filter(unused -> ingress.hasFinalizer(StoredNames.FINALIZER));
    return new ForeignClassSelection(ingress, adoptedClass, table, cluster)
        .ownership()
        .or(() -> className(ingress).map(name -> named(ingress, name, adoptedClass, cluster)))
        .orElseGet(() -> byDefault(ingress, adoptedClass, cluster));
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
        && StoredNames.INGRESS_CONTROLLER.equals(ingressClass.getSpec().getController());
  }

  public static boolean isDefault(IngressClass ingressClass) {
    return "true".equals(ingressClass.getMetadata().getAnnotations().get(DEFAULT_ANNOTATION));
  }

  /** The LoadBalancerClass of one of Portico's IngressClasses. */
  public static String parametersName(IngressClass ingressClass) {
    IngressClassParametersReference parameters = ingressClass.getSpec().getParameters();
    return parameters == null ? StoredNames.DEFAULT_CLASS : parameters.getName();
  }

  /** The name of the IngressClass that the Ingress asks for, if that is one of Portico's. */
  static Optional<String> wantedClass(Ingress ingress, ClusterView cluster) {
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

  static Optional<IngressClass> ingressClass(String name, ClusterView cluster) {
    return cluster.ingressClasses().stream()
        .filter(each -> each.getMetadata().getName().equals(name))
        .findFirst();
  }

  private static IngressOwnership named(
      Ingress ingress, String name, Optional<String> adoptedClass, ClusterView cluster) {
    Optional<IngressClass> ingressClass = ingressClass(name, cluster);
    if (ingressClass.filter(ClassSelection::isOurs).isPresent()) {
      return withParameters(ingressClass.get(), name, cluster);
    }
    if (adoptedClass
        .filter(adopted -> adopted.equals(name) || adopted.equals(BY_DEFAULT + name))
        .isEmpty()) {
      return new IngressOwnership.Foreign();
    }
    ObjectField field =
        ingress.getSpec().getIngressClassName() != null
            ? ObjectField.of(ingress, "spec.ingressClassName")
            : ObjectField.annotation(ingress, CLASS_ANNOTATION);
    String fault =
        "IngressClass "
            + name
            + (ingressClass.isEmpty() ? " does not exist" : " now has another controller");
    return new IngressOwnership.Frozen(
        name, Reason.CLASS_MISSING.at(field, fault + FROZEN, "Restore the class, or name another"));
  }

  private static IngressOwnership byDefault(
      Ingress ingress, Optional<String> adoptedClass, ClusterView cluster) {
    Optional<IngressClass> current = defaultClass(cluster).filter(ClassSelection::isOurs);
    Optional<String> currentClass =
        current.map(ingressClass -> BY_DEFAULT + ingressClass.getMetadata().getName());
    if (adoptedClass.filter(adopted -> adopted.startsWith(BY_DEFAULT)).isPresent()
        && !adoptedClass.equals(currentClass)) {
      return notDefault(ingress, adoptedClass.get().substring(BY_DEFAULT.length()));
    }
    return current.isEmpty()
        ? new IngressOwnership.Foreign()
        : withParameters(current.get(), currentClass.orElseThrow(), cluster);
  }

  static IngressOwnership notDefault(Ingress ingress, String name) {
    return new IngressOwnership.Frozen(
        BY_DEFAULT + name,
        Reason.CLASS_NOT_DEFAULT.at(
            ObjectField.of(ingress, "spec.ingressClassName"),
            "it is empty, and IngressClass "
                + ObjectField.quote(name)
                + " is no longer the default"
                + FROZEN,
            "Name a class here, or make that one the default again"));
  }

  /** For an Ingress whose LoadBalancerClass has been found, by whichever way. */
  static IngressOwnership servedBy(
      LoadBalancerClass loadBalancerClass, String adoptedClass, ClusterView cluster) {
    // It may have held protections for every route, and goes when the old controller is
    // uninstalled.
    return ControllerConfig.sourceOf(loadBalancerClass.getSpec())
        .filter(source -> cluster.configMap(source).isEmpty())
        .<IngressOwnership>map(
            source ->
                new IngressOwnership.Frozen(
                    adoptedClass,
                    Reason.INVALID_CLASS.at(
                        ObjectField.of(loadBalancerClass, "spec.ingressNginx.configMap"),
                        "ConfigMap " + source + " does not exist" + FROZEN,
                        "Restore it, or name a copy of it")))
        .orElse(new IngressOwnership.Ours(adoptedClass, loadBalancerClass));
  }

  private static IngressOwnership withParameters(
      IngressClass ingressClass, String adoptedClass, ClusterView cluster) {
    ObjectField field = ObjectField.of(ingressClass, "spec.parameters");
    IngressClassParametersReference parameters = ingressClass.getSpec().getParameters();
    if (parameters != null
        && !(StoredNames.GROUP.equals(parameters.getApiGroup())
            && LoadBalancerClass.KIND.equals(parameters.getKind())
            && !"Namespace".equals(parameters.getScope()))) {
      return new IngressOwnership.Frozen(
          adoptedClass,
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
        .map(found -> servedBy(found, adoptedClass, cluster))
        .orElseGet(
            () ->
                new IngressOwnership.Frozen(
                    adoptedClass,
                    Reason.CLASS_MISSING.at(
                        field,
                        fault + FROZEN,
                        "Create it (the least is spec: {haproxy: {}}), or refer to another")));
  }
}

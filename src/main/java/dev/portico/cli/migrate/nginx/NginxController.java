package dev.portico.cli.migrate.nginx;

import dev.portico.cli.migrate.source.WorkloadContainer;
import dev.portico.cli.migrate.source.WorkloadContainer.Flag;
import dev.portico.net.DnsNames;
import dev.portico.operator.ingress.translate.ClassSelection;
import dev.portico.problem.KubectlCommands;
import dev.portico.problem.ObjectField;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Problem;
import dev.portico.problem.Reason;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * One installation of ingress-nginx.
 *
 * @param container empty where only its Ingresses were found, so that its defaults are assumed
 * @param classes the names by which Ingresses ask for it; at least one
 * @param isDefault whether one of those is the cluster's default class
 */
public record NginxController(
    Optional<WorkloadContainer> container,
    List<String> classes,
    boolean isDefault,
    Map<String, Flag> flags) {
  public static final String CONFIG_MAP = "configmap";
  public static final String TCP_SERVICES = "tcp-services-configmap";
  public static final String UDP_SERVICES = "udp-services-configmap";
  static final String USUAL_NAMESPACE = "ingress-nginx";
  static final String DEFAULT_CLASS = "nginx";

  /** Reads namespace/name. */
  public static Optional<ObjectKey> reference(String text) {
    return Optional.of(ObjectKey.parse(text))
        .filter(key -> DnsNames.isLabel(key.namespace()) && DnsNames.isSubdomain(key.name()));
  }

  /** An empty value counts as none. */
  Optional<Flag> flag(String name) {
    return Optional.ofNullable(flags.get(name)).filter(flag -> !flag.value().isEmpty());
  }

  boolean isOn(String name) {
    return flag(name).filter(flag -> flag.value().matches("true|True|TRUE|[tT1]")).isPresent();
  }

  /** The object that a flag names. A malformed name is reported. */
  Optional<ObjectKey> named(String name, List<Problem> problems) {
    Optional<ObjectKey> key = flag(name).map(Flag::value).flatMap(NginxController::reference);
    flag(name)
        .filter(unused -> key.isEmpty())
        .ifPresent(
            flag ->
                problems.add(
                    Reason.NOT_CONVERTIBLE.at(
                        flag.field(),
                        ObjectField.quote(flag.value())
                            + " is not namespace/name, so --"
                            + name
                            + " is left out",
                        name.endsWith(CONFIG_MAP)
                            ? "Run this again with `--" + name + " NAMESPACE/NAME`"
                            : "Write the name out in the flag")));
    return key;
  }

  /** The value of the annotation kubernetes.io/ingress.class that it serves. */
  String legacyClass() {
    return flag("ingress-class").map(Flag::value).orElse(DEFAULT_CLASS);
  }

  /** Whether either controller would serve it during the move. */
  boolean concerns(Ingress ingress) {
    boolean watched =
        flag("watch-namespace")
            .map(flag -> flag.value().equals(ingress.getMetadata().getNamespace()))
            .orElse(true);
    boolean takesClassless =
        container.isEmpty() ? classes.contains(DEFAULT_CLASS) : isOn("watch-ingress-without-class");
    return watched
        && ClassSelection.className(ingress)
            .map(classes::contains)
            .orElse(takesClassless || isDefault);
  }

  /** For an Ingress that only one of the two controllers would serve, or that may be neither's. */
  Optional<Problem> classProblem(Ingress ingress) {
    ObjectField field = ObjectField.of(ingress, "spec.ingressClassName");
    Optional<String> asked = ClassSelection.className(ingress);
    if (container.isEmpty()) {
      return Optional.of(
              Reason.ASSUMED.at(
                  field, "it is empty, so the default class is taken to be nginx", ""))
          .filter(unused -> asked.isEmpty() && !isDefault);
    }
    boolean byOld =
        ingress.getSpec().getIngressClassName() != null
            || asked.map(legacyClass()::equals).orElse(isOn("watch-ingress-without-class"));
    if (byOld && (asked.isPresent() || isDefault)) {
      return Optional.empty();
    }
    return Optional.of(
        (byOld ? Reason.NOT_CONVERTIBLE : Reason.NOT_CARRIED_OVER)
            .at(
                field,
                byOld
                    ? "it is empty, and the class is not the default, so Portico would not serve"
                        + " this Ingress"
                    : "it is empty, and ingress-nginx passes this Ingress over, while Portico would"
                        + " serve it",
                (byOld
                        ? "Make IngressClass " + classes.get(0) + " the default, or name it here. "
                        : "Delete the Ingress if it should not be served. ")
                    + KubectlCommands.run(
                        "patch ingress",
                        ObjectKey.of(ingress),
                        "--type merge --patch",
                        "{\"spec\":{\"ingressClassName\":\"" + classes.get(0) + "\"}}")));
  }

  @Override
  public String toString() {
    String ofClasses = " of class " + String.join(" and ", classes);
    return container
        .map(each -> "ingress-nginx" + ofClasses + " in " + each)
        .orElse("Ingresses" + ofClasses + ", but not their controller");
  }
}

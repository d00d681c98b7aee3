package dev.portico.ingress.translate;

import dev.portico.api.Field;
import dev.portico.api.LoadBalancerClass;
import dev.portico.api.LoadBalancerClassSpec;
import dev.portico.api.LoadBalancerClassSpec.GroupPin;
import dev.portico.api.LoadBalancerClassSpec.Sharing;
import dev.portico.api.Names;
import dev.portico.api.ObjectKey;
import dev.portico.api.Problem;
import dev.portico.api.Reason;
import dev.portico.api.RouteTableSpec.Placement;
import dev.portico.routing.DnsNames;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import java.util.Optional;
import java.util.function.Consumer;

/** Chooses an Ingress's load balancer. */
public final class Placements {
  static final String GROUP = "portico.dev/group";

  private Placements() {}

  /** Empty, after a problem, if the class refuses the Ingress. */
  public static Optional<Placement> of(
      Ingress ingress, LoadBalancerClass loadBalancerClass, Consumer<Problem> problems) {
    ObjectKey key = ObjectKey.of(ingress);
    String className = loadBalancerClass.getMetadata().getName();
    LoadBalancerClassSpec rules = loadBalancerClass.getSpec();
    if (!serves(rules, key.namespace())) {
      problems.accept(
          Reason.NAMESPACE_NOT_ALLOWED.at(
              Field.of(ingress, "metadata.namespace"),
              "LoadBalancerClass " + className + " does not serve this namespace",
              "Use another class, or ask for the namespace in its spec.allowedNamespaces"));
      return Optional.empty();
    }
    Optional<String> group = groupName(ingress);
    if (rules.sharingOrDefault() == Sharing.CLASS) {
      group.ifPresent(
          unused ->
              problems.accept(
                  Reason.NO_EFFECT.at(
                      Field.annotation(ingress, GROUP),
                      "all Ingresses of LoadBalancerClass "
                          + className
                          + " share one load balancer anyway",
                      "Remove it, or use a class with sharing: PerIngress")));
      return Optional.of(Placement.shared(className));
    }
    if (group.isEmpty()) {
      return Optional.of(
          new Placement(
              Names.dedicatedLoadBalancer(className, key), className, null, key.toString()));
    }
    return group(ingress, group.get(), loadBalancerClass, problems)
        .map(
            joined ->
                new Placement(
                    Names.groupLoadBalancer(className, joined),
                    className,
                    joined.toString(),
                    null));
  }

  public static Optional<String> groupName(Ingress ingress) {
    return Optional.ofNullable(ingress.getMetadata().getAnnotations().get(GROUP));
  }

  /** Whether the class lets the namespace stay where it is. */
  static boolean isAllowed(Placement placement, String namespace, LoadBalancerClassSpec rules) {
    return serves(rules, namespace)
        && rules.groups().stream()
            .filter(pin -> pin.name().equals(placement.group()))
            .allMatch(pin -> pin.namespaces().contains(namespace));
  }

  private static boolean serves(LoadBalancerClassSpec rules, String namespace) {
    return rules.allowedNamespaces().isEmpty() || rules.allowedNamespaces().contains(namespace);
  }

  private static Optional<ObjectKey> group(
      Ingress ingress,
      String name,
      LoadBalancerClass loadBalancerClass,
      Consumer<Problem> problems) {
    Field field = Field.annotation(ingress, GROUP);
    String namespace = ingress.getMetadata().getNamespace();
    if (!DnsNames.isLabel(name)) {
      problems.accept(
          Reason.INVALID_ANNOTATION.at(
              field,
              Field.quote(name) + " is not a group name",
              "Use at most 63 lower-case letters, digits and hyphens"));
      return Optional.empty();
    }
    Optional<GroupPin> pin =
        loadBalancerClass.getSpec().groups().stream()
            .filter(each -> each.name().equals(name))
            .findFirst();
    if (pin.isEmpty()) {
      return Optional.of(new ObjectKey(namespace, name));
    }
    if (!pin.get().namespaces().contains(namespace)) {
      problems.accept(
          Reason.GROUP_NOT_ALLOWED.at(
              field,
              "group " + name + " is reserved for other namespaces",
              "Use another name, or ask for this namespace in spec.groups of LoadBalancerClass "
                  + loadBalancerClass.getMetadata().getName()));
      return Optional.empty();
    }
    return Optional.of(ObjectKey.clusterScoped(name));
  }
}

package dev.portico.operator.ingress.translate;

import dev.portico.api.Attachment;
import dev.portico.api.LoadBalancerClass;
import dev.portico.api.LoadBalancerClassSpec;
import dev.portico.api.LoadBalancerClassSpec.GroupPin;
import dev.portico.api.LoadBalancerClassSpec.Sharing;
import dev.portico.api.StoredNames;
import dev.portico.net.DnsNames;
import dev.portico.operator.ingress.annotations.OwnAnnotations;
import dev.portico.problem.ObjectField;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Problem;
import dev.portico.problem.Reason;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import java.util.Optional;
import java.util.function.Consumer;

/** Chooses an Ingress's load balancer. */
public final class LoadBalancerPlacement {

  private LoadBalancerPlacement() {}

  /** Empty, after a problem, if the class refuses the Ingress. */
  public static Optional<Attachment> of(
      Ingress ingress, LoadBalancerClass loadBalancerClass, Consumer<Problem> problems) {
    ObjectKey key = ObjectKey.of(ingress);
    String className = loadBalancerClass.getMetadata().getName();
    LoadBalancerClassSpec classSpec = loadBalancerClass.getSpec();
    if (!serves(classSpec, key.namespace())) {
      problems.accept(
          Reason.NAMESPACE_NOT_ALLOWED.at(
              ObjectField.of(ingress, "metadata.namespace"),
              "LoadBalancerClass " + className + " does not serve this namespace",
              "Use another class, or ask for the namespace in its spec.allowedNamespaces"));
      return Optional.empty();
    }
    Optional<String> group = groupName(ingress);
    if (classSpec.sharingOrDefault() == Sharing.CLASS) {
      group.ifPresent(
          unused ->
              problems.accept(
                  Reason.NO_EFFECT.at(
                      ObjectField.annotation(ingress, OwnAnnotations.GROUP),
                      "all Ingresses of LoadBalancerClass "
                          + className
                          + " share one load balancer anyway",
                      "Remove it, or use a class with sharing: PerIngress")));
      return Optional.of(Attachment.shared(className));
    }
    if (group.isEmpty()) {
      return Optional.of(
          new Attachment(
              StoredNames.dedicatedLoadBalancer(className, key), className, null, key.toString()));
    }
    return group(ingress, group.get(), loadBalancerClass, problems)
        .map(
            joined ->
                new Attachment(
                    StoredNames.groupLoadBalancer(className, joined),
                    className,
                    joined.toString(),
                    null));
  }

  public static Optional<String> groupName(Ingress ingress) {
    return Optional.ofNullable(ingress.getMetadata().getAnnotations().get(OwnAnnotations.GROUP));
  }

  /** Whether the class lets the namespace stay where it is. */
  static boolean isAllowed(
      Attachment placement, String namespace, LoadBalancerClassSpec classSpec) {
    return serves(classSpec, namespace)
        && classSpec.groups().stream()
            .filter(pin -> pin.name().equals(placement.group()))
            .allMatch(pin -> pin.namespaces().contains(namespace));
  }

  private static boolean serves(LoadBalancerClassSpec classSpec, String namespace) {
    return classSpec.allowedNamespaces().isEmpty()
        || classSpec.allowedNamespaces().contains(namespace);
  }

  private static Optional<ObjectKey> group(
      Ingress ingress,
      String name,
      LoadBalancerClass loadBalancerClass,
      Consumer<Problem> problems) {
    ObjectField field = ObjectField.annotation(ingress, OwnAnnotations.GROUP);
    String namespace = ingress.getMetadata().getNamespace();
    if (!DnsNames.isLabel(name)) {
      problems.accept(
          Reason.INVALID_ANNOTATION.at(
              field,
              ObjectField.quote(name) + " is not a group name",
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

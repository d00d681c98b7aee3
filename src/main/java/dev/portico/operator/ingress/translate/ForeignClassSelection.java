package dev.portico.operator.ingress.translate;

import static dev.portico.operator.ingress.translate.ClassSelection.BY_DEFAULT;

import dev.portico.api.Attachment;
import dev.portico.api.LoadBalancerClass;
import dev.portico.api.RouteTable;
import dev.portico.operator.loadbalancer.classes.ForeignIngressClasses;
import dev.portico.problem.ObjectField;
import dev.portico.problem.Reason;
import dev.portico.routing.ClusterView;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import io.fabric8.kubernetes.api.model.networking.v1.IngressClass;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Finds the LoadBalancerClass that lists an Ingress's class as foreign. Nothing may be written to
 * such an Ingress, so its table remembers the class, and tells an edit from an accident.
 */
record ForeignClassSelection(
    Ingress ingress,
    Optional<String> adoptedClass,
    Optional<RouteTable> table,
    ClusterView cluster) {

  /** Empty if the IngressClass alone decides. */
  Optional<IngressOwnership> ownership() {
    Optional<String> named = ClassSelection.className(ingress);
    if (named.isPresent()) {
      return under(named.get(), named.get(), false);
    }
    Optional<String> current =
        ClassSelection.defaultClass(cluster).map(each -> each.getMetadata().getName());
    // While its class is being remade there is no default, or an older one.
    Stream<String> names =
        defaultIn(adoptedClass)
            .map(Stream::of)
            .orElseGet(() -> Stream.concat(defaultIn(noted()).stream(), current.stream()));
    return names
        .flatMap(
            name -> under(name, BY_DEFAULT + name, !current.equals(Optional.of(name))).stream())
        .findFirst();
  }

  /** The mark is the name as it is recorded: with a prefix if the Ingress has it by default. */
  private Optional<IngressOwnership> under(String name, String mark, boolean lostDefault) {
    Optional<IngressClass> ingressClass = ClassSelection.ingressClass(name, cluster);
    boolean adopted = refersTo(adoptedClass, name);
    if (ingressClass.filter(ClassSelection::isOurs).isPresent()) {
      return lostDefault && !adopted
          ? sideBySide(mark, ClassSelection.notDefault(ingress, name))
          : Optional.empty();
    }
    List<LoadBalancerClass> listing = ForeignIngressClasses.listing(name, cluster);
    if (listing.isEmpty()) {
      return servingClass()
          .filter(
              gone ->
                  !adopted && refersTo(noted(), name) && cluster.loadBalancerClass(gone).isEmpty())
          .flatMap(gone -> sideBySide(mark, classMissing(gone, name, mark)));
    }
    // A second class that lists the name must not take an Ingress from the address that DNS has.
    LoadBalancerClass chosen =
        listing.stream().filter(this::serves).findFirst().orElse(listing.get(0));
    IngressOwnership served = ClassSelection.servedBy(chosen, mark, cluster);
    if (adopted && ingressClass.isEmpty()) {
      // The deletion may be an accident, so the Ingress keeps its address and its load balancer.
      return Optional.of(served).filter(unused -> servingClass().isEmpty() || serves(chosen));
    }
    return sideBySide(
        mark,
        lostDefault && ingressClass.isPresent()
            ? ClassSelection.notDefault(ingress, name)
            : served);
  }

  private IngressOwnership classMissing(String loadBalancerClass, String name, String mark) {
    return new IngressOwnership.Frozen(
        mark,
        Reason.CLASS_MISSING.at(
            ObjectField.of(ingress, "spec.ingressClassName"),
            "LoadBalancerClass "
                + loadBalancerClass
                + ", which listed "
                + ObjectField.quote(name)
                + " in spec.foreignIngressClasses, does not exist"
                + ClassSelection.FROZEN,
            "Restore it. To stop serving these Ingresses, restore it without that name"));
  }

  private Optional<String> noted() {
    return table.flatMap(RouteTable::foreignClass);
  }

  private Optional<String> servingClass() {
    return table
        .flatMap(each -> each.getSpec().firstAttachment())
        .map(Attachment::loadBalancerClass);
  }

  private boolean serves(LoadBalancerClass loadBalancerClass) {
    return servingClass().filter(loadBalancerClass.getMetadata().getName()::equals).isPresent();
  }

  private static Optional<IngressOwnership> sideBySide(String mark, IngressOwnership serving) {
    return Optional.of(new IngressOwnership.SideBySide(mark, serving));
  }

  private static Optional<String> defaultIn(Optional<String> mark) {
    return mark.filter(each -> each.startsWith(BY_DEFAULT))
        .map(each -> each.substring(BY_DEFAULT.length()));
  }

  private static boolean refersTo(Optional<String> mark, String name) {
    return defaultIn(mark).or(() -> mark).filter(name::equals).isPresent();
  }
}

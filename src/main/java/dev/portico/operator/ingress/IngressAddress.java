package dev.portico.operator.ingress;

import static java.util.Objects.requireNonNullElse;

import dev.portico.kube.reconcile.ApiWriter;
import dev.portico.net.HostAddresses;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import io.fabric8.kubernetes.api.model.networking.v1.IngressLoadBalancerIngress;
import io.fabric8.kubernetes.api.model.networking.v1.IngressLoadBalancerIngressBuilder;
import io.fabric8.kubernetes.api.model.networking.v1.IngressLoadBalancerStatus;
import io.fabric8.kubernetes.api.model.networking.v1.IngressStatus;
import java.util.List;
import java.util.Optional;

/** The address in an Ingress's status. Another controller's stays until Portico has its own. */
public final class IngressAddress {
  private IngressAddress() {}

  /** The cache keeps only Portico's entry for the status; see operator.cache.Pruning. */
  static boolean isOurs(Ingress ingress) {
    return !ingress.getMetadata().getManagedFields().isEmpty();
  }

  public static List<String> of(Ingress ingress) {
    return Optional.ofNullable(ingress.getStatus()).map(IngressStatus::getLoadBalancer).stream()
        .flatMap(status -> status.getIngress().stream())
        .map(
            entry -> requireNonNullElse(entry.getIp(), requireNonNullElse(entry.getHostname(), "")))
        .toList();
  }

  /** Returns the Ingress as it then is. */
  static Ingress publish(Ingress ingress, List<String> addresses, ApiWriter writer) {
    if (addresses.equals(of(ingress)) || (addresses.isEmpty() && !isOurs(ingress))) {
      return ingress;
    }
    if (addresses.isEmpty()) {
      return writer.withdrawStatus(ingress);
    }
    ObjectMeta metadata = ingress.getMetadata();
    Ingress partial = new Ingress();
    partial.setMetadata(
        new ObjectMetaBuilder()
            .withNamespace(metadata.getNamespace())
            .withName(metadata.getName())
            .withResourceVersion(metadata.getResourceVersion())
            .build());
    partial.setStatus(
        new IngressStatus(
            new IngressLoadBalancerStatus(addresses.stream().map(IngressAddress::entry).toList())));
    return writer.applyStatus(partial);
  }

  private static IngressLoadBalancerIngress entry(String address) {
    IngressLoadBalancerIngressBuilder entry = new IngressLoadBalancerIngressBuilder();
    return (HostAddresses.isIp(address) ? entry.withIp(address) : entry.withHostname(address))
        .build();
  }
}

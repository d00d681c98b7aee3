package dev.portico.dataplane.node.announce.plan;

import dev.portico.address.plan.IpAddress;
import dev.portico.address.plan.Pool;
import dev.portico.api.Names;
import dev.portico.api.core.Slices;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.discovery.v1.Endpoint;
import io.fabric8.kubernetes.api.model.discovery.v1.EndpointSlice;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Which nodes may announce, as far as the Kubernetes API can tell. */
public final class Eligibility {
  private Eligibility() {}

  public static boolean isSelected(Node node, Pool pool) {
    Map<String, String> labels = node.getMetadata().getLabels();
    return labels.entrySet().containsAll(pool.spec().announcement().nodeSelector().entrySet())
        && !labels.containsKey(Names.EXCLUSION_LABEL)
        && Stream.ofNullable(node.getStatus())
            .flatMap(status -> status.getConditions().stream())
            .noneMatch(
                each ->
                    "NetworkUnavailable".equals(each.getType()) && "True".equals(each.getStatus()));
  }

  /** Terminating endpoints count only while no node has a ready one. */
  static boolean hasEndpoint(String node, IpAddress address, List<EndpointSlice> slices) {
    List<Endpoint> endpoints =
        slices.stream()
            .filter(slice -> address.family().toString().equals(slice.getAddressType()))
            .flatMap(Slices::endpoints)
            .toList();
    Predicate<Endpoint> ready = Slices::isReady;
    Predicate<Endpoint> draining = each -> Slices.isServing(each) && Slices.isTerminating(each);
    return endpoints.stream()
        .filter(endpoints.stream().anyMatch(ready) ? ready : draining)
        .anyMatch(each -> node.equals(each.getNodeName()));
  }
}

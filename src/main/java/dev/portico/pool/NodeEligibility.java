package dev.portico.pool;

import dev.portico.api.StoredNames;
import dev.portico.api.core.EndpointSliceFields;
import dev.portico.api.core.Nodes;
import dev.portico.net.IpAddress;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.discovery.v1.Endpoint;
import io.fabric8.kubernetes.api.model.discovery.v1.EndpointSlice;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Which nodes may announce, as far as the Kubernetes API can tell. */
public final class NodeEligibility {
  private NodeEligibility() {}

  public static boolean isSelected(Node node, ActivePool pool) {
    Map<String, String> labels = node.getMetadata().getLabels();
    return labels.entrySet().containsAll(pool.spec().announcement().nodeSelector().entrySet())
        && !labels.containsKey(StoredNames.EXCLUSION_LABEL)
        && !Nodes.hasCondition(node, "NetworkUnavailable");
  }

  /** Terminating endpoints count only while no node has a ready one. */
  public static Set<String> nodesWithEndpoints(IpAddress address, List<EndpointSlice> slices) {
    List<Endpoint> endpoints =
        slices.stream()
            .filter(slice -> address.family().toString().equals(slice.getAddressType()))
            .flatMap(EndpointSliceFields::endpoints)
            .toList();
    Predicate<Endpoint> ready = EndpointSliceFields::isReady;
    Predicate<Endpoint> draining =
        each -> EndpointSliceFields.isServing(each) && EndpointSliceFields.isTerminating(each);
    return endpoints.stream()
        .filter(endpoints.stream().anyMatch(ready) ? ready : draining)
        .flatMap(each -> Stream.ofNullable(each.getNodeName()))
        .collect(Collectors.toSet());
  }
}

package dev.portico.agent.node;

import dev.portico.api.core.EndpointSliceFields;
import dev.portico.kube.watch.CacheIndex;
import dev.portico.kube.watch.WatchCache;
import dev.portico.kube.watch.WatchSpec;
import dev.portico.kube.watch.Watches;
import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.discovery.v1.EndpointSlice;
import java.util.List;
import java.util.Optional;

/**
 * What the agent watches: every Service, whoever proxies it; the EndpointSlices of all that are not
 * headless; and its own Node. {@link AgentPruning} says which fields are kept.
 */
public record NodeCaches(
    String nodeName,
    WatchCache<Service> services,
    WatchCache<EndpointSlice> slices,
    CacheIndex<ObjectKey, EndpointSlice> slicesByService,
    WatchCache<Node> nodes) {

  /** When the change that a slice shows took place. */
  public static final String TRIGGER_TIME_ANNOTATION =
      "endpoints.kubernetes.io/last-change-trigger-time";

  public static NodeCaches addTo(Watches watches, String nodeName) {
    WatchCache<EndpointSlice> slices =
        watches.add(
            WatchSpec.of(EndpointSlice.class)
                .labelled("!service.kubernetes.io/headless")
                .prunedBy(AgentPruning::slice));
    return new NodeCaches(
        nodeName,
        watches.add(WatchSpec.of(Service.class).prunedBy(AgentPruning::service)),
        slices,
        slices.index(slice -> EndpointSliceFields.serviceOf(slice).stream().toList()),
        watches.add(WatchSpec.of(Node.class).named(nodeName)));
  }

  public List<EndpointSlice> slicesOf(ObjectKey service) {
    return slicesByService.get(service);
  }

  public Optional<Node> node() {
    return nodes.get(nodeName);
  }
}

package dev.portico.agent;

import dev.portico.agent.node.IpCommand;
import dev.portico.agent.node.NodeCaches;
import dev.portico.agent.services.NodeNetwork;
import dev.portico.kube.watch.CacheIndex;
import dev.portico.net.Cidr;
import dev.portico.net.IpAddress;
import io.fabric8.kubernetes.api.model.discovery.v1.EndpointSlice;
import java.io.IOException;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import org.jboss.logging.Logger;

/** Finds which of the Node's podCIDRs really contain its pods. Any thread may read it. */
final class PodRanges {
  private static final Logger LOG = Logger.getLogger(PodRanges.class);

  private final CacheIndex<IpAddress, EndpointSlice> localEndpoints;
  private volatile List<Cidr> confirmed = List.of();
  private volatile Optional<String> mismatch = Optional.empty();

  PodRanges(NodeCaches caches) {
    localEndpoints = caches.slices().index(slice -> endpointsOn(caches.nodeName(), slice));
  }

  List<Cidr> confirmed() {
    return confirmed;
  }

  /** Describes pods that lie outside the Node's ranges, if there are any. */
  Optional<String> mismatch() {
    return mismatch;
  }

  /** Compares the ranges with the node's routes, and returns whether the confirmed ones changed. */
  boolean check(List<Cidr> ofNode) throws IOException, InterruptedException {
    List<Cidr> before = confirmed;
    if (ofNode.isEmpty()) {
      confirmed = List.of();
      mismatch = Optional.empty();
    } else {
      NodeNetwork network = IpCommand.network();
      Collection<IpAddress> endpoints = localEndpoints.keys();
      confirmed = ofNode.stream().filter(range -> network.hasPodsOnlyIn(range, endpoints)).toList();
      mismatch =
          ofNode.stream()
              .flatMap(
                  range ->
                      network.podsOutside(range, endpoints).stream()
                          .map(pods -> pods + " is not in " + range))
              .findFirst();
    }
    boolean changed = !confirmed.equals(before);
    if (changed) {
      LOG.infof("Of the Node's podCIDRs %s, its pods lie in %s.", ofNode, confirmed);
    }
    return changed;
  }

  private static List<IpAddress> endpointsOn(String node, EndpointSlice slice) {
    return slice.getEndpoints().stream()
        .filter(endpoint -> node.equals(endpoint.getNodeName()))
        .flatMap(endpoint -> endpoint.getAddresses().stream().limit(1))
        .flatMap(text -> IpAddress.parse(text).stream())
        .toList();
  }
}

package dev.portico.dataplane.haproxy;

import dev.portico.dataplane.haproxy.plan.Endpoint;
import io.fabric8.kubernetes.api.model.discovery.v1.EndpointSlice;
import java.util.List;

/** The endpoints that HAProxy sends a Service port's requests to, for those who only ask. */
public final class UsableEndpoints {
  private UsableEndpoints() {}

  public static List<Endpoint> of(List<EndpointSlice> slices, String portName) {
    return EndpointSlices.usable(slices, portName, true).stream().sorted().toList();
  }
}

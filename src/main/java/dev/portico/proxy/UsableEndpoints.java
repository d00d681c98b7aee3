package dev.portico.proxy;

import dev.portico.net.IpPort;
import io.fabric8.kubernetes.api.model.discovery.v1.EndpointSlice;
import java.util.List;

/** The endpoints that HAProxy sends a Service port's requests to, for those who only ask. */
public final class UsableEndpoints {
  private UsableEndpoints() {}

  public static List<IpPort> of(List<EndpointSlice> slices, String portName) {
    return ServiceEndpoints.usable(slices, portName, true).stream().sorted().toList();
  }
}

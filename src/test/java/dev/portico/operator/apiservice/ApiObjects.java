package dev.portico.operator.apiservice;

import dev.portico.api.APIServiceMonitor;
import dev.portico.problem.ObjectKey;
import dev.portico.testing.Manifests;
import io.fabric8.kubernetes.api.model.APIService;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.discovery.v1.EndpointSlice;

/** An APIService, and what stands behind it. Each Service has port 443, named https. */
public final class ApiObjects {
  private ApiObjects() {}

  /** Named v1.NAME.NAMESPACE.test, and labelled with its namespace. The TLS settings are YAML. */
  public static APIService api(ObjectKey service, String tls) {
    return Manifests.parse(
        APIService.class,
        """
        metadata: {name: v1.%2$s.%1$s.test, labels: {stage: %1$s}}
        spec: {group: %2$s.%1$s.test, version: v1, groupPriorityMinimum: 100, versionPriority: 10,
          service: {namespace: %1$s, name: %2$s}, %3$s}
        """,
        service.namespace(),
        service.name(),
        tls);
  }

  /** The rest of the spec is YAML. */
  public static Service service(ObjectKey service, int port, String rest) {
    return Manifests.parse(
        Service.class,
        "metadata: {namespace: %s, name: %s}\nspec: {ports: [{name: https, port: %d}], %s}",
        service.namespace(),
        service.name(),
        port,
        rest);
  }

  /** One ready pod, SERVICE-NUMBER, in a slice of that name. */
  public static EndpointSlice slice(ObjectKey service, int number, int port) {
    return Manifests.parse(
        EndpointSlice.class,
        """
        metadata: {namespace: %1$s, name: %2$s-%3$d, labels: {kubernetes.io/service-name: %2$s}}
        addressType: IPv4
        ports: [{name: https, port: %4$d}]
        endpoints: [{addresses: [%5$s], conditions: {ready: true}, targetRef: {kind: Pod, name: %2$s-%3$d}}]
        """,
        service.namespace(),
        service.name(),
        number,
        port,
        ApiBackend.ADDRESS);
  }

  public static EndpointSlice ready(EndpointSlice slice, Boolean ready) {
    slice.getEndpoints().get(0).getConditions().setReady(ready);
    return slice;
  }

  /** The spec is YAML in flow style, without the braces. */
  public static APIServiceMonitor monitor(String name, String spec) {
    return Manifests.parse(APIServiceMonitor.class, "metadata: {name: %s}\nspec: {%s}", name, spec);
  }
}

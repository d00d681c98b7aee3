package dev.portico.agent.services;

import dev.portico.api.NodeAgentNames;
import dev.portico.api.NodeAgentSpec;
import dev.portico.problem.ObjectKey;
import dev.portico.testing.Manifests;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.ServiceStatus;
import io.fabric8.kubernetes.api.model.discovery.v1.EndpointSlice;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A Service in the namespace shop, with its slices. The texts are YAML in flow style. */
public record ServiceBuilding(Service service, List<EndpointSlice> slices) {
  public static final NodeProfile NODE =
      node(ServiceProxySettings.defaults(NodeAgentSpec.Mode.REPLACE));

  /** The node "here", in the zone "east". */
  public static NodeProfile node(ServiceProxySettings settings) {
    Node node =
        Manifests.parse(
            Node.class,
            """
            metadata: {name: here, labels: {topology.kubernetes.io/zone: east}}
            spec: {podCIDRs: [198.19.0.0/24, "2001:db8:a::/64"]}
            status:
              addresses:
                - {type: ExternalIP, address: 203.0.113.99}
                - {type: InternalIP, address: 192.0.2.11}
            """);
    return NodeProfile.of("here", Optional.of(node), settings);
  }

  public static ServiceBuilding of(String name, String spec) {
    return new ServiceBuilding(
        Manifests.parse(
            Service.class, "metadata: {namespace: shop, name: %s}\nspec: {%s}", name, spec),
        List.of());
  }

  /** On 198.18.0.10:80. */
  public static ServiceBuilding web(String... moreSpec) {
    return of(
        "web",
        "clusterIP: 198.18.0.10, ports: [{name: http, port: 80}], " + String.join(", ", moreSpec));
  }

  public ServiceBuilding ingress(String entries) {
    ServiceStatus status =
        Manifests.parse(ServiceStatus.class, "loadBalancer: {ingress: [%s]}", entries);
    return new ServiceBuilding(service.edit().withStatus(status).build(), slices);
  }

  public ServiceBuilding proxiedBy(String proxy) {
    return new ServiceBuilding(
        service
            .edit()
            .editMetadata()
            .addToLabels(NodeAgentNames.PROXY_NAME_LABEL, proxy)
            .and()
            .build(),
        slices);
  }

  /** Adds a slice for the port http, on 8080. */
  public ServiceBuilding endpoints(String... endpoints) {
    return slice("IPv4", "{name: http, port: 8080}", endpoints);
  }

  /** Each endpoint is an address, and perhaps a space and more fields. */
  public ServiceBuilding slice(String family, String ports, String... endpoints) {
    String entries =
        Stream.of(endpoints)
            .map(each -> each.replaceFirst("(\\S+) ?(.*)", "{addresses: ['$1'], $2}"))
            .collect(Collectors.joining(", "));
    List<EndpointSlice> more = new ArrayList<>(slices);
    more.add(
        Manifests.parse(
            EndpointSlice.class,
            """
            metadata: {namespace: shop, name: %s-%d, labels: {kubernetes.io/service-name: %1$s}}
            addressType: %s
            ports: [%s]
            endpoints: [%s]
            """,
            service.getMetadata().getName(),
            slices.size(),
            family,
            ports,
            entries));
    return new ServiceBuilding(service, more);
  }

  public ObjectKey key() {
    return ObjectKey.of(service);
  }

  public List<PortPlan> plan() {
    return plan(NODE);
  }

  public List<PortPlan> plan(NodeProfile node) {
    return ServicePlan.of(service, slices, node, (owner, address, port) -> true).ports();
  }
}

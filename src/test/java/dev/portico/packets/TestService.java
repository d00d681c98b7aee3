package dev.portico.packets;

import static java.util.Objects.requireNonNullElse;

import dev.portico.testing.Cluster;
import dev.portico.testing.Manifests;
import io.fabric8.kubernetes.api.model.IntOrString;
import io.fabric8.kubernetes.api.model.LoadBalancerIngressBuilder;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.ServiceBuilder;
import io.fabric8.kubernetes.api.model.ServicePort;
import io.fabric8.kubernetes.api.model.ServicePortBuilder;
import io.fabric8.kubernetes.api.model.ServiceSpec;
import io.fabric8.kubernetes.api.model.ServiceSpecBuilder;
import io.fabric8.kubernetes.api.model.discovery.v1.Endpoint;
import io.fabric8.kubernetes.api.model.discovery.v1.EndpointPortBuilder;
import io.fabric8.kubernetes.api.model.discovery.v1.EndpointSlice;
import io.fabric8.kubernetes.api.model.discovery.v1.EndpointSliceBuilder;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A Service whose addresses and node ports all follow from its number. Port 80 leads to 8080 over
 * TCP, UDP and SCTP, and port 81 to 8081 over TCP. It is dual-stack unless its spec names a family.
 */
final class TestService {
  static final int PORT = 80;
  static final int BACKEND_PORT = 8080;
  static final String NAMESPACE = "default";
  static final String PROXY_NAME = "service.kubernetes.io/service-proxy-name";

  private static final AtomicInteger NEXT_NUMBER = new AtomicInteger(1);

  private final int number = NEXT_NUMBER.getAndIncrement();
  private final Cluster cluster;
  private final String name;
  private final Shape shape;

  /**
   * What sets a Service apart.
   *
   * @param externalIps whether it has two in each family
   * @param ipMode of its load-balancer IPs
   */
  record Shape(ServiceSpec spec, Map<String, String> labels, boolean externalIps, String ipMode) {
    Shape {
      spec = requireNonNullElse(spec, new ServiceSpec());
      labels = requireNonNullElse(labels, Map.of());
    }

    /** With an address of every kind. The spec is YAML in flow style, without the braces. */
    static Shape loadBalancer(String spec) {
      return new Shape(
          Manifests.parse(ServiceSpec.class, "---\n{type: LoadBalancer, %s}", spec),
          Map.of(),
          true,
          "VIP");
    }

    Shape forProxy(String proxyName) {
      return new Shape(spec, Map.of(PROXY_NAME, proxyName), externalIps, ipMode);
    }
  }

  TestService(Cluster cluster, String name, Shape shape) {
    this.cluster = cluster;
    this.name = name + "-" + number;
    this.shape = shape;
  }

  String name() {
    return name;
  }

  String address(PacketTarget target, TestFamily family) {
    // Cluster IPs are scattered, so that some share a long prefix and others do not.
    int block = number % 4 * 20 + 1;
    return switch (target) {
      case CLUSTER_IP ->
          family.choose(
              "198.18.%d.%d".formatted(block, number),
              "2001:db8:5::%x".formatted(block * 256 + number));
      case NODE_PORT, HEALTH_CHECK -> ClientLocation.HOST.address(family);
      case SECONDARY_NODE_PORT -> ClientLocation.NODE.address(family);
      case LOOPBACK_NODE_PORT -> ClientLocation.LOOPBACK.address(family);
      case LOAD_BALANCER -> family.choose("203.0.113.", "2001:db8:e:1::") + number;
      case EXTERNAL_IP -> family.choose("198.19.200.", "2001:db8:e:2::") + number;
      case SECOND_EXTERNAL_IP -> family.choose("198.19.201.", "2001:db8:e:3::") + number;
    };
  }

  int port(PacketTarget target, int servicePort) {
    if (target == PacketTarget.HEALTH_CHECK) {
      return 32_000 + number;
    }
    return target.isNodePort() ? 30_000 + (servicePort - PORT) * 500 + number : servicePort;
  }

  TestService create(Map<ClientLocation, Endpoint> endpoints) {
    setEndpoints(endpoints);
    Service service = cluster.client().resource(manifest()).create();
    if (isLoadBalancer()) {
      for (TestFamily family : families()) {
        service
            .getStatus()
            .getLoadBalancer()
            .getIngress()
            .add(
                new LoadBalancerIngressBuilder()
                    .withIp(address(PacketTarget.LOAD_BALANCER, family))
                    .withIpMode(shape.ipMode())
                    .build());
      }
      service
          .getStatus()
          .getLoadBalancer()
          .getIngress()
          .add(new LoadBalancerIngressBuilder().withHostname("lb.example").build());
      cluster.client().resource(service).updateStatus();
    }
    return this;
  }

  TestService create(ClientLocation... ready) {
    return create(ready(ready));
  }

  void setEndpoints(ClientLocation... ready) {
    setEndpoints(ready(ready));
  }

  /** Fills in each endpoint's address and node. Local and remote ones are in different slices. */
  void setEndpoints(Map<ClientLocation, Endpoint> endpoints) {
    for (TestFamily family : TestFamily.values()) {
      cluster.apply(slice(family, false, endpoints), slice(family, true, endpoints));
    }
  }

  /** The patch is YAML. */
  void patch(String patch) {
    cluster
        .client()
        .services()
        .inNamespace(NAMESPACE)
        .withName(name)
        .patch(PatchContext.of(PatchType.JSON_MERGE), patch);
  }

  /** The slices stay, as they do until the garbage collector comes. */
  void delete() {
    cluster.client().services().inNamespace(NAMESPACE).withName(name).delete();
  }

  private static Map<ClientLocation, Endpoint> ready(ClientLocation... places) {
    return Stream.of(places).collect(Collectors.toMap(place -> place, place -> new Endpoint()));
  }

  private boolean isLoadBalancer() {
    return "LoadBalancer".equals(shape.spec().getType());
  }

  private List<TestFamily> families() {
    List<String> named = shape.spec().getIpFamilies();
    return named.isEmpty()
        ? List.of(TestFamily.values())
        : named.stream().map(TestFamily::valueOf).toList();
  }

  private Service manifest() {
    ServiceSpecBuilder spec =
        new ServiceSpecBuilder(shape.spec())
            .withIpFamilyPolicy(families().size() == 1 ? "SingleStack" : "RequireDualStack")
            .withPorts(
                port("tcp", "TCP", PORT),
                port("udp", "UDP", PORT),
                port("sctp", "SCTP", PORT),
                port("second", "TCP", PORT + 1));
    families().forEach(family -> spec.addToClusterIPs(address(PacketTarget.CLUSTER_IP, family)));
    spec.withClusterIP(spec.getFirstClusterIP());
    if (shape.externalIps()) {
      for (TestFamily family : TestFamily.values()) {
        spec.addToExternalIPs(
            address(PacketTarget.EXTERNAL_IP, family),
            address(PacketTarget.SECOND_EXTERNAL_IP, family));
      }
    }
    if (isLoadBalancer() && "Local".equals(spec.getExternalTrafficPolicy())) {
      spec.withHealthCheckNodePort(port(PacketTarget.HEALTH_CHECK, PORT));
    }
    return new ServiceBuilder()
        .withMetadata(metadata(name, shape.labels()))
        .withSpec(spec.build())
        .build();
  }

  private ServicePort port(String portName, String protocol, int port) {
    boolean nodePorts =
        (isLoadBalancer() || "NodePort".equals(shape.spec().getType()))
            && !Boolean.FALSE.equals(shape.spec().getAllocateLoadBalancerNodePorts());
    return new ServicePortBuilder()
        .withName(portName)
        .withProtocol(protocol)
        .withPort(port)
        .withTargetPort(new IntOrString(9)) // only the slice's port counts
        .withNodePort(nodePorts ? port(PacketTarget.NODE_PORT, port) : null)
        .build();
  }

  private EndpointSlice slice(
      TestFamily family, boolean remote, Map<ClientLocation, Endpoint> endpoints) {
    String sliceName = name + family.choose("-4", "-6") + (remote ? "-remote" : "-local");
    EndpointSliceBuilder slice =
        new EndpointSliceBuilder()
            .withMetadata(metadata(sliceName, Map.of("kubernetes.io/service-name", name)))
            .withAddressType(family.name())
            .addToPorts(
                new EndpointPortBuilder().withName("second").withPort(BACKEND_PORT + 1).build());
    for (String protocol : List.of("SCTP", "UDP", "TCP")) {
      slice.addToPorts(
          new EndpointPortBuilder()
              .withName(protocol.toLowerCase(Locale.ROOT))
              .withProtocol(protocol)
              .withPort(BACKEND_PORT)
              .build());
    }
    endpoints.forEach(
        (place, endpoint) -> {
          if (place.isRemote() == remote) {
            slice.addToEndpoints(
                endpoint
                    .edit()
                    .withAddresses(place.address(family))
                    .withNodeName(remote ? "other" : Lab.NODE)
                    .build());
          }
        });
    return slice.build();
  }

  private static ObjectMeta metadata(String name, Map<String, String> labels) {
    return new ObjectMetaBuilder()
        .withNamespace(NAMESPACE)
        .withName(name)
        .withLabels(labels)
        .build();
  }
}

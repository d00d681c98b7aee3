package dev.portico.agent.layer2.election;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.api.AddressPool;
import dev.portico.api.NodeAgentSpec;
import dev.portico.api.StoredNames;
import dev.portico.api.agent.AnnouncerRole;
import dev.portico.net.IpAddress;
import dev.portico.pool.ActivePools;
import dev.portico.pool.ServiceAddresses;
import dev.portico.testing.Manifests;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.discovery.v1.EndpointSlice;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DesiredAnnouncementTest {
  private static final IpAddress ADDRESS = IpAddress.parse("192.0.2.200").orElseThrow();
  private static final String SELECTED = "metadata: {name: a, labels: {edge: 'yes'}}";
  private static final ActivePools POOLS =
      ActivePools.of(
          List.of(
              Manifests.parse(
                  AddressPool.class,
                  """
                  metadata: {name: edge}
                  spec: {allowExternalIPs: true, allowedNamespaces: [shop], announcement: {nodeSelector: {edge: 'yes'}}}
                  status: {addresses: [192.0.2.128/25]}
                  """)));

  private static Service balanced(String policy) {
    return Manifests.parse(
        Service.class,
        """
        metadata: {namespace: shop, name: web, creationTimestamp: '2026-02-02T00:00:00Z'}
        spec: {type: LoadBalancer, loadBalancerClass: portico.dev/pool, externalTrafficPolicy: %s, ports: [{port: 80}]}
        status: {loadBalancer: {ingress: [{ip: 192.0.2.200}]}}
        """,
        policy);
  }

  private static Service external(String namespace, int port) {
    return Manifests.parse(
        Service.class,
        """
        metadata: {namespace: %s, name: dns, creationTimestamp: '2026-01-01T00:00:00Z'}
        spec: {externalIPs: [192.0.2.200], externalTrafficPolicy: Local, ports: [{port: %d, protocol: UDP}]}
        """,
        namespace,
        port);
  }

  private static Optional<DesiredAnnouncement> wanted(
      NodeAgentSpec.Mode mode, String node, String slice, Service... all) {
    return Optional.ofNullable(
        new DesiredAnnouncement.Snapshot(
                Optional.of(Manifests.parse(Node.class, node)),
                mode,
                POOLS,
                (service, address, port) -> false,
                address -> List.of(all),
                service -> List.of(Manifests.parse(EndpointSlice.class, slice)))
            .wanted(List.of(ADDRESS))
            .get(ADDRESS));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "STANDBY|{metadata: {name: a, labels: {edge: 'yes'}}}",
        "CORDONED|{metadata: {name: a, labels: {edge: 'yes'}}, spec: {unschedulable: true}}",
        "CORDONED|{metadata: {name: a, labels: {edge: 'yes'}},"
            + " spec: {taints: [{key: ToBeDeletedByClusterAutoscaler}]}}",
        "NOT_SELECTED|{metadata: {name: a, labels: {edge: 'no'}}}",
        "NOT_SELECTED|{metadata: {name: a, labels: {edge: 'yes', "
            + StoredNames.EXCLUSION_LABEL
            + ": ''}}}",
        "NOT_SELECTED|{metadata: {name: a, labels: {edge: 'yes'}},"
            + " status: {conditions: [{type: NetworkUnavailable, status: 'True'}]}}"
      })
  void theNodeMustBeSelected(AnnouncerRole expected, String node) {
    assertThat(
            wanted(NodeAgentSpec.Mode.REPLACE, "--- " + node, "endpoints: []", balanced("Cluster")))
        .map(DesiredAnnouncement::eligibility)
        .contains(expected);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "STANDBY|IPv4|{nodeName: a}",
        "NO_LOCAL_ENDPOINT|IPv6|{nodeName: a}",
        "NO_LOCAL_ENDPOINT|IPv4|{nodeName: b}",
        "NO_LOCAL_ENDPOINT|IPv4|{nodeName: a, conditions: {ready: false}}",
        "STANDBY|IPv4|{nodeName: a, conditions: {ready: false, serving: true, terminating: true}}",
        "NO_LOCAL_ENDPOINT|IPv4|{nodeName: a, conditions: {ready: false, serving: true,"
            + " terminating: true}}, {nodeName: b}"
      })
  void localTrafficNeedsALocalEndpoint(AnnouncerRole expected, String family, String endpoints) {
    String slice = "addressType: " + family + "\nendpoints: [" + endpoints + "]";
    assertThat(wanted(NodeAgentSpec.Mode.REPLACE, SELECTED, slice, balanced("Local")))
        .map(DesiredAnnouncement::eligibility)
        .contains(expected);
  }

  @Test
  void aSharedAddressFollowsItsLoadBalancerAndOpensOnlyAllowedPorts() {
    DesiredAnnouncement wanted =
        wanted(
                NodeAgentSpec.Mode.ALONGSIDE,
                SELECTED,
                "endpoints: []",
                external("shop", 53),
                external("stranger", 54),
                balanced("Cluster"))
            .orElseThrow();
    assertThat(wanted.eligibility()).isEqualTo(AnnouncerRole.STANDBY);
    assertThat(wanted.ports()).map(Object::toString).containsOnly("80/TCP", "53/UDP");
  }

  @Test
  void eachPoolAddressIsLookedUpOnceAndAnyOtherNever() {
    List<String> pooled = IntStream.range(128, 192).mapToObj(host -> "192.0.2." + host).toList();
    List<String> others = IntStream.range(0, 64).mapToObj(host -> "192.0.2." + host).toList();
    Service service = external("shop", 53);
    service.getSpec().setExternalIPs(Stream.concat(pooled.stream(), others.stream()).toList());
    List<String> lookedUp = new ArrayList<>();

    Map<IpAddress, DesiredAnnouncement> wanted =
        new DesiredAnnouncement.Snapshot(
                Optional.empty(),
                NodeAgentSpec.Mode.ALONGSIDE,
                POOLS,
                (claimant, address, port) -> true,
                address -> {
                  lookedUp.add(address.toString());
                  return List.of(service);
                },
                key -> List.of())
            .wanted(ServiceAddresses.addressesOf(service));

    assertThat(lookedUp).isEqualTo(pooled);
    assertThat(wanted.keySet()).map(IpAddress::toString).hasSameElementsAs(pooled);
  }

  @Test
  void anExternalIpThatIsNotServedIsNotAnnounced() {
    assertThat(wanted(NodeAgentSpec.Mode.REPLACE, SELECTED, "endpoints: []", external("shop", 53)))
        .isEmpty();
    assertThat(
            wanted(NodeAgentSpec.Mode.ALONGSIDE, SELECTED, "endpoints: []", external("other", 53)))
        .isEmpty();
  }
}

package dev.portico.operator.addresspool.allocation;

import static dev.portico.testing.PoolManifests.balanced;
import static dev.portico.testing.PoolManifests.service;
import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.api.AddressPoolStatus;
import dev.portico.api.AddressPoolStatus.Usage;
import dev.portico.net.AddressRange;
import dev.portico.testing.Manifests;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.networking.v1.ServiceCIDR;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class PoolStatusTest {
  private final SimulatedApiServer store = new SimulatedApiServer();

  @Test
  void countsBothFamiliesHoweverLarge() {
    store.putPool(
        "a", "addresses: [192.0.2.0/30, 192.0.2.3, '2001:db8::/32'], allowExternalIPs: true");
    store.put(balanced("shop/web"));
    store.put(service("shop/dns", "externalIPs: ['2001:db8::53', 198.51.100.1]"));
    store.settle();

    AddressPoolStatus status = store.pool("a").getStatus();
    assertThat(status.used()).isEqualTo(2);
    assertThat(status.ipv4()).isEqualTo(new Usage(1, "3"));
    assertThat(status.ipv6()).isEqualTo(new Usage(1, "79228162514264337593543950335"));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"127.0.0.1", "169.254.0.0/24", "224.0.0.1", "0.0.0.0/0", "fe80::/64", "::1", "x"})
  void refusesWhatNoClientCouldReach(String addresses) {
    store.putPool("a", "addresses: [192.0.2.1, '%s']".formatted(addresses));
    store.settle();

    assertThat(store.ready("a")).startsWith("InvalidAddresses: AddressPool a, spec.addresses[1]");
    assertThat(inForce("a")).isEmpty();
  }

  @Test
  void theIncumbentStaysEvenAgainstAnOlderPool() {
    store.putPool("old", "addresses: [192.0.2.0/30]");
    store.putPool("young", "addresses: [192.0.2.4/30]");
    store.putPool("late", "addresses: [192.0.2.3, 192.0.2.99]");
    store.settle();
    store.putPool("old", "addresses: [192.0.2.0/29]");
    store.settle();

    assertThat(store.ready("late")).contains("PoolOverlap", "192.0.2.3", "AddressPool old");
    assertThat(inForce("late")).isEmpty();
    assertThat(store.ready("old")).contains("PoolOverlap", "AddressPool young");
    assertThat(inForce("old")).containsExactly("192.0.2.0-192.0.2.3");
    assertThat(store.ready("young")).startsWith("Ready");

    store.deletePool("young");
    store.settle();
    assertThat(inForce("old")).containsExactly("192.0.2.0-192.0.2.7");
  }

  static Stream<Arguments> clusterAddresses() {
    return Stream.of(
        Arguments.of(
            ClusterAddress.of(
                Manifests.parse(
                    Node.class,
                    "--- {metadata: {name: n}, status: {addresses: [{address: n}, {address:"
                        + " 192.0.2.9}]}}")),
            "192.0.2.9, which is an address of Node n"),
        Arguments.of(
            ClusterAddress.of(
                Manifests.parse(
                    Node.class, "--- {metadata: {name: n}, spec: {podCIDRs: [192.0.2.0/24]}}")),
            "192.0.2.8-192.0.2.15, which is in the podCIDRs of Node n"),
        Arguments.of(
            ClusterAddress.of(
                Manifests.parse(
                    Pod.class,
                    "--- {metadata: {namespace: a, name: p}, status: {podIPs: [{ip:"
                        + " 192.0.2.15}]}}")),
            "an address of Pod a/p"),
        Arguments.of(
            ClusterAddress.of(service("a/s", "clusterIPs: [192.0.2.8]")),
            "a cluster IP of Service a/s"),
        Arguments.of(
            ClusterAddress.of(
                Manifests.parse(
                    ServiceCIDR.class,
                    "--- {metadata: {name: c}, spec: {cidrs: [192.0.2.12/30]}}")),
            "in ServiceCIDR c"));
  }

  @ParameterizedTest
  @MethodSource("clusterAddresses")
  void refusesToCoverTheClustersOwnAddresses(
      List<ClusterAddress> clusterAddresses, String message) {
    store.clusterAddresses.addAll(clusterAddresses);
    store.putPool("a", "addresses: [192.0.2.8/29]");
    store.settle();

    assertThat(store.ready("a")).startsWith("CoversClusterAddress").contains(message);
    assertThat(inForce("a")).isEmpty();
  }

  @Test
  void refusesToCoverAnotherAllocatorsAddress() {
    store.put(service("shop/web", "type: LoadBalancer"));
    store.setAddresses("shop/web", "192.0.2.1");
    store.putPool("a", "addresses: [192.0.2.0/30]");
    store.settle();

    assertThat(store.ready("a")).contains("another allocator's address for Service shop/web");
  }

  @Test
  void aNodeThatTurnsUpInAPoolTakesOnlyItsOwnAddressOut() {
    store.putPool("a", "addresses: [192.0.2.1-192.0.2.3], allowExternalIPs: true");
    store.put(balanced("shop/web"));
    store.put(service("shop/claim", "externalIPs: [192.0.2.2]"));
    store.settle();
    store.clusterAddresses.add(
        new ClusterAddress(
            AddressRange.parse("192.0.2.1-192.0.2.2").ifValid().orElseThrow(), "a node's"));
    store.put(balanced("shop/next"));
    store.settle();

    assertThat(store.ready("a")).startsWith("CoversClusterAddress");
    assertThat(inForce("a")).containsExactly("192.0.2.1", "192.0.2.3");
    assertThat(store.addresses("shop/web")).containsExactly("192.0.2.1");
    assertThat(store.addresses("shop/next")).containsExactly("192.0.2.3");
  }

  @Test
  void aRemovedAddressStaysInForceUntilItsServiceGoes() {
    store.putPool("a", "addresses: [192.0.2.1-192.0.2.3]");
    store.put(balanced("shop/web"));
    store.settle();
    store.putPool("a", "addresses: [192.0.2.3]");
    store.putPool("b", "addresses: [192.0.2.1]");

    assertThat(store.settle()).singleElement().asString().startsWith("AddressRetiring");
    assertThat(store.ready("a")).startsWith("AddressesInUse").contains("shop/web (192.0.2.1)");
    assertThat(inForce("a")).containsExactly("192.0.2.1", "192.0.2.3");
    assertThat(store.ready("b")).startsWith("PoolOverlap");

    store.delete("shop/web");
    store.settle();
    assertThat(inForce("a")).containsExactly("192.0.2.3");
    assertThat(inForce("b")).containsExactly("192.0.2.1");
  }

  @Test
  void aDeletedPoolGivesNothingAndWaitsForExternalIpsToo() {
    store.putPool("a", "addresses: [192.0.2.1-192.0.2.3], allowExternalIPs: true");
    store.put(service("shop/claim", "externalIPs: [192.0.2.2]"));
    store.settle();
    store.deletePool("a");
    store.put(balanced("shop/web"));
    store.settle();

    assertThat(store.ready("a")).contains("its deletion waits", "shop/claim (192.0.2.2)");
    assertThat(store.reason("shop/web")).isEqualTo("NoPool");

    store.delete("shop/claim");
    store.settle();
    assertThat(store.pool("a")).isNull();
  }

  private List<String> inForce(String pool) {
    return store.pool(pool).getStatus().addresses();
  }
}

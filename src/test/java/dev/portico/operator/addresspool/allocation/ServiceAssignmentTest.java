package dev.portico.operator.addresspool.allocation;

import static dev.portico.testing.PoolManifests.OF_POOL_CLASS;
import static dev.portico.testing.PoolManifests.balanced;
import static dev.portico.testing.PoolManifests.service;
import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.api.AddressPoolStatus;
import dev.portico.testing.Manifests;
import io.fabric8.kubernetes.api.model.Service;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ServiceAssignmentTest {
  private static final String DUAL = OF_POOL_CLASS + ", ipFamilies: [IPv6, IPv4], ipFamilyPolicy: ";

  private final SimulatedApiServer store = new SimulatedApiServer();

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          shop | ""                                        | ""           | 192.0.2.2  | Assigned
          bank | ""                                        | ""           | 192.0.2.20 | Assigned
          shop | portico.dev/address-pool: spare           | ""           | 192.0.2.10 | Assigned
          shop | portico.dev/addresses: ' 192.0.2.11'      | ""           | 192.0.2.11 | Assigned
          shop | ""                                        | 192.0.2.11   | 192.0.2.11 | Assigned
          shop | portico.dev/addresses: 192.0.2.11         | 192.0.2.11   | 192.0.2.11 | Assigned
          shop | portico.dev/addresses: 192.0.2.11         | 192.0.2.10   | ""         | InvalidAddressRequest
          shop | portico.dev/addresses: ''                 | ""           | ""         | InvalidAddressRequest
          shop | portico.dev/addresses: '2001:db8::1'      | ""           | ""         | InvalidAddressRequest
          shop | portico.dev/addresses: '192.0.2.2,192.0.2.3' | ""        | ""         | InvalidAddressRequest
          shop | ""                                        | web.example  | ""         | InvalidAddressRequest
          shop | ""                                        | 192.0.2.1    | ""         | AddressTaken
          shop | ""                                        | 192.0.2.99   | ""         | AddressOutsidePools
          shop | portico.dev/address-pool: spare           | 192.0.2.2    | ""         | AddressOutsidePools
          shop | ""                                        | 192.0.2.20   | ""         | PoolNotAllowed
          shop | portico.dev/address-pool: bank            | ""           | ""         | PoolNotAllowed
          shop | metallb.io/address-pool: spare            | ""           | 192.0.2.10 | Assigned
          shop | metallb.universe.tf/address-pool: spare   | ""           | 192.0.2.10 | Assigned
          shop | metallb.universe.tf/address-pool: typo    | ""           | ""         | NoPool
          shop | metallb.io/address-pool: bank             | ""           | ""         | PoolNotAllowed
          shop | metallb.io/address-pool: ''               | ""           | 192.0.2.2  | Assigned
          shop | metallb.io/loadBalancerIPs: 192.0.2.11    | ""           | 192.0.2.11 | Assigned
          shop | metallb.io/loadBalancerIPs: 192.0.2.1     | ""           | ""         | AddressTaken
          shop | metallb.io/loadBalancerIPs: 192.0.2.11    | 192.0.2.10   | ""         | InvalidAddressRequest
          shop | metallb.universe.tf/loadBalancerIPs: 192.0.2.11 | ""     | 192.0.2.11 | Assigned
          shop | kube-vip.io/loadbalancerIPs: 192.0.2.11   | 192.0.2.11   | 192.0.2.11 | Assigned
          shop | kube-vip.io/loadbalancerIPs: 0.0.0.0      | ""           | ""         | AddressOutsidePools
          shop | lbipam.cilium.io/ips: 192.0.2.11          | ""           | 192.0.2.11 | Assigned
          shop | io.cilium/lb-ipam-ips: 192.0.2.11         | ""           | 192.0.2.11 | Assigned
          shop | lbipam.cilium.io/ips: '192.0.2.2,192.0.2.3' | ""         | ""         | InvalidAddressRequest
          shop | metallb.io/address-pool: spare, metallb.universe.tf/address-pool: typo | "" | 192.0.2.10 | Assigned
          shop | portico.dev/address-pool: spare, metallb.io/address-pool: typo | "" | 192.0.2.10 | Assigned
          shop | portico.dev/addresses: 192.0.2.11, metallb.io/loadBalancerIPs: x | "" | 192.0.2.11 | Assigned
          shop | metallb.io/loadBalancerIPs: 192.0.2.11, lbipam.cilium.io/ips: 192.0.2.10 | "" | "" | InvalidAddressRequest
          shop | portico.dev/address-pool: typo            | ""           | ""         | NoPool
          """)
  void aServiceGetsWhatItAsksForOrTheReason(
      String namespace, String annotation, String loadBalancerIp, String address, String reason) {
    store.putPool("spare", "addresses: [192.0.2.10/31], assignment: OnRequest");
    store.putPool("open", "addresses: [192.0.2.1-192.0.2.3]");
    store.putPool("bank", "addresses: [192.0.2.20], allowedNamespaces: [bank]");
    store.put(balanced("other/first"));
    store.settle();
    String key = namespace + "/web";
    store.put(
        service(key, OF_POOL_CLASS + ", loadBalancerIP: '" + loadBalancerIp + "'", annotation));

    List<String> events = store.settle();

    assertThat(String.join(",", store.addresses(key))).isEqualTo(address);
    assertThat(store.reason(key)).isEqualTo(reason);
    assertThat(events)
        .hasSize(address.isEmpty() ? 1 : 0)
        .allMatch(event -> event.startsWith(reason + ": Service " + key));
  }

  @Test
  void aFreedAddressGoesToWhoeverNamedItAndThenToTheOldest() {
    store.putPool("a", "addresses: [192.0.2.1]");
    Stream.of("shop/z", "shop/y", "shop/x").forEach(key -> store.put(balanced(key)));
    store.settle();
    store.put(service("shop/named", OF_POOL_CLASS + ", loadBalancerIP: 192.0.2.1"));
    store.delete("shop/z");
    store.settle();
    assertThat(store.addresses("shop/named")).containsExactly("192.0.2.1");

    store.delete("shop/named");
    store.settle();
    assertThat(store.addresses("shop/y")).containsExactly("192.0.2.1");
    assertThat(store.reason("shop/x")).isEqualTo("PoolExhausted");
  }

  @Test
  void dualStackIsAllOrNothingOnlyWhenRequired() {
    store.putPool("four", "addresses: [192.0.2.1-192.0.2.2]");
    store.put(service("shop/requires", DUAL + "RequireDualStack"));
    store.put(service("shop/prefers", DUAL + "PreferDualStack"));
    store.settle();
    assertThat(store.addresses("shop/requires")).isEmpty();
    assertThat(store.reason("shop/requires")).isEqualTo("NoPool");
    assertThat(store.addresses("shop/prefers")).containsExactly("192.0.2.1");
    assertThat(store.reason("shop/prefers")).isEqualTo("Assigned");

    store.putPool("six", "addresses: ['2001:db8::/64']");
    store.settle();
    assertThat(store.addresses("shop/requires")).containsExactly("2001:db8::", "192.0.2.2");
    assertThat(store.addresses("shop/prefers")).containsExactly("2001:db8::1", "192.0.2.1");

    store.put(balanced("shop/requires"));
    store.settle();
    assertThat(store.addresses("shop/requires")).containsExactly("192.0.2.2");
    assertThat(store.pool("six").getStatus().used()).isEqualTo(1);
  }

  @Test
  void anAddressStaysUntilBothFamiliesOfAnotherPoolAreToBeHad() {
    store.putPool("first", "addresses: [192.0.2.1]");
    store.put(balanced("shop/web"));
    store.settle();
    store.putPool("second", "addresses: [192.0.2.9]");
    Service edited = service("shop/web", DUAL + "RequireDualStack");
    edited.getMetadata().setAnnotations(Map.of("portico.dev/address-pool", "second"));
    store.put(edited);
    store.settle();

    assertThat(store.addresses("shop/web")).containsExactly("192.0.2.1");
  }

  @Test
  void anAddressMovesOnlyToOneThatWasAskedForAndIsFree() {
    store.putPool("a", "addresses: [192.0.2.1-192.0.2.2]");
    store.put(balanced("shop/web"));
    store.put(balanced("shop/other"));
    store.settle();
    for (String wish : List.of("nonsense", "192.0.2.99", "192.0.2.2")) {
      store.put(service("shop/web", OF_POOL_CLASS, "portico.dev/addresses: " + wish));
      assertThat(store.settle()).hasSize(1);
      assertThat(store.addresses("shop/web")).containsExactly("192.0.2.1");
    }

    store.delete("shop/other");
    store.settle();
    assertThat(store.addresses("shop/web")).containsExactly("192.0.2.2");
  }

  @Test
  void anAddressOutlivesItsPoolAndIsTakenUpByTheNext() {
    store.putPool("a", "addresses: [192.0.2.2]");
    store.put(balanced("shop/web"));
    store.settle();
    store.putPool("a", "addresses: [192.0.2.2], allowedNamespaces: [bank]");
    assertThat(store.settle()).singleElement().asString().startsWith("AddressRetiring");
    store.dropPool("a");
    store.putPool("b", "addresses: [192.0.2.1]");
    store.settle();
    assertThat(store.reason("shop/web")).isEqualTo("AddressOutsidePools");

    store.putPool("b", "addresses: [192.0.2.1-192.0.2.2]");
    assertThat(store.settle()).isEmpty();
    assertThat(store.addresses("shop/web")).containsExactly("192.0.2.2");
  }

  @Test
  void ofTwoServicesThatSomeoneGaveOneAddressAndPortTheOlderIsServed() {
    store.putPool("a", "addresses: [192.0.2.1]");
    store.put(balanced("shop/old"));
    store.put(balanced("shop/new"));
    store.settle();
    store.setAddresses("shop/new", "192.0.2.1");
    store.settle();

    assertThat(store.addresses("shop/old")).containsExactly("192.0.2.1");
    assertThat(store.addresses("shop/new")).containsExactly("192.0.2.1");
    assertThat(store.reason("shop/new")).isEqualTo("PortTaken");
  }

  @Test
  void anAllowedExternalIpIsNeverAssignedEvenIfClaimedAfterItWasReserved() {
    store.putPool(
        "a", "addresses: [192.0.2.1-192.0.2.3], allowExternalIPs: true, allowedNamespaces: [shop]");
    store.put(service("shop/early", "externalIPs: [192.0.2.1]"));
    store.put(service("bank/forbidden", "externalIPs: [192.0.2.3]"));
    store.put(balanced("shop/web"));
    store.writesFor(store.snapshot()).forEach(Runnable::run);
    assertThat(store.pool("a").getStatus().reservations())
        .extracting(AddressPoolStatus.Reservation::address)
        .containsExactly("192.0.2.2");
    store.put(service("shop/late", "externalIPs: [192.0.2.2]"));
    store.settle();

    assertThat(store.addresses("shop/web")).containsExactly("192.0.2.3");
  }

  @Test
  void classlessServicesAreLeftAloneUnlessAPoolOptsIn() {
    store.putPool("a", "addresses: [192.0.2.1-192.0.2.9]");
    store.put(service("shop/plain", "type: LoadBalancer"));
    store.put(service("shop/asks", "type: LoadBalancer", "portico.dev/address-pool: a"));
    store.put(service("shop/foreign", "type: LoadBalancer, loadBalancerClass: example.com/lb"));
    store.put(service("shop/served", "type: LoadBalancer"));
    store.setAddresses("shop/served", "203.0.113.1");
    Service clouded = service("shop/clouded", "type: LoadBalancer");
    clouded.addFinalizer("service.kubernetes.io/load-balancer-cleanup");
    store.put(clouded);
    List<Service> before = store.snapshot().services();

    assertThat(store.settle()).singleElement().asString().contains("Services without a class");
    assertThat(store.snapshot().services()).isEqualTo(before);

    store.putPool("a", "addresses: [192.0.2.1-192.0.2.9], serveClassless: true");
    store.settle();
    assertThat(store.snapshot().services())
        .filteredOn(service -> !before.contains(service))
        .extracting(service -> service.getMetadata().getName())
        .containsExactly("asks", "plain");

    store.setAddresses("shop/plain", "203.0.113.2");
    store.settle();
    assertThat(store.addresses("shop/plain")).containsExactly("203.0.113.2");
    assertThat(store.reason("shop/plain")).isEmpty();
  }

  @Test
  void aStatusFromAnotherClustersBackupBlocksNothing() {
    store.putPool("a", "addresses: [192.0.2.1]");
    store.put(balanced("shop/web"));
    store
        .pool("a")
        .setStatus(
            Manifests.parse(
                AddressPoolStatus.class,
                "--- {addresses: [192.0.2.1], serviceRevision: 9000, reservations:"
                    + " [{address: 192.0.2.1, service: shop/web, revision: 9001}]}"));
    store.settle();

    assertThat(store.addresses("shop/web")).containsExactly("192.0.2.1");
  }
}

package dev.portico.operator.addresspool.allocation;

import static dev.portico.testing.PoolManifests.OF_POOL_CLASS;
import static dev.portico.testing.PoolManifests.balanced;
import static dev.portico.testing.PoolManifests.service;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Service;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Addresses stay through a takeover, an upgrade and a restored backup. */
class AssignmentRecordTest {
  private static final String RECORD = "portico.dev/assignment";
  private static final String INTERNAL =
      "addresses: [198.51.100.1-198.51.100.9], assignment: OnRequest, serveClassless: true";

  private final SimulatedApiServer store = new SimulatedApiServer();

  @BeforeEach
  void addPools() {
    store.putPool(
        "public", "addresses: [192.0.2.1-192.0.2.9], serveClassless: true, allowExternalIPs: true");
    store.putPool("internal", INTERNAL);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "metallb.universe.tf/address-pool: internal",
        "metallb.io/address-pool: missing",
        "metallb.io/loadBalancerIPs: 198.51.100.7",
        "metallb.io/loadBalancerIPs: nonsense",
        "kube-vip.io/loadbalancerIPs: 192.0.2.7",
        "lbipam.cilium.io/ips: 192.0.2.7"
      })
  void aServiceKeepsWhatItIsFoundWithUntilItsRequestIsEdited(String request) {
    store.putHolding(service("shop/adopted", "type: LoadBalancer", request), "192.0.2.5");
    store.put(balanced("shop/upgraded"));
    store.settle();
    asOfTheFirstRelease("shop/upgraded", request);

    for (int round = 0; round < 2; round++) {
      assertThat(store.settle())
          .hasSize(2)
          .allMatch(event -> event.startsWith("AddressNotAsRequested"))
          .allMatch(event -> event.contains(request.split(":", 2)[0]));
      assertThat(store.addresses("shop/adopted")).containsExactly("192.0.2.5");
      assertThat(store.addresses("shop/upgraded")).containsExactly("192.0.2.1");
      assertThat(store.reason("shop/adopted")).isEqualTo("AddressNotAsRequested");
      store.put(
          service("shop/adopted", "type: LoadBalancer, ports: [{port: 81}]", request + ", a: b"));
      store.put(store.backUp("shop/upgraded"));
    }

    store.put(
        service("shop/adopted", "type: LoadBalancer", "metallb.io/loadBalancerIPs: 198.51.100.8"));
    store.settle();
    assertThat(store.addresses("shop/adopted")).containsExactly("198.51.100.8");
    assertThat(store.reason("shop/adopted")).isEqualTo("Assigned");
  }

  @ParameterizedTest
  @CsvSource({"metallb.io/address-pool, 192.0.2.5", "portico.dev/address-pool, 198.51.100.1"})
  void repeatingAWishIsAnEditOnlyInPorticosWords(String key, String address) {
    store.putHolding(
        service("shop/web", OF_POOL_CLASS, "metallb.universe.tf/address-pool: internal"),
        "192.0.2.5");
    store.settle();
    store.put(service("shop/web", OF_POOL_CLASS, key + ": internal"));
    store.settle();

    assertThat(store.addresses("shop/web")).containsExactly(address);
  }

  @Test
  void aMoveThatTheFirstReleaseLeftWaitingIsStillMade() {
    store.put(balanced("shop/web"));
    store.put(balanced("shop/other"));
    store.settle();
    asOfTheFirstRelease("shop/web", "portico.dev/addresses: 192.0.2.2");
    store.settle();
    assertThat(store.reason("shop/web")).isEqualTo("AddressTaken");

    store.delete("shop/other");
    store.settle();
    assertThat(store.addresses("shop/web")).containsExactly("192.0.2.2");
  }

  @Test
  void restoredServicesGetTheirAddressesBackInAnyOrder() {
    store.putHolding(balanced("shop/tcp"), "192.0.2.1");
    store.putHolding(service("shop/tls", OF_POOL_CLASS + ", ports: [{port: 443}]"), "192.0.2.1");
    store.put(service("shop/claim", "externalIPs: [192.0.2.1], ports: [{port: 22}]"));
    store.putHolding(service("shop/classless", "type: LoadBalancer"), "198.51.100.4");
    store.settle();
    store.put(service("shop/waits", OF_POOL_CLASS + ", loadBalancerIP: 192.0.2.1"));
    store.settle();
    List<Service> backup =
        List.of("shop/waits", "shop/claim", "shop/classless", "shop/tls", "shop/tcp").stream()
            .map(store::backUp)
            .toList();
    store.settle();
    store.put(balanced("shop/newcomer"));
    backup.forEach(store::put);
    store.settle();

    assertThat(store.addresses("shop/tcp")).containsExactly("192.0.2.1");
    assertThat(store.addresses("shop/tls")).containsExactly("192.0.2.1");
    assertThat(store.addresses("shop/classless")).containsExactly("198.51.100.4");
    assertThat(store.addresses("shop/newcomer")).containsExactly("192.0.2.2");
  }

  @Test
  void aRestoredServiceWaitsForItsPool() {
    store.putHolding(balanced("shop/web"), "198.51.100.4");
    store.settle();
    store.put(store.backUp("shop/web"));
    store.dropPool("internal");
    assertThat(store.settle()).singleElement().asString().contains("it had 198.51.100.4", RECORD);

    store.putPool("internal", INTERNAL);
    assertThat(store.settle()).isEmpty();
    assertThat(store.addresses("shop/web")).containsExactly("198.51.100.4");
  }

  @Test
  void aRestoredServiceWhoseAddressIsTakenStaysInItsPoolAndSaysSo() {
    store.putHolding(balanced("shop/web"), "198.51.100.1");
    store.settle();
    Service backup = store.backUp("shop/web");
    store.put(service("bank/next", OF_POOL_CLASS, "portico.dev/address-pool: internal"));
    store.settle();
    store.put(backup);
    store.writesFor(store.snapshot()).forEach(Runnable::run);
    List<String> events = store.events();
    store.settle();

    assertThat(events).singleElement().asString().startsWith("AddressNotRestored");
    assertThat(store.addresses("bank/next")).containsExactly("198.51.100.1");
    assertThat(store.addresses("shop/web")).containsExactly("198.51.100.2");
  }

  @ParameterizedTest
  @CsvSource({
    "service=bank/other addresses=192.0.2.7 request=x origin=assigned, 192.0.2.3",
    "service=shop/web addresses=192.0.2.1 request=x origin=adopted, 192.0.2.3",
    "service=shop/web addresses=192.0.2.2 request=x origin=adopted, 192.0.2.3",
    "service=shop/web addresses=203.0.113.1 request=x origin=adopted, ''",
    "service=shop/web addresses=nonsense request=x origin=adopted, 192.0.2.3",
    "nonsense, 192.0.2.3"
  })
  void aCopiedOrForgedRecordTakesNothing(String record, String address) {
    store.putPool(
        "bank", "addresses: [203.0.113.1], allowedNamespaces: [bank], assignment: OnRequest");
    store.put(service("bank/holder", OF_POOL_CLASS + ", ports: [{port: 1}]"));
    store.put(service("bank/claim", "externalIPs: [192.0.2.2], ports: [{port: 1}]"));
    store.settle();
    store.put(service("shop/web", OF_POOL_CLASS, RECORD + ": '" + record + "'"));
    store.settle();

    assertThat(String.join(",", store.addresses("shop/web"))).isEqualTo(address);
  }

  @Test
  void theRecordGoesWithTheAddress() {
    store.put(balanced("shop/web"));
    store.settle();
    assertThat(AssignmentRecord.textOn(store.service("shop/web")))
        .as("its form is stored in backups, and the digest decides who moves")
        .contains("service=shop/web addresses=192.0.2.1 request=3229ffd8bf6d origin=assigned");

    store.put(service("shop/web", "type: ClusterIP"));
    store.settle();
    assertThat(AssignmentRecord.textOn(store.service("shop/web"))).isEmpty();
  }

  /** It has its address and condition, but no record. */
  private void asOfTheFirstRelease(String key, String annotations) {
    Service stored = store.service(key);
    Service next = service(key, OF_POOL_CLASS, annotations);
    next.setStatus(stored.getStatus());
    next.getMetadata().setCreationTimestamp(stored.getMetadata().getCreationTimestamp());
    store.delete(key);
    store.put(next);
  }
}

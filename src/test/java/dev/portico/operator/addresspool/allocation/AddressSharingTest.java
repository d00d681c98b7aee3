package dev.portico.operator.addresspool.allocation;

import static dev.portico.testing.PoolManifests.OF_POOL_CLASS;
import static dev.portico.testing.PoolManifests.service;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Service;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class AddressSharingTest {
  private static final String KEY = "metallb.io/allow-shared-ip: dns";
  private static final String POOL = "addresses: [192.0.2.1-192.0.2.9], serveClassless: true";
  private static final String ACROSS = POOL + ", allowSharingAcrossNamespaces: true";
  private static final String UDP = "ports: [{port: 80, protocol: UDP}]";

  private final SimulatedApiServer store = new SimulatedApiServer();

  private static Service classless(String key, String spec, String annotations) {
    return service(key, "type: LoadBalancer, " + spec, annotations);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          shop | metallb.io/allow-shared-ip: dns          | UDP | Cluster | Cluster | b | ""
          shop | metallb.universe.tf/allow-shared-ip: dns | UDP | Cluster | Cluster | b | ""
          shop | portico.dev/sharing-key: dns             | UDP | Local   | Local   | a | ""
          shop | lbipam.cilium.io/sharing-key: dns        | UDP | Cluster | Cluster | a | ""
          shop | metallb.io/allow-shared-ip: other        | UDP | Cluster | Cluster | a | no sharing key in common
          shop | metallb.io/allow-shared-ip: ''           | UDP | Cluster | Cluster | a | no sharing key in common
          shop | metallb.io/allow-shared-ip: dns          | TCP | Cluster | Cluster | a | both have port 80/TCP
          shop | metallb.io/allow-shared-ip: dns          | UDP | Local   | Cluster | a | only one has
          shop | metallb.io/allow-shared-ip: dns          | UDP | Local   | Local   | b | different selectors
          bank | metallb.io/allow-shared-ip: dns          | UDP | Cluster | Cluster | a | allowSharingAcrossNamespaces
          """)
  void aServiceJoinsAnAddressOnlyUnderTheConditions(
      String namespace,
      String annotation,
      String protocol,
      String firstPolicy,
      String policy,
      String app,
      String why) {
    store.putPool("a", POOL);
    store.put(
        classless("shop/first", "selector: {app: a}, externalTrafficPolicy: " + firstPolicy, KEY));
    store.settle();
    String key = namespace + "/second";
    String spec =
        "ports: [{port: 80, protocol: %s}], externalTrafficPolicy: %s, selector: {app: %s}"
            .formatted(protocol, policy, app);

    store.put(classless(key, spec + ", loadBalancerIP: 192.0.2.1", annotation));
    List<String> events = store.settle();
    if (why.isEmpty()) {
      assertThat(events).isEmpty();
      assertThat(store.addresses(key)).containsExactly("192.0.2.1");
    } else {
      assertThat(events).singleElement().asString().contains("AddressTaken", "shop/first", why);
      assertThat(store.addresses(key)).isEmpty();
    }

    store.delete(key);
    store.put(classless(key, spec, annotation));
    assertThat(store.settle()).isEmpty();
    assertThat(store.addresses(key)).containsExactly(why.isEmpty() ? "192.0.2.1" : "192.0.2.2");
  }

  @ParameterizedTest
  @CsvSource({"'', 192.0.2.2", "other, 192.0.2.2", "'other, bank', 192.0.2.1", "*, 192.0.2.1"})
  void ciliumsKeyReachesOnlyTheNamespacesThatItLists(String listed, String address) {
    store.putPool("a", ACROSS);
    store.put(
        service(
            "shop/tcp",
            OF_POOL_CLASS,
            "lbipam.cilium.io/sharing-key: dns, lbipam.cilium.io/sharing-cross-namespace: '%s'"
                .formatted(listed)));
    store.put(classless("bank/udp", UDP, KEY));
    store.settle();

    assertThat(store.addresses("bank/udp")).containsExactly(address);
  }

  @Test
  void servicesThatArriveTogetherShareAndTheAddressIsFreeWhenTheLastGoes() {
    store.putPool("a", "addresses: [192.0.2.1], serveClassless: true");
    List<String> keys = IntStream.rangeClosed(1, 60).mapToObj(port -> "shop/p" + port).toList();
    keys.forEach(
        key -> store.put(classless(key, "ports: [{port: " + key.substring(6) + "}]", KEY)));
    store.put(service("shop/waits", OF_POOL_CLASS));
    store.settle();
    assertThat(keys).hasSize(60).allMatch(key -> store.addresses(key).equals(List.of("192.0.2.1")));
    assertThat(store.pool("a").getStatus().used()).isEqualTo(1);

    keys.subList(0, 59).forEach(store::delete);
    store.settle();
    assertThat(store.reason("shop/waits")).isEqualTo("PoolExhausted");
    assertThat(store.pool("a").getStatus().portHolders()).isEmpty();
    store.delete("shop/p60");
    store.settle();
    assertThat(store.addresses("shop/waits")).containsExactly("192.0.2.1");
  }

  @ParameterizedTest
  @CsvSource({
    "shop, metallb.io/allow-shared-ip: dns, Assigned",
    "shop, kube-vip.io/loadbalancerIPs: 192.0.2.5, SharingConflict",
    "bank, metallb.io/allow-shared-ip: dns, SharingConflict"
  })
  void servicesThatAreFoundSharingBothStay(String namespace, String annotation, String reason) {
    String udp = namespace + "/udp";
    store.putHolding(classless("shop/tcp", "ports: [{port: 80}]", annotation), "192.0.2.5");
    store.putHolding(classless(udp, UDP, annotation), "192.0.2.5");
    store.putPool("a", POOL);
    store.settle();

    assertThat(List.of("shop/tcp", udp))
        .allSatisfy(
            key -> {
              assertThat(store.addresses(key)).containsExactly("192.0.2.5");
              assertThat(store.reason(key)).isEqualTo(reason);
            });

    store.put(classless(udp, UDP, "portico.dev/addresses: 192.0.2.6"));
    assertThat(store.settle()).isEmpty();
    assertThat(store.addresses(udp)).containsExactly("192.0.2.6");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "metallb.io/allow-shared-ip: renamed"})
  void editingAKeyMovesNobody(String annotation) {
    store.putPool("a", POOL);
    store.put(service("shop/tcp", OF_POOL_CLASS, KEY));
    store.put(classless("shop/udp", UDP, KEY));
    store.settle();
    store.put(classless("shop/udp", UDP, annotation));

    assertThat(store.settle()).hasSize(2).allMatch(event -> event.startsWith("SharingConflict"));
    assertThat(store.addresses("shop/udp")).containsExactly("192.0.2.1");
  }

  @Test
  void anOlderSharerCannotBeEditedToTakeAYoungerOnesPort() {
    store.putPool("a", ACROSS);
    store.put(service("bank/old", OF_POOL_CLASS, KEY));
    store.put(classless("shop/young", "ports: [{port: 443}]", KEY));
    store.settle();
    store.put(service("bank/old", OF_POOL_CLASS + ", ports: [{port: 80}, {port: 443}]", KEY));

    assertThat(store.settle())
        .anyMatch(event -> event.contains("443/TCP of 192.0.2.1 belongs to Service shop/young"));
    assertThat(store.reason("bank/old")).isEqualTo("PortTaken");
    assertThat(store.addresses("bank/old")).containsExactly("192.0.2.1");
  }

  @Test
  void servicesOnOneExternalIpBecomeLoadBalancersOnIt() {
    store.putPool("a", POOL + ", allowExternalIPs: true");
    String claim = "externalIPs: [192.0.2.5], loadBalancerIP: 192.0.2.5, ";
    store.put(classless("shop/tcp", claim + "ports: [{port: 80}]", KEY));
    store.put(classless("shop/udp", claim + UDP, KEY));

    assertThat(store.settle()).isEmpty();
    assertThat(List.of("shop/tcp", "shop/udp"))
        .flatMap(store::addresses)
        .containsExactly("192.0.2.5", "192.0.2.5");
  }

  @Test
  void aSharerDoesNotArriveOnThePortOfAnExternalIp() {
    store.putPool("a", POOL + ", allowExternalIPs: true");
    store.put(service("shop/tcp", OF_POOL_CLASS, KEY));
    store.settle();
    store.put(service("bank/claim", "externalIPs: [192.0.2.1], " + UDP));
    store.put(classless("shop/udp", UDP, KEY));
    store.put(classless("shop/tls", "ports: [{port: 443}]", KEY));
    store.settle();

    assertThat(store.addresses("shop/udp")).containsExactly("192.0.2.2");
    assertThat(store.addresses("shop/tls")).containsExactly("192.0.2.1");
  }
}

package dev.portico.operator.addresspool.allocation;

import static dev.portico.testing.PoolManifests.OF_POOL_CLASS;
import static dev.portico.testing.PoolManifests.balanced;
import static dev.portico.testing.PoolManifests.service;
import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.net.Cidr;
import dev.portico.net.IpAddress;
import dev.portico.pool.NodeSubnets;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NodeSubnetsTest {
  private final SimulatedApiServer store = new SimulatedApiServer();

  private void report(String subnet, IpAddress... disputed) {
    store.subnets =
        new NodeSubnets(Set.of(Cidr.parse(subnet).ifValid().orElseThrow()), Set.of(disputed));
  }

  @ParameterizedTest
  @CsvSource({
    "192.0.2.0/24, 192.0.2.252/30, 192.0.2.252-192.0.2.254",
    "192.0.2.0/24, 192.0.2.0/30, 192.0.2.1-192.0.2.3",
    "192.0.2.0/25, 192.0.2.126-192.0.2.128, 192.0.2.126 192.0.2.128",
    "192.0.2.0/23, 192.0.2.255, 192.0.2.255",
    "192.0.2.0/31, 192.0.2.0/31, 192.0.2.0-192.0.2.1",
    "2001:db8::/126, 2001:db8::/126, 2001:db8::1-2001:db8::3",
    "2001:db8::/127, 2001:db8::/127, 2001:db8::-2001:db8::1"
  })
  void aPoolLeavesOutWhatIsNoHostsAddress(String subnet, String addresses, String inForce) {
    report(subnet);
    store.putPool("a", "addresses: ['" + addresses + "']");
    store.settle();

    assertThat(store.pool("a").getStatus().addresses()).containsExactly(inForce.split(" "));
    assertThat(store.ready("a")).startsWith("Ready");
  }

  @Test
  void askingForItSaysWhatItIs() {
    report("192.0.2.0/24");
    store.putPool("a", "addresses: [192.0.2.252/30]");
    store.put(service("shop/web", OF_POOL_CLASS + ", loadBalancerIP: 192.0.2.255"));

    assertThat(store.settle())
        .singleElement()
        .asString()
        .contains("the broadcast address of the nodes' subnet 192.0.2.0/24");
    assertThat(store.addresses("shop/web")).isEmpty();
  }

  @Test
  void oneThatWasGivenOutBeforeAnyReportIsTakenBackUnlessANodeCanServeIt() {
    store.putPool("a", "addresses: [192.0.2.127]");
    store.put(balanced("shop/web"));
    store.settle();
    report("192.0.2.0/25", IpAddress.parse("192.0.2.127").orElseThrow());
    store.settle();
    assertThat(store.addresses("shop/web")).containsExactly("192.0.2.127");

    report("192.0.2.0/25");
    store.settle();
    assertThat(store.addresses("shop/web")).isEmpty();
    store.putPool("a", "addresses: [192.0.2.126/31]");
    assertThat(store.settle()).isEmpty();
    assertThat(store.addresses("shop/web")).containsExactly("192.0.2.126");
  }

  @ParameterizedTest
  @CsvSource({"0, 192.0.2.1", "20, 192.0.2.0"})
  void aNetworkAddressIsTakenBackOnlyIfItIsBrandNew(int seconds, String address) {
    store.putPool("a", "addresses: [192.0.2.0/30]");
    store.put(balanced("shop/web"));
    store.settle();
    IntStream.range(0, seconds).forEach(second -> store.settle());
    report("192.0.2.0/24");
    store.settle();

    assertThat(store.addresses("shop/web")).containsExactly(address);
  }

  @ParameterizedTest
  @CsvSource({"192.0.2.255, BroadcastAddress", "192.0.2.0, AddressRetiring"})
  void aServiceThatIsFoundWithOneKeepsItAndIsTold(String address, String reason) {
    report("192.0.2.0/24");
    store.putHolding(service("shop/web", "type: LoadBalancer"), address);
    store.putPool("a", "addresses: [192.0.2.0/24], serveClassless: true");

    assertThat(store.settle()).singleElement().asString().startsWith(reason);
    assertThat(store.addresses("shop/web")).containsExactly(address);
  }
}

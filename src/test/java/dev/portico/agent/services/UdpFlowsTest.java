package dev.portico.agent.services;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.net.IpAddress;
import dev.portico.net.IpPort;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class UdpFlowsTest {
  private static final ServiceBuilding DNS =
      ServiceBuilding.of(
          "dns", "clusterIP: 198.18.0.10, ports: [{port: 53, protocol: UDP, nodePort: 30053}]");
  private static final String PORT = "{name: '', protocol: UDP, port: 5353}";

  private final UdpFlows flows = new UdpFlows();

  @Test
  void onlyAFlowToAServingEndpointIsValid() {
    String draining = "198.19.0.2 conditions: {ready: false, terminating: true}";
    flows.update(DNS.key(), DNS.slice("IPv4", PORT, "198.19.0.1", draining).plan());

    assertThat(isStale("198.18.0.10:53", "198.19.0.1:5353")).isFalse();
    assertThat(isStale("198.18.0.10:53", "198.19.0.2:5353")).isFalse();
    assertThat(isStale("198.18.0.10:53", "198.19.0.1:53")).isTrue();
    assertThat(isStale("198.18.0.10:53", "198.18.0.10:53")).as("untranslated").isTrue();
    assertThat(isStale("192.0.2.11:30053", "198.19.0.9:5353")).isTrue();
    assertThat(isStale("192.0.2.12:30053", "192.0.2.12:30053")).as("another host").isFalse();
    assertThat(isStale("198.18.0.11:53", "198.19.0.9:53")).as("kube-proxy's").isFalse();
  }

  @Test
  void aDeletedServiceIsRememberedUntilACleanUpThatBeganLater() {
    flows.update(DNS.key(), DNS.slice("IPv4", PORT, "198.19.0.1").plan());
    long before = flows.version();
    assertThat(flows.update(DNS.key(), List.of())).isTrue();

    flows.cleanedUpTo(before);
    assertThat(isStale("198.18.0.10:53", "198.19.0.1:5353")).isTrue();
    flows.cleanedUpTo(flows.version());
    assertThat(isStale("198.18.0.10:53", "198.19.0.1:5353")).isFalse();
  }

  @Test
  void aMarkedFlowToNoKnownServiceIsStale() {
    UdpFlows.Flow flow = new UdpFlows.Flow(end("198.18.0.10:53"), end("198.19.0.1:53"), true);
    assertThat(flows.isStale(flow, Set.of())).isTrue();
  }

  @Test
  void aTcpServiceCausesNoCleanUp() {
    assertThat(flows.update(DNS.key(), ServiceBuilding.web().endpoints("198.19.0.1").plan()))
        .isFalse();
  }

  private boolean isStale(String destination, String backend) {
    return flows.isStale(
        new UdpFlows.Flow(end(destination), end(backend), false),
        Set.of(IpAddress.parse("192.0.2.11").orElseThrow()));
  }

  private static IpPort end(String text) {
    String[] parts = text.split(":", 2);
    return new IpPort(IpAddress.parse(parts[0]).orElseThrow(), Integer.parseInt(parts[1]));
  }
}

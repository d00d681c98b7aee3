package dev.portico.agent.services;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.portico.net.Cidr;
import dev.portico.net.IpAddress;
import io.fabric8.kubernetes.client.utils.Serialization;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NodeNetworkTest {
  private static final String INTERFACES =
      """
      - {ifname: eth0, linkinfo: {info_kind: veth}, addr_info: [{local: 192.0.2.11}]}
      - {ifname: docker0, linkinfo: {info_kind: bridge}, addr_info: [{local: 203.0.113.1}]}
      - {ifname: cni0, linkinfo: {info_kind: bridge}}
      - {ifname: pod1, linkinfo: {info_kind: veth}}
      - {ifname: pod2, linkinfo: {info_kind: veth}}
      - {ifname: tunnel, addr_info: [{local: %s}]}
      """;
  private static final String ROUTES =
      """
      [{dst: default, dev: eth0, gateway: 192.0.2.1}, {dst: 192.0.2.0/24, dev: eth0},
       {dst: 192.0.2.1, dev: eth0}, {dst: 203.0.113.0/24, dev: docker0},
       {dst: 'fe80::/64', dev: pod1}, {dst: 169.254.1.1, dev: pod1}, %s]
      """;

  @ParameterizedTest(name = "{0}")
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          a bridge            | 198.19.0.0/24  | {dst: 198.19.0.0/24, dev: cni0}                                   |            |             | true  |
          a route to each pod | 198.19.0.0/24  | {dst: 198.19.0.2, dev: pod1}                                      |            |             | true  |
          a tunnel's end      | 198.19.0.0/24  | {}                                                                | 198.19.0.0 |             | true  |
          no pod yet          | 198.19.0.0/24  | {dst: 198.19.0.0/26, type: blackhole}                             |            |             | false |
          another node's      | 198.19.0.0/24  | {dst: 198.19.0.0/26, dev: eth0, gateway: 192.0.2.12}              |            |             | false |
          Calico              | 198.19.0.0/24  | {dst: 198.19.76.2, dev: pod1}                                     |            |             | false | 198.19.76.2/32
          Cilium              | 192.0.2.0/24   | {dst: 198.19.76.0/24, dev: pod1, gateway: 198.19.76.5}            | 198.19.76.5 | 198.19.76.2 | false | 198.19.76.0/24
          two blocks          | 198.19.0.0/24  | {dst: 198.19.0.2, dev: pod1}, {dst: 198.19.76.2, dev: pod2}       | 198.19.0.1 |             | false | 198.19.76.2/32
          a wider bridge      | 198.19.0.0/24  | {dst: 198.19.0.0/16, dev: cni0}                                   | 198.19.0.1 | 198.19.76.2 | false | 198.19.0.0/16
          two subnets         | 198.19.0.0/24  | {dst: 198.19.0.0/24, dev: cni0}, {dst: 198.19.76.0/24, dev: cni0} |            |             | false | 198.19.76.0/24
          a second bridge     | 198.19.0.0/24  | {dst: 198.19.0.0/24, dev: cni0}                                   |            | 203.0.113.2 | false | 203.0.113.0/24
          a host-network pod  | 198.19.0.0/24  | {dst: 198.19.0.0/24, dev: cni0}                                   |            | 203.0.113.1 | true  |
          a forged endpoint   | 198.19.0.0/24  | {dst: 198.19.0.0/24, dev: cni0}                                   |            | 192.0.2.99  | true  |
          the other family    | 2001:db8::/64  | {dst: "2001:db8::2", dev: pod1}, {dst: 198.19.76.2, dev: pod1}    |            |             | true  |
          IPv6 outside        | 2001:db8::/64  | {dst: "2001:db8::2", dev: pod1}, {dst: "2001:db8:1::2", dev: pod2} |           |             | false | 2001:db8:1::2
          """)
  void theNodesRangeIsTrustedOnlyWhereItsPodsLieInIt(
      String name,
      String range,
      String routes,
      String address,
      String endpoint,
      boolean trusted,
      String outside) {
    NodeNetwork network =
        NodeNetwork.of(
            Serialization.unmarshal(INTERFACES.formatted(address), JsonNode.class),
            List.of(Serialization.unmarshal("---\n" + ROUTES.formatted(routes), JsonNode[].class)));
    List<IpAddress> endpoints =
        Stream.ofNullable(endpoint).map(each -> IpAddress.parse(each).orElseThrow()).toList();

    assertThat(network.hasPodsOnlyIn(cidr(range), endpoints)).isEqualTo(trusted);
    assertThat(network.podsOutside(cidr(range), endpoints))
        .isEqualTo(Stream.ofNullable(outside).map(NodeNetworkTest::cidr).findAny());
  }

  private static Cidr cidr(String text) {
    return Cidr.parse(text).ifValid().orElseThrow();
  }
}

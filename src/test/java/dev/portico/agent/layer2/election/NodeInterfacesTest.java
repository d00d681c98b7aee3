package dev.portico.agent.layer2.election;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.portico.agent.layer2.election.NodeInterfaces.Placement;
import dev.portico.net.IpAddress;
import io.fabric8.kubernetes.client.utils.Serialization;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NodeInterfacesTest {
  private static final String INTERFACES =
      """
      - {ifindex: 2, ifname: eth0, flags: [BROADCAST, UP, LOWER_UP], address: '02:00:00:00:00:02',
         addr_info: [{local: 192.0.2.11, valid_life_time: 4294967295},
                     {local: 192.0.2.200, metric: 28783, valid_life_time: 110},
                     {local: 192.0.2.201, metric: 28783, valid_life_time: 90},
                     {local: '2001:db8::200', metric: 28783, valid_life_time: 4294967295}]}
      - {ifindex: 3, ifname: eth1, flags: [BROADCAST, UP, LOWER_UP], address: '02:00:00:00:00:03'}
      - {ifindex: 4, ifname: unplugged, flags: [BROADCAST, UP], address: '02:00:00:00:00:04'}
      - {ifindex: 5, ifname: kube-ipvs0, flags: [BROADCAST, NOARP, UP, LOWER_UP],
         address: '02:00:00:00:00:05', addr_info: [{local: 192.0.2.202}]}
      """;
  private static final String ROUTES =
      """
      - {dst: default, dev: eth0}
      - {dst: 192.0.2.0/24, dev: eth0}
      - {dst: 192.0.2.0/28, dev: eth1}
      - {dst: 198.51.100.0/24, dev: unplugged}
      - {dst: '2001:db8::/64', dev: eth0}
      - {dst: '2001:db8:1::/64', dev: eth0, gateway: 'fe80::1'}
      """;

  private final NodeInterfaces interfaces =
      NodeInterfaces.of(
          Serialization.unmarshal(INTERFACES, JsonNode.class),
          List.of(Serialization.unmarshal(ROUTES, JsonNode[].class)));

  private static IpAddress address(String text) {
    return IpAddress.parse(text).orElseThrow();
  }

  @ParameterizedTest
  @CsvSource({
    "192.0.2.200,,eth0",
    "192.0.2.5,,eth1",
    "192.0.2.5,eth0,eth0",
    "2001:db8::5,,eth0",
    "2001:db8:1::5,,",
    "198.51.100.5,,",
    "203.0.113.5,,",
    "203.0.113.5,unplugged eth9 eth1,eth1",
    "192.0.2.200,eth1 eth0,eth0",
    "192.0.2.200,kube-ipvs0,"
  })
  void theSegmentPicksTheInterface(String address, String named, String expected) {
    List<String> names = named == null ? List.of() : List.of(named.split(" "));
    assertThat(interfaces.linkTo(address(address), names).map(EthernetLink::name))
        .isEqualTo(Optional.ofNullable(expected));
  }

  @Test
  void onlyMarkedAddressesAreEverRemoved() {
    assertThat(interfaces.nodeAddresses()).containsExactly(address("192.0.2.11"));
    assertThat(interfaces.changesTo(List.of()))
        .hasSize(3)
        .allMatch(line -> line.matches("address delete \\S+[.:]20[01]/\\d+ dev eth0"));
  }

  @Test
  void onlyWhatIsAboutToExpireIsRenewed() {
    assertThat(
            interfaces.changesTo(
                List.of(
                    new Placement(address("192.0.2.200"), "eth0", true),
                    new Placement(address("192.0.2.201"), "eth0", true),
                    new Placement(address("2001:db8::200"), "eth0", false))))
        .singleElement()
        .asString()
        .startsWith("address replace 192.0.2.201/32 dev eth0")
        .contains("valid_lft 120");
  }
}

package dev.portico.agent.layer2.election;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.net.IpAddress;
import dev.portico.net.MacAddress;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class NeighborProtocolTest {
  private static final MacAddress MAC = MacAddress.parse("b6:d2:b4:58:d5:7c").orElseThrow();

  /** Both as Linux sent them. */
  private static final String ARP_REPLY =
      "0001080006040002b6d2b458d57cc00002c87abbdc5a611f00000000";

  private static final String ADVERTISEMENT =
      "8800c1d26000000020010db80000000000000000000002000201b6d2b458d57c";

  private static IpAddress address(String text) {
    return IpAddress.parse(text).orElseThrow();
  }

  private static List<NeighborAdvertisement> received(NeighborProtocol protocol, String hex)
      throws IOException {
    InputStream stream = new ByteArrayInputStream(HexFormat.of().parseHex(hex));
    List<NeighborAdvertisement> all = new ArrayList<>();
    for (var next = protocol.next(stream); next.isPresent(); next = protocol.next(stream)) {
      all.add(next.get());
    }
    return all;
  }

  @Test
  void aShortMessageHidesNoneThatFollow() throws IOException {
    NeighborAdvertisement reply = new NeighborAdvertisement(address("192.0.2.200"), MAC, false);
    assertThat(received(NeighborProtocol.ARP, ARP_REPLY + "0001080006" + ARP_REPLY + "00"))
        .containsExactly(reply, reply);
    String withoutOption = ADVERTISEMENT.substring(0, 48);
    assertThat(
            received(
                NeighborProtocol.NDP,
                withoutOption + withoutOption + ADVERTISEMENT + withoutOption))
        .containsExactly(new NeighborAdvertisement(address("2001:db8::200"), MAC, false));
  }

  @ParameterizedTest
  @ValueSource(strings = {"192.0.2.200", "2001:db8::200"})
  void anAnnouncementClaimsTheAddressAndAProbeDoesNot(String text) {
    IpAddress address = address(text);
    NeighborProtocol protocol = NeighborProtocol.of(address);
    assertThat(protocol.read(protocol.announcement(address, MAC)))
        .contains(new NeighborAdvertisement(address, MAC, true));
    assertThat(protocol.read(protocol.probe(address, MAC)).map(NeighborAdvertisement::address))
        .isNotEqualTo(Optional.of(address));
  }
}

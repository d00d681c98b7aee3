package dev.portico.dataplane.node.announce.plan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.routing.Cidr;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DialectTest {
  private static final Mac MAC = Mac.parse("b6:d2:b4:58:d5:7c").orElseThrow();

  /** Both as Linux sent them. */
  private static final String ARP_REPLY =
      "0001080006040002b6d2b458d57cc00002c87abbdc5a611f00000000";

  private static final String ADVERTISEMENT =
      "8800c1d26000000020010db80000000000000000000002000201b6d2b458d57c";

  private static InetAddress address(String text) {
    return Cidr.address(text).orElseThrow();
  }

  private static List<Sighting> heard(Dialect dialect, String hex) throws IOException {
    InputStream stream = new ByteArrayInputStream(HexFormat.of().parseHex(hex));
    List<Sighting> all = new ArrayList<>();
    for (var next = dialect.next(stream); next.isPresent(); next = dialect.next(stream)) {
      all.add(next.get());
    }
    return all;
  }

  @Test
  void aShortMessageHidesNoneThatFollow() throws IOException {
    Sighting reply = new Sighting(address("192.0.2.200"), MAC, false);
    assertThat(heard(Dialect.ARP, ARP_REPLY + "0001080006" + ARP_REPLY + "00"))
        .containsExactly(reply, reply);
    String withoutOption = ADVERTISEMENT.substring(0, 48);
    assertThat(heard(Dialect.NDP, withoutOption + withoutOption + ADVERTISEMENT + withoutOption))
        .containsExactly(new Sighting(address("2001:db8::200"), MAC, false));
  }

  @ParameterizedTest
  @ValueSource(strings = {"192.0.2.200", "2001:db8::200"})
  void anAnnouncementClaimsTheAddressAndAProbeDoesNot(String text) {
    InetAddress address = address(text);
    Dialect dialect = Dialect.of(address);
    assertThat(dialect.read(dialect.announcement(address, MAC)))
        .contains(new Sighting(address, MAC, true));
    assertThat(dialect.read(dialect.probe(address, MAC)).map(Sighting::address))
        .isNotEqualTo(Optional.of(address));
  }
}

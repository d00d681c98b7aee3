package dev.portico.agent.layer2.election;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.api.agent.AnnouncerReport;
import dev.portico.net.IpAddress;
import dev.portico.net.IpFamily;
import dev.portico.net.MacAddress;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class ForwardingRulesTest {
  private static final IpAddress MOVED = IpAddress.parse("192.0.2.100").orElseThrow();
  private static final IpAddress OLD_NODE = IpAddress.parse("192.0.2.1").orElseThrow();

  @Test
  void aFormerOwnerGetsItsPacketsWhileItsAgentRestartsButNotForEver() {
    assertThat(rulesAfterSilenceOf(0))
        .contains(
            "-A PORTICO-MOVED-COPY -d 192.0.2.100 -j TEE --gateway 192.0.2.1",
            "-A PORTICO-MOVED -d 192.0.2.100 -j DROP")
        .isEqualTo(rulesAfterSilenceOf(119_000));
    assertThat(rulesAfterSilenceOf(121_000)).isEmpty();
  }

  private static List<String> rulesAfterSilenceOf(long millis) {
    LeaseHeartbeats heartbeats = new LeaseHeartbeats("new");
    heartbeats.observe(
        new AnnouncerReport(
            "old", Set.of(new MacAddress(1)), Map.of(), Map.of(MOVED, OLD_NODE), Set.of()),
        0);
    for (long now = 0; now <= millis; now += LeaseHeartbeats.RENEW_MILLIS) {
      heartbeats.observe(AnnouncerReport.empty("new"), now);
    }
    return ForwardingRules.of(IpFamily.IPV4, Set.of(MOVED), Set.of(), heartbeats.viewAt(millis));
  }
}

package dev.portico.operator.addresspool.announcement.status;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.api.AddressPool;
import dev.portico.api.agent.AnnouncerReport;
import dev.portico.api.agent.AnnouncerRole;
import dev.portico.net.IpAddress;
import dev.portico.net.MacAddress;
import dev.portico.pool.ActivePool;
import dev.portico.pool.AnnouncedAddress;
import dev.portico.testing.Manifests;
import io.fabric8.kubernetes.api.model.Node;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AnnouncementStatusTest {
  private static final ActivePool POOL =
      ActivePool.of(Manifests.parse(AddressPool.class, "metadata: {name: edge}\nspec: {}"));
  private static final List<Node> NODES =
      List.of(Manifests.parse(Node.class, "metadata: {name: a}"));
  private static final String ADDRESS = "2001:db8::200";

  private static AnnouncedAddress announced(String address) {
    return new AnnouncedAddress(IpAddress.parse(address).orElseThrow(), POOL);
  }

  /** From words such as "a:HOLDING:3", with the seconds of quiet, and by way of a Lease. */
  private static List<ObservedAnnouncer> announcers(String words) {
    return Arrays.stream(words.split(" "))
        .map(word -> word.split(":"))
        .map(
            parts -> {
              AnnouncerReport report =
                  new AnnouncerReport(
                      parts[0],
                      Set.of(new MacAddress(2)),
                      Map.of(
                          IpAddress.parse(ADDRESS).orElseThrow(), AnnouncerRole.valueOf(parts[1])));
              return new ObservedAnnouncer(
                  AnnouncerReport.of(report.toLease("system", Instant.EPOCH)),
                  Long.parseLong(parts[2]) * 1000);
            })
        .toList();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "a:HOLDING:0 b:STANDBY:0|True|Announced|2001:db8::200 is announced by node a.",
        "a:RELEASING:0 b:HOLDING:1|True|Announced|by node b.",
        "a:HOLDING:8 b:HOLDING:1|True|Announced|by node b.",
        "a:HOLDING:0 b:HOLDING:1|True|Announced|by nodes a, b.",
        "a:HOLDING:20 b:ANSWERED:0|True|Announced|by node a.",
        "a:HOLDING:40 b:ANSWERED:0|Unknown|AnnouncerSilent|node a",
        "a:STANDBY:0 b:ANSWERED:0|False|AddressInUse|node b",
        "a:STANDBY:0 b:FAULT:0|False|Electing|node a",
        "a:PAUSED:0|False|AgentNotReady|node a",
        "a:FAULT:0|False|AgentFailing|node a",
        "a:NO_INTERFACE:0 b:NO_LOCAL_ENDPOINT:0|False|NoLocalEndpoint|node b",
        "a:NO_INTERFACE:0|False|NoInterface|node a",
        "a:STANDBY:40|False|NoAgent|AddressPool edge"
      })
  void theLeasesSayWhoOrWhyNot(String announcers, String status, String reason, String words) {
    AnnouncementStatus verdict =
        AnnouncementStatus.of(List.of(announced(ADDRESS)), announcers(announcers), NODES);
    assertThat(List.of(verdict.status(), verdict.reason())).containsExactly(status, reason);
    assertThat(verdict.message()).contains(words);
  }

  @ParameterizedTest
  @CsvSource({
    "a:STANDBY:599, false, false",
    "a:STANDBY:601, true, true",
    "a:HOLDING:601, true, false",
    "a:HOLDING:601, false, true"
  })
  void aSilentLeaseIsSweptUnlessItsNodeMayStillHoldAnAddress(
      String announcer, boolean nodeExists, boolean swept) {
    assertThat(announcers(announcer).get(0).isAbandoned(nodeExists)).isEqualTo(swept);
  }

  @Test
  void oneAddressWithoutAnAnnouncerDecides() {
    AnnouncementStatus verdict =
        AnnouncementStatus.of(
            List.of(announced(ADDRESS), announced("192.0.2.200")),
            announcers("a:HOLDING:0"),
            List.of());
    assertThat(verdict.reason()).isEqualTo("NoEligibleNode");
    assertThat(verdict.message()).contains("announce 192.0.2.200", "announced by node a");
  }
}

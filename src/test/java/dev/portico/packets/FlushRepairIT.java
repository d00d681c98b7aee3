package dev.portico.packets;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.agent.iptables.rules.ConnectionMarks;
import dev.portico.testing.Cluster;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The times that it prints depend on the load. */
@Tag("slow")
class FlushRepairIT {
  private static final int ROUNDS = 3;

  @ParameterizedTest
  @EnumSource(names = {"AGENT_ON_NFT", "AGENT_ON_LEGACY"})
  void aFlushedTableIsRestoredWithoutWaitingForAResync(ProxyUnderTest proxy) {
    Lab lab = Lab.shared();
    CaseTable table = lab.table("services");
    try (Testbed bed = new Testbed("FlushRepairIT", lab)) {
      proxy.playKubelet(bed);
      ProxyUnderTest.startAgent(bed, LabSettings.USUAL, "--mode=replace", "--resync-seconds=3600")
          .awaitReady();
      List<String> rules = sortedRules(bed, proxy);

      trackUnanswered(bed, 40001, 0);
      trackUnanswered(bed, 40002, ConnectionMarks.TRANSLATED);

      for (int round = 0; round < ROUNDS; round++) {
        for (String flushed : List.of("nat", "filter")) {
          long start = System.nanoTime();
          bed.iptables(proxy.iptables(), "-t " + flushed + " -F");
          Cluster.eventually(() -> assertThat(sortedRules(bed, proxy)).isEqualTo(rules));
          System.out.printf(
              "Repair of %s, %s, %d lines in all: %d ms%n",
              flushed, proxy.iptables(), rules.size(), (System.nanoTime() - start) / 1_000_000);
        }
      }

      Cluster.eventually(
          () ->
              assertThat(bed.node.run("conntrack", "-L", "-p", "tcp"))
                  .doesNotContain("sport=40001 ")
                  .contains("sport=40002 "));
      table.assertAll(bed, proxy);
    }
  }

  private static List<String> sortedRules(Testbed bed, ProxyUnderTest proxy) {
    return bed.rules(proxy.iptables()).stream().sorted().toList();
  }

  /** As a SYN leaves it that got no answer. */
  private static void trackUnanswered(Testbed bed, int port, long mark) {
    bed.node.shell(
        "conntrack -I -p tcp -t 600 --state SYN_SENT -s 192.0.2.9 -d 192.0.2.8 --sport %d --dport 80 --mark %d"
            .formatted(port, mark));
  }
}

package dev.portico.packets;

import static org.assertj.core.api.Assertions.assertThat;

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
  void aFlushedTableIsRestoredWithoutWaitingForAResync(Proxy proxy) {
    Lab lab = Lab.shared();
    CaseTable table = lab.table("services");
    try (Testbed bed = new Testbed("FlushRepairIT", lab)) {
      proxy.playKubelet(bed);
      Proxy.startAgent(bed, Settings.USUAL, "--mode=replace", "--resync-seconds=3600").awaitReady();
      List<String> rules = sortedRules(bed, proxy);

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

      table.assertAll(bed, proxy);
    }
  }

  private static List<String> sortedRules(Testbed bed, Proxy proxy) {
    return bed.rules(proxy.iptables()).stream().sorted().toList();
  }
}

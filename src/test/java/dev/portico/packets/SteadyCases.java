package dev.portico.packets;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.TestInstance;

/** Sends the packets of resources/packets/services.yaml through a proxy. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class SteadyCases {
  final ProxyUnderTest proxy;
  Lab lab;
  Testbed bed;
  ProxyUnderTest.Running running;

  private CaseTable table;

  SteadyCases(ProxyUnderTest proxy) {
    this.proxy = proxy;
  }

  @BeforeAll
  void start() {
    lab = Lab.shared();
    table = lab.table("services");
    bed = new Testbed(getClass().getSimpleName(), lab);
    proxy.playKubelet(bed);
    running = proxy.start(bed, LabSettings.USUAL).awaitReady();
  }

  @AfterAll
  void stop() {
    bed.close();
  }

  @TestFactory
  List<DynamicTest> servesEachKindOfService() {
    return table.tests(bed, proxy);
  }

  @Test
  void usesTheBackendThatKubeletUses() {
    String prefix = proxy.choose(":PORTICO-", ":KUBE-SERVICES");
    for (String backend : List.of("iptables-nft", "iptables-legacy")) {
      List<String> rules = bed.rules(backend);
      assertThat(rules.stream().anyMatch(line -> line.startsWith(prefix)))
          .as("rules in %s", backend)
          .isEqualTo(rules.stream().anyMatch(line -> line.startsWith(":KUBE-IPTABLES-HINT")));
    }
  }
}

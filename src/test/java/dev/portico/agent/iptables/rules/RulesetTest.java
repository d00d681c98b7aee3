package dev.portico.agent.iptables.rules;

import static dev.portico.agent.services.ServiceBuilding.web;
import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.agent.services.EndpointSelection;
import dev.portico.agent.services.NodeProfile;
import dev.portico.agent.services.PortPlan;
import dev.portico.agent.services.ServiceBuilding;
import dev.portico.net.IpAddress;
import dev.portico.net.IpFamily;
import dev.portico.net.IpPort;
import dev.portico.net.Protocol;
import dev.portico.problem.ObjectKey;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.ToIntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class RulesetTest {
  private final KernelState kernel = new KernelState();

  @ParameterizedTest
  @EnumSource
  void anySeriesOfChangesEndsAsAFreshRender(IpFamily family) {
    for (long seed = 0; seed < 6; seed++) {
      RandomServices random = new RandomServices(seed, family);
      NodeProfile node = random.node();
      Map<ObjectKey, List<PortPlan>> all = new HashMap<>();
      Ruleset ruleset = RandomServices.fresh(family, node, all);
      for (int step = 0; step < 12; step++) {
        Map<ObjectKey, List<PortPlan>> changes = random.changes(150);
        all.putAll(changes);
        changes.forEach((key, ports) -> ruleset.put(key, ServiceRules.of(ports, node)));
        kernel.advanceTo(ruleset);
        Ruleset fresh = RandomServices.fresh(family, node, all);
        for (IptablesTable table : IptablesTable.USED) {
          assertThat(ruleset.content(table)).as("seed %d", seed).isEqualTo(fresh.content(table));
          assertThat(ruleset.ruleCount(table)).isEqualTo(fresh.ruleCount(table));
        }
      }
    }
  }

  @ParameterizedTest
  @CsvSource({"3, NAT", "0, FILTER"})
  void amongThirtyThousandServicesOneChangeWritesOneLeafAndAPacketMeetsFewRules(
      int endpoints, IptablesTable table) {
    Ruleset ruleset = new Ruleset(IpFamily.IPV4);
    for (int i = 0; i < 30_000; i++) {
      put(ruleset, "c612" + HexFormat.of().toHexDigits((short) (2 * i)), endpoints);
    }
    kernel.advanceTo(ruleset);
    assertThat(longestWalk(ruleset.content(table), DispatchTree.ADDRESSES.root, List::size))
        .isLessThan(160);

    put(ruleset, "c6121001", endpoints);
    RestoreScript script = kernel.advanceTo(ruleset);
    assertThat(script.chains(table)).hasSize(1);
    assertThat(script.toString().lines()).hasSizeLessThan(PrefixTree.LEAF_RULES + 4);
  }

  @Test
  void addressesThatBranchAtEveryDigitStayWithinTheKernelsDepth() {
    Ruleset ruleset = new Ruleset(IpFamily.IPV6);
    List<String> addresses = new ArrayList<>();
    for (int i = 0; i < 100; i++) {
      addresses.add("20010db8" + "0".repeat(22) + HexFormat.of().toHexDigits((byte) i));
    }
    for (int zeros = 21; zeros >= 0; zeros--) {
      addresses.add("20010db8" + "0".repeat(zeros) + "1".repeat(24 - zeros));
    }
    for (String address : addresses) {
      put(ruleset, address, 1);
      kernel.advanceTo(ruleset);
    }
    assertThat(
            longestWalk(
                ruleset.content(IptablesTable.NAT), DispatchTree.ADDRESSES.root, rules -> 1))
        .isEqualTo(9);

    Ruleset fresh = new Ruleset(IpFamily.IPV6);
    addresses.forEach(address -> put(fresh, address, 1));
    new KernelState().advanceTo(fresh);
    assertThat(ruleset.content(IptablesTable.NAT)).isEqualTo(fresh.content(IptablesTable.NAT));
  }

  @Test
  void aRejectComesBeforeTheTranslationGoesAndGoesAfterItComes() {
    Ruleset ruleset = new Ruleset(IpFamily.IPV4);
    put(ruleset, "c6120001", 0);
    put(ruleset, "c6120002", 1);
    kernel.advanceTo(ruleset);

    put(ruleset, "c6120001", 1);
    put(ruleset, "c6120002", 0);
    assertThat(kernel.advanceTo(ruleset).toString().lines())
        .filteredOn(line -> line.startsWith("*") || line.startsWith("-A"))
        .map(line -> line.replaceFirst("-A .* -d (\\S+)/32 .* -j (\\w+).*", "$1 $2"))
        .containsExactly(
            "*filter",
            "198.18.0.1 REJECT",
            "198.18.0.2 REJECT",
            "*nat",
            "198.18.0.1 DNAT",
            "198.18.0.2 CONNMARK",
            "198.18.0.2 ACCEPT",
            "*filter",
            "198.18.0.2 REJECT");
  }

  @Test
  void anExternalIpDoesNotCaptureAClusterIp() {
    Ruleset ruleset = new Ruleset(IpFamily.IPV4);
    ServiceBuilding thief =
        ServiceBuilding.of(
            "a",
            "clusterIP: 198.18.0.99, externalIPs: [198.18.0.10], ports: [{name: http, port: 80}]");
    for (ServiceBuilding each :
        List.of(thief.endpoints("198.19.0.1"), web().endpoints("198.19.0.2"))) {
      ruleset.put(each.key(), ServiceRules.of(each.plan(), ServiceBuilding.NODE));
    }
    kernel.advanceTo(ruleset);
    assertThat(ruleset.content(IptablesTable.NAT).get(DispatchTree.ADDRESSES.root).get(0))
        .startsWith("-d 198.18.0.10/32")
        .endsWith("198.19.0.2:8080");
  }

  private static void put(Ruleset ruleset, String digits, int count) {
    IpAddress ip = IpAddress.ofHex(digits);
    ObjectKey key = new ObjectKey("shop", digits);
    List<IpPort> endpoints =
        IntStream.rangeClosed(1, count).mapToObj(port -> new IpPort(ip, port)).toList();
    PortPlan port =
        new PortPlan(
            key,
            "",
            Protocol.TCP,
            80,
            ip,
            false,
            new PortPlan.External(List.of(), List.of(), Optional.empty(), 0, 0, false),
            0,
            new EndpointSelection(endpoints, List.of(), endpoints, List.of(), 0));
    ruleset.put(key, ServiceRules.of(List.of(port), ServiceBuilding.NODE));
  }

  private static int longestWalk(
      Map<String, List<String>> chains, String chain, ToIntFunction<List<String>> cost) {
    return cost.applyAsInt(chains.get(chain))
        + chains.get(chain).stream()
            .map(IptablesSave::target)
            .filter(chains::containsKey)
            .mapToInt(next -> longestWalk(chains, next, cost))
            .max()
            .orElse(0);
  }
}

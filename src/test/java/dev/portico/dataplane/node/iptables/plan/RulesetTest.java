package dev.portico.dataplane.node.iptables.plan;

import static dev.portico.dataplane.node.plan.TestService.web;
import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.api.ObjectKey;
import dev.portico.dataplane.node.plan.Choice;
import dev.portico.dataplane.node.plan.Ip;
import dev.portico.dataplane.node.plan.IpPort;
import dev.portico.dataplane.node.plan.NodeProfile;
import dev.portico.dataplane.node.plan.PortPlan;
import dev.portico.dataplane.node.plan.Protocol;
import dev.portico.dataplane.node.plan.TestService;
import dev.portico.routing.Family;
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
  private final Mirror mirror = new Mirror();

  @ParameterizedTest
  @EnumSource
  void anySeriesOfChangesEndsAsAFreshRender(Family family) {
    for (long seed = 0; seed < 6; seed++) {
      RandomServices random = new RandomServices(seed, family);
      NodeProfile node = random.node();
      Map<ObjectKey, List<PortPlan>> all = new HashMap<>();
      Ruleset ruleset = RandomServices.fresh(family, node, all);
      for (int step = 0; step < 12; step++) {
        Map<ObjectKey, List<PortPlan>> changes = random.changes(150);
        all.putAll(changes);
        changes.forEach((key, ports) -> ruleset.put(key, ServiceRules.of(ports, node)));
        mirror.advanceTo(ruleset);
        Ruleset fresh = RandomServices.fresh(family, node, all);
        for (Table table : Table.USED) {
          assertThat(ruleset.content(table)).as("seed %d", seed).isEqualTo(fresh.content(table));
          assertThat(ruleset.ruleCount(table)).isEqualTo(fresh.ruleCount(table));
        }
      }
    }
  }

  @ParameterizedTest
  @CsvSource({"3, NAT", "0, FILTER"})
  void amongThirtyThousandServicesOneChangeWritesOneLeafAndAPacketMeetsFewRules(
      int endpoints, Table table) {
    Ruleset ruleset = new Ruleset(Family.IPV4);
    for (int i = 0; i < 30_000; i++) {
      put(ruleset, "c612" + HexFormat.of().toHexDigits((short) (2 * i)), endpoints);
    }
    mirror.advanceTo(ruleset);
    assertThat(longestWalk(ruleset.content(table), Tree.ADDRESSES.root, List::size))
        .isLessThan(160);

    put(ruleset, "c6121001", endpoints);
    Script script = mirror.advanceTo(ruleset);
    assertThat(script.chains(table)).hasSize(1);
    assertThat(script.toString().lines()).hasSizeLessThan(PrefixTree.LEAF_RULES + 4);
  }

  @Test
  void addressesThatBranchAtEveryDigitStayWithinTheKernelsDepth() {
    Ruleset ruleset = new Ruleset(Family.IPV6);
    List<String> addresses = new ArrayList<>();
    for (int i = 0; i < 100; i++) {
      addresses.add("20010db8" + "0".repeat(22) + HexFormat.of().toHexDigits((byte) i));
    }
    for (int zeros = 21; zeros >= 0; zeros--) {
      addresses.add("20010db8" + "0".repeat(zeros) + "1".repeat(24 - zeros));
    }
    for (String address : addresses) {
      put(ruleset, address, 1);
      mirror.advanceTo(ruleset);
    }
    assertThat(longestWalk(ruleset.content(Table.NAT), Tree.ADDRESSES.root, rules -> 1))
        .isEqualTo(9);

    Ruleset fresh = new Ruleset(Family.IPV6);
    addresses.forEach(address -> put(fresh, address, 1));
    new Mirror().advanceTo(fresh);
    assertThat(ruleset.content(Table.NAT)).isEqualTo(fresh.content(Table.NAT));
  }

  @Test
  void aRejectComesBeforeTheTranslationGoesAndGoesAfterItComes() {
    Ruleset ruleset = new Ruleset(Family.IPV4);
    put(ruleset, "c6120001", 0);
    put(ruleset, "c6120002", 1);
    mirror.advanceTo(ruleset);

    put(ruleset, "c6120001", 1);
    put(ruleset, "c6120002", 0);
    assertThat(mirror.advanceTo(ruleset).toString().lines())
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
    Ruleset ruleset = new Ruleset(Family.IPV4);
    TestService thief =
        TestService.of(
            "a",
            "clusterIP: 198.18.0.99, externalIPs: [198.18.0.10], ports: [{name: http, port: 80}]");
    for (TestService each : List.of(thief.endpoints("198.19.0.1"), web().endpoints("198.19.0.2"))) {
      ruleset.put(each.key(), ServiceRules.of(each.plan(), TestService.NODE));
    }
    mirror.advanceTo(ruleset);
    assertThat(ruleset.content(Table.NAT).get(Tree.ADDRESSES.root).get(0))
        .startsWith("-d 198.18.0.10/32")
        .endsWith("198.19.0.2:8080");
  }

  private static void put(Ruleset ruleset, String digits, int count) {
    Ip ip = new Ip(digits);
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
            new Choice(endpoints, List.of(), endpoints, List.of(), 0));
    ruleset.put(key, ServiceRules.of(List.of(port), TestService.NODE));
  }

  private static int longestWalk(
      Map<String, List<String>> chains, String chain, ToIntFunction<List<String>> cost) {
    return cost.applyAsInt(chains.get(chain))
        + chains.get(chain).stream()
            .map(Saved::target)
            .filter(chains::containsKey)
            .mapToInt(next -> longestWalk(chains, next, cost))
            .max()
            .orElse(0);
  }
}

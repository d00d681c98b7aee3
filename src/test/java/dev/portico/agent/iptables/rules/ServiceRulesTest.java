package dev.portico.agent.iptables.rules;

import static dev.portico.agent.services.ServiceBuilding.web;
import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.agent.services.ServiceBuilding;
import java.util.List;
import org.junit.jupiter.api.Test;

class ServiceRulesTest {
  private static final String ELSEWHERE = " nodeName: there";

  @Test
  void aPlainServiceIsOneRuleForEachEndpointAndNoChain() {
    ServiceBuilding service =
        web()
            .endpoints(
                "198.19.1.1" + ELSEWHERE, "198.19.1.2" + ELSEWHERE, "198.19.0.3 nodeName: here");
    String match = "-A PORTICO-ADDRESSES -d 198.18.0.10/32 -p tcp -m tcp --dport 80 -m ";
    String random = match + "statistic --mode random --probability ";
    assertThat(ServiceRules.of(service.plan(), ServiceBuilding.NODE).describe(IptablesTable.NAT))
        .containsExactly(
            random + "0.33333333349 -j DNAT --to-destination 198.19.0.3:8080",
            random + "0.50000000000 -j DNAT --to-destination 198.19.1.1:8080",
            match + "comment --comment \"shop/web:http\" -j DNAT --to-destination 198.19.1.2:8080",
            "-A PORTICO-HAIRPINS -s 198.19.0.3/32 -d 198.19.0.3/32 -j MASQUERADE --random-fully");
  }

  @Test
  void withoutEndpointsEveryAddressRejects() {
    ServiceBuilding service = web("externalIPs: [203.0.113.1]");
    assertThat(brief(service, IptablesTable.NAT))
        .containsExactly(
            "ADDRESSES -d 198.18.0.10/32 -j CONNMARK --set-xmark 0x0/0x5000",
            "ADDRESSES -d 198.18.0.10/32 -j ACCEPT",
            "ADDRESSES -d 203.0.113.1/32 -j CONNMARK --set-xmark 0x0/0x5000",
            "ADDRESSES -d 203.0.113.1/32 -j ACCEPT");
    assertThat(brief(service, IptablesTable.FILTER))
        .containsExactly(
            "ADDRESSES -d 198.18.0.10/32 -j REJECT --reject-with tcp-reset",
            "ADDRESSES -d 203.0.113.1/32 -j REJECT --reject-with tcp-reset");
  }

  @Test
  void aGuardedLocalLoadBalancerDropsWhatItDoesNotTranslate() {
    ServiceBuilding service =
        web("externalTrafficPolicy: Local", "loadBalancerSourceRanges: [198.51.100.0/24]")
            .ingress("{ip: 203.0.113.5}")
            .endpoints("198.19.0.1 nodeName: here");
    assertThat(brief(service, IptablesTable.NAT))
        .contains("ADDRESSES -d 203.0.113.5/32 -j SRC", "SRC -s 198.51.100.0/24 -j EXT")
        .containsSequence(
            "EXT -j CONNMARK --set-xmark 0x0/0x4000",
            "EXT -s 198.19.0.0/24 -j ALL",
            "EXT -m addrtype --src-type LOCAL -j CONNMARK --set-xmark 0x4000/0x4000",
            "EXT -m addrtype --src-type LOCAL -j ALL",
            "EXT -j DNAT --to-destination 198.19.0.1:8080");
    assertThat(brief(service, IptablesTable.FILTER))
        .containsExactly("ADDRESSES -d 203.0.113.5/32 -j DROP");
  }

  @Test
  void textThatTheApiServerWouldRefuseStaysInItsComment() {
    assertThat(RuleSyntax.comment("a/b\" -j X\n")).isEqualTo("-m comment --comment \"a/b__-j___\"");
  }

  private static List<String> brief(ServiceBuilding service, IptablesTable table) {
    String noise =
        "-A |PORTICO-|-[0-9a-f]{16}| -p tcp| -m tcp --dport 80| -m comment --comment \\S+";
    return ServiceRules.of(service.plan(), ServiceBuilding.NODE).describe(table).stream()
        .map(line -> line.replaceAll(noise, ""))
        .toList();
  }
}

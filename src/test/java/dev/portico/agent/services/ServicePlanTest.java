package dev.portico.agent.services;

import static dev.portico.agent.services.ServiceBuilding.web;
import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.api.NodeAgentSpec;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ServicePlanTest {
  private static final String HERE = " nodeName: here,";
  private static final String THERE = " nodeName: there,";
  private static final String DRAINING =
      " conditions: {ready: false, serving: true, terminating: true}";
  private static final String DOWN = " conditions: {ready: false, serving: false}";

  @ParameterizedTest
  @CsvSource({
    "ALONGSIDE,,false",
    "ALONGSIDE,portico,true",
    "ALONGSIDE,other,false",
    "REPLACE,,true",
    "REPLACE,portico,true",
    "REPLACE,other,false",
    "REPLACE,'',false"
  })
  void theModeAndTheLabelDecideWhoseServiceItIs(
      NodeAgentSpec.Mode mode, String proxy, boolean served) {
    ServiceBuilding service = proxy == null ? web() : web().proxiedBy(proxy);
    assertThat(service.plan(ServiceBuilding.node(ServiceProxySettings.defaults(mode))))
        .hasSize(served ? 1 : 0);
  }

  @ParameterizedTest
  @ValueSource(strings = {"clusterIP: None", "clusterIPs: [None]", "type: ExternalName"})
  void aServiceWithoutAnAddressIsLeftAlone(String spec) {
    assertThat(ServiceBuilding.of("web", "ports: [{port: 80}], " + spec).plan()).isEmpty();
  }

  @Test
  void portsJoinOnNameAndProtocolAndEachFamilyHasItsOwnSlices() {
    List<PortPlan> ports =
        ServiceBuilding.of(
                "dns",
                "clusterIPs: [198.18.0.10, '2001:db8:5::a'], ports: [{port: 53, protocol: UDP}]")
            .slice("IPv4", "{name: '', protocol: UDP, port: 5353}", "198.19.0.1")
            .slice("IPv4", "{name: '', protocol: TCP, port: 53}", "198.19.0.2")
            .slice("IPv4", "{name: other, protocol: UDP, port: 53}", "198.19.0.3")
            .slice("IPv4", "{protocol: UDP, port: 53}", "198.19.0.4")
            .slice("IPv4", "{name: '', protocol: UDP, port: 70000}", "198.19.0.5")
            .slice("IPv4", "{name: '', protocol: UDP}", "198.19.0.6")
            .slice("FQDN", "{name: '', protocol: UDP, port: 53}", "198.19.0.7")
            .slice("IPv6", "{name: '', protocol: UDP, port: 53}", "2001:DB8:a:0::1", "nonsense")
            .plan();
    assertThat(ports)
        .map(port -> port.clusterIp() + " " + port.endpoints().cluster())
        .containsExactly("198.18.0.10 [198.19.0.1:5353]", "2001:db8:5::a [[2001:db8:a::1]:53]");
  }

  @Test
  void eachSetFallsBackToDrainingEndpointsOnItsOwn() {
    EndpointSelection choice =
        choice(
            web()
                .endpoints(
                    "198.19.1.1" + THERE,
                    "198.19.0.2" + HERE + DRAINING,
                    "198.19.0.3" + HERE + DOWN));
    assertThat(choice.cluster()).hasToString("[198.19.1.1:8080]");
    assertThat(choice.local()).hasToString("[198.19.0.2:8080]");
    assertThat(choice.serving()).hasToString("[198.19.0.2:8080, 198.19.1.1:8080]");
    assertThat(choice.nearby()).hasToString("[198.19.0.2]");
    assertThat(choice.readyHere()).isZero();

    assertThat(choice(web().endpoints("198.19.1.1" + DRAINING, "198.19.1.2" + DOWN)).cluster())
        .hasToString("[198.19.1.1:8080]");
  }

  @Test
  void ofTwoCopiesOfAnAddressTheOneThatIsNotTerminatingCountsInEitherOrder() {
    String dying = "198.19.0.1" + THERE + DRAINING;
    String fresh = "198.19.0.1" + HERE;
    EndpointSelection choice = choice(web().endpoints(dying).endpoints(fresh));
    assertThat(choice).isEqualTo(choice(web().endpoints(fresh).endpoints(dying)));
    assertThat(choice.readyHere()).isOne();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          forZones: [{name: east}]                             | forZones: [{name: west}]                             | 1
          forZones: [{name: west}]                             | forZones: [{name: west}]                             | 12
          forZones: [{name: east}]                             | ''                                                   | 12
          forZones: [{name: east}], forNodes: [{name: there}]  | forZones: [{name: west}], forNodes: [{name: here}]   | 2
          forZones: [{name: east}], forNodes: [{name: there}]  | forZones: [{name: west}], forNodes: [{name: there}]  | 1
          forZones: [{name: east}]                             | forZones: [{name: west}], forNodes: [{name: here}]   | 1
          """)
  void hintsNarrowOnlyTheClusterSet(String first, String second, String chosen) {
    EndpointSelection choice =
        choice(
            web()
                .endpoints(
                    "198.19.0.1" + HERE + " hints: {" + first + "}",
                    "198.19.0.2" + HERE + " hints: {" + second + "}",
                    "198.19.0.3" + DOWN));
    assertThat(choice.cluster())
        .map(endpoint -> endpoint.ip().toString().substring("198.19.0.".length()))
        .containsExactly(chosen.split(""));
    assertThat(choice.local()).hasSize(2);
  }

  @Test
  void externalAddressesAreOfTheFamilyAllowedAndNotProxied() {
    ServiceBuilding service =
        web("externalIPs: [203.0.113.1, 203.0.113.2, 203.0.113.5, '2001:db8::7']")
            .ingress("{ip: 203.0.113.5}, {ip: 203.0.113.6, ipMode: Proxy}, {hostname: a.example}");
    PortPlan.External external =
        ServicePlan.of(
                service.service(),
                List.of(),
                ServiceBuilding.NODE,
                (owner, address, port) -> !address.toString().equals("203.0.113.2"))
            .ports()
            .get(0)
            .external();
    assertThat(external.externalIps()).hasToString("[203.0.113.1]");
    assertThat(external.loadBalancerIps()).hasToString("[203.0.113.5]");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ''                            | anyone
          198.51.100.0/24, 0.0.0.0/0    | anyone
          " 198.51.100.7/24 "           | [198.51.100.0/24]
          "::/0"                        | []
          nonsense                      | []
          192.0.2.0/24                  | [192.0.2.0/24, 203.0.113.5/32]
          """)
  void sourceRangesFailClosed(String ranges, String allowed) {
    ServiceBuilding service =
        web("loadBalancerSourceRanges: [" + ranges + "]").ingress("{ip: 203.0.113.5}");
    assertThat(
            service.plan().get(0).external().allowedSources().map(List::toString).orElse("anyone"))
        .isEqualTo(allowed);
  }

  @Test
  void thePrimaryAddressIsTheFirstInternalOne() {
    NodeProfile node =
        ServiceBuilding.node(
            new ServiceProxySettings(
                NodeAgentSpec.Mode.REPLACE, List.of(), false, List.of(), true));
    assertThat(node.nodePortRanges()).hasToString("[192.0.2.11/32]");
  }

  private static EndpointSelection choice(ServiceBuilding service) {
    return service.plan().get(0).endpoints();
  }
}

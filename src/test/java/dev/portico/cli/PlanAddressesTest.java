package dev.portico.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PlanAddressesTest {
  private static final String POOL =
      pool("a", "addresses: [192.0.2.1-192.0.2.2, '2001:db8::/64'], serveClassless: true");

  /** One line each. */
  private static String pool(String name, String spec) {
    return "--- {apiVersion: portico.dev/v1alpha1, kind: AddressPool, metadata: {name: %s}, spec: {%s}}\n"
        .formatted(name, spec);
  }

  private static String service(
      String name, String annotations, int port, String spec, String status) {
    return ("--- {apiVersion: v1, kind: Service, metadata: {name: %s, annotations: {%s}},"
            + " spec: {type: LoadBalancer, ports: [{port: %d}], %s}, status: {%s}}\n")
        .formatted(name, annotations, port, spec, status);
  }

  /** Each problem as its line and its reason. */
  private static List<String> problems(String input) {
    InProcessCli.Result result = InProcessCli.run(input, "plan", "-f", "-");
    List<String> found =
        Pattern.compile("stdin:(\\d+): \\w+: (\\w+)")
            .matcher(result.out())
            .results()
            .map(match -> match.group(1) + " " + match.group(2))
            .toList();
    assertThat(result.status()).as(result.toString()).isEqualTo(found.isEmpty() ? 0 : 1);
    return found;
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          metallb.io/loadBalancerIPs: 192.0.2.1                                | ""  | 2 AddressTaken | 2 AddressTaken
          kube-vip.io/loadbalancerIPs: 192.0.2.1, portico.dev/sharing-key: k   | ""  | ""             | ""
          portico.dev/addresses: '2001:db8::1'                                 | ""  | 2 AddressTaken | 2 AddressTaken
          metallb.io/address-pool: internal                                    | ""  | 1 NoPool,2 NoPool | ""
          "" | loadBalancerIP: 192.0.2.1 | 2 AddressTaken | ""
          "" | loadBalancerClass: portico.dev/pool, ipFamilyPolicy: RequireDualStack | "" | ""
          "" | loadBalancerClass: example.com/other, loadBalancerIP: 192.0.2.1 | "" | ""
          "" | externalIPs: [198.51.100.1] | 1 ExternalIPViolation,2 ExternalIPViolation | ""
          lbipam.cilium.io/ips: web | "" | 1 InvalidAddressRequest,2 InvalidAddressRequest | 1 InvalidAddressRequest,2 InvalidAddressRequest
          """)
  void twoServicesThatAskAlike(String annotations, String spec, String withPool, String without) {
    String both = service("a", annotations, 80, spec, "") + service("b", annotations, 81, spec, "");

    assertThat(String.join(",", problems(both + POOL))).isEqualTo(withPool);
    assertThat(String.join(",", problems(both))).isEqualTo(without);
  }

  @Test
  void poolsAreChecked() {
    assertThat(
            problems(
                POOL
                    + pool("overlaps", "addresses: [192.0.2.2]")
                    + pool("backwards", "addresses: [192.0.2.9-192.0.2.8]")
                    + pool("misspelt", "addresses: [192.0.2.20], serveClasless: true")
                    + "--- {apiVersion: portico.dev/v1alpha1, kind: AddressPool, metadata: {name:"
                    + " bare}}\n"
                    + "--- {apiVersion: metallb.io/v1beta1, kind: AddressPool, metadata: {name:"
                    + " a}}\n"
                    + "--- {apiVersion: metallb.io/v1beta1, kind: IPAddressPool, metadata: {name:"
                    + " a}}\n"))
        .containsExactly("2 PoolOverlap", "3 InvalidAddresses", "4 UnknownField", "5 MissingField");
  }

  @Test
  void aDumpShowsWhatATakeoverWouldFind() {
    String has = "loadBalancer: {ingress: [{ip: 192.0.2.1, ipMode: VIP}]}";

    assertThat(
            problems(
                service("a", "", 80, "", has)
                    + service("b", "", 80, "", has)
                    + service(
                        "c", "metallb.io/address-pool: old", 80, "", has.replace(".1,", ".2,"))
                    + service("d", "", 80, "", "")
                    + POOL))
        .containsExactly(
            "1 SharingConflict", "2 PortTaken", "3 AddressNotAsRequested", "4 PoolExhausted");
  }

  @Test
  void aLoadBalancersOwnServiceCompetesToo() {
    String asks = "portico.dev/addresses: 192.0.2.1";
    String input =
        POOL
            + service("a", asks, 80, "", "")
            + "--- {apiVersion: portico.dev/v1alpha1, kind: LoadBalancerClass, metadata: {name:"
            + " edge}, spec: {haproxy: {exposure: {serviceAnnotations: {"
            + asks
            + "}}}}}\n";

    assertThat(InProcessCli.run(input, "plan", "-f", "-").out())
        .contains("AddressTaken", "haproxy-edge", "is used by Service default/a");
  }
}

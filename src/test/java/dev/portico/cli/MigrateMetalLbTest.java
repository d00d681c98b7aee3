package dev.portico.cli;

import static dev.portico.cli.MigrateCommandTest.fixture;
import static dev.portico.cli.MigrateCommandTest.migrate;
import static dev.portico.cli.MigrateCommandTest.problems;
import static dev.portico.cli.MigrateCommandTest.report;
import static dev.portico.cli.MigrateCommandTest.yaml;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.portico.cli.report.Finding;
import dev.portico.cli.report.MigrationReport;
import java.util.Map;
import org.junit.jupiter.api.Test;

class MigrateMetalLbTest {
  private static final String OLD = fixture("metallb");
  private static final String CONTROLLER =
      """
      ---
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: controller, namespace: metallb-system}
      spec:
        replicas: %d
        template: {spec: {containers: [{name: c, image: "quay.io/metallb/controller:v0.15.2"}]}}
      """;

  private static JsonNode spec(MigrationReport report) {
    assertThat(report.manifests()).hasSize(1);
    return report.manifests().get(0).get("spec");
  }

  @Test
  void aPoolTakesItsAdvertisementsSettings() {
    MigrationReport report = report(OLD);
    assertThat(spec(report))
        .isEqualTo(
            yaml(
                """
                addresses: [203.0.113.8-203.0.113.15, 198.19.0.250-198.19.0.254, 198.19.1.1-198.19.1.5]
                allowedNamespaces: [old-shop]
                assignment: OnRequest
                serveClassless: true
                allowSharingAcrossNamespaces: true
                announcement: {interfaces: [eth1], nodeSelector: {role: edge}}
                """));
    assertThat(report.passes()).isTrue();
    assertThat(InProcessCli.run(migrate(OLD, "-o yaml").out(), "plan", "-f", "-").status())
        .isZero();
  }

  @Test
  void whileTheControllerRunsItsServicesAreLeftAlone() {
    MigrationReport running = report(OLD + CONTROLLER.formatted(1));
    assertThat(spec(running).get("serveClassless").asBoolean()).isFalse();
    assertThat(problems(running)).containsExactly("LeftForCutover spec.replicas");
    assertThat(spec(report(OLD + CONTROLLER.formatted(0))).get("serveClassless").asBoolean())
        .isTrue();
  }

  @Test
  void theServicesAreTriedUnderThePools() {
    String service =
        """
        ---
        apiVersion: v1
        kind: Service
        metadata: {name: web, namespace: elsewhere, annotations: {metallb.io/address-pool: old-lan}}
        spec: {type: LoadBalancer, ports: [{port: 80}]}
        """;
    assertThat(report(OLD + service).problems())
        .extracting(Finding::reason)
        .contains("PoolNotAllowed");
  }

  @Test
  void bgpIsReportedWithoutItsPassword() {
    String input =
        OLD.replace("L2Advertisement", "BGPAdvertisement")
                .replace("interfaces: [eth1]", "localPref: 50")
            + "---\n"
            + "{apiVersion: metallb.io/v1beta2, kind: BGPPeer, metadata: {name: tor}, spec:"
            + " {password: hush}}";
    MigrationReport report = report(input);
    assertThat(spec(report).get("announcement")).isEqualTo(yaml("mode: Routed"));
    assertThat(report.problems())
        .filteredOn(each -> each.reason().equals("NotConvertible"))
        .extracting(Finding::object)
        .containsExactly("BGPAdvertisement old-nginx/lan", "BGPPeer default/tor");
    assertThat(migrate(input, "").out()).doesNotContain("hush");
  }

  @Test
  void aPoolThatWouldComeOutWiderIsLeftOut() {
    Map.of(
            "namespace: [old-shop]", "spec.serviceAllocation.namespace",
            "namespaces: old-shop", "spec.serviceAllocation.namespaces",
            "namespaceSelectors: [{matchLabels: {a: b}}]",
                "spec.serviceAllocation.namespaceSelectors")
        .forEach(
            (written, field) -> {
              MigrationReport report = report(OLD.replace("namespaces: [old-shop]", written));
              assertThat(problems(report)).containsExactly("NotConvertible " + field);
              assertThat(report.problems().get(0).line()).isEqualTo(12);
              assertThat(report.manifests()).isEmpty();
            });
  }

  @Test
  void theOldConfigMapIsRead() {
    String input =
        """
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: config, namespace: metallb-system}
        data:
          config: |
            address-pools:
              - {name: lan, protocol: layer2, addresses: [192.0.2.0/28], auto-assign: false}
        """;
    assertThat(spec(report(input)))
        .isEqualTo(
            yaml(
                "{addresses: [192.0.2.0/28], assignment: OnRequest, serveClassless: true,"
                    + " allowSharingAcrossNamespaces: true}"));
  }

  @Test
  void oneProductCanBeChosen() {
    String both = fixture("ingress-nginx") + "---\n" + OLD;
    assertThat(report(both, "--only metallb").manifests())
        .extracting(each -> each.get("kind").asText())
        .containsExactly("AddressPool");
    assertThat(report(both, "--only ingress-nginx").manifests())
        .extracting(each -> each.get("kind").asText())
        .containsExactly("LoadBalancerClass", "Service");
  }
}

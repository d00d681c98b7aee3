package dev.portico.operator.loadbalancer.gcp;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.portico.api.GcpSettings;
import dev.portico.api.StoredNames;
import dev.portico.api.gke.BackendConfig;
import dev.portico.api.gke.FrontendConfig;
import dev.portico.api.gke.GkeAnnotations;
import dev.portico.api.gke.ManagedCertificate;
import dev.portico.operator.loadbalancer.gcp.resources.CloudScope;
import dev.portico.operator.loadbalancer.gcp.resources.ComputeInstance;
import dev.portico.operator.loadbalancer.gcp.resources.FirewallRule;
import dev.portico.operator.loadbalancer.gcp.resources.InstanceGroups;
import dev.portico.testing.Manifests;
import dev.portico.testing.TestCertificates;
import dev.portico.testing.TestIngress;
import dev.portico.testing.gcp.OfflineCloud;
import io.fabric8.kubernetes.api.model.Service;
import java.util.List;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** A name that changes replaces a cloud resource in every cluster that upgrades. */
class CloudNamesTest {
  @Test
  void namesAreStable() {
    OfflineCloud offline = new OfflineCloud(0).withClass("ipv6: true", "").services("shop", "a");
    offline.cluster.put(
        Manifests.parse(
            ManagedCertificate.class,
            "metadata: {namespace: shop, name: managed}\nspec: {domains: [shop.test]}"));
    offline.put(
        TestIngress.named("shop", "web")
            .route("shop.test", "/", "a")
            .annotated("networking.gke.io/managed-certificates", "managed"));
    assertThat(offline.names())
        .containsExactly(
            "portico-be-empty-901f7ec92d91d050-e3b0c442",
            "portico-be-shop-a-80-42a1c40ef6995e38-602be5c6",
            "portico-fr-portico-shop-web-ab28b03dd-0329f53af839887f-3717b208",
            "portico-fr-portico-shop-web-ab28b03dd-23729eaae7e0e0f1-73a99a5a",
            "portico-fr-portico-shop-web-ab28b03dd-92156f72e75cceb3-73a99a5a",
            "portico-fr-portico-shop-web-ab28b03dd-f9bcbf0705986f4c-3717b208",
            "portico-hc-empty-901f7ec92d91d050-e3b0c442",
            "portico-hc-shop-a-80-42a1c40ef6995e38-56d6f321",
            "portico-ip-portico-shop-web-ab28b03dd-b8b3482e8a604e69-e3b0c442",
            "portico-ip-portico-shop-web-ab28b03dd-d19758243aba6fa7-e3b0c442",
            "portico-mc-shop-managed-0df4256d47574956-54ec2ffb",
            "portico-tp-portico-shop-web-ab28b03dd-4e7f29fbe1dbdc06-e3b0c442",
            "portico-ts-portico-shop-web-ab28b03dd-ed5cba45d0407ed9-e3b0c442",
            "portico-um-portico-shop-web-ab28b03dd-4b1f205c4186efe7-e3b0c442");
    assertThat(offline.status("shop/web").addresses())
        .hasSize(2)
        .last()
        .asString()
        .startsWith("2001:db8:");
  }

  @Test
  void soAreThoseThatSettingsBringIn() {
    OfflineCloud offline = new OfflineCloud(0).withClass(OfflineCloud.ANY_NAME, "");
    Stream.of("addresses/mine", "sslPolicies/modern", "securityPolicies/armor")
        .forEach(path -> offline.cloud.seed("projects/test-project/global/" + path));
    TestCertificates.Issued issued = TestCertificates.ec("shop.test");
    offline
        .cluster
        .put(issued.secret("shop", "tls"))
        .put(Manifests.oauthClient("shop", "oauth", "secret"))
        .put(
            Manifests.parse(
                FrontendConfig.class,
                "metadata: {namespace: shop, name: front}\n"
                    + "spec: {sslPolicy: modern, redirectToHttps: {enabled: true}}"))
        .put(
            Manifests.parse(
                BackendConfig.class,
                """
                metadata: {namespace: shop, name: config}
                spec:
                  healthCheck: {type: TCP, port: 9000}
                  securityPolicy: {name: armor}
                  iap: {enabled: true, oauthclientCredentials: {secretName: oauth}}
                """));
    Service service = Manifests.service("shop", "a");
    service
        .getMetadata()
        .getAnnotations()
        .put("cloud.google.com/backend-config", "{\"default\": \"config\"}");

    offline
        .expose(service)
        .put(
            TestIngress.named("shop", "web")
                .route("shop.test", "/", "a")
                .tls("tls")
                .annotated("portico.dev/response-timeout", "5s")
                .annotated(GkeAnnotations.GLOBAL_ADDRESS, "mine")
                .annotated(GkeAnnotations.FRONTEND_CONFIG, "front"));

    String version = StoredNames.digest(issued.certificatePem(), 8);
    assertThat(offline.names())
        .map(name -> name.replace(version, "VERSION"))
        .contains(
            "portico-be-shop-a-80-9d396fe7ba7210e7-b1e74a56",
            "portico-cr-shop-tls-4c9781825fca8624-VERSION",
            "portico-hc-shop-a-80-9d396fe7ba7210e7-bc28e4a9",
            "portico-fr-portico-shop-web-ab28b03dd-23729eaae7e0e0f1-2cb5536d",
            "portico-se-shop-oauth-70bce11c68a5e020-6e57f674",
            "portico-se-shop-tls-4c9781825fca8624-VERSION",
            "portico-ts-portico-shop-web-ab28b03dd-ed5cba45d0407ed9-774cdf08",
            "portico-um-portico-shop-web-ab28b03dd-66f1a7009902ff22-e3b0c442");
  }

  @Test
  void sharedNamesAreStableAndDifferBetweenClusters() {
    assertThat(sharedNames("test"))
        .containsExactly(
            "groups.904e39a2d9a14315",
            "portico-fw-firewall-gce-7e1bf43e765f9d23-e3b0c442",
            "portico-ig-test1-a-82a7821037fffea4-e3b0c442")
        .doesNotContainAnyElementsOf(sharedNames("other"));
  }

  @Test
  void theLongestNamesStillFitTheCloud() {
    String namespace = "n".repeat(63);
    OfflineCloud offline = new OfflineCloud(0).services(namespace, "s".repeat(63));
    offline.put(
        TestIngress.named(namespace, "a.b-".repeat(60) + "c")
            .route("shop.test", "/", "s".repeat(63)));
    assertThat(offline.names())
        .hasSize(8)
        .allMatch(name -> name.matches("[a-z][-a-z0-9]{0,61}[a-z0-9]"));
  }

  @Test
  void moreFirewallPortsThanARuleHoldsAreJoinedAtTheNarrowestGaps() {
    SortedSet<Integer> ports =
        IntStream.range(0, 100)
            .mapToObj(i -> 1000 + 10 * i)
            .collect(Collectors.toCollection(TreeSet::new));
    ports.add(1002);
    assertThat(
            FirewallRule.wanted(CloudScope.ofFirewall(settings("test"), "gce"), ports)
                .get(0)
                .spec()
                .at("/allow/0/ports"))
        .extracting(JsonNode::asText)
        .hasSize(100)
        .startsWith("1000-1002", "1010");
  }

  private static List<String> sharedNames(String cluster) {
    SortedSet<Integer> ports = new TreeSet<>(Set.of(30080));
    CloudScope firewall = CloudScope.ofFirewall(settings(cluster), "gce");
    CloudScope groups = CloudScope.ofInstanceGroups(settings(cluster));
    return List.of(
        groups.owner(),
        FirewallRule.wanted(firewall, ports).get(0).name(),
        InstanceGroups.wanted(
                groups, ports, List.of(new ComputeInstance("test1-a", "", "", true)), List.of())
            .get(0)
            .name());
  }

  private static GcpSettings settings(String cluster) {
    return Manifests.parse(
        GcpSettings.class, "project: test-project\ncluster: %s\nnodeTags: [node]", cluster);
  }
}

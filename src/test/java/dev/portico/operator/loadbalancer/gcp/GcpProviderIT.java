package dev.portico.operator.loadbalancer.gcp;

import static dev.portico.testing.Cluster.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.portico.api.CloudStatus;
import dev.portico.api.gke.BackendConfig;
import dev.portico.operator.loadbalancer.gcp.resources.ObservedObject;
import dev.portico.problem.ObjectKey;
import dev.portico.testing.Cluster;
import dev.portico.testing.FaultProxy;
import dev.portico.testing.Manifests;
import dev.portico.testing.Rig;
import dev.portico.testing.TestCertificates;
import dev.portico.testing.TestData;
import dev.portico.testing.TestIngress;
import dev.portico.testing.gcp.CloudTraffic;
import dev.portico.testing.gcp.FakeCloud;
import dev.portico.testing.gcp.GcpRig;
import dev.portico.testing.gcp.OfflineCloud;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The real operator, under its RBAC, against the stand-in. */
class GcpProviderIT {
  private static final GcpRig GCP = GcpRig.shared();
  private static final Cluster CLUSTER = GCP.cluster;
  private static final String HOST = "shop.test";

  @AfterEach
  void theCloudWasNeverAskedTheImpossible() {
    assertThat(GCP.cloud.mistakes()).isEmpty();
    // A refusal that a test injects is rightly logged if it lasts for enough passes.
    assertThat(GCP.rig.operator().log("ERROR")).allMatch(line -> line.contains("injected"));
  }

  @Test
  void anIngressIsServedRotatedAndRemovedWithoutAWriteForItsNeighbour() {
    GCP.addClass("life", "ipv6: true", "");
    GCP.addServices("life", "a", "b");
    TestCertificates.Issued renewed = TestCertificates.ec(HOST);
    CLUSTER.apply(TestCertificates.ec(HOST).secret("life", "tls"));
    Ingress web = CLUSTER.apply(ingress("life", "web", "a").tls("tls"));
    Ingress other = CLUSTER.apply(ingress("life", "other", "b"));
    String address = GCP.awaitAddress(web);
    assertThat(GCP.awaitAddress(other)).isNotEqualTo(address);
    assertThat(CLUSTER.addresses(web))
        .hasSize(2)
        .allMatch(each -> GCP.traffic.answer(each, 443, HOST, "/").equals("life/a:http"));
    assertThat(CLUSTER.reread(web).getMetadata().getAnnotations())
        .containsKeys(
            CloudStatus.URL_MAP,
            CloudStatus.HTTPS_RULE,
            CloudStatus.CERTIFICATES,
            CloudStatus.ADDRESS);
    eventually(
        () ->
            assertThat(CLUSTER.events(web))
                .anyMatch(
                    event ->
                        event.getReason().equals("IPChanged")
                            && event.getMessage().contains(address)));
    assertThat(GCP.objects())
        .isNotEmpty()
        .allMatch(
            object ->
                object.getMetadata().getOwnerReferences().isEmpty()
                    && ObservedObject.of(object).isAbandoning());
    assertThat(made("firewalls", "life"))
        .singleElement()
        .extracting(rule -> rule.at("/allow/0/ports").toString())
        .isEqualTo("[\"80\"]");

    Supplier<List<FaultProxy.Request>> writes =
        GCP.rig.proxy.recording(
            request -> request.isWrite() && request.uri().contains("/" + GcpRig.NAMESPACE + "/"));
    CLUSTER.apply(renewed.secret("life", "tls"));
    eventually(
        () ->
            assertThat(made("sslCertificates", "life"))
                .singleElement()
                .extracting(each -> each.at("/certificate/value").asText())
                .isEqualTo(renewed.certificatePem()));
    assertThat(GCP.traffic.certificates(address)).containsExactly(renewed.certificatePem());
    eventually(
        () ->
            assertThat(GCP.names())
                .filteredOn(name -> name.startsWith("portico-se-life"))
                .hasSize(1));
    assertThat(writes.get())
        .isNotEmpty()
        .allMatch(request -> request.uri().matches(".*-life-(tls|life-web)-.*"));

    Supplier<List<FaultProxy.Request>> later =
        GCP.rig.proxy.recording(request -> request.isWrite() && !request.isFor("leases"));
    CLUSTER
        .kubectl("", "annotate", "loadbalancers", "--all", "--overwrite", "example.com/wake=up")
        .orThrow();
    Cluster.steadily(Duration.ofSeconds(1), () -> assertThat(later.get()).isEmpty());

    CLUSTER.deleteAndWait(web);
    assertThat(GCP.traffic.answer(address, 80, HOST, "/")).isEqualTo(CloudTraffic.REFUSED);
    assertThat(made("firewalls", "life")).hasSize(1);
    CLUSTER.deleteAndWait(other);
    assertNothingLeft("life");
  }

  @Test
  void aQuotaThatRunsOutShowsOnThatMemberOfAGroupAlone() {
    GCP.addClass("quota", "", "groups: [{name: all, namespaces: [quota, quota-late]}]");
    GCP.addServices("quota", "a");
    GCP.addServices("quota-late", "a");
    Ingress founder =
        CLUSTER.apply(ingress("quota", "web", "a").annotated("portico.dev/group", "all"));
    String address = GCP.awaitAddress(founder);
    GCP.cloud.limit("backendServices", 0);
    Ingress late =
        CLUSTER.apply(
            TestIngress.named("quota-late", "web")
                .ofClass("quota")
                .annotated("portico.dev/group", "all")
                .route("late.test", "/", "a"));
    try {
      assertThat(CLUSTER.awaitCondition(late, "Ready", "CloudFailure").message())
          .contains("ComputeBackendService", "quotaExceeded");
      eventually(
          () ->
              assertThat(CLUSTER.events(late))
                  .anyMatch(event -> event.getMessage().contains("quotaExceeded")));
      assertThat(CLUSTER.table(founder).statusOrEmpty().problems()).isEmpty();
      assertThat(GCP.rig.operator().probe("/readyz")).isEqualTo(200);
    } finally {
      GCP.cloud.lift("backendServices");
    }
    assertThat(GCP.awaitAddress(late)).isEqualTo(address);
    assertThat(GCP.traffic.answer(address, 80, "late.test", "/")).isEqualTo("quota-late/a:http");

    CLUSTER.deleteAndWait(founder);
    eventually(
        () -> assertThat(GCP.traffic.answer(address, 80, HOST, "/")).isEqualTo(CloudTraffic.EMPTY));
    assertThat(GCP.traffic.answer(address, 80, "late.test", "/")).isEqualTo("quota-late/a:http");
    CLUSTER.deleteAndWait(late);
    assertNothingLeft("quota");
  }

  @Test
  void instanceGroupsFollowNodesAndAreSharedWithTheMultiClusterScheme() {
    GCP.addClass("nodes", "backends: InstanceGroups", "");
    GCP.addClass("multi", "scheme: MultiCluster", "");
    Node first = node("one", "test1-a");
    Node second = node("two", "test1-a");
    CLUSTER.apply(nodePort("a", 30080), nodePort("b", 30081));
    Ingress web = CLUSTER.apply(ingress("nodes", "web", "a"));
    Ingress multi = CLUSTER.apply(ingress("nodes", "multi", "b").ofClass("multi"));
    String address = GCP.awaitAddress(web);
    CLUSTER.awaitReady(multi);
    assertThat(GCP.traffic.answer(address, 80, HOST, "/")).isEqualTo("port30080");
    assertThat(made("instanceGroups", ""))
        .singleElement()
        .asString()
        .contains("instances/one", "instances/two", "port30080", "port30081");
    assertThat(
            CLUSTER.reread(multi).getMetadata().getAnnotations().get(CloudStatus.INSTANCE_GROUPS))
        .contains("portico-ig-test1-a");

    Node third = node("three", "test1-b");
    GCP.rig.setStatus(second, "{conditions: [{type: Ready, status: 'False'}]}");
    eventually(
        () ->
            assertThat(GCP.traffic.backendService(address, 80, HOST, "/").path("backend"))
                .hasSize(2));
    eventually(
        () ->
            assertThat(made("instanceGroups", "").toString())
                .contains("instances/three")
                .doesNotContain("instances/two"));
    CLUSTER.delete(first, second);
    eventually(
        () ->
            assertThat(GCP.cloud.all("instanceGroups").keySet())
                .singleElement()
                .asString()
                .contains("test1-b"));

    CLUSTER.deleteAndWait(web);
    eventually(
        () ->
            assertThat(made("instanceGroups", ""))
                .singleElement()
                .asString()
                .contains("port30081")
                .doesNotContain("port30080"));
    CLUSTER.deleteAndWait(multi);
    assertThat(GCP.cloud.all("instanceGroups")).isEmpty();
    assertNothingLeft("nodes");
    CLUSTER.delete(third);
  }

  @Test
  void anInternalLoadBalancerIsRegionalThroughoutAndServesBothProtocolsAtOneAddress() {
    GCP.addClass(
        "inner",
        "scheme: RegionalInternal, region: test1, subnetwork: nodes, proxyOnlyRanges:"
            + " [198.51.100.0/24]",
        "");
    GCP.addServices("inner", "a");
    CLUSTER.apply(TestCertificates.ec(HOST).secret("inner", "tls"));
    Ingress web =
        CLUSTER.apply(
            ingress("inner", "web", "a")
                .tls("tls")
                .annotated("portico.dev/https-redirect", "true"));
    String address = GCP.awaitAddress(web);
    assertThat(GCP.traffic.answer(address, 443, HOST, "/")).isEqualTo("inner/a:http");
    assertThat(GCP.traffic.answer(address, 80, HOST, "/")).isEqualTo("PERMANENT_REDIRECT");
    assertThat(GCP.cloud.made())
        .filteredOn(path -> path.contains("-inner-") && !path.contains("/firewalls/"))
        .isNotEmpty()
        .allMatch(path -> path.contains("/regions/test1/"));
    assertThat(made("firewalls", "inner")).singleElement().asString().contains("198.51.100.0/24");
    assertThatThrownBy(() -> GCP.addClass("inner", "", "")).hasMessageContaining("cannot change");
    assertThatThrownBy(() -> GCP.rig.addClass("inner", Rig.HAPROXY))
        .hasMessageContaining("the provider cannot change");
    CLUSTER.deleteAndWait(web);
    assertNothingLeft("inner");
  }

  @Test
  void anObjectThatIsRefusedDoesNotHoldUpTheSharedOnes() {
    GCP.addClass("refused", "", "");
    GCP.addServices("refused", "a");
    Ingress web = ingress("refused", "web", "a").build();
    try (FaultProxy.Rule refusal =
        GCP.rig.proxy.fail(
            request -> request.isWrite() && request.uri().contains("/portico-ip-refused-"),
            FaultProxy.Fault.status(409, "Conflict", null))) {
      CLUSTER.apply(web);
      refusal.awaitHit();

      eventually(() -> assertThat(made("firewalls", "refused")).hasSize(1));
    }
    CLUSTER.deleteAndWait(web);
    assertNothingLeft("refused");
  }

  @Test
  void aRefusedBackendServiceHoldsUpNoOtherOfItsKind() {
    GCP.addClass("partly", "", "");
    GCP.addServices("partly", "a", "b");
    Ingress web = ingress("partly", "web", "a").route(HOST, "/b", "b").build();
    try (FaultProxy.Rule refusal =
        GCP.rig.proxy.fail(
            request -> request.isWrite() && request.uri().contains("/portico-be-partly-a-"),
            FaultProxy.Fault.status(409, "Conflict", null))) {
      CLUSTER.apply(web);
      refusal.awaitHit();

      eventually(
          () ->
              assertThat(made("backendServices", "partly"))
                  .singleElement()
                  .asString()
                  .contains("-partly-b-"));
    }
    CLUSTER.deleteAndWait(web);
    assertNothingLeft("partly");
  }

  /** Reported as skipped where the other tests run without the schemas. */
  @Test
  void googlesSchemasRefuseAFieldThatTheyLack() {
    Assumptions.assumeTrue(TestData.folder("config-connector").isPresent(), GcpRig.NO_SCHEMAS);
    String address =
        """
        apiVersion: compute.cnrm.cloud.google.com/v1beta1
        kind: ComputeAddress
        metadata: {name: misspelt}
        spec: {location: global, adressType: EXTERNAL}
        """;

    assertThat(
            CLUSTER
                .kubectl(address, "apply", "--server-side", "--dry-run=server", "-f", "-")
                .output())
        .contains("adressType", "not declared in schema");
  }

  @Test
  void cdnAndItsSettingsFitGooglesSchema() {
    GCP.addClass("cdn", "", "");
    GCP.addServices("cdn", "a");
    CLUSTER.apply(
        Manifests.parse(
            BackendConfig.class,
            """
            metadata: {namespace: cdn, name: config}
            spec:
              sessionAffinity: {affinityType: GENERATED_COOKIE, affinityCookieTtlSec: 50}
              logging: {enable: true, sampleRate: 0.5}
              customResponseHeaders: {headers: ["X-A:b"]}
              cdn:
                enabled: true
                cachePolicy: {includeQueryString: true, queryStringWhitelist: [page]}
                negativeCachingPolicy: [{code: 404, ttl: 60}]
                bypassCacheOnRequestHeaders: [{headerName: X-Fresh}]
            """));
    CLUSTER
        .kubectl(
            "",
            "annotate",
            "service",
            "a",
            "-n",
            "cdn",
            "cloud.google.com/backend-config={\"default\":\"config\"}")
        .orThrow();
    Ingress web =
        CLUSTER.apply(ingress("cdn", "web", "a").annotated("portico.dev/rewrite-prefix", "/v1"));
    String address = GCP.awaitAddress(web);
    eventually(
        () ->
            assertThat(GCP.traffic.backendService(address, 80, HOST, "/").toString())
                .contains("GENERATED_COOKIE", "0.5", "X-A:b", "page", "404", "X-Fresh"));

    CLUSTER
        .kubectl("", "annotate", "service", "a", "-n", "cdn", "cloud.google.com/backend-config-")
        .orThrow();
    eventually(
        () ->
            assertThat(GCP.traffic.backendService(address, 80, HOST, "/").toString())
                .contains("\"enableCdn\":false", "\"customResponseHeaders\":[]", "NONE"));
    CLUSTER.deleteAndWait(web);
    assertNothingLeft("cdn");
  }

  @Test
  void aCompanionFollowsItsServiceComesBackAndGoesWithItsLastRoute() {
    GCP.addClass("plain", "", "");
    Service service = Manifests.service(CLUSTER.namespace("plain"), "a");
    service.getSpec().setSelector(Map.of("app", "blue"));
    CLUSTER.apply(service);
    Ingress web = CLUSTER.apply(ingress("plain", "web", "a"));
    String address = GCP.awaitAddress(web);
    assertThat(GCP.traffic.answer(address, 80, HOST, "/")).isEqualTo("plain/a:http");
    ObjectKey key =
        new ObjectKey(
            "plain", CLUSTER.table(web).getSpec().backends().get(0).cloud().companionService());
    List<String> before = GCP.cloud.journal();

    service.getSpec().setSelector(Map.of("colour", "green"));
    CLUSTER.apply(service);
    eventually(
        () ->
            assertThat(CLUSTER.get(Service.class, key).getSpec().getSelector())
                .isEqualTo(Map.of("colour", "green")));
    CLUSTER.delete(CLUSTER.get(Service.class, key));
    eventually(() -> assertThat(CLUSTER.get(Service.class, key)).isNotNull());
    assertThat(GCP.cloud.journal()).isEqualTo(before);

    CLUSTER.deleteAndWait(web);
    eventually(() -> assertThat(CLUSTER.get(Service.class, key)).isNull());

    assertThat(
            CLUSTER
                .kubectl(
                    "",
                    "create",
                    "service",
                    "clusterip",
                    "other",
                    "--tcp=80",
                    "-n",
                    "plain",
                    "--as=system:serviceaccount:portico-system:portico-operator")
                .output())
        .contains("only companion Services");
  }

  @Test
  void anIngressTakesItsNamedAddressToAnotherLoadBalancer() {
    GCP.addClass("move", OfflineCloud.ANY_NAME, "");
    GCP.addServices("move", "a");
    GCP.cloud.seed(FakeCloud.global("addresses", "moving"));
    TestIngress named =
        ingress("move", "web", "a")
            .annotated("kubernetes.io/ingress.global-static-ip-name", "moving");
    Ingress web = CLUSTER.apply(named);
    String address = GCP.awaitAddress(web);
    String former = CLUSTER.table(web).getSpec().attachments().get(0).loadBalancer();
    CLUSTER.apply(named.annotated("portico.dev/group", "all"));
    eventually(() -> assertThat(CLUSTER.loadBalancer(former)).isNull());
    assertThat(GCP.awaitAddress(web)).isEqualTo(address);
    assertThat(GCP.traffic.answer(address, 80, HOST, "/")).isEqualTo("move/a:http");
    CLUSTER.deleteAndWait(web);
    assertNothingLeft("move");
  }

  @ParameterizedTest
  @CsvSource({
    "operator, create, secrets, portico-gcp, yes",
    "operator, create, computefirewalls, default, no",
    "operator, delete, computeaddresses, portico-system, no",
    "haproxy, list, secrets, portico-gcp, no"
  })
  void rightsAreNoWiderThanNeeded(
      String account, String verb, String resource, String namespace, String allowed) {
    String answer = CLUSTER.canI(account, verb, resource, "--namespace=" + namespace);
    assertThat(answer).isEqualTo(allowed);
  }

  private static TestIngress ingress(String namespaceAndClass, String name, String service) {
    return TestIngress.named(namespaceAndClass, name)
        .ofClass(namespaceAndClass)
        .route(HOST, "/", service);
  }

  private static List<ObjectNode> made(String collection, String word) {
    return GCP.cloud.all(collection).entrySet().stream()
        .filter(entry -> entry.getKey().contains("-" + word))
        .map(Map.Entry::getValue)
        .toList();
  }

  // Not eventually: the finalizers must have waited.
  private static void assertNothingLeft(String word) {
    assertThat(GCP.cloud.made()).noneMatch(path -> path.contains("-" + word + "-"));
    assertThat(GCP.names()).noneMatch(name -> name.contains("-" + word + "-"));
  }

  private static Service nodePort(String name, int port) {
    return Manifests.parse(
        Service.class,
        "metadata: {namespace: %s, name: %s}\n"
            + "spec: {type: NodePort, ports: [{name: http, port: 80, nodePort: %d}]}",
        CLUSTER.namespace("nodes"),
        name,
        port);
  }

  private static Node node(String name, String zone) {
    Node node =
        Manifests.parse(
            Node.class,
            "metadata: {name: %s}\nspec: {providerID: 'gce://%s/%s/%1$s'}",
            name,
            FakeCloud.PROJECT,
            zone);
    CLUSTER.apply(node);
    GCP.rig.setStatus(node, "{conditions: [{type: Ready, status: 'True'}]}");
    return node;
  }
}

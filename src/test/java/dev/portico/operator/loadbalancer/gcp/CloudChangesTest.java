package dev.portico.operator.loadbalancer.gcp;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.portico.api.gke.FrontendConfig;
import dev.portico.testing.Manifests;
import dev.portico.testing.TestCertificates;
import dev.portico.testing.TestIngress;
import dev.portico.testing.gcp.CloudTraffic;
import dev.portico.testing.gcp.FakeCloud;
import dev.portico.testing.gcp.OfflineCloud;
import io.fabric8.kubernetes.api.model.SecretBuilder;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.RepetitionInfo;

/** Each change in many orders of events, checking after every turn what clients would get. */
class CloudChangesTest {
  private static final String WEB = "shop/web";
  private static final String HOST = "shop.test";
  private static final TestCertificates.Issued FIRST = TestCertificates.ec(HOST);
  private static final TestCertificates.Issued SECOND = TestCertificates.ec(HOST);

  private OfflineCloud offline;

  @BeforeEach
  void start(RepetitionInfo repetition) {
    offline =
        new OfflineCloud(repetition.getCurrentRepetition())
            .withClass(OfflineCloud.ANY_NAME, "")
            .services("shop", "a", "b");
    offline.cluster.put(FIRST.secret("shop", "tls"));
  }

  @RepeatedTest(10)
  void createRotateAndDeleteLeaveNothingBehind() {
    String address = offline.put(web("a").tls("tls")).address(WEB);
    int count = offline.names().size();
    offline.always(
        () ->
            assertThat(offline.traffic.certificates(address))
                .containsAnyOf(FIRST.certificatePem(), SECOND.certificatePem()));
    offline.cluster.put(SECOND.secret("shop", "tls"));
    assertThat(offline.settle().traffic.certificates(address))
        .containsExactly(SECOND.certificatePem());
    assertThat(offline.names()).hasSize(count);

    offline.always(() -> {});
    offline.cluster.remove(Ingress.class, WEB);
    assertThat(offline.settle().names()).isEmpty();
    assertThat(offline.cloud.made()).isEmpty();
  }

  @RepeatedTest(10)
  void aRouteKeepsItsBackendUntilTheNewOneExists() {
    offline.put(web("a"));
    offline.always(
        () -> assertThat(offline.answer(WEB, HOST, "/")).isIn("shop/a:http", "shop/b:http"));
    offline.cloud.limit("backendServices", 0);
    assertThat(offline.put(web("b")).answer(WEB, HOST, "/")).isEqualTo("shop/a:http");
    assertThat(offline.reasons(WEB)).containsExactly("CloudFailure");

    offline.cloud.lift("backendServices");
    assertThat(offline.settle().answer(WEB, HOST, "/")).isEqualTo("shop/b:http");
    assertThat(offline.reasons(WEB)).isEmpty();
    assertThat(offline.cloud.all("backendServices")).hasSize(2);
  }

  @RepeatedTest(5)
  void whatIsNoLongerUsedIsCollectedThoughAnotherPartFails() {
    offline.put(web("a"));
    offline.cloud.limit("backendServices", 0);
    offline.put(TestIngress.named("shop", "web").route(HOST, "/b", "b"));
    assertThat(offline.answer(WEB, HOST, "/b")).isEqualTo("shop/b:http");
  }

  @RepeatedTest(5)
  void aRenewalThatTheCloudRefusesKeepsTheOldCertificate() {
    String address = offline.put(web("a").tls("tls")).address(WEB);
    offline.cloud.limit("sslCertificates", 0);
    offline.always(
        () ->
            assertThat(offline.traffic.certificates(address))
                .containsExactly(FIRST.certificatePem()));
    offline.cluster.put(SECOND.secret("shop", "tls"));
    assertThat(offline.settle().reasons(WEB)).containsExactly("CloudFailure");
  }

  @RepeatedTest(10)
  void aNamedAddressTakesOverBeforeTheOldOneGoesAndIsNeverDeleted() {
    String path = FakeCloud.global("addresses", "mine");
    offline.cloud.seed(path);
    offline.put(web("a").tls("tls"));
    offline.always(
        () ->
            assertThat(List.of(80, 443))
                .allMatch(
                    port ->
                        offline
                            .traffic
                            .answer(offline.address(WEB), port, HOST, "/")
                            .equals("shop/a:http")));
    offline.put(
        web("a").tls("tls").annotated("kubernetes.io/ingress.global-static-ip-name", "mine"));
    assertThat(offline.address(WEB))
        .isEqualTo(offline.cloud.get(path).orElseThrow().get("address").asText());
    assertThat(offline.cloud.all("addresses")).containsOnlyKeys(path);

    offline.always(() -> {});
    offline.cluster.remove(Ingress.class, WEB);
    assertThat(offline.settle().names()).isEmpty();
    assertThat(offline.cloud.journal()).isNotEmpty().noneMatch(entry -> entry.endsWith(path));
  }

  @RepeatedTest(10)
  void lostObjectsAreAdoptedAgainWithoutAChangeInTheCloud() {
    offline.cloud.seed(FakeCloud.global("sslCertificates", "mine"));
    offline.put(
        web("a")
            .route(HOST, "/b", "b")
            .tls("tls")
            .annotated("ingress.gcp.kubernetes.io/pre-shared-cert", "mine"));
    List<String> before = offline.cloud.journal();
    offline.loseObjects();
    List<String> after = offline.settle().cloud.journal();
    assertThat(after.subList(before.size(), after.size()))
        .isNotEmpty()
        .allMatch(entry -> entry.contains("-trial-"));
    assertThat(offline.cloud.made()).isNotEmpty().noneMatch(path -> path.contains("-trial-"));
  }

  @RepeatedTest(5)
  void settingsThatAreTakenAwayLeaveTheCloudToo() {
    offline.cloud.seed(FakeCloud.global("securityPolicies", "armor"));
    offline.cluster.put(
        new SecretBuilder()
            .withNewMetadata()
            .withNamespace("shop")
            .withName("oauth")
            .endMetadata()
            .addToData("client_id", "aWQ=")
            .addToData("client_secret", "c2VjcmV0")
            .build());
    configure(
        "timeoutSec: 9, securityPolicy: {name: armor}, healthCheck: {type: HTTPS, port: 8443},"
            + " customRequestHeaders: {headers: ['X-A:b']}, iap: {enabled: true,"
            + " oauthclientCredentials: {secretName: oauth}}");
    assertThat(offline.put(web("a")).reasons(WEB)).isEmpty();
    assertThat(backendService().toString())
        .contains("armor", "X-A:b", "\"timeoutSec\":9", "\"value\":\"secret\"");

    offline.always(() -> assertThat(offline.answer(WEB, HOST, "/")).isEqualTo("shop/a:http"));
    configure("cdn: {enabled: true}");
    assertThat(backendService().toString())
        .doesNotContain("armor", "X-A", "iap")
        .contains("\"timeoutSec\":30", "\"enableCdn\":true");
    configure("cdn: {enabled: true, cacheMode: USE_ORIGIN_HEADERS}");
    configure("");
    assertThat(backendService().path("enableCdn").asBoolean()).isFalse();
    assertThat(offline.names()).isNotEmpty().noneMatch(name -> name.startsWith("portico-se-"));
  }

  @RepeatedTest(5)
  void aSecurityPolicyThatTheCloudLacksClosesItsRouteOnly() {
    offline.put(web("a").route(HOST, "/b", "b"));
    configure("securityPolicy: {name: mistyped}");
    assertThat(offline.answer(WEB, HOST, "/")).isEqualTo(CloudTraffic.EMPTY);
    assertThat(offline.answer(WEB, HOST, "/b")).isEqualTo("shop/b:http");
    assertThat(offline.reasons(WEB)).containsExactly("CloudFailure");
  }

  @RepeatedTest(5)
  void theRedirectAndTheSslPolicyComeAndGo() {
    offline.cloud.seed(FakeCloud.global("sslPolicies", "modern"));
    offline.cluster.put(
        Manifests.parse(
            FrontendConfig.class,
            "metadata: {namespace: shop, name: front}\n"
                + "spec: {sslPolicy: modern, redirectToHttps: {enabled: true}}"));
    String challenge = "/.well-known/acme-challenge/token";
    String address =
        offline
            .put(
                web("a")
                    .route(HOST, "Exact", challenge, "b")
                    .tls("tls")
                    .annotated("networking.gke.io/v1beta1.FrontendConfig", "front"))
            .address(WEB);
    assertThat(offline.answer(WEB, HOST, "/")).isEqualTo("MOVED_PERMANENTLY_DEFAULT");
    assertThat(offline.answer(WEB, HOST, challenge)).isEqualTo("shop/b:http");
    assertThat(offline.traffic.proxy(address, 443).orElseThrow().toString()).contains("modern");

    offline.always(
        () -> assertThat(offline.traffic.answer(address, 443, HOST, "/")).isEqualTo("shop/a:http"));
    assertThat(offline.put(web("a").tls("tls")).answer(WEB, HOST, "/")).isEqualTo("shop/a:http");
    assertThat(offline.traffic.proxy(address, 443).orElseThrow().toString())
        .doesNotContain("modern");
    assertThat(
            offline
                .put(web("a").tls("tls").annotated("kubernetes.io/ingress.allow-http", "false"))
                .answer(WEB, HOST, "/"))
        .isEqualTo(CloudTraffic.REFUSED);
  }

  @RepeatedTest(3)
  void plainHttpReachesOnlyChallengesWhileTheSecretIsMissingOrAValueIsMisspelt() {
    String challenge = "/.well-known/acme-challenge/token";
    String redirect = "portico.dev/https-redirect";
    TestIngress ingress = web("a").route(HOST, "Exact", challenge, "b").tls("later");
    String address = offline.put(ingress.annotated(redirect, "true")).address(WEB);
    offline.always(
        () ->
            assertThat(offline.traffic.answer(address, 80, HOST, "/")).isNotEqualTo("shop/a:http"));
    assertThat(offline.answer(WEB, HOST, "/")).isEqualTo("PERMANENT_REDIRECT");
    assertThat(offline.answer(WEB, HOST, challenge)).isEqualTo("shop/b:http");

    offline.cluster.put(FIRST.secret("shop", "later"));
    offline.put(ingress.annotated(redirect, "ture"));
    assertThat(offline.answer(WEB, HOST, "/")).isEqualTo(CloudTraffic.EMPTY);
    assertThat(offline.answer(WEB, HOST, challenge)).isEqualTo("shop/b:http");

    offline.put(web("a").tls("later").annotated(redirect, "ture"));
    assertThat(offline.answer(WEB, HOST, "/")).isEqualTo(CloudTraffic.REFUSED);
    assertThat(offline.traffic.answer(address, 443, HOST, "/")).isEqualTo("shop/a:http");
  }

  @RepeatedTest(5)
  void aManagedCertificateStaysUntilItsSuccessorIsIssued() {
    manage(HOST);
    String address =
        offline
            .put(web("a").annotated("networking.gke.io/managed-certificates", "managed"))
            .address(WEB);
    List<String> first = offline.traffic.certificates(address);
    offline.connector.issue(false);
    manage(HOST + ", www.shop.test");
    assertThat(offline.settle().traffic.certificates(address)).hasSize(2).containsAll(first);
    assertThat(offline.reasons(WEB)).containsExactly("CertificatePending");

    offline.connector.issue(true);
    assertThat(offline.settle().traffic.certificates(address))
        .hasSize(1)
        .doesNotContainAnyElementsOf(first);
  }

  @RepeatedTest(1)
  void aRewriteKeepsTheSlashBeforeTheRestOfThePath() {
    String address =
        offline
            .put(
                TestIngress.named("shop", "web")
                    .route(HOST, "/old", "a")
                    .annotated("portico.dev/rewrite-prefix", "/new"))
            .address(WEB);
    assertThat(
            Stream.of("/old", "/old/x")
                .map(
                    path ->
                        offline
                            .traffic
                            .action(address, 80, HOST, path)
                            .orElseThrow()
                            .findValue("pathPrefixRewrite")
                            .asText()))
        .containsExactly("/new", "/new/");
  }

  @RepeatedTest(1)
  void aPortThatAsksForPlainHttp2IsServedAsOnGkeWithAWarning() {
    Service service = Manifests.service("shop", "a");
    service.getSpec().getPorts().get(0).setAppProtocol("http2");
    offline.expose(service).put(web("a").ofClass(OfflineCloud.CLASS));

    assertThat(backendService().path("protocol").asText()).isEqualTo("HTTP");
    assertThat(offline.cluster.problems(WEB))
        .singleElement()
        .asString()
        .contains("NoEffect", "gets HTTP/1.1");
  }

  private void manage(String domains) {
    offline.managedCertificate("shop", "managed", domains);
  }

  private void configure(String spec) {
    offline.configure("shop", "a", spec);
  }

  private JsonNode backendService() {
    return offline.traffic.backendService(offline.address(WEB), 80, HOST, "/");
  }

  private static TestIngress web(String service) {
    return TestIngress.named("shop", "web").route(HOST, "/", service);
  }
}

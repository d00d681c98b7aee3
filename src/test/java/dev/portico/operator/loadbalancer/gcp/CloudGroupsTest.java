package dev.portico.operator.loadbalancer.gcp;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.api.CloudStatus;
import dev.portico.api.HostClaim;
import dev.portico.api.RouteTableSpec;
import dev.portico.api.gke.BackendConfig;
import dev.portico.api.gke.GkeAnnotations;
import dev.portico.api.gke.ManagedCertificate;
import dev.portico.problem.ObjectKey;
import dev.portico.testing.Manifests;
import dev.portico.testing.TestCertificates;
import dev.portico.testing.TestIngress;
import dev.portico.testing.gcp.CloudTraffic;
import dev.portico.testing.gcp.FakeCloud;
import dev.portico.testing.gcp.OfflineCloud;
import io.fabric8.kubernetes.api.model.Service;
import java.util.IntSummaryStatistics;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Namespaces that share a load balancer cannot harm each other. */
class CloudGroupsTest {
  private static final String GROUPS = "groups: [{name: all, namespaces: [shop, blog]}]";
  private static final String ADDRESS = "kubernetes.io/ingress.global-static-ip-name";
  private static final String PRE_SHARED = "ingress.gcp.kubernetes.io/pre-shared-cert";
  private static final String SHOP = "shop/web";
  private static final String BLOG = "blog/web";

  private final OfflineCloud offline =
      new OfflineCloud(0)
          .withClass(OfflineCloud.ANY_NAME, GROUPS)
          .services("shop", "a", "b")
          .services("blog", "a");

  @Test
  void aMemberThatConflictsWithTheFounderIsRefusedAloneThoughItIsOlder() {
    offline.cloud.seed(FakeCloud.global("addresses", "blogs"));
    offline.put(TestIngress.named("blog", "web").route("blog.test", "/", "a"));
    String address = offline.put(member("shop")).address(SHOP);
    offline.put(member("blog").annotated(ADDRESS, "blogs"));
    assertThat(offline.reasons(BLOG)).containsExactly("GroupConflict");
    assertThat(offline.status(BLOG).cloudOrNone().holdsBack(ObjectKey.parse(BLOG))).isTrue();
    assertThat(offline.reasons(SHOP)).isEmpty();
    assertThat(offline.answer(SHOP, "blog.test", "/")).isEqualTo(CloudTraffic.EMPTY);

    assertThat(offline.put(member("blog")).address(BLOG)).isEqualTo(address);
    assertThat(offline.answer(BLOG, "blog.test", "/")).isEqualTo("blog/a:http");
  }

  @Test
  void aMemberWhoseBackendHangsOrWhoseCertificateIsMistypedHoldsUpNobody() {
    offline.put(member("shop"));
    offline.connector.stall(object -> object.getMetadata().getName().startsWith("portico-be-blog"));
    offline.put(member("blog").annotated(PRE_SHARED, "mistyped"));
    TestCertificates.Issued issued = TestCertificates.ec("shop.test");
    offline.cluster.put(issued.secret("shop", "tls"));
    offline.put(member("shop").route("shop.test", "/b", "b").tls("tls"));

    assertThat(offline.answer(SHOP, "shop.test", "/b")).isEqualTo("shop/b:http");
    assertThat(offline.traffic.certificates(offline.address(SHOP)))
        .containsExactly(issued.certificatePem());
    assertThat(offline.status(SHOP).cloudOrNone().tables())
        .extracting(CloudStatus.TableReport::table)
        .containsExactly(BLOG);
    assertThat(offline.reasons(BLOG)).containsExactly("CloudFailure");
  }

  @Test
  void aMemberOnItsWayToHaproxyKeepsItsRoutesAndHoldsUpNobody() {
    Service tuned = Manifests.service("blog", "a");
    tuned
        .getMetadata()
        .getAnnotations()
        .put("cloud.google.com/backend-config", "{\"default\": \"config\"}");
    offline
        .cluster
        .put(
            Manifests.parse(
                BackendConfig.class,
                "metadata: {namespace: blog, name: config}\nspec: {timeoutSec: 40}"))
        .put(Manifests.loadBalancerClass("local", "haproxy: {}"))
        .put(Manifests.ingressClass("local", "local"));
    offline.expose(tuned).put(member("shop")).put(member("blog"));

    List<HostClaim> inTheCloud = offline.cluster.table(BLOG).getSpec().claims();
    offline
        .cluster
        .put(TestIngress.named("blog", "web").ofClass("local").route("blog.test", "/", "a"))
        .put(member("shop").route("shop.test", "/b", "b"));
    // Its claim stays until HAProxy serves it.
    RouteTableSpec moving = offline.cluster.table(BLOG).getSpec();
    offline.cluster.table(BLOG).setSpec(moving.with(moving.source(), inTheCloud));
    offline.settle();

    assertThat(offline.answer(SHOP, "blog.test", "/")).isEqualTo("blog/a:http");
    assertThat(offline.answer(SHOP, "shop.test", "/b")).isEqualTo("shop/b:http");
  }

  @Test
  void theMemberThatOutgrowsTheUrlMapIsRefusedEvenIfItFoundedTheGroup() {
    String address = offline.put(member("shop")).put(withHosts("blog", 70)).address(BLOG);
    assertThat(offline.put(withHosts("shop", 30)).reasons(SHOP)).isEmpty();
    offline.put(withHosts("shop", 70));
    assertThat(offline.reasons(SHOP)).containsExactly("LimitExceeded");
    assertThat(offline.reasons(BLOG)).isEmpty();
    assertThat(offline.traffic.answer(address, 80, "69.blog.test", "/")).isEqualTo("blog/a:http");
  }

  @Test
  void theHostOfARefusedMemberDoesNotFallToAnothersCatchAll() {
    offline.put(member("shop").route(null, "/", "b"));

    offline.put(member("blog").annotated(ADDRESS, "blogs"));

    assertThat(offline.answer(SHOP, "blog.test", "/")).isEqualTo(CloudTraffic.EMPTY);
    assertThat(offline.answer(SHOP, "other.test", "/")).isEqualTo("shop/b:http");
  }

  @Test
  void aPinKeepsAWildcardThatSpansLabelsFromItsDomain() {
    offline.withClass("", GROUPS + ", domains: [{domain: blog.eu.w.test, namespaces: [blog]}]");

    offline.put(member("shop").route("*.w.test", "/", "b"));

    assertThat(
            Stream.of("blog.eu.w.test", "a.blog.eu.w.test", "a.b.blog.eu.w.test", "a.b.w.test")
                .map(host -> offline.answer(SHOP, host, "/")))
        .containsExactly(CloudTraffic.EMPTY, CloudTraffic.EMPTY, CloudTraffic.EMPTY, "shop/b:http");
  }

  @Test
  void aWildcardAnswersNoChallengeForAnothersHost() {
    String challenge = "/.well-known/acme-challenge/token";
    offline.cluster.put(TestCertificates.ec("shop.test").secret("shop", "tls"));
    offline.put(
        member("shop")
            .tls("tls", "shop.test")
            .annotated("portico.dev/https-redirect", "true")
            .route("*.test", "Exact", challenge, "b"));

    offline.put(member("blog"));

    assertThat(offline.answer(SHOP, "other.test", challenge)).isEqualTo("shop/b:http");
    assertThat(offline.answer(SHOP, "blog.test", challenge)).isEqualTo("PERMANENT_REDIRECT");
  }

  @Test
  void theSixteenthCertificateIsRefusedBeforeTheCloudSeesIt() {
    List<String> names = IntStream.range(0, 16).mapToObj(i -> "cert" + i).toList();
    names.forEach(name -> offline.cloud.seed(FakeCloud.global("sslCertificates", name)));
    offline.put(member("shop").annotated(PRE_SHARED, String.join(",", names.subList(0, 15))));
    offline.put(member("blog").annotated(PRE_SHARED, "cert15"));
    assertThat(offline.reasons(BLOG)).containsExactly("LimitExceeded");
    assertThat(offline.traffic.certificates(offline.address(SHOP))).isEqualTo(names.subList(0, 15));
  }

  @Test
  void theClassPinsAddressesAndCertificates() {
    offline.withClass(
        "addresses: [{name: shops, namespaces: [shop]}], certificates: [{name: '*', namespaces:"
            + " [shop]}]",
        GROUPS);
    offline.cloud.seed(FakeCloud.global("addresses", "shops"));
    offline.cloud.seed(FakeCloud.global("sslCertificates", "shops"));
    assertThat(offline.put(member("blog").annotated(ADDRESS, "shops")).reasons(BLOG))
        .containsExactly("CloudNameNotAllowed");
    assertThat(offline.cloud.made()).isEmpty();

    assertThat(offline.put(member("shop").annotated(ADDRESS, "shops")).reasons(SHOP)).isEmpty();
    assertThat(offline.put(member("blog").annotated(PRE_SHARED, "shops")).reasons(BLOG))
        .containsExactly("CloudNameNotAllowed");
    assertThat(offline.traffic.certificates(offline.address(SHOP))).isEmpty();
  }

  @Test
  void nobodyPresentsAnotherNamespacesNameOrCertificate() {
    offline
        .cluster
        .put(TestCertificates.ec("shop.test").secret("shop", "tls"))
        .put(TestCertificates.ec("blog.test", "shop.test").secret("blog", "tls"));
    offline.put(member("shop").tls("tls"));
    String shops = offline.status(SHOP).cloudOrNone().annotations().get(CloudStatus.CERTIFICATES);
    offline.put(member("blog").tls("tls").annotated(PRE_SHARED, shops));
    assertThat(offline.reasons(BLOG)).containsExactly("CloudNameNotAllowed", "CertificateNotUsed");
    assertThat(offline.traffic.certificates(offline.address(SHOP))).hasSize(1);
  }

  @Test
  void norDoesAManagedCertificateTakeAnotherNamespacesName() {
    offline.cluster.put(
        Manifests.parse(
            ManagedCertificate.class,
            "metadata: {namespace: blog, name: both}\nspec: {domains: [blog.test, shop.test]}"));
    offline.put(member("shop")).put(member("blog").annotated(GkeAnnotations.MANAGED, "both"));

    assertThat(offline.reasons(BLOG)).containsExactly("CertificateNotUsed");
    assertThat(offline.cloud.all("sslCertificates")).isEmpty();
  }

  @Test
  void thePathsThatMembersGiveOneHostCountTogether() {
    offline.put(withPaths("web", 300)).put(withPaths("more", 300));

    assertThat(offline.reasons("shop/more")).containsExactly("LimitExceeded");
    assertThat(offline.reasons(SHOP)).isEmpty();
    assertThat(offline.answer(SHOP, "shop.test", "/web299")).isEqualTo("shop/a:http");
  }

  @Test
  void aProtectionOfTheHostClosesTheOtherMembersRoutesForIt() {
    offline.put(member("shop")).put(member("blog"));
    TestIngress guard =
        withPaths("guard", 1).annotated("nginx.ingress.kubernetes.io/auth-tls-secret", "shop/ca");

    assertThat(offline.put(guard).answer(SHOP, "shop.test", "/")).isEqualTo(CloudTraffic.EMPTY);
    assertThat(offline.answer(BLOG, "blog.test", "/")).isEqualTo("blog/a:http");

    offline.put(guard.annotated("kubernetes.io/ingress.allow-http", "false"));
    assertThat(offline.reasons("shop/guard")).contains("GroupConflict");
    assertThat(offline.answer(SHOP, "shop.test", "/")).isEqualTo(CloudTraffic.EMPTY);
  }

  @Test
  void aMisspeltRedirectCostsNoMemberItsHttps() {
    String redirect = "portico.dev/https-redirect";
    offline.cluster.put(TestCertificates.ec("shop.test").secret("shop", "tls"));
    offline.put(member("shop").tls("tls").annotated(redirect, "true"));
    String address = offline.put(member("blog").annotated(redirect, "yes")).address(SHOP);

    assertThat(offline.traffic.answer(address, 443, "blog.test", "/")).isEqualTo("blog/a:http");
    assertThat(offline.answer(SHOP, "blog.test", "/")).isEqualTo("PERMANENT_REDIRECT");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aFoundersMistypedAddressLeavesTheGroupWhereItIs(boolean pinned) {
    offline.cloud.seed(FakeCloud.global("addresses", "mine"));
    offline.withClass("addresses: [{name: mine, namespaces: [shop]}]", GROUPS);
    String address =
        offline.put(member("shop").annotated(ADDRESS, "mine")).put(member("blog")).address(BLOG);
    if (!pinned) {
      offline.withClass("", GROUPS);
    }
    offline.always(
        () ->
            assertThat(offline.traffic.answer(address, 80, "blog.test", "/"))
                .isEqualTo("blog/a:http"));

    offline.put(member("shop").annotated(ADDRESS, "mien"));
    assertThat(offline.reasons(SHOP)).containsExactly("CloudNameNotAllowed");
    assertThat(offline.names()).isNotEmpty().noneMatch(name -> name.startsWith("portico-ip-"));

    offline.put(member("shop").annotated(ADDRESS, "mine"));
    assertThat(offline.traffic.answer(address, 80, "shop.test", "/")).isEqualTo("shop/a:http");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void anAddressThatIsPinnedToOthersIsGivenUp(boolean alone) {
    offline.cloud.seed(FakeCloud.global("addresses", "theirs"));
    String address = offline.put(member("shop").annotated(ADDRESS, "theirs")).address(SHOP);
    if (!alone) {
      offline.put(member("blog"));
    }

    offline.withClass("addresses: [{name: theirs, namespaces: [owner]}]", GROUPS).settle();

    assertThat(offline.traffic.answer(address, 80, "shop.test", "/"))
        .isEqualTo(CloudTraffic.REFUSED);
    assertThat(offline.status(SHOP).addresses()).hasSize(alone ? 0 : 1).doesNotContain(address);
    assertThat(offline.cloud.get(FakeCloud.global("addresses", "theirs"))).isPresent();
  }

  @ParameterizedTest
  @CsvSource({ADDRESS + ", addresses", PRE_SHARED + ", sslCertificates"})
  void anUnpinnedNameStaysWithTheNamespaceThatHadItAtTheUpgrade(String annotation, String kind) {
    offline.cloud.seed(FakeCloud.global(kind, "mine"));
    offline.put(member("shop").annotated(annotation, "mine"));
    offline
        .objects()
        .forEach(each -> each.getMetadata().getAnnotations().remove("portico.dev/name-users"));
    offline.withClass("", GROUPS).settle().put(member("blog"));

    offline.put(member("blog").annotated(annotation, "mine"));

    assertThat(offline.reasons(SHOP)).containsExactly("CloudNameNotPinned");
    assertThat(offline.reasons(BLOG)).containsExactly("CloudNameNotAllowed");
  }

  @Test
  void aFoundersMistypedAddressDoesNotCostItAnUnpinnedCertificate() {
    offline.cloud.seed(FakeCloud.global("sslCertificates", "mine"));
    offline.put(member("shop").annotated(PRE_SHARED, "mine")).put(member("blog"));
    offline
        .withClass("", GROUPS)
        .put(member("shop").annotated(PRE_SHARED, "mine").annotated(ADDRESS, "mien"));

    offline.put(member("shop").annotated(PRE_SHARED, "mine"));

    assertThat(offline.traffic.certificates(offline.address(SHOP))).containsExactly("mine");
  }

  @Test
  void aCertificateThatFailedItsTrialNeedsAPin() {
    offline.put(member("shop").annotated(PRE_SHARED, "absent"));

    assertThat(offline.withClass("", GROUPS).settle().reasons(SHOP))
        .containsExactly("CloudNameNotAllowed");
  }

  @Test
  void anInternalLoadBalancerWeighsEachHostWithItsPorts() {
    offline.withClass(OfflineCloud.INTERNAL, GROUPS).put(member("shop"));
    TestIngress large = member("blog");
    IntStream.range(0, 170).forEach(i -> large.route(longHost(i), "/", "a"));

    assertThat(offline.put(large).reasons(BLOG)).containsExactly("LimitExceeded");
  }

  @Test
  void aCatchAllIsWeighedWithThePinnedDomainsThatItMustNotServe() {
    offline.withClass(
        "",
        IntStream.range(0, 170)
            .mapToObj(i -> "{domain: " + longHost(i) + ", namespaces: [other]}")
            .collect(Collectors.joining(", ", GROUPS + ", domains: [", "]")));

    offline.put(member("blog")).put(member("shop").route(null, "/", "b"));

    assertThat(offline.reasons(SHOP)).containsExactly("LimitExceeded");
    assertThat(offline.reasons(BLOG)).isEmpty();
    assertThat(offline.answer(BLOG, longHost(99), "/")).isEqualTo(CloudTraffic.EMPTY);
  }

  @Test
  void hostsThatAreHeldWithoutARouteAreWeighed() {
    offline.put(member("shop"));

    offline.put(
        member("blog")
            .tls(
                "absent",
                IntStream.range(0, 340)
                    .mapToObj(CloudGroupsTest::longHost)
                    .toArray(String[]::new)));

    assertThat(offline.reasons(BLOG)).containsExactly("LimitExceeded");
  }

  @Test
  void newBackendServicesAreCheckedInTurnsWhenTheUrlMapIsNearlyFull() {
    String[] services = IntStream.range(0, 20).mapToObj(i -> "s" + i).toArray(String[]::new);
    TestIngress ingress = member("shop");
    Stream.of(services).forEach(name -> ingress.route("shop.test", "/" + name, name));
    offline.services("shop", services).put(ingress);
    int limit = 64 * 1024;
    IntStream.range(0, (limit - 3500 - mapBytes()) / 503)
        .forEach(i -> ingress.route("shop.test", "Exact", "/" + (100 + i) + "x".repeat(496), "a"));
    assertThat(offline.put(ingress).reasons(SHOP)).isEmpty();
    IntSummaryStatistics sizes = new IntSummaryStatistics();
    offline.always(() -> sizes.accept(mapBytes()));

    offline.put(ingress.annotated("portico.dev/response-timeout", "5s"));

    assertThat(sizes.getMax()).isBetween(limit - 500, limit);
    assertThat(services)
        .allMatch(
            name ->
                offline
                        .traffic
                        .backendService(offline.address(SHOP), 80, "shop.test", "/" + name)
                        .path("timeoutSec")
                        .asInt()
                    == 5);
  }

  private int mapBytes() {
    return offline.objects().stream()
        .mapToInt(each -> each.getSpec().toString().length())
        .max()
        .orElseThrow();
  }

  private static String longHost(int number) {
    return ("x".repeat(62) + ".").repeat(3) + "n" + number + ".test";
  }

  private static TestIngress withPaths(String name, int count) {
    TestIngress ingress = TestIngress.named("shop", name).annotated("portico.dev/group", "all");
    IntStream.range(0, count).forEach(i -> ingress.route("shop.test", "/" + name + i, "a"));
    return ingress;
  }

  private static TestIngress withHosts(String namespace, int count) {
    TestIngress ingress = member(namespace);
    IntStream.range(0, count).forEach(i -> ingress.route(i + "." + namespace + ".test", "/", "a"));
    return ingress;
  }

  private static TestIngress member(String namespace) {
    return TestIngress.named(namespace, "web")
        .annotated("portico.dev/group", "all")
        .route(namespace + ".test", "/", "a");
  }
}

package dev.portico.operator.loadbalancer.gcp;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.api.gke.GkeAnnotations;
import dev.portico.testing.TestCertificates;
import dev.portico.testing.TestIngress;
import dev.portico.testing.gcp.CloudTraffic;
import dev.portico.testing.gcp.FakeCloud;
import dev.portico.testing.gcp.OfflineCloud;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.UUID;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CloudCertificatesTest {
  private static final String GROUPS = "groups: [{name: all, namespaces: [shop, blog]}]";
  private static final String SHOP = "shop/web";
  private static final String BLOG = "blog/web";
  private final OfflineCloud offline =
      new OfflineCloud(0)
          .withClass(OfflineCloud.ANY_NAME, GROUPS)
          .services("shop", "a")
          .services("blog", "a");

  @ParameterizedTest
  @ValueSource(strings = {"managed", "secret", "pre-shared"})
  void thePredecessorOfAManagedCertificateStaysHalfAnHourAfterTheIssue(String sort) {
    offline.cloud.seed(FakeCloud.global("sslCertificates", "mine"));
    offline.cluster.put(TestCertificates.ec("shop.test").secret("shop", "tls"));
    TestIngress first = member("shop", "shop.test");
    offline
        .managedCertificate("shop", "managed", "shop.test")
        .put(
            switch (sort) {
              case "managed" -> first.annotated(GkeAnnotations.MANAGED, "managed");
              case "secret" -> first.tls("tls");
              default -> first.annotated(GkeAnnotations.PRE_SHARED, "mine");
            });
    String old = presented().get(0);
    offline.connector.issue(false);
    offline
        .managedCertificate("shop", "managed", "shop.test, www.shop.test")
        .put(member("shop", "shop.test").annotated(GkeAnnotations.MANAGED, "managed"));
    assertThat(presented()).hasSize(2);

    Instant usable = offline.cloud.now().plus(Duration.ofMinutes(30));
    offline.always(
        () ->
            assertThat(presented().contains(old) || !offline.cloud.now().isBefore(usable))
                .isTrue());
    offline.connector.issue(true);
    offline.settle();

    assertThat(presented()).hasSize(1).doesNotContain(old);
  }

  @ParameterizedTest
  @CsvSource({"true, 15", "false, 8"})
  void theNamesThatGkeWritesTakeOnlySpareRoomAndNeedNoPin(boolean pinned, int count) {
    offline.withClass(pinned ? OfflineCloud.ANY_NAME : "", GROUPS);
    List<String> own = IntStream.range(0, 8).mapToObj(i -> "site" + i).toList();
    List<String> gkes =
        own.stream().map(name -> "mcrt-" + UUID.nameUUIDFromBytes(name.getBytes(UTF_8))).toList();
    own.forEach(name -> offline.managedCertificate("shop", name, name + ".test"));
    gkes.forEach(name -> offline.cloud.seed(FakeCloud.global("sslCertificates", name)));

    offline.put(
        member("shop", "site0.test")
            .annotated(GkeAnnotations.MANAGED, String.join(",", own))
            .annotated(GkeAnnotations.PRE_SHARED, String.join(",", gkes)));

    assertThat(offline.reasons(SHOP)).isEmpty();
    assertThat(presented())
        .hasSize(count)
        .filteredOn(name -> name.startsWith("portico-mc-"))
        .hasSize(8);
  }

  @ParameterizedTest
  @CsvSource({
    "x.w.test, x.w.test, true", "x.w.test, x.w.test, false",
    "*.w.test, x.w.test, true", "*.w.test, x.w.test, false",
    "x.w.test, *.w.test, true", "x.w.test, *.w.test, false"
  })
  void aCertificateForAnotherNamespacesHostIsNotPresentedWhoeverCameFirst(
      String listed, String held, boolean certificateFirst) {
    offline.cluster.put(TestCertificates.ec("blog.test", listed).secret("blog", "tls"));
    List<TestIngress> members =
        List.of(member("blog", "blog.test").tls("tls"), member("shop", held));

    offline.put(members.get(certificateFirst ? 0 : 1)).put(members.get(certificateFirst ? 1 : 0));

    assertThat(presented()).isEmpty();
    assertThat(offline.reasons(BLOG)).containsExactly("CertificateNotUsed");
    assertThat(offline.reasons(SHOP)).isEmpty();
  }

  @Test
  void aRefusedRenewalDoesNotKeepAPredecessorThatIsNoBetter() {
    offline.cluster.put(TestCertificates.ec("blog.test", "shop.test").secret("blog", "tls"));
    offline.put(member("blog", "blog.test").tls("tls"));

    offline.cluster.put(TestCertificates.ec("blog.test", "shop.test").secret("blog", "tls"));
    offline.put(member("shop", "shop.test"));

    assertThat(presented()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aNewcomerWithACertificateThatWillBePresentedIsNotHeldBack(boolean usable) {
    TestCertificates.Issued wildcard = TestCertificates.ec("*.w.test");
    offline.cluster.put(wildcard.secret("shop", "tls"));
    offline.put(member("shop", "shop.w.test").tls("tls"));
    offline.always(() -> assertThat(presented()).contains(wildcard.certificatePem()));
    offline.connector.stall(object -> object.getMetadata().getName().startsWith("portico-cr-blog"));

    offline.cluster.put(
        TestCertificates.ec("blog.w.test", usable ? "blog.test" : "shop.w.test")
            .secret("blog", "tls"));
    offline.put(member("blog", "blog.w.test").tls("tls"));

    assertThat(offline.answer(SHOP, "blog.w.test", "/"))
        .isEqualTo(usable ? "blog/a:http" : CloudTraffic.EMPTY);
  }

  @ParameterizedTest
  @ValueSource(strings = {"*.w.test", "shop.w.test"})
  void aNewcomerBelowAWildcardCannotTakeItsCertificateAwayAndIsServedOnceItHasItsOwn(String held) {
    TestCertificates.Issued wildcard = TestCertificates.ec("*.w.test");
    offline.cluster.put(wildcard.secret("shop", "tls"));
    offline.put(member("shop", held).tls("tls"));
    offline.always(() -> assertThat(presented()).contains(wildcard.certificatePem()));

    offline.put(member("blog", "blog.w.test"));
    assertThat(offline.reasons(BLOG)).containsExactly("GroupConflict");
    assertThat(offline.answer(SHOP, "blog.w.test", "/")).isEqualTo(CloudTraffic.EMPTY);

    offline.cluster.put(TestCertificates.ec("blog.w.test").secret("blog", "tls"));
    offline.put(member("blog", "blog.w.test").tls("tls"));
    assertThat(offline.reasons(BLOG)).isEmpty();
    assertThat(offline.reasons(SHOP)).isEmpty();
    assertThat(offline.answer(SHOP, "blog.w.test", "/")).isEqualTo("blog/a:http");
  }

  private List<String> presented() {
    return offline.traffic.certificates(offline.address(SHOP));
  }

  private static TestIngress member(String namespace, String host) {
    return TestIngress.named(namespace, "web")
        .annotated("portico.dev/group", "all")
        .route(host, "/", "a");
  }
}

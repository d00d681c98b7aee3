package dev.portico.balancer.gcp;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.api.CloudStatus;
import dev.portico.api.ObjectKey;
import dev.portico.api.RouteTableStatus;
import dev.portico.api.gke.BackendConfig;
import dev.portico.api.gke.GkeAnnotations;
import dev.portico.api.gke.ManagedCertificate;
import dev.portico.testing.Manifests;
import dev.portico.testing.TestCertificates;
import dev.portico.testing.TestIngress;
import dev.portico.testing.gcp.CloudTraffic;
import dev.portico.testing.gcp.FakeCloud;
import dev.portico.testing.gcp.OfflineCloud;
import io.fabric8.kubernetes.api.model.Service;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Namespaces that share a load balancer cannot harm each other. */
class CloudGroupsTest {
  private static final String GROUPS = "groups: [{name: all, namespaces: [shop, blog]}]";
  private static final String ADDRESS = "kubernetes.io/ingress.global-static-ip-name";
  private static final String PRE_SHARED = "ingress.gcp.kubernetes.io/pre-shared-cert";
  private static final String SHOP = "shop/web";
  private static final String BLOG = "blog/web";

  private final OfflineCloud offline =
      new OfflineCloud(0).withClass("", GROUPS).services("shop", "a", "b").services("blog", "a");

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

    RouteTableStatus inTheCloud = offline.cluster.table(BLOG).getStatus();
    offline
        .cluster
        .put(TestIngress.named("blog", "web").ofClass("local").route("blog.test", "/", "a"))
        .put(member("shop").route("shop.test", "/b", "b"));
    offline.cluster.table(BLOG).setStatus(inTheCloud); // its claim stays until HAProxy serves it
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

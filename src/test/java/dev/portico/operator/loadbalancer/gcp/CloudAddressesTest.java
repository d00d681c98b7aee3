package dev.portico.operator.loadbalancer.gcp;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.api.gke.GkeAnnotations;
import dev.portico.testing.TestIngress;
import dev.portico.testing.gcp.FakeCloud;
import dev.portico.testing.gcp.OfflineCloud;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Addresses and pre-shared certificates that an Ingress names. */
class CloudAddressesTest {
  private static final String WEB = "shop/web";
  private static final String HOST = "shop.test";
  private static final String MINE = FakeCloud.global("addresses", "mine");
  private static final String PINS =
      "addresses: [{name: mine, namespaces: [shop]}], certificates: [{name: mine, namespaces:"
          + " [shop]}]";
  private final OfflineCloud offline =
      new OfflineCloud(0).services("shop", "a").services("blog", "a");

  @BeforeEach
  void reserve() {
    offline.cloud.seed(MINE);
    offline.cloud.seed(FakeCloud.global("sslCertificates", "mine"));
  }

  @ParameterizedTest
  @CsvSource({
    GkeAnnotations.GLOBAL_ADDRESS + ", addresses",
    GkeAnnotations.PRE_SHARED + ", certificates"
  })
  void aNameWithoutAPinIsRefusedWithThePinToAdd(String annotation, String list) {
    offline.put(web("shop").annotated(annotation, "mine"));

    assertThat(offline.reasons(WEB)).containsExactly("CloudNameNotAllowed");
    assertThat(offline.status(WEB).cloudOrNone().tables().toString())
        .contains(
            "{name: mine, namespaces: [shop]}", "spec.gcp." + list, "LoadBalancerClass portico");
    // A table with a refused address is not served at all; one with a refused certificate is.
    assertThat(offline.cloud.made().isEmpty()).isEqualTo(list.equals("addresses"));
    assertThat(offline.cloud.made())
        .noneMatch(path -> offline.cloud.get(path).toString().contains("/mine"));
  }

  @Test
  void whatServesWithoutAPinGoesOnWithAWarningButOnlyThere() {
    offline.withClass(PINS, "").put(named("shop").annotated(GkeAnnotations.PRE_SHARED, "mine"));
    List<String> before = offline.cloud.journal();

    offline.withClass("", "").settle();
    assertThat(offline.reasons(WEB)).containsExactly("CloudNameNotPinned", "CloudNameNotPinned");
    assertThat(offline.put(named("blog")).reasons("blog/web"))
        .containsExactly("CloudNameNotAllowed");
    assertThat(offline.cloud.journal()).isEqualTo(before);

    offline.loseObjects();
    assertThat(offline.settle().traffic.certificates(ip(MINE))).containsExactly("mine");
    assertThat(offline.reasons(WEB)).containsExactly("CloudNameNotPinned", "CloudNameNotPinned");
  }

  @Test
  void aNamedAddressIsPublishedWithoutBeingAdopted() {
    offline.always(
        () ->
            assertThat(offline.objects())
                .noneMatch(object -> object.getSpec().path("resourceID").asText().equals("mine")));

    assertThat(offline.withClass(PINS, "").put(named("shop")).address(WEB)).isEqualTo(ip(MINE));

    assertThat(offline.cloud.get(MINE).orElseThrow().get("labels").asText())
        .isEqualTo("owner=user");
    assertThat(offline.names()).filteredOn(name -> name.startsWith("portico-fr-")).hasSize(1);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aMistypedNameReservesNothingAndLeavesTheSiteUp(boolean fromNamed) {
    String address =
        offline
            .withClass(OfflineCloud.ANY_NAME, "")
            .put(fromNamed ? named("shop") : web("shop"))
            .address(WEB);
    List<String> before = offline.cloud.journal();

    offline.put(web("shop").annotated(GkeAnnotations.GLOBAL_ADDRESS, "mien"));

    assertThat(offline.cloud.journal()).isEqualTo(before);
    assertThat(offline.status(WEB).addresses()).containsExactly(address);
    assertThat(offline.status(WEB).cloudOrNone().problems().toString())
        .contains("CloudFailure", "addresses/mien");
    assertThat(offline.put(named("shop")).address(WEB)).isEqualTo(ip(MINE));
    assertThat(offline.reasons(WEB)).isEmpty();
  }

  @Test
  void anInternalAddressIsInTheClassesSubnetOrInItsPins() {
    String path = "projects/" + FakeCloud.PROJECT + "/regions/test1/addresses/";
    offline.cloud.seed(path + "near", "nodes");
    offline.cloud.seed(path + "far", "services");
    offline.withClass(OfflineCloud.INTERNAL + ", " + OfflineCloud.ANY_NAME, "");
    assertThat(
            offline
                .put(web("shop").annotated(GkeAnnotations.REGIONAL_ADDRESS, "near"))
                .address(WEB))
        .isEqualTo(ip(path + "near"));
    assertThat(
            offline.put(web("shop").annotated(GkeAnnotations.REGIONAL_ADDRESS, "far")).reasons(WEB))
        .containsExactly("CloudFailure");

    offline.withClass(
        OfflineCloud.INTERNAL
            + ", addresses: [{name: far, namespaces: [shop], subnetwork: services}]",
        "");

    assertThat(offline.settle().address(WEB)).isEqualTo(ip(path + "far"));
  }

  private String ip(String path) {
    return offline.cloud.get(path).orElseThrow().get("address").asText();
  }

  private static TestIngress named(String namespace) {
    return web(namespace).annotated(GkeAnnotations.GLOBAL_ADDRESS, "mine");
  }

  private static TestIngress web(String namespace) {
    return TestIngress.named(namespace, "web").route(HOST, "/", "a");
  }
}

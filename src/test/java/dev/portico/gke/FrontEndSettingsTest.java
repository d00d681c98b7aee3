package dev.portico.gke;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.api.CloudFrontEnd;
import dev.portico.api.RouteTableSpec;
import dev.portico.api.RouteTableSpec.PlainHttp;
import dev.portico.api.gke.FrontendConfig;
import dev.portico.api.gke.ManagedCertificate;
import dev.portico.testing.Manifests;
import java.util.List;
import org.junit.jupiter.api.Test;

class FrontEndSettingsTest {
  private static final String CONFIG = "networking.gke.io/v1beta1.FrontendConfig";
  private static final String MANAGED = "networking.gke.io/managed-certificates";
  private static final String PRE_SHARED = "ingress.gcp.kubernetes.io/pre-shared-cert";
  private static final String ADDRESS = "kubernetes.io/ingress.global-static-ip-name";

  @Test
  void aCloudFrontEndGetsEverythingAndKeepsItThroughAccidents() {
    Shop shop = secure(Shop.GLOBAL);
    RouteTableSpec applied = shop.table();
    assertThat(shop.reasons()).isEmpty();
    assertThat(applied.frontEnd())
        .isEqualTo(
            new CloudFrontEnd(
                "modern",
                "shop-ip",
                null,
                List.of("b", "a"),
                List.of(new CloudFrontEnd.Managed("cert", List.of("shop.test")))));
    assertThat(applied.options().plainHttp()).isEqualTo(PlainHttp.REDIRECT);
    assertThat(applied.options().redirectCode()).isEqualTo(302);

    shop.cluster
        .remove(FrontendConfig.class, "shop/front")
        .remove(ManagedCertificate.class, "shop/cert");
    shop.annotated(ADDRESS, "192.0.2.1").annotated(PRE_SHARED, "b,A");
    assertThat(shop.table()).isEqualTo(applied);
    assertThat(shop.reasons())
        .containsExactlyInAnyOrder(
            "ConfigNotFound", "ConfigNotFound", "InvalidAnnotation", "InvalidAnnotation");

    shop.annotated(CONFIG, "");
    assertThat(shop.table().options().plainHttp()).isEqualTo(PlainHttp.SERVE);
    assertThat(shop.table().frontEnd().sslPolicy()).isNull();
  }

  @Test
  void haproxyRedirectsAndNamesAllThatItIgnores() {
    Shop shop = secure(Shop.HAPROXY);

    assertThat(shop.table().options().redirectCode()).isEqualTo(302);
    assertThat(shop.table().frontEnd()).isNull();
    assertThat(shop.reasons()).hasSize(4).containsOnly("NoEffect");
    assertThat(shop.messages()).contains("spec.sslPolicy", MANAGED, PRE_SHARED, ADDRESS);
  }

  @Test
  void aRegionalFrontEndHasNoGlobalAddressOrManagedCertificate() {
    Shop shop =
        secure(Shop.REGIONAL).annotated("kubernetes.io/ingress.regional-static-ip-name", "inner");

    assertThat(shop.table().frontEnd())
        .isEqualTo(new CloudFrontEnd("modern", null, "inner", List.of("b", "a"), List.of()));
    assertThat(shop.reasons()).containsExactly("NoEffect", "NoEffect");
  }

  @Test
  void aCloudCertificateIsNeededToRedirectOrToTurnHttpOff() {
    Shop shop = new Shop(Shop.GLOBAL).annotated("portico.dev/https-redirect", "true");
    assertThat(shop.table().options().plainHttp()).isEqualTo(PlainHttp.SERVE);
    assertThat(shop.reasons()).containsExactly("NoEffect");

    assertThat(shop.annotated("kubernetes.io/ingress.allow-http", "false").reasons())
        .containsExactly("NoUsableProtocol");
    assertThat(shop.annotated(PRE_SHARED, "a").reasons()).isEmpty();
  }

  @Test
  void sourceRangesFailClosedInTheCloud() {
    Shop shop =
        new Shop(Shop.GLOBAL)
            .annotated("portico.dev/source-ranges", "192.0.2.0/24")
            .annotated("portico.dev/tunnel-timeout", "2h");

    assertThat(shop.answer()).isEqualTo("503");
    assertThat(shop.reasons()).containsExactly("ProtectionNotEnforced", "NoEffect");
  }

  @Test
  void anIngressThatIngressGceWouldClaimIsToldTheEdit() {
    Shop shop = new Shop(Shop.GLOBAL);
    shop.cluster
        .put(Manifests.ingressClass("gce", "portico"))
        .put(shop.ingress.ofClass(null).annotated("kubernetes.io/ingress.class", "gce"));

    assertThat(shop.reasons()).containsExactly("IngressNeedsEdit");
    assertThat(shop.messages())
        .contains("kubectl patch ingress shop --namespace shop", "\"ingressClassName\":\"gce\"");
  }

  private static Shop secure(String provider) {
    Shop shop = new Shop(provider);
    shop.cluster
        .put(
            Manifests.parse(
                FrontendConfig.class,
                "metadata: {namespace: shop, name: front}\n"
                    + "spec: {sslPolicy: modern, redirectToHttps: {enabled: true, responseCodeName:"
                    + " FOUND}}"))
        .put(
            Manifests.parse(
                ManagedCertificate.class,
                "metadata: {namespace: shop, name: cert}\n"
                    + "spec: {domains: [shop.test]}\n"
                    + "status: {certificateStatus: Active}"));
    return shop.annotated(CONFIG, "front")
        .annotated(MANAGED, "cert")
        .annotated(PRE_SHARED, "b, a")
        .annotated(ADDRESS, "shop-ip");
  }
}

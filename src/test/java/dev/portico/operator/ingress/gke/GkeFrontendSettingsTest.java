package dev.portico.operator.ingress.gke;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.api.CloudFrontEnd;
import dev.portico.api.PlainHttp;
import dev.portico.api.RouteTableSpec;
import dev.portico.api.gke.FrontendConfig;
import dev.portico.api.gke.ManagedCertificate;
import dev.portico.routing.RouteFilters;
import dev.portico.testing.Manifests;
import java.util.List;
import org.junit.jupiter.api.Test;

class GkeFrontendSettingsTest {
  private static final String CONFIG = "networking.gke.io/v1beta1.FrontendConfig";
  private static final String MANAGED = "networking.gke.io/managed-certificates";
  private static final String PRE_SHARED = "ingress.gcp.kubernetes.io/pre-shared-cert";
  private static final String ADDRESS = "kubernetes.io/ingress.global-static-ip-name";

  @Test
  void aCloudFrontEndGetsEverythingAndKeepsItThroughAccidents() {
    GkeShop shop = secure(GkeShop.GLOBAL);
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
    assertThat(filters(applied).plainHttp()).isEqualTo(PlainHttp.REDIRECT);
    assertThat(filters(applied).redirectCode()).isEqualTo(302);

    shop.cluster
        .remove(FrontendConfig.class, "shop/front")
        .remove(ManagedCertificate.class, "shop/cert");
    shop.annotated(ADDRESS, "192.0.2.1").annotated(PRE_SHARED, "b,A");
    assertThat(shop.table()).isEqualTo(applied);
    assertThat(shop.reasons())
        .containsExactlyInAnyOrder(
            "ConfigNotFound", "ConfigNotFound", "InvalidAnnotation", "InvalidAnnotation");

    shop.annotated(CONFIG, "");
    assertThat(filters(shop.table()).plainHttp()).isEqualTo(PlainHttp.SERVE);
    assertThat(shop.table().frontEnd().sslPolicy()).isNull();
  }

  @Test
  void haproxyRedirectsAndNamesAllThatItIgnores() {
    GkeShop shop = secure(GkeShop.HAPROXY);

    assertThat(filters(shop.table()).redirectCode()).isEqualTo(302);
    assertThat(shop.table().frontEnd()).isNull();
    assertThat(shop.reasons()).hasSize(4).containsOnly("NoEffect");
    assertThat(shop.messages()).contains("spec.sslPolicy", MANAGED, PRE_SHARED, ADDRESS);
  }

  @Test
  void aRegionalFrontEndHasNoGlobalAddressOrManagedCertificate() {
    GkeShop shop =
        secure(GkeShop.REGIONAL)
            .annotated("kubernetes.io/ingress.regional-static-ip-name", "inner");

    assertThat(shop.table().frontEnd())
        .isEqualTo(new CloudFrontEnd("modern", null, "inner", List.of("b", "a"), List.of()));
    assertThat(shop.reasons()).containsExactly("NoEffect", "NoEffect");
  }

  @Test
  void aCloudCertificateIsNeededToRedirectOrToTurnHttpOff() {
    GkeShop shop = new GkeShop(GkeShop.GLOBAL).annotated("portico.dev/https-redirect", "true");
    assertThat(filters(shop.table()).plainHttp()).isEqualTo(PlainHttp.REDIRECT);
    assertThat(shop.reasons()).containsExactly("NoUsableProtocol");

    assertThat(shop.annotated("kubernetes.io/ingress.allow-http", "false").reasons())
        .containsExactly("NoUsableProtocol");
    assertThat(shop.annotated(PRE_SHARED, "a").reasons()).isEmpty();
  }

  @Test
  void sourceRangesFailClosedInTheCloud() {
    GkeShop shop =
        new GkeShop(GkeShop.GLOBAL)
            .annotated("portico.dev/source-ranges", "192.0.2.0/24")
            .annotated("portico.dev/tunnel-timeout", "2h");

    assertThat(shop.answer()).isEqualTo("503");
    assertThat(shop.reasons()).containsExactly("ProtectionNotEnforced", "NoEffect");
  }

  @Test
  void anIngressThatIngressGceWouldClaimIsToldTheEdit() {
    GkeShop shop = new GkeShop(GkeShop.GLOBAL);
    shop.cluster
        .put(Manifests.ingressClass("gce", "portico"))
        .put(shop.ingress.ofClass(null).annotated("kubernetes.io/ingress.class", "gce"));

    assertThat(shop.reasons()).containsExactly("IngressNeedsEdit");
    assertThat(shop.messages())
        .contains("kubectl patch ingress shop --namespace shop", "\"ingressClassName\":\"gce\"");
  }

  private static GkeShop secure(String provider) {
    GkeShop shop = new GkeShop(provider);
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

  private static RouteFilters filters(RouteTableSpec spec) {
    return RouteFilters.parse(spec.filters()).ifValid().orElseThrow();
  }
}

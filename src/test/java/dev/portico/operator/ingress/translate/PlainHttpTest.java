package dev.portico.operator.ingress.translate;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.api.PlainHttp;
import dev.portico.api.gke.FrontendConfig;
import dev.portico.api.gke.GkeAnnotations;
import dev.portico.routing.HttpRequest;
import dev.portico.testing.Manifests;
import dev.portico.testing.OfflineCluster;
import dev.portico.testing.TestCertificates;
import dev.portico.testing.TestIngress;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PlainHttpTest {
  private static final String HOST = "shop.test";
  private static final TestCertificates.Issued ISSUED = TestCertificates.ec(HOST);

  private final OfflineCluster cluster =
      new OfflineCluster().services("shop", "web").put(ISSUED.secret("shop", "tls"));
  private final TestIngress ingress =
      TestIngress.named("shop", "web").route(HOST, "/", "web").tls("tls", HOST);

  private PlainHttp plainHttp() {
    assertThat(cluster.answer(HOST, "/")).isEqualTo("shop/web:http");
    return cluster.router().route(HttpRequest.get(HOST, "/")).orElseThrow().filters().plainHttp();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          portico.dev/https-redirect | true,True,TRUE,t,T,1 | REDIRECT |
          portico.dev/https-redirect | false,False,FALSE,f,F,0 | SERVE |
          portico.dev/https-redirect | tRue,fAlse,yes,,true ,on | REFUSE | InvalidAnnotation
          kubernetes.io/ingress.allow-http | true,True,TRUE,t,T,1 | SERVE |
          kubernetes.io/ingress.allow-http | false,False,FALSE,f,F,0 | REFUSE |
          kubernetes.io/ingress.allow-http | tRue,fAlse,no,,flase | REFUSE | InvalidAnnotation
          portico.dev/ssl-redirect | true,yes | REFUSE | PlainHttpRefused
          portico.dev/https-redirct | true | REFUSE | PlainHttpRefused
          portico.io/https-redirect | true | REFUSE | PlainHttpRefused
          protico.dev/https-redirect | true | REFUSE | PlainHttpRefused
          portico.dev/https_redirect | false | SERVE | NoEffect
          portico.dev/allow-http | false | REFUSE | PlainHttpRefused
          kubernetes.io/ingress.allowHttp | false | REFUSE | PlainHttpRefused
          ingress.kubernetes.io/allow-http | true | SERVE | NoEffect
          networking.gke.io/v1.FrontendConfig | front | REFUSE | PlainHttpRefused
          networking.gke.io/v1beta1.FrontendConfig | missing | REFUSE | ConfigNotFound
          nginx.ingress.kubernetes.io/force-ssl-redirect | true | REDIRECT |
          nginx.ingress.kubernetes.io/ssl-redirect | true | REDIRECT |
          nginx.ingress.kubernetes.io/ssl-redirect | false | SERVE |
          ingress.kubernetes.io/ssl-redirect | false | SERVE | NoEffect
          traefik.ingress.kubernetes.io/router.entrypoints | websecure | REFUSE | PlainHttpRefused
          konghq.com/protocols | https | REFUSE | PlainHttpRefused
          alb.ingress.kubernetes.io/listen-ports | [{"HTTPS": 443}] | REFUSE | PlainHttpRefused
          """)
  void plainHttpIsServedOnlyIfNothingMayForbidIt(
      String key, String values, PlainHttp expected, String reason) {
    for (String value : values.split(",", -1)) {
      cluster.put(ingress.annotated(key, value));

      assertThat(plainHttp()).as(value).isEqualTo(expected);
      assertThat(cluster.reasons("shop/web")).isEqualTo(Stream.ofNullable(reason).toList());
    }
  }

  @ParameterizedTest
  @CsvSource({"true, REDIRECT", "false, SERVE"})
  void porticosOwnAnnotationSettlesIt(String value, PlainHttp expected) {
    cluster.put(
        ingress
            .annotated("nginx.ingress.kubernetes.io/force-ssl-redirect", "true")
            .annotated("portico.dev/https-redirect", value));

    assertThat(plainHttp()).isEqualTo(expected);
    assertThat(cluster.reasons("shop/web")).containsExactly("MetOtherwise");
  }

  @Test
  void aFrontendConfigMayAskForTheRedirectUntilItHasBeenRead() {
    cluster.put(ingress.annotated(GkeAnnotations.FRONTEND_CONFIG, "front"));
    assertThat(plainHttp()).isEqualTo(PlainHttp.REFUSE);

    configure("redirectToHTTPS: {enabled: true}");
    assertThat(plainHttp()).isEqualTo(PlainHttp.REFUSE);

    configure("redirectToHttps: {enabled: false}");
    assertThat(plainHttp()).isEqualTo(PlainHttp.SERVE);

    cluster.remove(FrontendConfig.class, "shop/front");
    assertThat(plainHttp()).isEqualTo(PlainHttp.SERVE);
  }

  private void configure(String spec) {
    cluster.put(
        Manifests.parse(
            FrontendConfig.class, "metadata: {namespace: shop, name: front}\nspec: {%s}", spec));
  }
}

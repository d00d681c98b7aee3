package dev.portico.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.testing.Cluster;
import dev.portico.testing.HttpCall;
import dev.portico.testing.Rig;
import dev.portico.testing.TestIngress;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;

/** One route with a header match, header changes and weights, in each controller's terms. */
final class FilteredSite {
  static final String HOST = "filtered.example.com";
  static final String HEADER = "X-Version";
  static final String VALUE = "next";

  private FilteredSite() {}

  static Ingress ingress() {
    return TestIngress.named(Sites.NAMESPACE, "filtered")
        .ofClass(Sites.CLASS)
        .annotated("portico.dev/match-headers", HEADER + " = " + VALUE)
        .annotated("portico.dev/request-headers", "set X-Team: shop")
        .annotated("portico.dev/response-headers", "set X-Served-By: shop")
        .annotated("portico.dev/weights", "site-0=90, site-1=10")
        .route(HOST, "/", "site-0")
        .build();
  }

  /** For Traefik's file provider, since its Ingress provider has no header match and no weights. */
  static String traefikConfiguration(PlainHaproxy backend) {
    return """
    http:
      routers:
        filtered: {rule: 'Host(`%1$s`) && Header(`%2$s`, `%3$s`)', middlewares: [headers], service: weighted}
      middlewares:
        headers:
          headers: {customRequestHeaders: {X-Team: shop}, customResponseHeaders: {X-Served-By: shop}}
      services:
        weighted: {weighted: {services: [{name: a, weight: 90}, {name: b, weight: 10}]}}
        a: {loadBalancer: {servers: [{url: 'http://%4$s:%5$d'}]}}
        b: {loadBalancer: {servers: [{url: 'http://%4$s:%5$d'}]}}
    """
        .formatted(HOST, HEADER, VALUE, PlainHaproxy.BACKEND_ADDRESS, backend.port());
  }

  /** So that no controller is timed on less than the whole route. */
  static void awaitServed(int port) {
    HttpCall call = HttpCall.to(Rig.ADDRESS, port).host(HOST);
    Cluster.eventually(
        () ->
            assertThat(
                    HttpCall.to(Rig.ADDRESS, port)
                        .host(HOST)
                        .header(HEADER, VALUE)
                        .send()
                        .header("x-served-by"))
                .isEqualTo("shop"));
    assertThat(call.send().status()).isEqualTo(404);
  }
}

package dev.portico.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.testing.HttpAnswer;
import dev.portico.testing.TestCertificates;
import dev.portico.testing.TestIngress;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.util.List;

/** One route without annotations, on which only the class's defaults act. */
record PlainFeature(boolean overTls) implements MeasuredFeature {
  @Override
  public List<HasMetadata> objects(String className) {
    TestIngress ingress =
        TestIngress.named(Sites.NAMESPACE, className)
            .ofClass(className)
            .route(host(), "/", Sites.name(0));
    return overTls
        ? List.of(
            TestCertificates.ec(host()).secret(Sites.NAMESPACE, className),
            ingress.tls(className, host()).build())
        : List.of(ingress.build());
  }

  @Override
  public List<FileTraefik.Route> traefikRoutes() {
    return List.of();
  }

  @Override
  public List<Wrk.Target> targets() {
    return List.of(new Wrk.Target(host(), "/"));
  }

  @Override
  public void check(Entrance entrance) {
    HttpAnswer answer = entrance.echo(host(), "/").send();
    assertThat(answer.received(":target")).containsExactly("/");
    assertThat(answer.received("x-request-id").stream().anyMatch(id -> !id.isEmpty()))
        .as("sends X-Request-ID")
        .isEqualTo(entrance.ingressNginx());
    if (overTls) {
      assertThat(answer.certificate().orElseThrow().getSubjectX500Principal().getName())
          .isEqualTo("CN=" + host());
      assertThat(answer.headers().containsKey("strict-transport-security"))
          .as("sends HSTS")
          .isEqualTo(entrance.ingressNginx());
    }
  }

  private String host() {
    return overTls ? "secure.example.com" : "plain.example.com";
  }
}

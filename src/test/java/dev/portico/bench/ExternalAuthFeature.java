package dev.portico.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.problem.ObjectKey;
import dev.portico.testing.HttpAnswer;
import dev.portico.testing.HttpCall;
import dev.portico.testing.Manifests;
import dev.portico.testing.TestIngress;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.util.List;
import java.util.Map;

/** One route that asks an auth service, and copies a header from its answer. */
record ExternalAuthFeature(PlainHaproxy service) implements MeasuredFeature {
  static final String PATH = "/guarded";
  private static final String HOST = "external.example.com";
  private static final String TOKEN = "Bearer right";

  /** It admits one token, and counts the questions. */
  static PlainHaproxy startService() {
    return PlainHaproxy.answering(
        """
        http-request return status 200 hdr x-asked %%[var(proc.asked,0)] if { path /count }
        http-request set-var(proc.asked) var(proc.asked,0),add(1)
        http-request return status 200 hdr x-user ada if { req.fhdr(authorization) -m str '%s' }
        http-request return status 401
        """
            .formatted(TOKEN));
  }

  @Override
  public List<HasMetadata> objects(String className) {
    ObjectKey key = new ObjectKey(Sites.NAMESPACE, "auth");
    return List.of(
        Manifests.service(key.namespace(), key.name()),
        Manifests.endpoints(key, "http", PlainHaproxy.BACKEND_ADDRESS, service.port()),
        TestIngress.named(Sites.NAMESPACE, "external")
            .ofClass(className)
            .annotated(
                NGINX + "auth-url", "http://auth." + Sites.NAMESPACE + ".svc.cluster.local/check")
            .annotated(NGINX + "auth-response-headers", "X-User")
            .route(HOST, "/", Sites.name(0))
            .build());
  }

  @Override
  public List<FileTraefik.Route> traefikRoutes() {
    return List.of(
        new FileTraefik.Route(
            "Host(`" + HOST + "`)",
            "forwardAuth: {address: 'http://%s:%d/check', authResponseHeaders: [X-User]}"
                .formatted(PlainHaproxy.BACKEND_ADDRESS, service.port())));
  }

  @Override
  public List<Wrk.Target> targets() {
    return List.of(new Wrk.Target(HOST, PATH));
  }

  @Override
  public Map<String, String> headers() {
    return Map.of("Authorization", TOKEN);
  }

  @Override
  public void check(Entrance entrance) {
    assertThat(send(entrance, TOKEN).received("x-user")).containsExactly("ada");
    assertThat(send(entrance, "Bearer wrong").status()).isEqualTo(401);
  }

  @Override
  public Wrk.Run run(Wrk wrk, Entrance entrance) {
    long before = asked();
    Wrk.Run run = MeasuredFeature.super.run(wrk, entrance);
    assertThat(asked() - before)
        .as("questions of %s to the auth service", entrance.title())
        .isGreaterThanOrEqualTo(run.answers());
    return run;
  }

  private static HttpAnswer send(Entrance entrance, String token) {
    return entrance.echo(HOST, PATH).header("Authorization", token).send();
  }

  private long asked() {
    return Long.parseLong(
        HttpCall.to(PlainHaproxy.BACKEND_ADDRESS, service.port())
            .path("/count")
            .send()
            .header("x-asked"));
  }
}

package dev.portico.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.testing.HttpAnswer;
import dev.portico.testing.Manifests;
import dev.portico.testing.TestIngress;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Secret;
import java.util.Base64;
import java.util.List;
import java.util.Map;

/** One route behind a password, which is stored with the given hash. */
record BasicAuthFeature(String name, String hash) implements MeasuredFeature {
  static final BasicAuthFeature APR1 =
      new BasicAuthFeature("apr1", "$apr1$portico1$TWDX.oZrVDlSv7Q.P557T/");
  static final BasicAuthFeature SHA =
      new BasicAuthFeature("sha", "{SHA}NstYn3QVe0WBGmkMWLQ0CV9I6fo=");

  private static final String USER = "ada";
  private static final String PASSWORD = "correct-horse";

  @Override
  public List<HasMetadata> objects(String className) {
    return List.of(
        Manifests.parse(
            Secret.class,
            "metadata: {namespace: %s, name: %s}\ndata: {auth: '%s'}",
            Sites.NAMESPACE,
            name,
            base64(line() + "\n")),
        TestIngress.named(Sites.NAMESPACE, name)
            .ofClass(className)
            .annotated(NGINX + "auth-type", "basic")
            .annotated(NGINX + "auth-secret", name)
            .route(host(), "/", Sites.name(0))
            .build());
  }

  @Override
  public List<FileTraefik.Route> traefikRoutes() {
    return List.of(
        new FileTraefik.Route("Host(`" + host() + "`)", "basicAuth: {users: ['" + line() + "']}"));
  }

  @Override
  public List<Wrk.Target> targets() {
    return List.of(new Wrk.Target(host(), "/"));
  }

  @Override
  public Map<String, String> headers() {
    return Map.of("Authorization", credentials(PASSWORD));
  }

  @Override
  public void check(Entrance entrance) {
    assertThat(send(entrance, PASSWORD).received(":target")).containsExactly("/");
    assertThat(send(entrance, "wrong").status()).isEqualTo(401);
    assertThat(entrance.call(host(), "/").send().status()).isEqualTo(401);
  }

  private HttpAnswer send(Entrance entrance, String password) {
    return entrance.echo(host(), "/").header("Authorization", credentials(password)).send();
  }

  private String host() {
    return name + ".example.com";
  }

  private String line() {
    return USER + ":" + hash;
  }

  private static String credentials(String password) {
    return "Basic " + base64(USER + ":" + password);
  }

  private static String base64(String text) {
    return Base64.getEncoder().encodeToString(text.getBytes(UTF_8));
  }
}

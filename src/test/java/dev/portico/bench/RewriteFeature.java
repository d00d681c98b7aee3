package dev.portico.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.testing.HttpLink;
import dev.portico.testing.TestIngress;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.util.List;
import java.util.stream.IntStream;

/** Many patterns that each strip a prefix, on one host or on a host each. */
record RewriteFeature(int routes, boolean oneHost) implements MeasuredFeature {
  static final String PREFIX = "/app";
  private static final String REST = "/items/7";

  @Override
  public List<HasMetadata> objects(String className) {
    return IntStream.range(0, routes)
        .<HasMetadata>mapToObj(
            number ->
                TestIngress.named(Sites.NAMESPACE, Sites.name(number))
                    .ofClass(className)
                    .annotated(NGINX + "use-regex", "true")
                    .annotated(NGINX + "rewrite-target", "/$2")
                    .route(
                        host(number),
                        "ImplementationSpecific",
                        PREFIX + number + "(/|$)(.*)",
                        Sites.name(number))
                    .build())
        .toList();
  }

  @Override
  public List<FileTraefik.Route> traefikRoutes() {
    return IntStream.range(0, routes).mapToObj(this::traefikRoute).toList();
  }

  @Override
  public List<Wrk.Target> targets() {
    return IntStream.range(0, routes)
        .mapToObj(number -> new Wrk.Target(host(number), PREFIX + number + REST))
        .toList();
  }

  @Override
  public void check(Entrance entrance) {
    int last = routes - 1;
    assertThat(entrance.echo(host(last), PREFIX + last).send().received(":target"))
        .containsExactly("/");
    assertThat(entrance.call(host(last), PREFIX + last + "x").send().status()).isEqualTo(404);
    try (HttpLink link = entrance.call(host(0), "/").connect()) {
      for (Wrk.Target target : targets()) {
        assertThat(
                link.send(entrance.echo(target.host(), target.path() + "?a=b")).received(":target"))
            .as("%s", target)
            .containsExactly(REST + "?a=b");
      }
    }
  }

  /** The matcher that tells the routes apart comes first, so that most cost only one. */
  private FileTraefik.Route traefikRoute(int number) {
    String pattern = "^" + PREFIX + number + "(/|$)";
    return new FileTraefik.Route(
        (oneHost ? "PathRegexp(`%2$s`) && Host(`%1$s`)" : "Host(`%1$s`) && PathRegexp(`%2$s`)")
            .formatted(host(number), pattern),
        "replacePathRegex: {regex: '%s(.*)', replacement: '/$2'}".formatted(pattern));
  }

  private String host(int number) {
    return oneHost ? "apps.example.com" : Sites.host(number);
  }
}

package dev.portico.soak;

import static dev.portico.testing.Cluster.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.soak.SoakSpec.Backend;
import dev.portico.soak.SoakSpec.KeyPair;
import dev.portico.soak.SoakSpec.Range;
import dev.portico.soak.SoakSpec.Route;
import dev.portico.testing.Cluster;
import dev.portico.testing.Manifests;
import dev.portico.testing.PoolManifests;
import dev.portico.testing.TestCertificates;
import dev.portico.testing.TestIngress;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Namespace;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Makes the changes, and keeps trying while the API server is down. */
final class SoakTenant implements AutoCloseable {
  private final Cluster cluster;
  private final List<HasMetadata> fixtures = new ArrayList<>();

  SoakTenant(Cluster cluster) {
    this.cluster = cluster;
  }

  /** Creates the namespace, the dedicated class, and pods that answer with their names. */
  void createFixtures() {
    fixtures.add(Manifests.parse(Namespace.class, "metadata: {name: %s}", SoakObjects.SOAK));
    fixtures.add(Manifests.ingressClass(SoakObjects.SOAK, SoakObjects.SOAK));
    fixtures.add(
        Manifests.loadBalancerClass(
            SoakObjects.SOAK,
            """
            sharing: PerIngress, haproxy: {replicas: 1, exposure: {
              loadBalancerClass: portico.dev/pool,
              serviceAnnotations: {portico.dev/address-pool: %s}}}
            """
                .formatted(SoakObjects.STEADY_POOL)));
    fixtures.forEach(cluster::apply);
    // A pod is refused until its namespace has a service account.
    Stream.concat(Stream.of(SoakObjects.STEADY_APP), SoakObjects.APPS.stream())
        .forEach(app -> eventually(() -> cluster.apply(pod(app))));
  }

  void apply(RandomChange change) {
    HasMetadata object = manifest(change.name(), change.spec());
    eventually(
        () -> {
          if (change.deletes()) {
            cluster.delete(object);
            return;
          }
          HasMetadata present = cluster.reread(object);
          assertThat(present == null || !present.isMarkedForDeletion())
              .as("the finalizer of %s is gone, so that it can be made again", change.name())
              .isTrue();
          // With a version, a write that hangs in an outage cannot overtake a later one.
          object
              .getMetadata()
              .setResourceVersion(
                  present == null ? null : present.getMetadata().getResourceVersion());
          cluster.apply(object);
        });
  }

  /** Also removes what a failed run has left. */
  @Override
  public void close() {
    SoakObjects.POOLS.forEach(pool -> fixtures.add(manifest(pool, SoakObjects.blockOf(pool))));
    cluster.deleteAndWait(fixtures.toArray(HasMetadata[]::new));
  }

  private static HasMetadata manifest(String name, SoakSpec spec) {
    if (spec instanceof Route route) {
      return ingress(name, route);
    } else if (spec instanceof Backend backend) {
      return service(name, backend);
    } else if (spec instanceof KeyPair pair) {
      return pair.broken()
          ? TestCertificates.tlsSecret(SoakObjects.SOAK, name, "broken", "broken")
          : TestCertificates.ec(SoakObjects.certificate(name, pair.version()))
              .secret(SoakObjects.SOAK, name);
    }
    Range range = (Range) spec;
    return PoolManifests.pool(
        name,
        "assignment: OnRequest, addresses: [%s-%s]"
            .formatted(Range.address(range.first()), Range.address(range.last())));
  }

  private static Ingress ingress(String name, Route route) {
    TestIngress ingress =
        TestIngress.named(SoakObjects.SOAK, name)
            .ofClass(route.dedicated() ? SoakObjects.SOAK : "portico")
            .annotated("portico.dev/response-timeout", route.timeoutSeconds() + "s")
            .route(route.host(), "/" + name, route.service());
    route.secret().ifPresent(secret -> ingress.tls(secret, route.host()));
    if (name.equals(SoakObjects.STEADY_INGRESS)) {
      ingress.route(SoakObjects.STEADY_HOST, "/", SoakObjects.STEADY_SERVICES.get(0));
    }
    return ingress.build();
  }

  private static Service service(String name, Backend backend) {
    return PoolManifests.service(
        SoakObjects.SOAK + "/" + name,
        "selector: {app: %s}, ports: [{port: 80, targetPort: 8080}], %s"
            .formatted(
                backend.app(),
                backend.pool().isPresent() ? PoolManifests.OF_POOL_CLASS : "type: ClusterIP"),
        backend.pool().map(pool -> "portico.dev/address-pool: " + pool).orElse(""));
  }

  /** Without a CPU request, a backend stalls for seconds while a killed process starts again. */
  private static Pod pod(String app) {
    return Manifests.parse(
        Pod.class,
        """
        metadata: {namespace: %s, name: %s, labels: {app: %2$s}}
        spec:
          terminationGracePeriodSeconds: 1
          containers: [{name: echo, image: 'localhost/echo:1', resources: {requests: {cpu: %s}}}]
        """,
        SoakObjects.SOAK,
        app,
        app.equals(SoakObjects.STEADY_APP) ? "500m" : "50m");
  }
}

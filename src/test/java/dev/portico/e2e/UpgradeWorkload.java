package dev.portico.e2e;

import static dev.portico.e2e.Sandbox.CLUSTER;
import static dev.portico.e2e.Sandbox.kubectl;
import static dev.portico.testing.Cluster.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.testing.Cluster;
import dev.portico.testing.HttpAnswer;
import dev.portico.testing.HttpCall;
import dev.portico.testing.PoolManifests;
import dev.portico.testing.PorticoBuild;
import dev.portico.testing.TestCertificates;
import dev.portico.testing.TestIngress;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/** What a user of the first release runs, and the answers that it must go on giving. */
final class UpgradeWorkload {
  private static final String RANGES = "portico.dev/source-ranges";
  private static final String CLIENT = "192.0.2.1";
  private static final String SHOP = "shop.example.com";
  private static final String SECURE = "secure.example.com";
  private static final String CONTESTED = "contested.example.com";

  /** A request, and what makes its answer right. */
  record Probe(String name, HttpCall call, Predicate<HttpAnswer> isRight) {}

  private final TestCertificates.Issued certificate = TestCertificates.ec(SECURE);
  private final Ingress open = shop("open").route(SHOP, "/", "web").build();
  private final Ingress secure =
      shop("secure").route(SECURE, "/", "web").tls("tls", SECURE).build();
  private final Ingress staff =
      shop("staff").route(SHOP, "/staff", "office").annotated(RANGES, CLIENT + "/32").build();

  /** For the nodes and pods alone, so a client whose address was lost on the way would get in. */
  private final Ingress admin =
      shop("admin")
          .route(SHOP, "/admin", "office")
          .annotated(RANGES, "192.0.2.8/29, 198.19.0.0/16")
          .build();

  private final Ingress holder = shop("holder").route(CONTESTED, "/", "web").build();
  private final TestIngress rival =
      TestIngress.named("rival", "rival")
          .ofClass("portico")
          .route("rival.example.com", "/", "rival");
  private final Service pooled =
      PoolManifests.service(
          "shop/pooled",
          PoolManifests.OF_POOL_CLASS
              + ", selector: {app: web}, ports: [{port: 80, targetPort: web}]");

  /** Needs the release's operator. The class is its example, with every setting at its default. */
  void create(PorticoBuild release) {
    Agents.rollOut(Agents.REPLACE);
    // As text, since the Java type has fields that the release's CRD lacks.
    kubectl(
        """
        apiVersion: portico.dev/v1alpha1
        kind: AddressPool
        metadata: {name: default}
        spec:
          addresses: [192.0.2.200-192.0.2.209]
          serveClassless: true
          announcement: {mode: Layer2}
        """,
        "apply",
        "-f",
        "-");
    Sandbox.deployEcho("shop", "web");
    Sandbox.deployEcho("shop", "office");
    Sandbox.deployEcho("rival", "rival");

    // With the first address free again, handing them all out anew would move the others.
    Service placeholder = PoolManifests.balanced("shop/placeholder");
    awaitAddress(placeholder);
    awaitAddress(pooled);
    kubectl("", "apply", "-f", release.file("examples/class.yaml"));
    CLUSTER.awaitCondition("default", "Ready", "Ready");
    Sandbox.awaitRollout(Cluster.SYSTEM, "haproxy-default");
    CLUSTER.deleteAndWait(placeholder);

    // The rival is the older Ingress, so it gets the host if the holder's claim is forgotten.
    CLUSTER.awaitReady(CLUSTER.apply(rival));
    Instant created =
        Instant.parse(CLUSTER.reread(rival.build()).getMetadata().getCreationTimestamp());
    eventually(() -> assertThat(Instant.now()).isAfter(created.plusSeconds(1)));
    CLUSTER.apply(certificate.secret("shop", "tls"), open, secure, staff, admin, holder);
    CLUSTER.awaitReady(holder);
    CLUSTER.apply(rival.route(CONTESTED, "/", "rival"));
    kubectl(MonitoringE2E.SUBJECTS, "apply", "-f", "-");
    awaitConditions();
  }

  void awaitConditions() {
    CLUSTER.awaitCondition("default", "Ready", "Ready");
    CLUSTER.awaitReady(open, secure, staff, admin, holder);
    CLUSTER.awaitCondition(rival.build(), "Accepted", "HostTaken");
    Agents.AGENT.await("Ready", "Ready");
    eventually(() -> assertThat(Sandbox.traces()).contains("portico.dev/Reachable"));
  }

  List<Probe> probes() {
    Service service = CLUSTER.reread(pooled);
    return List.of(
        new Probe("open", http(SHOP), from("web")),
        new Probe(
            "TLS",
            HttpCall.to(address(), 443).tls(SECURE).host(SECURE),
            from("web")
                .and(
                    answer -> answer.certificate().equals(Optional.of(certificate.certificate())))),
        new Probe("inside the source ranges", http(SHOP).path("/staff"), from("office")),
        new Probe(
            "outside the source ranges",
            http(SHOP).path("/admin"),
            answer -> answer.status() == 403),
        new Probe("contested host", http(CONTESTED), from("web")),
        new Probe(
            "pool address", HttpCall.to(PoolManifests.addresses(service).get(0), 80), from("web")),
        new Probe("cluster IP", HttpCall.to(service.getSpec().getClusterIP(), 80), from("web")));
  }

  HttpCall http(String host) {
    return HttpCall.to(address(), 80).host(host);
  }

  /** Makes the answer to every probe wrong, and gives a host and an address to others. */
  void spoil() {
    CLUSTER.apply(
        shop("open").route(SHOP, "/", "office").build(),
        TestCertificates.ec(SECURE).secret("shop", "tls"),
        shop("staff").route(SHOP, "/staff", "office").annotated(RANGES, "198.51.100.0/24").build(),
        shop("admin").route(SHOP, "/admin", "office").build());
    CLUSTER.deleteAndWait(holder, pooled);
  }

  static Predicate<HttpAnswer> from(String deployment) {
    return answer -> answer.status() == 200 && answer.body().startsWith("pod=" + deployment + "-");
  }

  static TestIngress shop(String name) {
    return TestIngress.named("shop", name).ofClass("portico");
  }

  private String address() {
    return CLUSTER.addresses(open).get(0);
  }

  private static void awaitAddress(Service service) {
    CLUSTER.apply(service);
    eventually(() -> assertThat(PoolManifests.addresses(CLUSTER.reread(service))).isNotEmpty());
  }
}

package dev.portico.operator.ingress;

import static dev.portico.testing.Cluster.eventually;
import static dev.portico.testing.Cluster.steadily;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.awaitility.Awaitility.await;

import dev.portico.api.RouteTable;
import dev.portico.api.RouteTableSpec;
import dev.portico.api.StoredNames;
import dev.portico.problem.ObjectKey;
import dev.portico.testing.Cluster;
import dev.portico.testing.FaultProxy.Request;
import dev.portico.testing.HttpAnswer;
import dev.portico.testing.Manifests;
import dev.portico.testing.Processes;
import dev.portico.testing.Rig;
import dev.portico.testing.Rig.HaproxyProcess;
import dev.portico.testing.SteadyRequests;
import dev.portico.testing.TestCertificates;
import dev.portico.testing.TestIngress;
import io.fabric8.kubernetes.api.model.Event;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import io.fabric8.kubernetes.api.model.networking.v1.IngressClass;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** An Ingress from its creation to its release, on a class's shared load balancer. */
class IngressLifecycleIT {
  private static final String CLASS = "lifecycle";
  private static final Rig RIG = Rig.shared();
  private static final Cluster CLUSTER = RIG.cluster;
  private static HaproxyProcess haproxy;

  private String namespace;
  private String host;

  @BeforeAll
  static void startLoadBalancer() {
    RIG.addClass(CLASS, Rig.HAPROXY);
    haproxy = RIG.startHaproxy(CLASS);
  }

  @AfterAll
  static void stopLoadBalancer() {
    haproxy.close();
  }

  @BeforeEach
  void makeTenant() {
    namespace = CLUSTER.namespace("tenant-" + Processes.freePort());
    host = namespace + ".example.com";
    RIG.addBackend(namespace, "web");
  }

  private TestIngress web() {
    return TestIngress.named(namespace, "web").ofClass(CLASS).route(host, "/", "web");
  }

  private Secret copyOf(String secret) {
    return CLUSTER.own(Secret.class, StoredNames.keyPairCopy(new ObjectKey(namespace, secret)));
  }

  private void assertReleased(Ingress ingress) {
    assertThat(CLUSTER.table(ingress)).isNull();
    assertThat(copyOf("tls")).isNull();
    haproxy.awaitAnswer(host, "/", "404");
  }

  private Ingress servedWithTls() {
    CLUSTER.apply(TestCertificates.ec(host).secret(namespace, "tls"));
    Ingress ingress = CLUSTER.apply(web().tls("tls", host));
    CLUSTER.awaitReady(ingress);
    assertThat(copyOf("tls")).isNotNull();
    return ingress;
  }

  @Test
  void theFirstRequestAfterTheAddressAppearsIsServed() {
    for (int i = 0; i < 10; i++) {
      String name = "app" + i;
      TestCertificates.Issued issued = TestCertificates.ec(name + "." + host);
      CLUSTER.apply(issued.secret(namespace, name));
      Ingress ingress =
          CLUSTER.apply(
              TestIngress.named(namespace, name)
                  .ofClass(CLASS)
                  .route(name + "." + host, "/", "web")
                  .tls(name));
      CLUSTER
          .client()
          .resource(ingress)
          .waitUntilCondition(
              seen -> !seen.getStatus().getLoadBalancer().getIngress().isEmpty(),
              60,
              TimeUnit.SECONDS);

      HttpAnswer answer = haproxy.https(name + "." + host, "/").send();

      assertThat(answer.outcome()).isEqualTo("web");
      assertThat(answer.certificate()).contains(issued.certificate());
      assertThat(CLUSTER.addresses(ingress)).containsExactly(Rig.ADDRESS);
    }
  }

  @Test
  void theAddressWaitsForEveryReadyPod() {
    Pod silent = RIG.addPod(CLASS, Rig.readyOn("192.0.2.3"));
    Ingress ingress = CLUSTER.apply(web());
    haproxy.awaitAnswer(host, "/", "web");
    steadily(Duration.ofSeconds(1), () -> assertThat(CLUSTER.addresses(ingress)).isEmpty());
    CLUSTER.awaitCondition(ingress, "Programmed", "AwaitingDataPlane");

    CLUSTER.delete(silent);

    CLUSTER.awaitReady(ingress);
    assertThat(CLUSTER.addresses(ingress)).containsExactly(Rig.ADDRESS);
  }

  @Test
  void deletionRemovesEverythingBeforeTheFinalizer() {
    Ingress ingress = servedWithTls();
    assertThat(CLUSTER.reread(ingress).getFinalizers()).containsExactly("portico.dev/cleanup");

    CLUSTER.deleteAndWait(ingress);

    assertReleased(ingress);
  }

  @Test
  void anotherClassReleasesIt() {
    Ingress ingress = servedWithTls();

    CLUSTER.apply(web().tls("tls", host).ofClass("someone-else"));

    eventually(() -> assertThat(CLUSTER.reread(ingress).getFinalizers()).isEmpty());
    assertThat(CLUSTER.reread(ingress).getMetadata().getAnnotations()).isEmpty();
    assertThat(CLUSTER.addresses(ingress)).isEmpty();
    assertReleased(ingress);
  }

  @Test
  void whatHappensWhileTheOperatorIsDownIsCaughtUp() {
    Ingress deleted = servedWithTls();
    Ingress moved =
        CLUSTER.apply(
            TestIngress.named(namespace, "moved").ofClass(CLASS).route(host, "/moved", "web"));
    Ingress forced =
        CLUSTER.apply(
            TestIngress.named(namespace, "forced").ofClass(CLASS).route(host, "/forced", "web"));
    CLUSTER.awaitReady(moved, forced);

    RIG.operator().close();
    CLUSTER.delete(deleted, forced);
    CLUSTER
        .kubectl(
            "",
            "-n",
            namespace,
            "patch",
            "ingress",
            "forced",
            "--type=merge",
            "-p",
            "{\"metadata\":{\"finalizers\":null}}")
        .orThrow();
    CLUSTER.apply(
        TestIngress.named(namespace, "moved").ofClass("someone-else").route(host, "/moved", "web"));
    RIG.setStatus(moved, "{loadBalancer: {ingress: [{ip: 198.51.100.7}]}}");
    RIG.startOperator();

    eventually(() -> assertThat(CLUSTER.reread(deleted)).isNull());
    eventually(() -> assertThat(CLUSTER.reread(moved).getFinalizers()).isEmpty());
    eventually(() -> assertThat(CLUSTER.table(forced)).isNull());
    assertReleased(deleted);
    assertThat(CLUSTER.table(moved)).isNull();
    assertThat(CLUSTER.addresses(moved))
        .as("the new controller's address")
        .containsExactly("198.51.100.7");
  }

  @Test
  void quickDeletionsAndReplacementsStrandNothing() {
    for (int i = 0; i < 30; i++) {
      Ingress ingress = CLUSTER.apply(web());
      CLUSTER.delete(ingress);
      await()
          .pollDelay(Duration.ZERO)
          .pollInterval(Duration.ofMillis(2))
          .atMost(Duration.ofSeconds(60))
          .until(() -> CLUSTER.reread(ingress) == null);
    }

    CLUSTER.awaitReady(CLUSTER.apply(web()));
    haproxy.awaitAnswer(host, "/", "web");
  }

  @Test
  void otherControllersIngressesAreNeverWrittenTo() {
    CLUSTER.apply(
        Manifests.parse(
            IngressClass.class, "metadata: {name: other}\nspec: {controller: example.com/other}"));
    Supplier<List<Request>> writes =
        RIG.proxy.recording(
            request ->
                request.isWrite()
                    && request.uri().contains(namespace)
                    && !request.uri().contains("/web")
                    && !request.uri().contains("/events")
                    && !request.isFor("routetables"));

    CLUSTER.apply(TestIngress.named(namespace, "other").ofClass("other").route(host, "/a", "web"));
    CLUSTER.apply(
        TestIngress.named(namespace, "unknown").ofClass("unknown").route(host, "/b", "web"));
    CLUSTER.apply(TestIngress.named(namespace, "classless").route(host, "/c", "web"));
    CLUSTER.apply(
        TestIngress.named(namespace, "gke")
            .ofClass(CLASS)
            .finalizer("networking.gke.io/ingress-finalizer-V2")
            .route(host, "/d", "web"));
    CLUSTER.awaitReady(CLUSTER.apply(web()));

    assertThat(writes.get()).isEmpty();
    assertThat(
            CLUSTER.client().resources(RouteTable.class).inNamespace(namespace).list().getItems())
        .extracting(table -> table.getMetadata().getName())
        .containsExactly("web");
  }

  @Test
  void aClassThatComesLaterWakesItsIngresses() {
    Ingress ingress =
        CLUSTER.apply(web().ofClass(null).annotated("kubernetes.io/ingress.class", "late"));

    CLUSTER.apply(Manifests.ingressClass("late", CLASS));

    CLUSTER.awaitReady(ingress);
  }

  @Test
  void aMissingServiceCostsOnlyItsRouteAndIsOneEvent() {
    Ingress ingress = CLUSTER.apply(web().route(host, "/api", "api"));

    String message =
        CLUSTER.awaitCondition(ingress, "BackendsResolved", "ServiceNotFound").message();
    assertThat(message)
        .isEqualTo(
            "Ingress %s/web, spec.rules[1].http.paths[0].backend.service: Service %1$s/api does not"
                + " exist, so its requests get 503. Create it, or correct the name.",
            namespace);
    haproxy.awaitAnswer(host, "/api", "503");
    assertThat(haproxy.get(host, "/")).isEqualTo("web");
    eventually(() -> assertThat(CLUSTER.addresses(ingress)).containsExactly(Rig.ADDRESS));

    RIG.addBackend(namespace, "api");
    CLUSTER.awaitReady(ingress);
    haproxy.awaitAnswer(host, "/api", "api");

    CLUSTER.delete(Manifests.service(namespace, "api"));
    CLUSTER.awaitCondition(ingress, "Ready", "ServiceNotFound");
    haproxy.awaitAnswer(host, "/api", "503");
    assertThat(CLUSTER.events(ingress))
        .extracting(Event::getType, Event::getReason, Event::getMessage)
        .containsExactly(tuple("Warning", "ServiceNotFound", message));
  }

  @Test
  void aSiblingFollowsAProtectionOfItsHostAndAnOlderCanaryTakesNothing() {
    RIG.addBackend(namespace, "other");
    Supplier<TestIngress> other = () -> TestIngress.named(namespace, "other").ofClass(CLASS);
    Ingress canary =
        CLUSTER.apply(
            other
                .get()
                .route(host, "/", "other")
                .annotated("nginx.ingress.kubernetes.io/canary", "true"));
    CLUSTER.awaitCondition(canary, "Ready", "NothingToServe");
    Ingress ingress = CLUSTER.apply(web());
    CLUSTER.awaitReady(ingress);
    assertThat(haproxy.get(host, "/")).isEqualTo("web");

    CLUSTER.apply(
        other
            .get()
            .route(host, "/admin", "other")
            .annotated("nginx.ingress.kubernetes.io/auth-tls-secret", namespace + "/ca"));
    CLUSTER.awaitCondition(ingress, "Ready", "HostClosed");
    haproxy.awaitAnswer(host, "/", "503");

    CLUSTER.apply(other.get().route(host, "/admin", "other"));
    CLUSTER.awaitReady(ingress);
    haproxy.awaitAnswer(host, "/", "web");
  }

  @Test
  void aCertificateIsIssuedRenewedAndKeptThroughABrokenRenewal() {
    Ingress ingress =
        CLUSTER.apply(web().tls("tls", host).annotated("portico.dev/https-redirect", "true"));
    RIG.addBackend(namespace, "solver");
    String challenge = "/.well-known/acme-challenge/to_k-en";
    Ingress solver =
        CLUSTER.apply(
            TestIngress.named(namespace, "cm-acme-http-solver")
                .ofClass(CLASS)
                .annotated("nginx.ingress.kubernetes.io/whitelist-source-range", "0.0.0.0/0,::/0")
                .route(host, "ImplementationSpecific", challenge, "solver"));
    CLUSTER.awaitCondition(ingress, "CertificatesValid", "SecretNotFound");
    CLUSTER.awaitReady(ingress, solver);
    haproxy.awaitAnswer(host, challenge, "solver");
    assertThat(haproxy.get(host, "/")).isEqualTo("308");

    for (TestCertificates.Issued issued :
        List.of(TestCertificates.rsa(host), TestCertificates.ec(host))) {
      CLUSTER.apply(issued.secret(namespace, "tls"));
      eventually(
          () ->
              assertThat(haproxy.https(host, "/").send().certificate())
                  .contains(issued.certificate()));
    }
    haproxy.awaitAnswer(host, "/", "308");
    assertThat(haproxy.get(host, challenge)).isEqualTo("solver");

    Optional<X509Certificate> good = haproxy.https(host, "/").send().certificate();
    CLUSTER.apply(
        TestCertificates.tlsSecret(
            namespace,
            "tls",
            TestCertificates.ec(host).certificatePem(),
            TestCertificates.ec(host).keyPem()));
    assertThat(CLUSTER.awaitCondition(ingress, "CertificatesValid", "InvalidCertificate").message())
        .contains("the last good certificate is still served");
    try (HaproxyProcess newcomer = RIG.startHaproxy(CLASS)) {
      assertThat(newcomer.https(host, "/").send().certificate()).isEqualTo(good);
    }
  }

  @Test
  void aKeyPairStaysUntilItsLastUserGoes() {
    Ingress first = servedWithTls();
    Ingress second =
        CLUSTER.apply(
            TestIngress.named(namespace, "second")
                .ofClass(CLASS)
                .route(host, "/second", "web")
                .tls("tls", host));
    CLUSTER.awaitReady(second);

    CLUSTER.deleteAndWait(first);
    assertThat(copyOf("tls")).isNotNull();
    CLUSTER.apply(
        TestIngress.named(namespace, "second").ofClass(CLASS).route(host, "/second", "web"));

    eventually(() -> assertThat(copyOf("tls")).isNull());
  }

  @Test
  void theIncumbentKeepsAHostThroughAccidentsAndTheLoserTakesOverLater() throws Exception {
    String rivals = CLUSTER.namespace("a-" + namespace);
    RIG.addBackend(rivals, "rival");
    TestIngress older =
        TestIngress.named(rivals, "older").ofClass(CLASS).route("own." + host, "/", "rival");
    CLUSTER.awaitReady(CLUSTER.apply(older));
    Ingress incumbent = CLUSTER.apply(web());
    CLUSTER.awaitReady(incumbent);

    Ingress loser = CLUSTER.apply(older.route(host, "/", "rival"));
    assertThat(CLUSTER.awaitCondition(loser, "Accepted", "HostTaken").message())
        .contains("spec.rules[1].host", "Ingress " + namespace + "/web");
    String uid = CLUSTER.table(incumbent).getMetadata().getUid();
    haproxy.awaitAnswer(host, "/", "web");
    try (SteadyRequests requests =
        new SteadyRequests(
            answer -> answer.outcome().equals("web"), Duration.ZERO, haproxy.http(host, "/"))) {
      CLUSTER.delete(CLUSTER.table(incumbent));
      eventually(
          () -> assertThat(CLUSTER.table(incumbent).getMetadata().getUid()).isNotEqualTo(uid));
      CLUSTER.awaitReady(incumbent);
      requests.assertNoneLost();
    }
    assertThat(haproxy.get(host, "/")).isEqualTo("web");
    assertThat(haproxy.get("own." + host, "/")).isEqualTo("rival");

    CLUSTER.delete(incumbent);
    CLUSTER.awaitReady(loser);
    haproxy.awaitAnswer(host, "/", "rival");
  }

  @Test
  void aTamperedTableIsPutRight() {
    Ingress ingress = CLUSTER.apply(web());
    CLUSTER.awaitReady(ingress);
    RouteTableSpec spec = CLUSTER.table(ingress).getSpec();

    CLUSTER
        .kubectl(
            "",
            "-n",
            namespace,
            "patch",
            "routetable",
            "web",
            "--type=merge",
            "-p",
            "{\"spec\":{\"options\":{\"rewritePrefix\":\"/x\"}}}")
        .orThrow();

    eventually(() -> assertThat(CLUSTER.table(ingress).getSpec()).isEqualTo(spec));
  }

  @Test
  void aChangeReconcilesOnlyTheIngressesThatItAffects() {
    List<Ingress> bystanders =
        IntStream.range(0, 30)
            .mapToObj(
                i ->
                    CLUSTER.apply(
                        TestIngress.named(namespace, "by" + i)
                            .ofClass(CLASS)
                            .route(host, "/by" + i, "web")))
            .toList();
    Ingress ingress =
        CLUSTER.apply(
            TestIngress.named(namespace, "api")
                .ofClass(CLASS)
                .route(host, "/api", "api")
                .tls("tls", host));
    bystanders.forEach(CLUSTER::awaitReady);
    CLUSTER.awaitCondition(ingress, "Programmed", "Programmed");
    double before = passes();

    RIG.addBackend(namespace, "api");
    CLUSTER.apply(
        TestCertificates.ec(host).secret(namespace, "tls"),
        Manifests.service(namespace, "unused"),
        TestCertificates.ec(host).secret(namespace, "unused"));
    CLUSTER.awaitCondition(ingress, "CertificatesValid", "CertificatesValid");
    CLUSTER.awaitReady(ingress);

    assertThat(passes() - before).isPositive().isLessThan(bystanders.size());
  }

  private static double passes() {
    return RIG.operator().metric("reconciliations_success_total", "\"ingress\"");
  }
}

package dev.portico.kube;

import static dev.portico.testing.Cluster.eventually;
import static dev.portico.testing.Cluster.steadily;
import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.problem.ObjectKey;
import dev.portico.testing.Cluster;
import dev.portico.testing.FaultProxy.Fault;
import dev.portico.testing.FaultProxy.Request;
import dev.portico.testing.FaultProxy.Rule;
import dev.portico.testing.Manifests;
import dev.portico.testing.PorticoProcess;
import dev.portico.testing.Rig;
import dev.portico.testing.Rig.HaproxyProcess;
import dev.portico.testing.TestCertificates;
import dev.portico.testing.TestIngress;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import java.time.Duration;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The whole operator, with HAProxy serving, while the API server misbehaves. */
class StrugglingServerIT {
  private static final String CLASS = "edge";
  private static final String NAMESPACE = "shop";
  private static final Predicate<Request> TABLES = request -> request.isFor("routetables");

  private static Rig rig;
  private static Cluster cluster;
  private static HaproxyProcess haproxy;

  @BeforeAll
  static void start() {
    rig = new Rig("struggling");
    cluster = rig.cluster;
    rig.addClass(CLASS, Rig.HAPROXY);
    rig.addBackend(cluster.namespace(NAMESPACE), "web");
    haproxy = rig.startHaproxy(CLASS);
    cluster.awaitReady(cluster.apply(ingress("steady")));
  }

  @AfterAll
  static void stop() throws Exception {
    rig.close();
  }

  private static TestIngress ingress(String name) {
    return TestIngress.named(NAMESPACE, name)
        .ofClass(CLASS)
        .route(name + ".example.com", "/", "web");
  }

  private static List<String> linesSince(int mark) {
    return rig.operator().log().stream().skip(mark).toList();
  }

  @ParameterizedTest
  @ValueSource(ints = {429, 503})
  void noRequestForAThrottledResourceStartsForThreeSecondsWhateverHappens(int code) {
    Rule rule =
        rig.proxy.failOnce(
            TABLES,
            code == 429 ? Fault.plainText(429, "3") : Fault.status(503, "ServiceUnavailable", "3"));
    Ingress first = cluster.apply(ingress("first-" + code));
    Request refused = rule.awaitHit();
    eventually(
        () ->
            assertThat(
                    rig.operator()
                        .metric(
                            "portico_api_requests_total",
                            code == 429 ? "throttled" : "unavailable"))
                .isPositive());

    Ingress second = cluster.apply(ingress("second-" + code));
    cluster.apply(ingress("first-" + code).route("more-" + code + ".example.com", "/", "web"));
    cluster.awaitReady(first, second);

    assertThat(rig.proxy.requests(TABLES.and(request -> request.nanoTime() > refused.nanoTime())))
        .isNotEmpty()
        .allSatisfy(
            later ->
                assertThat(later.after(refused)).isGreaterThanOrEqualTo(Duration.ofSeconds(3)));
    haproxy.awaitAnswer("more-" + code + ".example.com", "/", "web");
  }

  @Test
  void aThrottledEventDelaysNoEndpointOrRouteChange() {
    Ingress ingress;
    try (Rule throttled =
        rig.proxy.fail(request -> request.isFor("events"), Fault.plainText(429, "3"))) {
      ingress = cluster.apply(ingress("eventful").route("eventful.example.com", "/api", "api"));
      throttled.awaitHit();

      rig.addBackend(NAMESPACE, "api");
      haproxy.awaitAnswer("eventful.example.com", "/api", "api");
      rig.addEndpoint(new ObjectKey(NAMESPACE, "api"), "http", "moved");
      haproxy.awaitAnswer("eventful.example.com", "/api", "moved");
      cluster.awaitReady(ingress);
      assertThat(cluster.events(ingress)).isEmpty();
    }
    eventually(() -> assertThat(cluster.events(ingress)).hasSize(1));
  }

  @Test
  void aForbiddenWriteIsAConditionAndNoLoopAndEndsByItself() {
    int mark = rig.operator().log().size();
    Ingress ingress;
    try (Rule denied =
        rig.proxy.fail(
            request -> request.uri().contains("/ingresses/denied/status"),
            Fault.status(403, "Forbidden", null))) {
      ingress = cluster.apply(ingress("denied"));

      assertThat(cluster.awaitCondition(ingress, "Ready", "RequestForbidden").message())
          .contains("RBAC");
      // Its own status write wakes it once more, and so does the data plane's answer to that.
      steadily(Duration.ofSeconds(3), () -> assertThat(denied.hits()).hasSizeLessThan(6));
      assertThat(linesSince(mark)).singleElement().asString().contains("ERROR Ingress shop/denied");
    }
    cluster.awaitReady(ingress);
  }

  @Test
  void aWriteThatKeepsFailingIsNeverGivenUpAndHoldsUpNoOther() {
    Ingress ingress;
    try (Rule webhook =
        rig.proxy.fail(
            request -> request.uri().contains("/routetables/unlucky"),
            Fault.status(500, "InternalError", null))) {
      ingress = cluster.apply(ingress("unlucky"));
      eventually(
          () ->
              assertThat(cluster.events(ingress))
                  .singleElement()
                  .extracting("reason")
                  .isEqualTo("RequestFailing"));
      cluster.awaitReady(cluster.apply(ingress("lucky")));
      eventually(() -> assertThat(webhook.hits()).hasSizeGreaterThan(6));
    }
    cluster.awaitReady(ingress);
    assertThat(rig.operator().log("Ingress shop/unlucky")).hasSize(1);
  }

  @Test
  void aConflictIsReadAgainInSilence() {
    int mark = rig.operator().log().size();
    Rule conflict =
        rig.proxy.failOnce(
            request -> request.uri().contains("/ingresses/contended"),
            Fault.status(409, "Conflict", null));

    cluster.awaitReady(cluster.apply(ingress("contended")));

    assertThat(conflict.hits()).hasSize(1);
    assertThat(linesSince(mark)).isEmpty();
  }

  @Test
  void nothingIsWrittenBeforeEveryCacheHasSynced() {
    rig.operator().close();
    Supplier<List<Request>> writes = rig.proxy.recording(Request::isWrite);
    try (Rule slow =
        rig.proxy.fail(request -> request.isFor("ingresses"), Fault.plainText(429, "1"))) {
      PorticoProcess operator = rig.startOperator();
      eventually(() -> assertThat(slow.hits()).hasSizeGreaterThan(2));

      assertThat(writes.get()).isEmpty();
      assertThat(operator.probe("/readyz")).isEqualTo(503);
    }
    cluster.awaitReady(cluster.apply(ingress("synced")));
  }

  @Test
  void anOperatorThatLosesItsRightsSaysSoAndStaysAlive() {
    PorticoProcess operator = rig.operator().awaitReady();
    cluster
        .kubectl("", "-n", Cluster.SYSTEM, "delete", "rolebinding", "portico-operator")
        .orThrow();

    eventually(() -> assertThat(operator.probe("/readyz")).isEqualTo(503));
    assertThat(operator.log("ERROR Access to Lease")).hasSize(1);
    assertThat(operator.probe("/healthz")).isEqualTo(200);

    rig.controlPlane.install();
    operator.awaitReady();
    cluster.awaitReady(cluster.apply(ingress("restored")));
  }

  @Test
  void aWatchResumedAfterCompactionCatchesTheDeletionThatItMissed() {
    rig.addBackend(NAMESPACE, "doomed");
    Ingress ingress =
        cluster.apply(ingress("compacted").route("compacted.example.com", "/doomed", "doomed"));
    cluster.awaitReady(ingress);
    Supplier<List<Request>> lists =
        rig.proxy.recording(request -> request.isFor("services") && request.isList());

    try (Rule held =
        rig.proxy.fail(
            request -> request.isFor("services") && request.isWatch(), Fault.plainText(429, "1"))) {
      rig.proxy.cutWatches();
      held.awaitHit();
      cluster.delete(Manifests.service(NAMESPACE, "doomed"));
      rig.controlPlane.compact();
      assertThat(lists.get()).as("so far it only resumes").isEmpty();
    }

    cluster.awaitCondition(ingress, "Ready", "ServiceNotFound");
    assertThat(lists.get()).isNotEmpty();
    haproxy.awaitAnswer("compacted.example.com", "/doomed", "503");
  }

  @Test
  void aRefusedCopyOfAKeyPairHoldsBackNoRoute() {
    cluster.apply(TestCertificates.ec("quota.example.com").secret(NAMESPACE, "quota"));
    try (Rule quota =
        rig.proxy.fail(
            request -> request.isFor("secrets") && request.isWrite(),
            Fault.status(403, "Forbidden", null))) {
      Ingress ingress = cluster.apply(ingress("quota").tls("quota"));

      cluster.awaitCondition(ingress, "Ready", "RequestForbidden");
      haproxy.awaitAnswer("quota.example.com", "/", "web");
      assertThat(quota.hits()).isNotEmpty();
      cluster.deleteAndWait(ingress);
    }
  }
}

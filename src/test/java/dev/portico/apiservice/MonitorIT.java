package dev.portico.apiservice;

import static dev.portico.apiservice.ApiBackend.HEALTHY;
import static dev.portico.apiservice.Stage.CLUSTER;
import static dev.portico.apiservice.Stage.RIG;
import static dev.portico.apiservice.Stage.awaitReachable;
import static dev.portico.apiservice.Stage.awaitReason;
import static dev.portico.testing.Cluster.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import dev.portico.api.APIServiceMonitor;
import dev.portico.api.APIServiceMonitorStatus.FailingApi;
import dev.portico.api.APIServiceMonitorStatus.Orphaned;
import dev.portico.apiservice.plan.Api;
import dev.portico.apiservice.plan.ApiNames;
import dev.portico.apiservice.plan.Fallout;
import dev.portico.testing.Cluster;
import dev.portico.testing.FaultProxy;
import dev.portico.testing.FaultProxy.Request;
import dev.portico.testing.Manifests;
import dev.portico.testing.Processes;
import io.fabric8.kubernetes.api.model.APIService;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.ManagedFieldsEntry;
import io.fabric8.kubernetes.api.model.Namespace;
import io.fabric8.kubernetes.client.dsl.base.ResourceDefinitionContext;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A monitor's life, its status, and what it leaves alone. */
class MonitorIT {
  private static final List<String> ALL_THREE =
      List.of("Available", ApiNames.REACHABLE, ApiNames.CERTIFICATE_VALID);

  @Test
  void aSteadyMomentMakesNoWrite() {
    try (Stage stage = new Stage("moment")) {
      assertSteady(stage, Duration.ofSeconds(3));
    }
  }

  @Test
  @Tag("slow")
  void aSteadyMinuteMakesNoWrite() {
    try (Stage stage = new Stage("minute")) {
      assertSteady(stage, Duration.ofMinutes(1));
    }
  }

  private static void assertSteady(Stage stage, Duration duration) {
    ApiBackend backend = stage.backend("well", HEALTHY);
    APIService well = stage.api("well", backend.port());
    APIService down = stage.api("down", Processes.freePort(), Processes.freePort());
    awaitReason(well, "Available", "Passed");
    awaitReason(down, "Available", "FailedDiscoveryCheck");
    APIServiceMonitor monitor = stage.monitor("intervalSeconds: 1, timeoutSeconds: 60");
    awaitReachable(well, "Reachable");
    awaitReason(monitor, "APIsHealthy", "APIsFailing");
    eventually(() -> assertThat(Stage.events(down)).containsExactly("Warning ConnectionRefused"));

    Supplier<List<Request>> writes = recordWrites();
    int probes = backend.probes().size();
    Cluster.steadily(duration, () -> assertThat(writes.get()).isEmpty());
    eventually(() -> assertThat(backend.probes()).hasSizeGreaterThan(probes + 1));

    assertThat(writes.get()).isEmpty();
    assertThat(Stage.events(well)).isEmpty();
    for (APIService api : List.of(well, down)) {
      assertThat(Stage.conditionTypes(api)).isEqualTo(ALL_THREE);
      assertThat(CLUSTER.reread(api).getMetadata().getManagedFields())
          .filteredOn(Api::managesAvailable)
          .extracting(ManagedFieldsEntry::getManager)
          .containsExactly("kube-apiserver");
    }
  }

  @Test
  void aBackendThatDiesQuietlyIsFoundAndCountedAndItsMetricsGoWithItsApi() {
    try (Stage stage = new Stage("dying")) {
      ApiBackend backend = stage.backend("api", HEALTHY);
      APIService api = stage.api("api", backend.port());
      stage.monitor(
          "intervalSeconds: 1, timeoutSeconds: 60, failureThreshold: 1, successThreshold: 1");
      awaitReachable(api, "Reachable");
      ToDoubleFunction<String> metric =
          name -> RIG.operator().metric("portico_apiservice_" + name, "v1.api.dying.test");
      eventually(() -> assertThat(metric.applyAsDouble("available")).isOne());
      assertThat(metric.applyAsDouble("certificate_expiry_timestamp_seconds"))
          .isGreaterThan((double) Instant.now().plus(Duration.ofDays(364)).getEpochSecond());

      backend.become(ApiBackend.status(500));
      awaitReachable(api, "BadStatus");
      eventually(() -> assertThat(metric.applyAsDouble("reachable")).isZero());
      Optional<Instant> since = Stage.read(api).since(ApiNames.REACHABLE);
      backend.become(ApiBackend.body("{}"));
      awaitReachable(api, "BadDiscoveryDocument");
      assertThat(Stage.read(api).since(ApiNames.REACHABLE)).isEqualTo(since);
      backend.become(HEALTHY);
      eventually(
          () ->
              assertThat(Stage.events(api))
                  .containsExactlyInAnyOrder(
                      "Warning BadStatus", "Warning BadDiscoveryDocument", "Normal Reachable"));
      assertThat(
              RIG.operator().metric("portico_apiservice_transitions_total", "dying", "BadStatus"))
          .isOne();

      List<String> names =
          List.of(
              "available",
              "reachable",
              "transitions_total",
              "probe_duration_seconds_count",
              "probe_duration_seconds_bucket");
      names.forEach(name -> assertThat(metric.applyAsDouble(name)).isNotNegative());
      CLUSTER.delete(api);
      for (String name : names) {
        eventually(
            () ->
                assertThatThrownBy(() -> metric.applyAsDouble(name))
                    .hasMessageContaining("samples"));
      }
    }
  }

  @Test
  @Tag("slow")
  void theMetricsAndTheProbesGoWithTheLeaseAndComeBackWithIt() {
    try (Stage stage = new Stage("deposed")) {
      ApiBackend backend = stage.backend("api", HEALTHY);
      stage.api("api", backend.port());
      stage.monitor("intervalSeconds: 1, timeoutSeconds: 60");
      List<String> names = List.of("available", "reachable", "probe_duration_seconds_count");
      ToDoubleFunction<String> metric =
          name -> RIG.operator().metric("portico_apiservice_" + name, "v1.api.deposed.test");
      eventually(() -> assertThat(names).allMatch(name -> metric.applyAsDouble(name) > 0));

      try (var unused =
          RIG.proxy.fail(
              each -> each.isFor("leases"), FaultProxy.Fault.status(500, "InternalError", null))) {
        for (String name : names) {
          eventually(
              () ->
                  assertThatThrownBy(() -> metric.applyAsDouble(name))
                      .hasMessageContaining("samples"));
        }
        // One may have been under way.
        int most = backend.probes().size() + 1;
        Cluster.steadily(
            Duration.ofSeconds(3),
            () -> assertThat(backend.probes()).hasSizeLessThanOrEqualTo(most));
      }

      eventually(() -> assertThat(names).allMatch(name -> metric.applyAsDouble(name) > 0));
    }
  }

  @Test
  void theClientCertificateIsReloadedAndRefusedInPorticosOwnNamespace() {
    try (Stage stage = new Stage("client")) {
      ApiBackend backend = stage.backend("api", ApiBackend.admitting("known"));
      APIService api = stage.api("api", backend.port());
      String settings =
          "intervalSeconds: 3600, timeoutSeconds: 60, failureThreshold: 1, successThreshold: 1,"
              + " clientCertificate: {name: probe, namespace: %s}";
      CLUSTER.apply(Stage.CA.client("known", 30).secret(Cluster.SYSTEM, "probe"));
      APIServiceMonitor monitor = stage.monitor(settings.formatted(Cluster.SYSTEM));
      assertThat(awaitReason(monitor, "Ready", "SecretExposed").message())
          .contains("spec.clientCertificate", "HAProxy pods can read");
      awaitReachable(api, "Reachable");
      stage.monitor(settings.formatted("client"));
      awaitReason(monitor, "Ready", "SecretNotFound");
      assertThat(backend.probes()).isNotEmpty().allMatch(probe -> probe.client().isEmpty());

      CLUSTER.apply(Stage.CA.client("stranger", 30).secret("client", "probe"));
      awaitReachable(api, "ClientCertificateRejected");
      awaitReason(monitor, "Ready", "Ready");
      CLUSTER.apply(Stage.CA.client("known", 30).secret("client", "probe"));
      assertThat(awaitReachable(api, "Reachable").message()).contains("valid discovery document");
      CLUSTER.apply(Stage.CA.client("known", -1).secret("client", "probe"));
      awaitReason(monitor, "Ready", "InvalidClientCertificate");
    }
  }

  @Test
  void conditionsLastAsLongAsSomeMonitorSelectsTheApi() {
    try (Stage stage = new Stage("leaving")) {
      APIService named = stage.add(stage.draft("named"));
      APIService relabelled = stage.add(stage.draft("relabelled"));
      APIServiceMonitor general = stage.monitor("");
      APIServiceMonitor specific =
          stage.add(ApiObjects.monitor("specific", "names: [v1.named.leaving.test, v1.apps]"));
      awaitReachable(relabelled, "ServiceNotFound");
      eventually(
          () ->
              assertThat(Stage.status(general).governedElsewhere())
                  .isEqualTo(Map.of("v1.named.leaving.test", "specific")));
      eventually(() -> assertThat(Stage.status(specific).failingCount()).isOne());
      assertThat(Stage.status(specific).unmatchedNames()).containsExactly("v1.apps");

      CLUSTER.delete(specific);
      relabelled.getMetadata().setLabels(Map.of());
      CLUSTER.apply(relabelled);
      eventually(() -> assertThat(Stage.conditionTypes(relabelled)).containsExactly("Available"));
      eventually(() -> assertThat(Stage.status(general).governedElsewhere()).isEmpty());
      assertThat(Stage.conditionTypes(named)).isEqualTo(ALL_THREE);

      CLUSTER.delete(general);
      eventually(() -> assertThat(Stage.conditionTypes(named)).containsExactly("Available"));
      eventually(
          () ->
              assertThat(RIG.proxy.openWatches()).noneMatch(each -> each.isFor("endpointslices")));
    }
  }

  @Test
  @Tag("slow")
  void aRestartWritesNothingButRemovesTheConditionsOfAMonitorDeletedMeanwhile() {
    try (Stage kept = new Stage("kept");
        Stage dropped = new Stage("dropped")) {
      ApiBackend backend = kept.backend("api", HEALTHY);
      APIService partly = kept.api("api", backend.port(), Processes.freePort());
      APIService left = dropped.api("api", HEALTHY);
      APIServiceMonitor staying = kept.monitor("intervalSeconds: 1, timeoutSeconds: 60");
      APIServiceMonitor going = dropped.monitor("");
      awaitReachable(partly, "SomeEndpointsFailing");
      awaitReachable(left, "Reachable");
      awaitReason(staying, "APIsHealthy", "APIsFailing");
      eventually(() -> assertThat(Stage.events(partly)).isNotEmpty());

      RIG.operator().close();
      CLUSTER.deleteAndWait(going);
      Supplier<List<Request>> writes = recordWrites();
      int probes = backend.probes().size();
      RIG.startOperator();

      eventually(() -> assertThat(Stage.conditionTypes(left)).containsExactly("Available"));
      eventually(() -> assertThat(backend.probes()).hasSizeGreaterThan(probes + 3));
      assertThat(writes.get()).singleElement().matches(each -> each.uri().contains("dropped"));
    }
  }

  @Test
  void theStatusListsOrphansAndTheNamespacesThatTheyBlock() {
    try (Stage stage = new Stage("orphans")) {
      APIService lost = stage.add(stage.draft("lost"));
      APIService homeless = stage.draft("homeless");
      homeless.getSpec().getService().setNamespace("nowhere");
      stage.add(homeless);
      APIServiceMonitor monitor = stage.monitor("");
      Namespace doomed = doom("doomed");
      eventually(
          () ->
              assertThat(Stage.status(monitor).failing())
                  .extracting(
                      FailingApi::orphaned, each -> each.blockedNamespaces().contains("doomed"))
                  .containsExactly(
                      tuple(Orphaned.NAMESPACE_DELETED, true),
                      tuple(Orphaned.SERVICE_DELETED, true)));

      RIG.setStatus(
          doomed,
          "{conditions: [{type: %s, status: 'True', message: 'server APIs: %s: stale'}]}"
              .formatted(Fallout.DISCOVERY_FAILURE, new Api(lost).groupVersion()));
      eventually(
          () ->
              assertThat(Stage.status(monitor).failing())
                  .extracting(each -> each.blockedNamespaces().contains("doomed"))
                  .containsExactly(false, true));
    }
  }

  @Test
  @Tag("slow")
  void theRealNamespaceControllerBlamesTheApiThatPorticoDoes() {
    Process controller =
        Processes.start(
            Processes.LOGS.resolve("namespace-controller.log"),
            Map.of(),
            List.of(
                "kube-controller-manager",
                "--kubeconfig=" + CLUSTER.kubeconfig(),
                "--controllers=namespace",
                "--leader-elect=false",
                "--secure-port=0"));
    try (Stage stage = new Stage("blame")) {
      APIService api = stage.add(stage.draft("lost"));
      APIServiceMonitor monitor = stage.monitor("");
      awaitReachable(api, "ServiceNotFound");
      Namespace stuck = doom("stuck");
      eventually(
          () ->
              assertThat(CLUSTER.reread(stuck).getStatus().getConditions())
                  .anyMatch(each -> each.getMessage().contains("lost.blame.test/v1")));
      assertThat(Fallout.blockedNamespaces(Stage.read(api), List.of(CLUSTER.reread(stuck))))
          .containsExactly("stuck");
      eventually(
          () ->
              assertThat(Stage.status(monitor).failing().get(0).blockedNamespaces())
                  .contains("stuck"));

      CLUSTER.delete(api);
      eventually(() -> assertThat(CLUSTER.reread(stuck)).isNull());
    } finally {
      Processes.kill(controller);
    }
  }

  @Test
  @Tag("slow")
  void requestsThatAreForbiddenShowOnTheMonitorAndOnTheApi() {
    FaultProxy.Fault forbidden = FaultProxy.Fault.status(403, "Forbidden", null);
    try (Stage stage = new Stage("forbidden")) {
      APIService api = stage.api("unlisted", HEALTHY);
      APIServiceMonitor monitor;
      try (var slices = RIG.proxy.fail(each -> each.isFor("endpointslices"), forbidden)) {
        try (var writes =
            RIG.proxy.fail(each -> each.isFor("apiservices") && each.isWrite(), forbidden)) {
          monitor = stage.monitor("");
          awaitReason(monitor, "Ready", "RequestForbidden");
          writes.awaitHit();
        }
        stage.monitor("intervalSeconds: 20");
        assertThat(awaitReachable(api, "LookupFailed").status()).isEqualTo("Unknown");
        slices.awaitHit();
      }
      awaitReachable(api, "Reachable");
      awaitReason(monitor, "Ready", "Ready");
    }
  }

  @Test
  void theExampleAndAMonitorWithoutASpecSelectEveryRemoteApi() throws IOException {
    try (Stage stage = new Stage("example")) {
      stage.add(stage.draft("api"));
      String example = Files.readString(Path.of("examples/api-monitor.yaml"));
      for (String yaml : List.of(example, "metadata: {name: bare}")) {
        APIServiceMonitor monitor = stage.add(Manifests.parse(APIServiceMonitor.class, yaml));
        awaitReason(monitor, "APIsHealthy", "APIsFailing");
        assertThat(Stage.status(monitor).monitoredCount()).isOne();
      }
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "intervalSeconds: 0 | spec.intervalSeconds",
        "timeoutSeconds: 61 | spec.timeoutSeconds",
        "clientCertificate: {name: probe} | spec.clientCertificate.namespace",
        "selector: {matchExpressions: [{key: a, operator: Like}]} | operator",
        "selector: {matchExpressions: [{key: a, operator: In}]} | In and NotIn need values"
      })
  void aBadSpecIsRefused(String spec, String says) {
    String yaml =
        "apiVersion: portico.dev/v1alpha1\n"
            + "kind: APIServiceMonitor\n"
            + "metadata: {name: bad}\n"
            + "spec: {%s}";
    GenericKubernetesResource bad = Manifests.parse(GenericKubernetesResource.class, yaml, spec);
    assertThatThrownBy(
            () ->
                CLUSTER
                    .client()
                    .genericKubernetesResources(
                        ResourceDefinitionContext.fromResourceType(APIServiceMonitor.class))
                    .resource(bad)
                    .create())
        .hasMessageContaining(says);
  }

  @ParameterizedTest
  @CsvSource({
    "patch, status, yes",
    "create, '', no",
    "patch, '', no",
    "update, '', no",
    "delete, '', no"
  })
  void theOperatorMayWriteOnlyTheStatus(String verb, String subresource, String allowed) {
    String answer =
        CLUSTER.canI(
            "operator", verb, "apiservices.apiregistration.k8s.io", "--subresource=" + subresource);
    assertThat(answer).endsWith(allowed);
  }

  private static Supplier<List<Request>> recordWrites() {
    return RIG.proxy.recording(request -> request.isWrite() && !request.isFor("leases"));
  }

  private static Namespace doom(String name) {
    Namespace namespace = CLUSTER.client().namespaces().withName(CLUSTER.namespace(name)).get();
    CLUSTER.delete(namespace);
    return namespace;
  }
}

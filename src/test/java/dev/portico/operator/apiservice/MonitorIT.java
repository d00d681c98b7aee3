package dev.portico.operator.apiservice;

import static dev.portico.operator.apiservice.ApiBackend.HEALTHY;
import static dev.portico.operator.apiservice.ApiServiceRig.CLUSTER;
import static dev.portico.operator.apiservice.ApiServiceRig.RIG;
import static dev.portico.operator.apiservice.ApiServiceRig.awaitReachable;
import static dev.portico.operator.apiservice.ApiServiceRig.awaitReason;
import static dev.portico.testing.Cluster.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import dev.portico.api.APIServiceMonitor;
import dev.portico.api.APIServiceMonitorStatus.FailingApi;
import dev.portico.api.APIServiceMonitorStatus.Orphaned;
import dev.portico.operator.apiservice.diagnosis.AggregatedApi;
import dev.portico.operator.apiservice.diagnosis.ApiServiceNames;
import dev.portico.operator.apiservice.diagnosis.NamespaceImpact;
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
      List.of("Available", ApiServiceNames.REACHABLE, ApiServiceNames.CERTIFICATE_VALID);

  @Test
  void aSteadyMomentMakesNoWrite() {
    try (ApiServiceRig rig = new ApiServiceRig("moment")) {
      assertSteady(rig, Duration.ofSeconds(3));
    }
  }

  @Test
  @Tag("slow")
  void aSteadyMinuteMakesNoWrite() {
    try (ApiServiceRig rig = new ApiServiceRig("minute")) {
      assertSteady(rig, Duration.ofMinutes(1));
    }
  }

  private static void assertSteady(ApiServiceRig rig, Duration duration) {
    ApiBackend backend = rig.backend("well", HEALTHY);
    APIService well = rig.api("well", backend.port());
    APIService down = rig.api("down", Processes.freePort(), Processes.freePort());
    awaitReason(well, "Available", "Passed");
    awaitReason(down, "Available", "FailedDiscoveryCheck");
    APIServiceMonitor monitor = rig.monitor("intervalSeconds: 1, timeoutSeconds: 60");
    awaitReachable(well, "Reachable");
    awaitReason(monitor, "APIsHealthy", "APIsFailing");
    // The status can name a failing API one write before it lists that API's endpoints.
    eventually(
        () ->
            assertThat(ApiServiceRig.status(monitor).failing())
                .extracting(FailingApi::endpointCount)
                .containsExactly(2));
    eventually(
        () -> assertThat(ApiServiceRig.events(down)).containsExactly("Warning ConnectionRefused"));

    Supplier<List<Request>> writes = recordWrites();
    int probes = backend.probes().size();
    Cluster.steadily(duration, () -> assertThat(writes.get()).isEmpty());
    eventually(() -> assertThat(backend.probes()).hasSizeGreaterThan(probes + 1));

    assertThat(writes.get()).isEmpty();
    assertThat(ApiServiceRig.events(well)).isEmpty();
    for (APIService api : List.of(well, down)) {
      assertThat(ApiServiceRig.conditionTypes(api)).isEqualTo(ALL_THREE);
      assertThat(CLUSTER.reread(api).getMetadata().getManagedFields())
          .filteredOn(AggregatedApi::managesAvailable)
          .extracting(ManagedFieldsEntry::getManager)
          .containsExactly("kube-apiserver");
    }
  }

  @Test
  void aBackendThatDiesQuietlyIsFoundAndCountedAndItsMetricsGoWithItsApi() {
    try (ApiServiceRig rig = new ApiServiceRig("dying")) {
      ApiBackend backend = rig.backend("api", HEALTHY);
      APIService api = rig.api("api", backend.port());
      rig.monitor(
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
      Optional<Instant> since = ApiServiceRig.read(api).since(ApiServiceNames.REACHABLE);
      backend.become(ApiBackend.body("{}"));
      awaitReachable(api, "BadDiscoveryDocument");
      assertThat(ApiServiceRig.read(api).since(ApiServiceNames.REACHABLE)).isEqualTo(since);
      backend.become(HEALTHY);
      eventually(
          () ->
              assertThat(ApiServiceRig.events(api))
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
    try (ApiServiceRig rig = new ApiServiceRig("deposed")) {
      ApiBackend backend = rig.backend("api", HEALTHY);
      rig.api("api", backend.port());
      rig.monitor("intervalSeconds: 1, timeoutSeconds: 60");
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
    try (ApiServiceRig rig = new ApiServiceRig("client")) {
      ApiBackend backend = rig.backend("api", ApiBackend.admitting("known"));
      APIService api = rig.api("api", backend.port());
      String settings =
          "intervalSeconds: 3600, timeoutSeconds: 60, failureThreshold: 1, successThreshold: 1,"
              + " clientCertificate: {name: probe, namespace: %s}";
      CLUSTER.apply(ApiServiceRig.CA.client("known", 30).secret(Cluster.SYSTEM, "probe"));
      APIServiceMonitor monitor = rig.monitor(settings.formatted(Cluster.SYSTEM));
      assertThat(awaitReason(monitor, "Ready", "SecretExposed").message())
          .contains("spec.clientCertificate", "HAProxy pods can read");
      awaitReachable(api, "Reachable");
      rig.monitor(settings.formatted("client"));
      awaitReason(monitor, "Ready", "SecretNotFound");
      assertThat(backend.probes()).isNotEmpty().allMatch(probe -> probe.client().isEmpty());

      CLUSTER.apply(ApiServiceRig.CA.client("stranger", 30).secret("client", "probe"));
      awaitReachable(api, "ClientCertificateRejected");
      awaitReason(monitor, "Ready", "Ready");
      CLUSTER.apply(ApiServiceRig.CA.client("known", 30).secret("client", "probe"));
      assertThat(awaitReachable(api, "Reachable").message()).contains("valid discovery document");
      CLUSTER.apply(ApiServiceRig.CA.client("known", -1).secret("client", "probe"));
      awaitReason(monitor, "Ready", "InvalidClientCertificate");
    }
  }

  @Test
  void conditionsLastAsLongAsSomeMonitorSelectsTheApi() {
    try (ApiServiceRig rig = new ApiServiceRig("leaving")) {
      APIService named = rig.add(rig.draft("named"));
      APIService relabelled = rig.add(rig.draft("relabelled"));
      APIServiceMonitor general = rig.monitor("");
      APIServiceMonitor specific =
          rig.add(ApiObjects.monitor("specific", "names: [v1.named.leaving.test, v1.apps]"));
      awaitReachable(relabelled, "ServiceNotFound");
      eventually(
          () ->
              assertThat(ApiServiceRig.status(general).governedElsewhere())
                  .isEqualTo(Map.of("v1.named.leaving.test", "specific")));
      eventually(() -> assertThat(ApiServiceRig.status(specific).failingCount()).isOne());
      assertThat(ApiServiceRig.status(specific).unmatchedNames()).containsExactly("v1.apps");

      CLUSTER.delete(specific);
      relabelled.getMetadata().setLabels(Map.of());
      CLUSTER.apply(relabelled);
      eventually(
          () -> assertThat(ApiServiceRig.conditionTypes(relabelled)).containsExactly("Available"));
      eventually(() -> assertThat(ApiServiceRig.status(general).governedElsewhere()).isEmpty());
      assertThat(ApiServiceRig.conditionTypes(named)).isEqualTo(ALL_THREE);

      CLUSTER.delete(general);
      eventually(
          () -> assertThat(ApiServiceRig.conditionTypes(named)).containsExactly("Available"));
      eventually(
          () ->
              assertThat(RIG.proxy.openWatches())
                  .isNotEmpty()
                  .noneMatch(each -> each.isFor("endpointslices")));
    }
  }

  @Test
  @Tag("slow")
  void aRestartWritesNothingButRemovesTheConditionsOfAMonitorDeletedMeanwhile() {
    try (ApiServiceRig kept = new ApiServiceRig("kept");
        ApiServiceRig dropped = new ApiServiceRig("dropped")) {
      ApiBackend backend = kept.backend("api", HEALTHY);
      APIService partly = kept.api("api", backend.port(), Processes.freePort());
      APIService left = dropped.api("api", HEALTHY);
      APIServiceMonitor staying = kept.monitor("intervalSeconds: 1, timeoutSeconds: 60");
      APIServiceMonitor going = dropped.monitor("");
      awaitReachable(partly, "SomeEndpointsFailing");
      awaitReachable(left, "Reachable");
      awaitReason(staying, "APIsHealthy", "APIsFailing");
      eventually(() -> assertThat(ApiServiceRig.events(partly)).isNotEmpty());

      RIG.operator().close();
      CLUSTER.deleteAndWait(going);
      Supplier<List<Request>> writes = recordWrites();
      int probes = backend.probes().size();
      RIG.startOperator();

      eventually(() -> assertThat(ApiServiceRig.conditionTypes(left)).containsExactly("Available"));
      eventually(() -> assertThat(backend.probes()).hasSizeGreaterThan(probes + 3));
      assertThat(writes.get()).singleElement().matches(each -> each.uri().contains("dropped"));
    }
  }

  @Test
  void theStatusListsOrphansAndTheNamespacesThatTheyBlock() {
    try (ApiServiceRig rig = new ApiServiceRig("orphans")) {
      APIService lost = rig.add(rig.draft("lost"));
      APIService homeless = rig.draft("homeless");
      homeless.getSpec().getService().setNamespace("nowhere");
      rig.add(homeless);
      APIServiceMonitor monitor = rig.monitor("");
      Namespace doomed = doom("doomed");
      eventually(
          () ->
              assertThat(ApiServiceRig.status(monitor).failing())
                  .extracting(
                      FailingApi::orphaned, each -> each.blockedNamespaces().contains("doomed"))
                  .containsExactly(
                      tuple(Orphaned.NAMESPACE_DELETED, true),
                      tuple(Orphaned.SERVICE_DELETED, true)));

      RIG.setStatus(
          doomed,
          "{conditions: [{type: %s, status: 'True', message: 'server APIs: %s: stale'}]}"
              .formatted(
                  NamespaceImpact.DISCOVERY_FAILURE, new AggregatedApi(lost).groupVersion()));
      eventually(
          () ->
              assertThat(ApiServiceRig.status(monitor).failing())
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
    try (ApiServiceRig rig = new ApiServiceRig("blame")) {
      APIService api = rig.add(rig.draft("lost"));
      APIServiceMonitor monitor = rig.monitor("");
      awaitReachable(api, "ServiceNotFound");
      Namespace stuck = doom("stuck");
      eventually(
          () ->
              assertThat(CLUSTER.reread(stuck).getStatus().getConditions())
                  .anyMatch(each -> each.getMessage().contains("lost.blame.test/v1")));
      assertThat(
              NamespaceImpact.blockedNamespaces(
                  ApiServiceRig.read(api), List.of(CLUSTER.reread(stuck))))
          .containsExactly("stuck");
      eventually(
          () ->
              assertThat(ApiServiceRig.status(monitor).failing().get(0).blockedNamespaces())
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
    try (ApiServiceRig rig = new ApiServiceRig("forbidden")) {
      APIService api = rig.api("unlisted", HEALTHY);
      APIServiceMonitor monitor;
      try (var slices = RIG.proxy.fail(each -> each.isFor("endpointslices"), forbidden)) {
        try (var writes =
            RIG.proxy.fail(each -> each.isFor("apiservices") && each.isWrite(), forbidden)) {
          monitor = rig.monitor("");
          awaitReason(monitor, "Ready", "RequestForbidden");
          writes.awaitHit();
        }
        rig.monitor("intervalSeconds: 20");
        assertThat(awaitReachable(api, "LookupFailed").status()).isEqualTo("Unknown");
        slices.awaitHit();
      }
      awaitReachable(api, "Reachable");
      awaitReason(monitor, "Ready", "Ready");
    }
  }

  @Test
  void theExampleAndAMonitorWithoutASpecSelectEveryRemoteApi() throws IOException {
    try (ApiServiceRig rig = new ApiServiceRig("example")) {
      rig.add(rig.draft("api"));
      String example = Files.readString(Path.of("examples/api-monitor.yaml"));
      for (String yaml : List.of(example, "metadata: {name: bare}")) {
        APIServiceMonitor monitor = rig.add(Manifests.parse(APIServiceMonitor.class, yaml));
        awaitReason(monitor, "APIsHealthy", "APIsFailing");
        assertThat(ApiServiceRig.status(monitor).monitoredCount()).isOne();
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

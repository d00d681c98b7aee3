package dev.portico.apiservice;

import static dev.portico.apiservice.ApiBackend.HEALTHY;
import static dev.portico.apiservice.Stage.CLUSTER;
import static dev.portico.apiservice.Stage.RIG;
import static dev.portico.apiservice.Stage.awaitReason;
import static dev.portico.testing.Cluster.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.portico.api.APIServiceMonitor;
import dev.portico.api.ObjectKey;
import dev.portico.apiservice.plan.Api;
import dev.portico.apiservice.plan.ApiNames;
import dev.portico.apiservice.plan.Availability;
import dev.portico.apiservice.plan.Verdict;
import dev.portico.testing.FaultProxy;
import dev.portico.testing.Manifests;
import dev.portico.testing.Processes;
import io.fabric8.kubernetes.api.model.APIService;
import io.fabric8.kubernetes.api.model.discovery.v1.EndpointSlice;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import java.util.function.ToIntFunction;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/**
 * Portico's Available against the built-in controller's. That controller has no switch, so an
 * admission policy first keeps it from writing, and is then lifted.
 */
class DecisionTableIT {
  private static final String MUTED = "muted";

  @Test
  void porticoWritesWhatTheBuiltInControllerWouldAndStandsDownWhenThatAppears() {
    try (Stage stage = new Stage("table")) {
      muteBuiltInController(stage);
      Map<APIService, String> rows = new IdentityHashMap<>();
      rows(stage).forEach((name, reason) -> rows.put(stage.add(muted(stage.draft(name))), reason));
      APIServiceMonitor monitor = stage.monitor("manageAvailable: true, timeoutSeconds: 60");

      Map<String, Verdict> ours = new HashMap<>();
      rows.forEach(
          (api, reason) -> {
            ours.put(api.getMetadata().getName(), awaitReason(api, "Available", reason));
            assertThat(Stage.read(api).otherWriterOfAvailable()).isEmpty();
          });
      awaitReason(monitor, "AvailableManaged", "AvailableManaged");

      Supplier<List<FaultProxy.Request>> writes =
          RIG.proxy.recording(request -> request.uri().contains(ApiNames.AVAILABLE_MANAGER));
      for (APIService api : rows.keySet()) {
        api.getMetadata().getLabels().remove(MUTED);
        CLUSTER.apply(api);
      }
      for (APIService api : rows.keySet()) {
        Verdict our = ours.get(api.getMetadata().getName());
        eventually(
            () -> {
              Api now = Stage.read(api);
              Verdict theirs = now.verdict("Available").orElseThrow();
              assertThat(now.otherWriterOfAvailable()).contains("kube-apiserver");
              assertThat(List.of(theirs.status(), theirs.reason()))
                  .as("%s: %s", now.name(), theirs)
                  .containsExactly(our.status(), our.reason());
            });
      }
      assertThat(awaitReason(monitor, "AvailableManaged", "OtherWriter").message())
          .contains("written by kube-apiserver");
      CLUSTER.delete(ApiObjects.service(stage.key("well"), 443, ""));
      Stage.awaitReachable(stage.draft("well"), "ServiceNotFound");
      assertThat(writes.get()).isEmpty();
    }
  }

  @Test
  void aLocalApiIsAvailable() {
    Api local = new Api(CLUSTER.client().apiServices().withName("v1.apps").get());
    Verdict theirs = local.verdict("Available").orElseThrow();
    assertThat(Availability.of(local, () -> null, List.of()).orElseThrow())
        .extracting(Verdict::status, Verdict::reason)
        .containsExactly(theirs.status(), theirs.reason());
  }

  /** Stages a Service for each row, and gives the reason that it should lead to. */
  private static Map<String, String> rows(Stage stage) {
    ToIntFunction<String> healthy = name -> stage.backend(name, HEALTHY).port();
    stage.add(ApiObjects.service(stage.key("port"), 8443, ""));
    stage.service("sliceless", "");
    stage.service("unready", "");
    stage.add(ApiObjects.ready(ApiObjects.slice(stage.key("unready"), 0, 443), false));
    stage.service("renamed", "");
    EndpointSlice renamed = ApiObjects.slice(stage.key("renamed"), 0, 443);
    renamed.getPorts().get(0).setName("other");
    stage.add(renamed);
    stage.service("node-port", "type: NodePort");
    stage.add(ApiObjects.service(stage.key("balancer"), 8443, "type: LoadBalancer"));
    stage.service("refused", "", Processes.freePort());
    stage.service("error", "", stage.backend("error", ApiBackend.status(500)).port());
    stage.service("moved", "", stage.backend("moved", ApiBackend.status(302)).port());
    stage.service("well", "", healthy.applyAsInt("well"));
    stage.service("headless", "clusterIP: None", healthy.applyAsInt("headless"));
    stage.service("unstated", "");
    stage.add(
        ApiObjects.ready(
            ApiObjects.slice(stage.key("unstated"), 0, healthy.applyAsInt("unstated")), null));
    stage.service("partly", "", healthy.applyAsInt("partly"), Processes.freePort());
    stage.service("guarded", "", stage.backend("guarded", ApiBackend.admitting()).port());
    stage.service("page", "", stage.backend("page", ApiBackend.body("<html>")).port());
    stage.service("external", "type: ExternalName, externalName: " + ApiBackend.ADDRESS);

    Map<String, String> rows = new TreeMap<>();
    BiConsumer<String, String> expect =
        (reason, names) -> Stream.of(names.split(" ", -1)).forEach(name -> rows.put(name, reason));
    expect.accept("ServiceNotFound", "gone");
    expect.accept("ServicePortError", "port");
    expect.accept("EndpointsNotFound", "sliceless");
    expect.accept("MissingEndpoints", "unready renamed");
    expect.accept("FailedDiscoveryCheck", "node-port balancer refused error moved external");
    expect.accept("Passed", "well headless unstated partly guarded page");
    return rows;
  }

  private static APIService muted(APIService api) {
    api.getMetadata().getLabels().put(MUTED, "true");
    return api;
  }

  private static void muteBuiltInController(Stage stage) {
    Manifests.parseAll(
            """
            apiVersion: admissionregistration.k8s.io/v1
            kind: ValidatingAdmissionPolicy
            metadata: {name: muted}
            spec:
              matchConstraints:
                objectSelector: {matchLabels: {muted: "true"}}
                resourceRules:
                  - {apiGroups: [apiregistration.k8s.io], apiVersions: [v1], operations: [UPDATE], resources: [apiservices/status]}
              validations:
                - {expression: "request.userInfo.username.endsWith(':portico-operator')", message: muted}
            ---
            apiVersion: admissionregistration.k8s.io/v1
            kind: ValidatingAdmissionPolicyBinding
            metadata: {name: muted}
            spec: {policyName: muted, validationActions: [Deny]}
            """)
        .forEach(stage::add);
    APIService canary = stage.add(muted(ApiObjects.api(new ObjectKey("canary", "canary"), "")));
    eventually(
        () ->
            assertThatThrownBy(() -> RIG.setStatus(canary, "{conditions: []}"))
                .hasMessageContaining("denied request: muted"));
  }
}

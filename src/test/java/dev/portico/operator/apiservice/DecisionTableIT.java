package dev.portico.operator.apiservice;

import static dev.portico.operator.apiservice.ApiBackend.HEALTHY;
import static dev.portico.operator.apiservice.ApiServiceRig.CLUSTER;
import static dev.portico.operator.apiservice.ApiServiceRig.RIG;
import static dev.portico.operator.apiservice.ApiServiceRig.awaitReason;
import static dev.portico.testing.Cluster.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.portico.api.APIServiceMonitor;
import dev.portico.operator.apiservice.diagnosis.AggregatedApi;
import dev.portico.operator.apiservice.diagnosis.ApiServiceNames;
import dev.portico.operator.apiservice.diagnosis.AvailableCondition;
import dev.portico.operator.apiservice.diagnosis.ConditionValue;
import dev.portico.problem.ObjectKey;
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
    try (ApiServiceRig rig = new ApiServiceRig("table")) {
      muteBuiltInController(rig);
      Map<APIService, String> rows = new IdentityHashMap<>();
      rows(rig).forEach((name, reason) -> rows.put(rig.add(muted(rig.draft(name))), reason));
      APIServiceMonitor monitor = rig.monitor("manageAvailable: true, timeoutSeconds: 60");

      Map<String, ConditionValue> ours = new HashMap<>();
      rows.forEach(
          (api, reason) -> {
            ours.put(api.getMetadata().getName(), awaitReason(api, "Available", reason));
            assertThat(ApiServiceRig.read(api).otherWriterOfAvailable()).isEmpty();
          });
      awaitReason(monitor, "AvailableManaged", "AvailableManaged");

      Supplier<List<FaultProxy.Request>> writes =
          RIG.proxy.recording(request -> request.uri().contains(ApiServiceNames.AVAILABLE_MANAGER));
      for (APIService api : rows.keySet()) {
        api.getMetadata().getLabels().remove(MUTED);
        CLUSTER.apply(api);
      }
      for (APIService api : rows.keySet()) {
        ConditionValue our = ours.get(api.getMetadata().getName());
        eventually(
            () -> {
              AggregatedApi now = ApiServiceRig.read(api);
              ConditionValue theirs = now.conditionValue("Available").orElseThrow();
              assertThat(now.otherWriterOfAvailable()).contains("kube-apiserver");
              assertThat(List.of(theirs.status(), theirs.reason()))
                  .as("%s: %s", now.name(), theirs)
                  .containsExactly(our.status(), our.reason());
            });
      }
      assertThat(awaitReason(monitor, "AvailableManaged", "OtherWriter").message())
          .contains("written by kube-apiserver");
      CLUSTER.delete(ApiObjects.service(rig.key("well"), 443, ""));
      ApiServiceRig.awaitReachable(rig.draft("well"), "ServiceNotFound");
      assertThat(writes.get()).isEmpty();
    }
  }

  @Test
  void aLocalApiIsAvailable() {
    AggregatedApi local =
        new AggregatedApi(CLUSTER.client().apiServices().withName("v1.apps").get());
    ConditionValue theirs = local.conditionValue("Available").orElseThrow();
    assertThat(AvailableCondition.of(local, () -> null, List.of()).orElseThrow())
        .extracting(ConditionValue::status, ConditionValue::reason)
        .containsExactly(theirs.status(), theirs.reason());
  }

  /** Stages a Service for each row, and gives the reason that it should lead to. */
  private static Map<String, String> rows(ApiServiceRig rig) {
    ToIntFunction<String> healthy = name -> rig.backend(name, HEALTHY).port();
    rig.add(ApiObjects.service(rig.key("port"), 8443, ""));
    rig.service("sliceless", "");
    rig.service("unready", "");
    rig.add(ApiObjects.ready(ApiObjects.slice(rig.key("unready"), 0, 443), false));
    rig.service("renamed", "");
    EndpointSlice renamed = ApiObjects.slice(rig.key("renamed"), 0, 443);
    renamed.getPorts().get(0).setName("other");
    rig.add(renamed);
    rig.service("node-port", "type: NodePort");
    rig.add(ApiObjects.service(rig.key("balancer"), 8443, "type: LoadBalancer"));
    rig.service("refused", "", Processes.freePort());
    rig.service("error", "", rig.backend("error", ApiBackend.status(500)).port());
    rig.service("moved", "", rig.backend("moved", ApiBackend.status(302)).port());
    rig.service("well", "", healthy.applyAsInt("well"));
    rig.service("headless", "clusterIP: None", healthy.applyAsInt("headless"));
    rig.service("unstated", "");
    rig.add(
        ApiObjects.ready(
            ApiObjects.slice(rig.key("unstated"), 0, healthy.applyAsInt("unstated")), null));
    rig.service("partly", "", healthy.applyAsInt("partly"), Processes.freePort());
    rig.service("guarded", "", rig.backend("guarded", ApiBackend.admitting()).port());
    rig.service("page", "", rig.backend("page", ApiBackend.body("<html>")).port());
    rig.service("external", "type: ExternalName, externalName: " + ApiBackend.ADDRESS);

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

  private static void muteBuiltInController(ApiServiceRig rig) {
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
        .forEach(rig::add);
    APIService canary = rig.add(muted(ApiObjects.api(new ObjectKey("canary", "canary"), "")));
    eventually(
        () ->
            assertThatThrownBy(() -> RIG.setStatus(canary, "{conditions: []}"))
                .hasMessageContaining("denied request: muted"));
  }
}

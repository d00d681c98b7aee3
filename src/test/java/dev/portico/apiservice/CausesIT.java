package dev.portico.apiservice;

import static dev.portico.apiservice.ApiBackend.HANGING;
import static dev.portico.apiservice.ApiBackend.HEALTHY;
import static dev.portico.apiservice.Stage.CLUSTER;
import static dev.portico.apiservice.Stage.RIG;
import static dev.portico.apiservice.Stage.awaitReachable;
import static dev.portico.apiservice.Stage.awaitReason;
import static dev.portico.testing.Cluster.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.portico.api.APIServiceMonitor;
import dev.portico.api.APIServiceMonitorStatus;
import dev.portico.api.APIServiceMonitorStatus.EndpointVerdict;
import dev.portico.api.Names;
import dev.portico.apiservice.plan.ApiNames;
import dev.portico.apiservice.plan.Verdict;
import dev.portico.cli.InProcessCli;
import dev.portico.report.Finding;
import dev.portico.report.StatusReport;
import dev.portico.testing.Processes;
import dev.portico.testing.TestCertificates.Issued;
import io.fabric8.kubernetes.api.model.APIService;
import io.fabric8.kubernetes.api.model.discovery.v1.EndpointSlice;
import java.net.URLDecoder;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;
import org.junit.jupiter.api.Test;

/** What the conditions say, and how soon. */
class CausesIT {
  private record Case(APIService api, String type, String reason, String status, String says) {}

  @Test
  void eachCauseGetsItsOwnReason() {
    try (Stage stage = new Stage("causes")) {
      List<Case> cases = new ArrayList<>(connectionCases(stage));
      cases.addAll(certificateCases(stage));
      APIServiceMonitor monitor = stage.monitor("intervalSeconds: 10, timeoutSeconds: 3");

      for (Case each : cases) {
        Verdict verdict = awaitReason(each.api(), each.type(), each.reason());
        assertThat(verdict.status()).as(each.reason()).isEqualTo(each.status());
        assertThat(verdict.message()).contains(each.says());
      }
      List<String> failing =
          cases.stream()
              .filter(each -> each.status().equals("False"))
              .map(each -> each.api().getMetadata().getName() + " " + each.reason())
              .toList();
      eventually(
          () ->
              assertThat(Stage.status(monitor).failing())
                  .extracting(each -> each.name() + " " + each.reason())
                  .containsExactlyInAnyOrderElementsOf(failing));
      APIServiceMonitorStatus status = Stage.status(monitor);
      assertThat(status.failingCount()).isEqualTo(failing.size());
      assertThat(status.expiringSoon()).containsExactly("v1.soon.causes.test");
      assertThat(status.failure("v1.partly.causes.test").orElseThrow().endpoints())
          .extracting(EndpointVerdict::pod, EndpointVerdict::healthy, EndpointVerdict::reason)
          .containsExactly(
              tuple("partly-1", false, "ConnectionRefused"), tuple("partly-0", true, "Reachable"));
      awaitReason(monitor, "APIsHealthy", "APIsFailing");
      awaitReason(monitor, "Ready", "Ready");
      assertExplained(cases);
    }
  }

  /** portico explain names the same causes, and lists each endpoint. */
  private static void assertExplained(List<Case> cases) {
    Path admin = CLUSTER.kubeconfig();
    for (Case each : cases) {
      if (each.status().equals("False")) {
        String subject = "apiservice/" + each.api().getMetadata().getName();
        eventually(
            () ->
                assertThat(InProcessCli.cause(InProcessCli.explain(admin, subject)))
                    .endsWith(" " + each.reason()));
      }
    }
    assertThat(InProcessCli.against(admin, "explain apiservice/v1.partly.causes.test").out())
        .containsPattern("pod partly-1 \\S+: ConnectionRefused")
        .containsPattern("pod partly-0 \\S+: Reachable");
    assertThat(InProcessCli.against(admin, "explain apiservice/v1.gone.causes.test").out())
        .containsPattern("warning +blocking");
    assertThat(InProcessCli.against(admin, "status -o json").as(StatusReport.class).problems())
        .extracting(Finding::object, Finding::reason)
        .contains(
            tuple("APIService v1.ca.causes.test", "UnknownAuthority"),
            tuple("APIService v1.soon.causes.test", "CertificateExpiringSoon"));
  }

  private static List<Case> connectionCases(Stage stage) {
    stage.add(ApiObjects.service(stage.key("port"), 8443, ""));
    stage.add(ApiObjects.ready(ApiObjects.slice(stage.key("unready"), 0, 443), false));
    return List.of(
        failing(
            stage.api("cut", ApiBackend.toApiServer(request -> request.connection().close())),
            "UnreachableFromAPIServer",
            "answers Portico, but not the API server. Check the network"),
        failing(
            stage.api("proxy", ApiBackend.toApiServer(ApiBackend.status(401))),
            "APIServerRejected",
            "gives the API server HTTP 401"),
        failing(stage.add(stage.draft("gone")), "ServiceNotFound", "causes/gone does not exist"),
        failing(
            stage.add(stage.draft("port")), "PortNotFound", "no port 443; its ports are [8443]"),
        failing(stage.api("unready"), "NoReadyEndpoints", "none is ready"),
        failing(stage.api("refused", Processes.freePort()), "ConnectionRefused", "pod refused-0"),
        failing(stage.api("hung", HANGING), "TimedOut", "no whole answer within 3 s"),
        failing(
            stage.api("partly", stage.backend("partly", HEALTHY).port(), Processes.freePort()),
            "SomeEndpointsFailing",
            "1 of 2: pod partly-1 (192.0.2.3:"),
        failing(stage.api("status", ApiBackend.status(503)), "BadStatus", "HTTP 503"),
        failing(stage.api("page", ApiBackend.body("<html>")), "BadDiscoveryDocument", "not a JSON"),
        new Case(
            stage.api("guarded", ApiBackend.admitting()),
            ApiNames.REACHABLE,
            "Reachable",
            "True",
            "would take a client certificate"));
  }

  private static List<Case> certificateCases(Stage stage) {
    Issued foreign = Authority.root("stranger", Authority.YEAR).server("ca.causes.svc", 100);
    stage.service("skip", "", stage.backend(foreign, HEALTHY).port());
    stage.service("bundle", "", stage.backend("bundle", HEALTHY).port());
    String type = ApiNames.CERTIFICATE_VALID;
    BiFunction<String, Issued, APIService> serving =
        (name, certificate) -> stage.api(name, stage.backend(certificate, HEALTHY).port());
    return List.of(
        new Case(stage.api("well", HEALTHY), type, "CertificateValid", "True", "well.causes.svc"),
        new Case(serving.apply("ca", foreign), type, "UnknownAuthority", "False", "CN=stranger"),
        new Case(serving.apply("name", foreign), type, "WrongName", "False", "not for name.causes"),
        new Case(
            serving.apply("old", stage.certificate("old", -1)),
            type,
            "CertificateExpired",
            "False",
            "expired at"),
        new Case(
            serving.apply("soon", stage.certificate("soon", 3)),
            type,
            "CertificateExpiringSoon",
            "True",
            "expires at"),
        new Case(
            stage.add(ApiObjects.api(stage.key("bundle"), "caBundle: bm90IFBFTQ==")),
            type,
            "InvalidCABundle",
            "False",
            "no PEM certificate"),
        new Case(
            stage.add(ApiObjects.api(stage.key("skip"), "insecureSkipTLSVerify: true")),
            type,
            "VerificationSkipped",
            "Unknown",
            "any certificate"));
  }

  private static Case failing(APIService api, String reason, String says) {
    return new Case(api, ApiNames.REACHABLE, reason, "False", says);
  }

  /** With an hour between probes, only the watches can bring any of these changes. */
  @Test
  void changesOfEndpointsAndServicesShowWithoutWaitingForAProbe() {
    try (Stage stage = new Stage("events")) {
      int port = stage.backend("first", HEALTHY).port();
      APIService api = stage.api("first", port);
      stage.monitor("intervalSeconds: 3600, timeoutSeconds: 60");
      EndpointSlice slice = ApiObjects.slice(stage.key("first"), 0, port);
      for (int round = 0; round < 3; round++) {
        CLUSTER.apply(ApiObjects.ready(slice, true));
        awaitReachable(api, "Reachable");
        long start = System.nanoTime();
        CLUSTER.apply(ApiObjects.ready(slice, false));
        awaitReachable(api, "NoReadyEndpoints");
        System.out.printf(
            "A lost endpoint showed in %d ms%n", (System.nanoTime() - start) / 1_000_000);
      }

      api.getSpec().getService().setName("second");
      CLUSTER.apply(api);
      assertThat(awaitReachable(api, "ServiceNotFound").message()).contains("events/second");
      stage.service("second", "");
      awaitReachable(api, "NoReadyEndpoints");
      EndpointSlice moved = ApiObjects.slice(stage.key("second"), 0, port);
      CLUSTER.apply(moved);
      awaitReachable(api, "Reachable");
      awaitReason(api, ApiNames.CERTIFICATE_VALID, "WrongName");

      moved.getMetadata().getLabels().put(Names.SERVICE_NAME_LABEL, "third");
      CLUSTER.apply(moved);
      awaitReachable(api, "NoReadyEndpoints");
      eventually(
          () ->
              assertThat(RIG.proxy.openWatches())
                  .filteredOn(watch -> watch.isFor("endpointslices"))
                  .extracting(watch -> URLDecoder.decode(watch.uri(), UTF_8))
                  .singleElement()
                  .asString()
                  .contains("kubernetes.io/service-name in (second)"));
    }
  }

  @Test
  void fiftyHangingBackendsDoNotDelayTheVerdictOnAHealthyOne() {
    try (Stage stage = new Stage("hanging")) {
      ApiBackend healthy = stage.backend("healthy", HEALTHY);
      APIService api = stage.api("healthy", healthy.port());
      awaitReason(api, "Available", "Passed");
      ApiBackend hanging = stage.backend("hanging", HANGING);
      stage.service("hanging", "", hanging.port());
      List<APIService> stuck = new ArrayList<>();
      for (int number = 0; number < 50; number++) {
        APIService each = stage.draft("hanging-" + number);
        each.getSpec().getService().setName("hanging");
        stuck.add(stage.add(each));
      }
      String settings = "intervalSeconds: 3600, timeoutSeconds: 60, failureThreshold: 1";
      APIServiceMonitor monitor = stage.monitor(settings);
      eventually(() -> assertThat(hanging.probes()).hasSize(50));
      awaitReachable(api, "Reachable");

      long start = System.nanoTime();
      stage.add(
          ApiObjects.slice(stage.key("healthy"), 1, stage.backend("healthy", HEALTHY).port()));
      eventually(() -> assertThat(awaitReachable(api, "Reachable").message()).startsWith("All 2"));
      System.out.printf(
          "Beside 50 hanging probes, a verdict took %d ms%n",
          (System.nanoTime() - start) / 1_000_000);

      // Had any of them ended, its API would have a verdict.
      assertThat(stuck).noneMatch(each -> Stage.read(each).hasOwnConditions());
      awaitReason(monitor, "APIsHealthy", "NoVerdict");
    }
  }
}

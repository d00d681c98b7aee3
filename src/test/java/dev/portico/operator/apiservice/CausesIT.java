package dev.portico.operator.apiservice;

import static dev.portico.operator.apiservice.ApiBackend.HANGING;
import static dev.portico.operator.apiservice.ApiBackend.HEALTHY;
import static dev.portico.operator.apiservice.ApiServiceRig.CLUSTER;
import static dev.portico.operator.apiservice.ApiServiceRig.RIG;
import static dev.portico.operator.apiservice.ApiServiceRig.awaitReachable;
import static dev.portico.operator.apiservice.ApiServiceRig.awaitReason;
import static dev.portico.testing.Cluster.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.portico.api.APIServiceMonitor;
import dev.portico.api.APIServiceMonitorStatus;
import dev.portico.api.APIServiceMonitorStatus.EndpointVerdict;
import dev.portico.api.StoredNames;
import dev.portico.cli.InProcessCli;
import dev.portico.cli.report.Finding;
import dev.portico.cli.report.StatusReport;
import dev.portico.operator.apiservice.diagnosis.ApiServiceNames;
import dev.portico.operator.apiservice.diagnosis.ConditionValue;
import dev.portico.testing.OpenSslPair;
import dev.portico.testing.Processes;
import dev.portico.testing.TestCertificates.Issued;
import io.fabric8.kubernetes.api.model.APIService;
import io.fabric8.kubernetes.api.model.discovery.v1.EndpointSlice;
import java.io.IOException;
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
    try (ApiServiceRig rig = new ApiServiceRig("causes")) {
      List<Case> cases = new ArrayList<>(connectionCases(rig));
      cases.addAll(certificateCases(rig));
      APIServiceMonitor monitor = rig.monitor("intervalSeconds: 10, timeoutSeconds: 3");

      for (Case each : cases) {
        ConditionValue verdict = awaitReason(each.api(), each.type(), each.reason());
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
              assertThat(ApiServiceRig.status(monitor).failing())
                  .extracting(each -> each.name() + " " + each.reason())
                  .containsExactlyInAnyOrderElementsOf(failing));
      APIServiceMonitorStatus status = ApiServiceRig.status(monitor);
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

  @Test
  void aCertificateWithoutSubjectOrIssuerIsAsGoodAsAny() throws IOException {
    OpenSslPair pair = OpenSslPair.make("api.nameless.svc", OpenSslPair.NAMELESS);
    try (ApiServiceRig rig = new ApiServiceRig("nameless");
        OpenSslApiBackend backend = new OpenSslApiBackend(pair, "api.nameless.test/v1", "")) {
      rig.service("api", "", backend.port());
      APIService api = rig.add(ApiObjects.api(rig.key("api"), "caBundle: " + backend.bundle()));
      rig.monitor("intervalSeconds: 10");

      assertThat(awaitReason(api, ApiServiceNames.REACHABLE, "Reachable").status())
          .isEqualTo("True");
      awaitReason(api, ApiServiceNames.CERTIFICATE_VALID, "CertificateValid");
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

  private static List<Case> connectionCases(ApiServiceRig rig) {
    rig.add(ApiObjects.service(rig.key("port"), 8443, ""));
    rig.add(ApiObjects.ready(ApiObjects.slice(rig.key("unready"), 0, 443), false));
    return List.of(
        failing(
            rig.api("cut", ApiBackend.toApiServer(request -> request.connection().close())),
            "UnreachableFromAPIServer",
            "answers Portico, but not the API server. Check the network"),
        failing(
            rig.api("proxy", ApiBackend.toApiServer(ApiBackend.status(401))),
            "APIServerRejected",
            "gives the API server HTTP 401"),
        failing(rig.add(rig.draft("gone")), "ServiceNotFound", "causes/gone does not exist"),
        failing(rig.add(rig.draft("port")), "PortNotFound", "no port 443; its ports are [8443]"),
        failing(rig.api("unready"), "NoReadyEndpoints", "none is ready"),
        failing(rig.api("refused", Processes.freePort()), "ConnectionRefused", "pod refused-0"),
        failing(rig.api("hung", HANGING), "TimedOut", "no whole answer within 3 s"),
        failing(
            rig.api("partly", rig.backend("partly", HEALTHY).port(), Processes.freePort()),
            "SomeEndpointsFailing",
            "1 of 2: pod partly-1 (192.0.2.3:"),
        failing(rig.api("status", ApiBackend.status(503)), "BadStatus", "HTTP 503"),
        failing(rig.api("page", ApiBackend.body("<html>")), "BadDiscoveryDocument", "not a JSON"),
        new Case(
            rig.api("guarded", ApiBackend.admitting()),
            ApiServiceNames.REACHABLE,
            "Reachable",
            "True",
            "would take a client certificate"));
  }

  private static List<Case> certificateCases(ApiServiceRig rig) {
    Issued foreign =
        TestAuthority.root("stranger", TestAuthority.YEAR).server("ca.causes.svc", 100);
    rig.service("skip", "", rig.backend(foreign, HEALTHY).port());
    rig.service("bundle", "", rig.backend("bundle", HEALTHY).port());
    String type = ApiServiceNames.CERTIFICATE_VALID;
    BiFunction<String, Issued, APIService> serving =
        (name, certificate) -> rig.api(name, rig.backend(certificate, HEALTHY).port());
    return List.of(
        new Case(rig.api("well", HEALTHY), type, "CertificateValid", "True", "well.causes.svc"),
        new Case(serving.apply("ca", foreign), type, "UnknownAuthority", "False", "CN=stranger"),
        new Case(serving.apply("name", foreign), type, "WrongName", "False", "not for name.causes"),
        new Case(
            serving.apply("old", rig.certificate("old", -1)),
            type,
            "CertificateExpired",
            "False",
            "expired at"),
        new Case(
            serving.apply("soon", rig.certificate("soon", 3)),
            type,
            "CertificateExpiringSoon",
            "True",
            "expires at"),
        new Case(
            rig.add(ApiObjects.api(rig.key("bundle"), "caBundle: bm90IFBFTQ==")),
            type,
            "InvalidCABundle",
            "False",
            "no PEM certificate"),
        new Case(
            rig.add(ApiObjects.api(rig.key("skip"), "insecureSkipTLSVerify: true")),
            type,
            "VerificationSkipped",
            "Unknown",
            "any certificate"));
  }

  private static Case failing(APIService api, String reason, String says) {
    return new Case(api, ApiServiceNames.REACHABLE, reason, "False", says);
  }

  /** With an hour between probes, only the watches can bring any of these changes. */
  @Test
  void changesOfEndpointsAndServicesShowWithoutWaitingForAProbe() {
    try (ApiServiceRig rig = new ApiServiceRig("events")) {
      int port = rig.backend("first", HEALTHY).port();
      APIService api = rig.api("first", port);
      rig.monitor("intervalSeconds: 3600, timeoutSeconds: 60");
      EndpointSlice slice = ApiObjects.slice(rig.key("first"), 0, port);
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
      rig.service("second", "");
      awaitReachable(api, "NoReadyEndpoints");
      EndpointSlice moved = ApiObjects.slice(rig.key("second"), 0, port);
      CLUSTER.apply(moved);
      awaitReachable(api, "Reachable");
      awaitReason(api, ApiServiceNames.CERTIFICATE_VALID, "WrongName");

      moved.getMetadata().getLabels().put(StoredNames.SERVICE_NAME_LABEL, "third");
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
    try (ApiServiceRig rig = new ApiServiceRig("hanging")) {
      ApiBackend healthy = rig.backend("healthy", HEALTHY);
      APIService api = rig.api("healthy", healthy.port());
      awaitReason(api, "Available", "Passed");
      ApiBackend hanging = rig.backend("hanging", HANGING);
      rig.service("hanging", "", hanging.port());
      List<APIService> stuck = new ArrayList<>();
      for (int number = 0; number < 50; number++) {
        APIService each = rig.draft("hanging-" + number);
        each.getSpec().getService().setName("hanging");
        stuck.add(rig.add(each));
      }
      String settings = "intervalSeconds: 3600, timeoutSeconds: 60, failureThreshold: 1";
      APIServiceMonitor monitor = rig.monitor(settings);
      eventually(() -> assertThat(hanging.probes()).hasSize(50));
      awaitReachable(api, "Reachable");

      long start = System.nanoTime();
      rig.add(ApiObjects.slice(rig.key("healthy"), 1, rig.backend("healthy", HEALTHY).port()));
      eventually(() -> assertThat(awaitReachable(api, "Reachable").message()).startsWith("All 2"));
      System.out.printf(
          "Beside 50 hanging probes, a verdict took %d ms%n",
          (System.nanoTime() - start) / 1_000_000);

      // Had any of them ended, its API would have a verdict.
      assertThat(stuck).hasSize(50).noneMatch(each -> ApiServiceRig.read(each).hasOwnConditions());
      awaitReason(monitor, "APIsHealthy", "NoVerdict");
    }
  }
}

package dev.portico.operator.apiservice.diagnosis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.portico.api.APIServiceMonitor;
import dev.portico.operator.apiservice.ApiObjects;
import dev.portico.problem.ObjectKey;
import dev.portico.testing.Manifests;
import io.fabric8.kubernetes.api.model.APIServiceStatus;
import io.fabric8.kubernetes.api.model.Namespace;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.discovery.v1.EndpointSlice;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a real API server cannot stage, or only slowly. */
class ApiServiceDiagnosisTest {
  private static final ObjectKey KEY = new ObjectKey("shop", "api");
  private static final Instant NOW = Instant.now().truncatedTo(ChronoUnit.SECONDS);
  private static final CacheLookup<Service> SERVICE =
      new CacheLookup.Found<>(ApiObjects.service(KEY, 443, ""));

  private final AggregatedApi api =
      new AggregatedApi(ApiObjects.api(KEY, "insecureSkipTLSVerify: true"));

  @Test
  void whatCannotBeReadIsUnknown() {
    assertThat(
            Stream.of(
                    ApiServiceEndpoints.of(
                        api, new CacheLookup.Failed<>("no"), new CacheLookup.Missing<>()),
                    ApiServiceEndpoints.of(api, SERVICE, new CacheLookup.Failed<>("no")))
                .map(wiring -> AvailableCondition.of(api, () -> wiring, List.of()).orElseThrow()))
        .extracting(ConditionValue::status, ConditionValue::reason)
        .containsExactly(
            tuple("Unknown", "ServiceAccessError"), tuple("Unknown", "EndpointsAccessError"));
  }

  @Test
  void availableIsLeftAloneWhenNoProbeCanBeMade() {
    AggregatedApi broken = new AggregatedApi(ApiObjects.api(KEY, "caBundle: bm90IFBFTQ=="));
    assertThat(diagnose(broken, NOW, ApiServiceReason.REACHABLE).available()).isEmpty();
    assertThat(diagnose(api, NOW, ApiServiceReason.ADDRESS_NOT_PROBED).available()).isEmpty();
  }

  @Test
  void aClientCertificateOfPorticosThatIsRejectedDoesNotTakeTheApiDown() {
    ApiServiceDiagnosis diagnosis =
        diagnose(api, NOW, ApiServiceReason.CLIENT_CERTIFICATE_REJECTED);

    assertThat(diagnosis.reachable().fails()).isTrue();
    assertThat(diagnosis.available().orElseThrow().reason()).isEqualTo("Passed");
  }

  @Test
  void theCommonestFailureNamesTheCauseAndTheMessageStaysShort() {
    ApiServiceReason[] reasons = new ApiServiceReason[8];
    Arrays.fill(reasons, ApiServiceReason.TIMED_OUT);
    reasons[0] = ApiServiceReason.CONNECTION_REFUSED;
    ConditionValue verdict = diagnose(api, NOW, reasons).reachable();
    assertThat(verdict.reason()).isEqualTo("TimedOut");
    assertThat(verdict.message()).contains("pod api-4", "and 3 more").doesNotContain("pod api-5");
  }

  @Test
  void aPodIsProbedOnceInThePrimaryFamily() {
    EndpointSlice six = ApiObjects.slice(KEY, 0, 8443);
    six.setAddressType("IPv6");
    six.getEndpoints().get(0).setAddresses(List.of("2001:db8::1"));
    EndpointSlice four = ApiObjects.slice(KEY, 0, 8443);
    CacheLookup<List<EndpointSlice>> slices = new CacheLookup.Found<>(List.of(four, six, four));
    Service sixFirst = ApiObjects.service(KEY, 443, "clusterIP: '2001:db8:5::1'");
    assertThat(ApiServiceEndpoints.of(api, SERVICE, slices).targets())
        .extracting(ProbeTarget::address)
        .containsExactly("192.0.2.3:8443");
    assertThat(ApiServiceEndpoints.of(api, new CacheLookup.Found<>(sixFirst), slices).targets())
        .extracting(ProbeTarget::address)
        .containsExactly("[2001:db8::1]:8443");
  }

  @ParameterizedTest
  @CsvSource({
    // What is shown, and how many seconds after it and Available the probe began.
    "True, Reachable, 9, Reachable, true",
    "True, Reachable, 10, UnreachableFromAPIServer, false",
    "False, TimedOut, 100, Reachable, false",
    "False, UnreachableFromAPIServer, 0, UnreachableFromAPIServer, false"
  })
  void theNetworkIsBlamedOnlyOnceBothSidesHaveLookedAgain(
      String status, String shown, int seconds, String reason, boolean probesAgain) {
    ConditionValue theirs = new ConditionValue("False", "FailedDiscoveryCheck", "i/o timeout");
    api.object()
        .setStatus(
            new APIServiceStatus(
                List.of(
                    theirs.asCondition(ApiServiceNames.AVAILABLE, api, NOW),
                    new ConditionValue(status, shown, "")
                        .asCondition(ApiServiceNames.REACHABLE, api, NOW))));
    ApiServerReachability weighed =
        ApiServerReachability.of(
            api, diagnose(api, NOW.plusSeconds(seconds), ApiServiceReason.REACHABLE));
    assertThat(weighed.reachable().reason()).isEqualTo(reason);
    assertThat(weighed.probeAt().isPresent()).isEqualTo(probesAgain);
  }

  @ParameterizedTest
  @CsvSource({
    "'APIs: api.shop.test/v1: stale', 1",
    "'APIs: my.api.shop.test/v1: stale', 0",
    "'APIs: api.shop.test/v1beta1: stale', 0"
  })
  void aNamespaceIsBlockedOnlyByTheApiThatItNames(String message, int count) {
    Namespace namespace =
        Manifests.parse(
            Namespace.class,
            """
            metadata: {name: old, deletionTimestamp: '2026-01-01T00:00:00Z'}
            status: {conditions: [{type: %s, status: 'True', message: '%s'}]}
            """,
            NamespaceImpact.DISCOVERY_FAILURE,
            message);
    assertThat(NamespaceImpact.blockedNamespaces(api, List.of(namespace))).hasSize(count);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "selector: {} | older",
        "selector: {matchLabels: {stage: shop}} | newer",
        "selector: {matchExpressions: [{key: stage, operator: In, values: [shop]}]} | newer",
        "selector: {matchExpressions: [{key: stage, operator: NotIn, values: [shop]}]} | older",
        "selector: {matchExpressions: [{key: other, operator: NotIn, values: [shop]}]} | newer",
        "selector: {matchExpressions: [{key: other, operator: Exists}]} | older",
        "selector: {matchExpressions: [{key: other, operator: DoesNotExist}]} | newer",
        "names: [v1.api.shop.test] | newer",
        "names: [v1.api.shop.test], selector: {matchLabels: {stage: other}} | older"
      })
  void theNarrowestMonitorGovernsAndThenTheOldest(String spec, String governor) {
    APIServiceMonitor older = ApiObjects.monitor("older", "");
    older.getMetadata().setCreationTimestamp("2026-01-01T00:00:00Z");
    APIServiceMonitor newer = ApiObjects.monitor("newer", spec);
    newer.getMetadata().setCreationTimestamp("2026-01-02T00:00:00Z");
    assertThat(
            MonitorSelection.governingMonitor(List.of(newer, older), api)
                .orElseThrow()
                .getMetadata()
                .getName())
        .isEqualTo(governor);
  }

  private static ApiServiceDiagnosis diagnose(
      AggregatedApi api, Instant probedAt, ApiServiceReason... reasons) {
    List<EndpointSlice> slices =
        IntStream.range(0, reasons.length)
            .mapToObj(number -> ApiObjects.slice(KEY, number, 8000 + number))
            .toList();
    ApiServiceEndpoints wiring =
        ApiServiceEndpoints.of(api, SERVICE, new CacheLookup.Found<>(slices));
    Map<ProbeTarget, ProbeResult> readings = new HashMap<>();
    for (ProbeTarget each : wiring.targets()) {
      readings.put(
          each, new ProbeResult(reasons[each.port() - 8000], "did", 0, List.of(), probedAt));
    }
    return ApiServiceDiagnosis.of(
        api, wiring, readings, ServingCertificateCheck.of(api, List::of), Duration.ZERO, NOW);
  }
}

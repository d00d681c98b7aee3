package dev.portico.operator.apiservice.diagnosis;

import dev.portico.api.APIServiceMonitorStatus.EndpointVerdict;
import dev.portico.tls.ParsedCertificate;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * All that the probes say about one remote API.
 *
 * @param available what the aggregator's table gives
 */
public record ApiServiceDiagnosis(
    ApiServiceEndpoints service,
    List<ProbedEndpoint> endpoints,
    ConditionValue reachable,
    ConditionValue certificate,
    Optional<ConditionValue> available) {
  private static final int MAX_ENDPOINTS_NAMED = 5;

  /**
   * Leaves out the targets that have no result yet.
   *
   * @param results for at least one of the Service's targets, if it has any
   * @param warning how long before its expiry a certificate expires soon
   */
  public static ApiServiceDiagnosis of(
      AggregatedApi api,
      ApiServiceEndpoints service,
      Map<ProbeTarget, ProbeResult> results,
      ServingCertificateCheck trust,
      Duration warning,
      Instant now) {
    Map<List<ParsedCertificate>, ServingCertificateCheck.Result> judged = new HashMap<>();
    List<ProbedEndpoint> endpoints = new ArrayList<>();
    for (ProbeTarget target : service.targets()) {
      ProbeResult result = results.get(target);
      if (result != null) {
        Optional<ServingCertificateCheck.Result> checked =
            Optional.of(result.chain())
                .filter(chain -> !chain.isEmpty() && !api.skipsVerification())
                .map(chain -> judged.computeIfAbsent(chain, key -> trust.check(key, now, warning)));
        endpoints.add(new ProbedEndpoint(target, result, checked));
      }
    }
    return new ApiServiceDiagnosis(
        service,
        List.copyOf(endpoints),
        service instanceof ApiServiceEndpoints.Broken broken
            ? reachable(broken)
            : reachable(endpoints),
        certificate(api, endpoints),
        AvailableCondition.of(api, () -> service, endpoints));
  }

  public ApiServiceDiagnosis withReachable(ConditionValue other) {
    return new ApiServiceDiagnosis(service, endpoints, other, certificate, available);
  }

  /** Whether the two differ in nothing that a person is shown. */
  public boolean readsLike(ApiServiceDiagnosis other) {
    return reachable.equals(other.reachable)
        && certificate.equals(other.certificate)
        && verdicts().equals(other.verdicts());
  }

  /** When the first certificate that an endpoint depends on expires. */
  public Optional<Instant> expiry() {
    return endpoints.stream().flatMap(each -> each.expiry().stream()).min(Instant::compareTo);
  }

  private List<EndpointVerdict> verdicts() {
    return endpoints.stream().map(ProbedEndpoint::verdict).toList();
  }

  private static ConditionValue reachable(ApiServiceEndpoints.Broken broken) {
    ApiServiceReason reason =
        switch (broken.failedCheck()) {
          case NO_SERVICE -> ApiServiceReason.SERVICE_NOT_FOUND;
          case NO_PORT -> ApiServiceReason.PORT_NOT_FOUND;
          case NO_SLICES, NO_READY_ENDPOINT -> ApiServiceReason.NO_READY_ENDPOINTS;
          case SERVICE_UNREADABLE, SLICES_UNREADABLE -> ApiServiceReason.LOOKUP_FAILED;
        };
    return reason.because(broken.finding());
  }

  private static ConditionValue reachable(List<ProbedEndpoint> endpoints) {
    List<ProbedEndpoint> failing =
        endpoints.stream().filter(each -> !each.result().isGood()).toList();
    int count = endpoints.size();
    if (failing.isEmpty()) {
      boolean checked = endpoints.stream().allMatch(each -> each.result().status() / 100 == 2);
      return ApiServiceReason.REACHABLE.because(
          (count == 1 ? "The one endpoint answers" : "All " + count + " endpoints answer")
              + (checked
                  ? " with a valid discovery document"
                  : "; checking the discovery document would take a client certificate"));
    }
    String findings = list(failing, each -> each.result().finding());
    if (failing.size() < count) {
      return ApiServiceReason.SOME_ENDPOINTS_FAILING.because(
          "Failing endpoints, " + failing.size() + " of " + count + ": " + findings);
    }
    List<ApiServiceReason> reasons = failing.stream().map(each -> each.result().reason()).toList();
    ApiServiceReason commonest =
        Collections.max(
            EnumSet.copyOf(reasons),
            Comparator.comparingInt(reason -> Collections.frequency(reasons, reason)));
    return commonest.because("No endpoint passes the probe: " + findings);
  }

  private static ConditionValue certificate(AggregatedApi api, List<ProbedEndpoint> endpoints) {
    if (api.skipsVerification()) {
      return ApiServiceReason.VERIFICATION_SKIPPED.because(
          "With spec.insecureSkipTLSVerify, the API server accepts any certificate");
    }
    if (ServingCertificateCheck.hasUnreadableBundle(api)) {
      return ApiServiceReason.INVALID_CA_BUNDLE.because("spec.caBundle holds no PEM certificate");
    }
    // The reasons are declared with the gravest first.
    Optional<ApiServiceReason> worst =
        endpoints.stream()
            .flatMap(each -> each.certificate().stream())
            .map(ServingCertificateCheck.Result::reason)
            .filter(reason -> reason != ApiServiceReason.CERTIFICATE_VALID)
            .min(Comparator.naturalOrder());
    if (worst.isEmpty()) {
      return endpoints.stream().anyMatch(each -> each.certificate().isPresent())
          ? ApiServiceReason.CERTIFICATE_VALID.because(
              "Every certificate seen is trusted, and valid for " + api.serverName())
          : ApiServiceReason.NO_CERTIFICATE_SEEN.because("No endpoint got as far as showing one");
    }
    List<ProbedEndpoint> affected =
        endpoints.stream()
            .filter(
                each ->
                    each.certificate().map(ServingCertificateCheck.Result::reason).equals(worst))
            .toList();
    return worst
        .get()
        .because(
            "Affected endpoints, "
                + affected.size()
                + " of "
                + endpoints.size()
                + ": "
                + list(affected, each -> each.certificate().orElseThrow().finding()));
  }

  private static String list(
      List<ProbedEndpoint> endpoints, Function<ProbedEndpoint, String> finding) {
    int more = endpoints.size() - MAX_ENDPOINTS_NAMED;
    return endpoints.stream()
        .limit(MAX_ENDPOINTS_NAMED)
        .map(each -> each.target() + " " + finding.apply(each))
        .collect(Collectors.joining("; ", "", more > 0 ? "; and " + more + " more" : ""));
  }
}

package dev.portico.apiservice.plan;

import dev.portico.api.APIServiceMonitorStatus.EndpointVerdict;
import java.security.cert.X509Certificate;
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
public record Diagnosis(
    Wiring wiring,
    List<Examined> endpoints,
    Verdict reachable,
    Verdict certificate,
    Optional<Verdict> available) {
  private static final int MAX_ENDPOINTS_NAMED = 5;

  /**
   * Leaves out the destinations that have no reading yet.
   *
   * @param readings for at least one of the wiring's destinations, if it has any
   * @param warning how long before its expiry a certificate expires soon
   */
  public static Diagnosis of(
      Api api,
      Wiring wiring,
      Map<Destination, Reading> readings,
      Trust trust,
      Duration warning,
      Instant now) {
    Map<List<X509Certificate>, Trust.Judgement> judged = new HashMap<>();
    List<Examined> endpoints = new ArrayList<>();
    for (Destination destination : wiring.destinations()) {
      Reading reading = readings.get(destination);
      if (reading != null) {
        Optional<Trust.Judgement> judgement =
            Optional.of(reading.chain())
                .filter(chain -> !chain.isEmpty() && !api.skipsVerification())
                .map(chain -> judged.computeIfAbsent(chain, key -> trust.judge(key, now, warning)));
        endpoints.add(new Examined(destination, reading, judgement));
      }
    }
    return new Diagnosis(
        wiring,
        List.copyOf(endpoints),
        wiring instanceof Wiring.Broken broken ? reachable(broken) : reachable(endpoints),
        certificate(api, endpoints),
        Availability.of(api, () -> wiring, endpoints));
  }

  public Diagnosis withReachable(Verdict other) {
    return new Diagnosis(wiring, endpoints, other, certificate, available);
  }

  /** Whether the two differ in nothing that a person is shown. */
  public boolean readsLike(Diagnosis other) {
    return reachable.equals(other.reachable)
        && certificate.equals(other.certificate)
        && verdicts().equals(other.verdicts());
  }

  /** When the first certificate that an endpoint depends on expires. */
  public Optional<Instant> expiry() {
    return endpoints.stream().flatMap(each -> each.expiry().stream()).min(Instant::compareTo);
  }

  private List<EndpointVerdict> verdicts() {
    return endpoints.stream().map(Examined::verdict).toList();
  }

  private static Verdict reachable(Wiring.Broken broken) {
    ApiReason reason =
        switch (broken.gap()) {
          case NO_SERVICE -> ApiReason.SERVICE_NOT_FOUND;
          case NO_PORT -> ApiReason.PORT_NOT_FOUND;
          case NO_SLICES, NO_READY_ENDPOINT -> ApiReason.NO_READY_ENDPOINTS;
          case SERVICE_UNREADABLE, SLICES_UNREADABLE -> ApiReason.LOOKUP_FAILED;
        };
    return reason.because(broken.finding());
  }

  private static Verdict reachable(List<Examined> endpoints) {
    List<Examined> failing = endpoints.stream().filter(each -> !each.reading().isGood()).toList();
    int count = endpoints.size();
    if (failing.isEmpty()) {
      boolean checked = endpoints.stream().allMatch(each -> each.reading().status() / 100 == 2);
      return ApiReason.REACHABLE.because(
          (count == 1 ? "The one endpoint answers" : "All " + count + " endpoints answer")
              + (checked
                  ? " with a valid discovery document"
                  : "; checking the discovery document would take a client certificate"));
    }
    String findings = list(failing, each -> each.reading().finding());
    if (failing.size() < count) {
      return ApiReason.SOME_ENDPOINTS_FAILING.because(
          "Failing endpoints, " + failing.size() + " of " + count + ": " + findings);
    }
    List<ApiReason> reasons = failing.stream().map(each -> each.reading().reason()).toList();
    ApiReason commonest =
        Collections.max(
            EnumSet.copyOf(reasons),
            Comparator.comparingInt(reason -> Collections.frequency(reasons, reason)));
    return commonest.because("No endpoint passes the probe: " + findings);
  }

  private static Verdict certificate(Api api, List<Examined> endpoints) {
    if (api.skipsVerification()) {
      return ApiReason.VERIFICATION_SKIPPED.because(
          "With spec.insecureSkipTLSVerify, the API server accepts any certificate");
    }
    if (Trust.hasUnreadableBundle(api)) {
      return ApiReason.INVALID_CA_BUNDLE.because("spec.caBundle holds no PEM certificate");
    }
    // The reasons are declared with the gravest first.
    Optional<ApiReason> worst =
        endpoints.stream()
            .flatMap(each -> each.certificate().stream())
            .map(Trust.Judgement::reason)
            .filter(reason -> reason != ApiReason.CERTIFICATE_VALID)
            .min(Comparator.naturalOrder());
    if (worst.isEmpty()) {
      return endpoints.stream().anyMatch(each -> each.certificate().isPresent())
          ? ApiReason.CERTIFICATE_VALID.because(
              "Every certificate seen is trusted, and valid for " + api.serverName())
          : ApiReason.NO_CERTIFICATE_SEEN.because("No endpoint got as far as showing one");
    }
    List<Examined> affected =
        endpoints.stream()
            .filter(each -> each.certificate().map(Trust.Judgement::reason).equals(worst))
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

  private static String list(List<Examined> endpoints, Function<Examined, String> finding) {
    int more = endpoints.size() - MAX_ENDPOINTS_NAMED;
    return endpoints.stream()
        .limit(MAX_ENDPOINTS_NAMED)
        .map(each -> each.destination() + " " + finding.apply(each))
        .collect(Collectors.joining("; ", "", more > 0 ? "; and " + more + " more" : ""));
  }
}

package dev.portico.operator.apiservice.diagnosis;

import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/**
 * The aggregator's decision table for Available, with its reasons. The messages are Portico's own,
 * so that the built-in controller, if it runs, overwrites them and thereby shows itself.
 */
public final class AvailableCondition {
  static final String PROBE_FAILED = "FailedDiscoveryCheck";

  private AvailableCondition() {}

  /**
   * The first row that matches decides. Nothing is to be written if no probe could be made.
   *
   * @param service asked for only if the API is remote
   */
  public static Optional<ConditionValue> of(
      AggregatedApi api, Supplier<ApiServiceEndpoints> service, List<ProbedEndpoint> endpoints) {
    if (!api.isRemote()) {
      return Optional.of(
          new ConditionValue(ConditionValue.TRUE, "Local", "The API server serves it itself."));
    }
    ApiServiceEndpoints resolved = service.get();
    if (resolved instanceof ApiServiceEndpoints.Broken broken && broken.checked()) {
      return Optional.of(of(broken));
    }
    boolean unprobed =
        !endpoints.isEmpty()
            && endpoints.stream()
                .allMatch(each -> each.result().reason() == ApiServiceReason.ADDRESS_NOT_PROBED);
    if (ServingCertificateCheck.hasUnreadableBundle(api) || unprobed) {
      return Optional.empty();
    }
    if (endpoints.stream().anyMatch(ProbedEndpoint::wouldPassAggregator)) {
      return Optional.of(
          new ConditionValue(ConditionValue.TRUE, "Passed", "An endpoint passes Portico's probe."));
    }
    return Optional.of(
        new ConditionValue(
            ConditionValue.FALSE,
            PROBE_FAILED,
            "No endpoint passes Portico's probe; the other conditions say why."));
  }

  private static ConditionValue of(ApiServiceEndpoints.Broken broken) {
    String message = broken.finding() + ".";
    return switch (broken.failedCheck()) {
      case NO_SERVICE -> new ConditionValue(ConditionValue.FALSE, "ServiceNotFound", message);
      case SERVICE_UNREADABLE ->
          new ConditionValue(ConditionValue.UNKNOWN, "ServiceAccessError", message);
      case NO_PORT -> new ConditionValue(ConditionValue.FALSE, "ServicePortError", message);
      case SLICES_UNREADABLE ->
          new ConditionValue(ConditionValue.UNKNOWN, "EndpointsAccessError", message);
      case NO_SLICES -> new ConditionValue(ConditionValue.FALSE, "EndpointsNotFound", message);
      case NO_READY_ENDPOINT ->
          new ConditionValue(ConditionValue.FALSE, "MissingEndpoints", message);
    };
  }
}

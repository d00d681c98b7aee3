package dev.portico.apiservice.plan;

import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/**
 * The aggregator's decision table for Available, with its reasons. The messages are Portico's own,
 * so that the built-in controller, if it runs, overwrites them and thereby shows itself.
 */
public final class Availability {
  static final String PROBE_FAILED = "FailedDiscoveryCheck";

  private Availability() {}

  /**
   * The first row that matches decides. Nothing is to be written if no probe could be made.
   *
   * @param wiring asked for only if the API is remote
   */
  public static Optional<Verdict> of(Api api, Supplier<Wiring> wiring, List<Examined> endpoints) {
    if (!api.isRemote()) {
      return Optional.of(new Verdict(Verdict.TRUE, "Local", "The API server serves it itself."));
    }
    Wiring way = wiring.get();
    if (way instanceof Wiring.Broken broken && broken.checked()) {
      return Optional.of(of(broken));
    }
    boolean unprobed =
        !endpoints.isEmpty()
            && endpoints.stream()
                .allMatch(each -> each.reading().reason() == ApiReason.ADDRESS_NOT_PROBED);
    if (Trust.hasUnreadableBundle(api) || unprobed) {
      return Optional.empty();
    }
    if (endpoints.stream().anyMatch(Examined::wouldPassAggregator)) {
      return Optional.of(
          new Verdict(Verdict.TRUE, "Passed", "An endpoint passes Portico's probe."));
    }
    return Optional.of(
        new Verdict(
            Verdict.FALSE,
            PROBE_FAILED,
            "No endpoint passes Portico's probe; the other conditions say why."));
  }

  private static Verdict of(Wiring.Broken broken) {
    String message = broken.finding() + ".";
    return switch (broken.gap()) {
      case NO_SERVICE -> new Verdict(Verdict.FALSE, "ServiceNotFound", message);
      case SERVICE_UNREADABLE -> new Verdict(Verdict.UNKNOWN, "ServiceAccessError", message);
      case NO_PORT -> new Verdict(Verdict.FALSE, "ServicePortError", message);
      case SLICES_UNREADABLE -> new Verdict(Verdict.UNKNOWN, "EndpointsAccessError", message);
      case NO_SLICES -> new Verdict(Verdict.FALSE, "EndpointsNotFound", message);
      case NO_READY_ENDPOINT -> new Verdict(Verdict.FALSE, "MissingEndpoints", message);
    };
  }
}

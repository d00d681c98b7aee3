package dev.portico.ingress.translate;

import dev.portico.api.Field;
import dev.portico.api.Problem;
import dev.portico.api.Reason;
import dev.portico.api.RouteTableSpec.Options;
import dev.portico.api.RouteTableSpec.PlainHttp;
import dev.portico.routing.Waivers;
import java.util.List;
import java.util.Optional;

/** Takes out of an Ingress's settings what a cloud load balancer cannot honour, and says so. */
final class CloudOptions {

  private CloudOptions() {}

  static Settings narrow(Settings settings, Draft draft) {
    Options asked = settings.options();
    Optional<Problem> unenforced =
        asked.sourceRanges().isEmpty()
            ? Optional.empty()
            : Optional.of(
                Waivers.judge(
                    Reason.PROTECTION_NOT_ENFORCED,
                    Field.annotation(draft.ingress(), Settings.SOURCE_RANGES),
                    Settings.SOURCE_RANGES,
                    "the gcp provider cannot enforce it",
                    "Replace it with a Cloud Armor policy in a BackendConfig",
                    draft.rules()));
    unenforced.ifPresent(draft::report);
    if (asked.tunnelTimeoutMillis() != null) {
      draft.report(
          Reason.NO_EFFECT.at(
              Field.annotation(draft.ingress(), Settings.TUNNEL_TIMEOUT),
              "the cloud has one timeout for responses and WebSockets",
              "Use " + Settings.RESPONSE_TIMEOUT + ", or timeoutSec in a BackendConfig"));
    }
    return new Settings(
        new Options(
            asked.plainHttp(),
            List.of(),
            asked.responseTimeoutMillis(),
            null,
            asked.rewritePrefix(),
            asked.redirectCode()),
        settings
            .closedBy()
            .or(() -> unenforced.filter(problem -> problem.severity() == Problem.Severity.ERROR)));
  }

  /** The cloud has no default certificate, so without one a redirect would lead nowhere. */
  static Options withoutHttps(Options options, Draft draft) {
    if (options.plainHttp() != PlainHttp.REDIRECT) {
      return options;
    }
    draft.report(
        Reason.NO_EFFECT.at(
            draft.field("spec.tls"),
            "there is no certificate, so HTTP is served without the redirect",
            "Add one"));
    return options.with(PlainHttp.SERVE, options.redirectCode());
  }
}

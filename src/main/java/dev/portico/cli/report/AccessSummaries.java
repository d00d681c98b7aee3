package dev.portico.cli.report;

import dev.portico.cli.report.FilterSummary.Kind;
import dev.portico.routing.Filter;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The wording of the filters that keep some requests out. */
final class AccessSummaries {

  private AccessSummaries() {}

  /** Empty for any other filter. */
  static Optional<FilterSummary> of(Filter filter) {
    if (filter instanceof Filter.DeniedRanges denied) {
      return of(Kind.DENIED_RANGES, "denies " + Wording.join(denied.ranges().allow()));
    }
    if (filter instanceof Filter.BasicAuth auth) {
      return of(Kind.BASIC_AUTH, "asks for a password of Secret " + auth.secret());
    }
    if (filter instanceof Filter.ExternalAuth auth) {
      return of(
          Kind.EXTERNAL_AUTH,
          "asks "
              + ForwardingSummaries.describe(auth.request())
              + " who may enter"
              + auth.signIn().map(url -> ", and redirects a 401 to " + url).orElse(""));
    }
    if (filter instanceof Filter.SatisfyAny any) {
      return of(
          Kind.SATISFY_ANY,
          "one kind of authentication is enough"
              + any.ranges()
                  .map(ranges -> ", and none is needed from " + Wording.join(ranges.allow()))
                  .orElse(""));
    }
    if (filter instanceof Filter.ClientCertificate certificate) {
      return of(Kind.CLIENT_CERTIFICATE, describe(certificate));
    }
    if (filter instanceof Filter.RateLimit limit) {
      return of(Kind.RATE_LIMIT, describe(limit));
    }
    return filter instanceof Filter.BodyLimit limit
        ? of(Kind.BODY_LIMIT, "a body over " + size(limit.bytes()) + " gets 413")
        : Optional.empty();
  }

  private static Optional<FilterSummary> of(Kind kind, String summary) {
    return Optional.of(new FilterSummary(kind, summary));
  }

  private static String describe(Filter.ClientCertificate certificate) {
    String start =
        switch (certificate.verification()) {
          case REQUIRED -> "requires a client certificate";
          case OPTIONAL -> "verifies a client certificate if there is one";
          case UNVERIFIED -> "takes a client certificate of any issuer";
        };
    return start
        + certificate
            .subject()
            .map(subject -> "; its subject must match " + subject.text())
            .orElse("");
  }

  private static String describe(Filter.RateLimit limit) {
    Stream<String> rates =
        limit.rates().stream()
            .map(
                rate ->
                    Wording.count(rate.requests(), "request")
                        + " in "
                        + rate.seconds()
                        + "s with a burst of "
                        + rate.burst()
                        + " (then "
                        + limit.status()
                        + ")");
    Stream<String> connections =
        Stream.of(
                Wording.count(limit.connections(), "connection")
                    + " (then "
                    + limit.connectionsStatus()
                    + ")")
            .filter(unused -> limit.connections() > 0);
    return "limits each address to "
        + Stream.concat(rates, connections).collect(Collectors.joining(" and "))
        + limit.exempt().map(ranges -> ", except " + Wording.join(ranges.allow())).orElse("");
  }

  private static String size(long bytes) {
    if (bytes % (1 << 20) == 0) {
      return (bytes >> 20) + " MiB";
    }
    return bytes % 1024 == 0 ? (bytes >> 10) + " KiB" : Wording.count(bytes, "byte");
  }
}

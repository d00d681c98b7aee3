package dev.portico.cli.report;

import dev.portico.cli.report.FilterSummary.Kind;
import dev.portico.routing.CustomHeader;
import dev.portico.routing.Filter;
import dev.portico.routing.RouteTarget;
import dev.portico.routing.SideRequest;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The wording of the filters that choose a request's backend or pod, or call on another. */
final class ForwardingSummaries {

  private ForwardingSummaries() {}

  /** Empty for any other filter. */
  static Optional<FilterSummary> of(Filter filter) {
    if (filter instanceof Filter.Canary canary) {
      return of(Kind.CANARY, describe(canary));
    }
    if (filter instanceof Filter.Mirror mirror) {
      return of(
          Kind.MIRROR,
          "mirrors to " + describe(mirror.request()) + (mirror.body() ? "" : ", without the body"));
    }
    if (filter instanceof Filter.ErrorPages pages) {
      return of(Kind.ERROR_PAGES, describe(pages));
    }
    if (filter instanceof Filter.SessionCookie cookie) {
      return of(Kind.SESSION_COOKIE, "session cookie " + cookie.name() + cookie.attributes());
    }
    if (filter instanceof Filter.Hash hash) {
      return of(Kind.HASH, "hashes " + hash.key() + " in place of the client's address");
    }
    if (filter instanceof Filter.FastCgi fastCgi) {
      return of(
          Kind.FAST_CGI,
          "FastCGI with "
              + Wording.join(fastCgi.parameters().stream().map(CustomHeader::name).toList())
              + (fastCgi.index().isEmpty() ? "" : ", and the index " + fastCgi.index()));
    }
    return filter instanceof Filter.SuccessHeaders headers
        ? of(Kind.SUCCESS_HEADERS, "headers of 2xx and 3xx: " + headers.changes())
        : Optional.empty();
  }

  /** Its URL without the scheme, and where that leads unless it is by DNS. */
  static String describe(SideRequest request) {
    return request
        + request
            .target()
            .map(
                target ->
                    target instanceof RouteTarget.Endpoints endpoints
                        ? " (Service " + endpoints.service() + ")"
                        : "")
            .orElse(" (this load balancer)");
  }

  private static Optional<FilterSummary> of(Kind kind, String summary) {
    return Optional.of(new FilterSummary(kind, summary));
  }

  private static String describe(Filter.Canary canary) {
    RouteTarget target = canary.target().orElse(RouteTarget.UNAVAILABLE);
    if (target instanceof RouteTarget.Unavailable) {
      return "its canary has no usable Service, and gets nothing";
    }
    int weight = Math.min(canary.weight(), canary.total());
    List<String> ways =
        Stream.of(
                canary
                    .header()
                    .map(
                        name ->
                            "header "
                                + name
                                + canary
                                    .headerPattern()
                                    .map(pattern -> " ~ " + pattern.text())
                                    .orElse(" = always")),
                canary.cookie().map(name -> "cookie " + name + " = always"),
                Optional.of(BackendShare.percent(weight, canary.total()) + " by weight")
                    .filter(unused -> weight > 0))
            .flatMap(Optional::stream)
            .toList();
    return "canary "
        + RouteTarget.label(target)
        + " gets "
        + (ways.isEmpty() ? "nothing" : String.join(", or else ", ways));
  }

  private static String describe(Filter.ErrorPages pages) {
    List<String> when =
        Stream.of(
                Wording.join(pages.statuses()),
                pages.withoutEndpoints() ? "requests that find no endpoint" : "")
            .filter(each -> !each.isEmpty())
            .toList();
    return pages.request().target().map(RouteTarget::label).orElse(pages.request().toString())
        + " answers for "
        + String.join(", and for ", when);
  }
}

package dev.portico.cli.report;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.portico.routing.Filter;
import dev.portico.routing.Host;
import dev.portico.routing.PathRewrite;
import dev.portico.routing.RouteFilters;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * One filter of a route, whatever the request.
 *
 * @param kind its name in a RouteTable
 */
public record FilterSummary(Kind kind, String summary) {
  /** In the order in which they act. */
  public enum Kind {
    @JsonProperty("sourceRanges")
    SOURCE_RANGES,
    @JsonProperty("requireHttps")
    REQUIRE_HTTPS,
    @JsonProperty("hsts")
    HSTS,
    @JsonProperty("timeouts")
    TIMEOUTS,
    @JsonProperty("cors")
    CORS,
    @JsonProperty("redirect")
    REDIRECT,
    @JsonProperty("fixedResponse")
    FIXED_RESPONSE,
    @JsonProperty("rewrite")
    REWRITE,
    @JsonProperty("requestHeaders")
    REQUEST_HEADERS,
    @JsonProperty("responseHeaders")
    RESPONSE_HEADERS
  }

  public static List<FilterSummary> of(RouteFilters filters) {
    return filters.all().stream()
        .map(FilterSummary::of)
        .sorted(Comparator.comparing(FilterSummary::kind))
        .toList();
  }

  public static FilterSummary of(Filter filter) {
    if (filter instanceof Filter.SourceRanges ranges) {
      return new FilterSummary(Kind.SOURCE_RANGES, "admits only " + Wording.join(ranges.allow()));
    }
    if (filter instanceof Filter.RequireHttps https) {
      return new FilterSummary(
          Kind.REQUIRE_HTTPS, "plain HTTP gets " + https.redirectCode().orElse(403));
    }
    if (filter instanceof Filter.Hsts hsts) {
      return new FilterSummary(Kind.HSTS, "HSTS " + hsts.header());
    }
    if (filter instanceof Filter.Timeouts timeouts) {
      return new FilterSummary(Kind.TIMEOUTS, describe(timeouts));
    }
    if (filter instanceof Filter.Cors cors) {
      return new FilterSummary(Kind.CORS, "CORS for " + Wording.join(cors.origins()));
    }
    if (filter instanceof Filter.Redirect redirect) {
      return new FilterSummary(Kind.REDIRECT, "redirect to " + target(redirect));
    }
    if (filter instanceof Filter.FixedResponse) {
      return new FilterSummary(Kind.FIXED_RESPONSE, "fixed response");
    }
    if (filter instanceof Filter.Rewrite rewrite) {
      return new FilterSummary(Kind.REWRITE, "rewrite to " + rewrite.path());
    }
    return filter instanceof Filter.RequestHeaders headers
        ? new FilterSummary(Kind.REQUEST_HEADERS, "request headers: " + headers.changes())
        : new FilterSummary(
            Kind.RESPONSE_HEADERS,
            "response headers: " + ((Filter.ResponseHeaders) filter).changes());
  }

  /** Whether it answers in place of a backend. */
  public boolean answers() {
    return kind == Kind.REDIRECT || kind == Kind.FIXED_RESPONSE;
  }

  private static String describe(Filter.Timeouts timeouts) {
    return Stream.of(
            timeouts.response().map(time -> "response timeout " + describe(time)),
            timeouts.tunnel().map(time -> "tunnel timeout " + describe(time)))
        .flatMap(Optional::stream)
        .collect(Collectors.joining(", "));
  }

  private static String describe(Duration time) {
    return time.toMillisPart() == 0 ? time.toSeconds() + "s" : time.toMillis() + "ms";
  }

  /** What stays the request's own is left out, or stands in braces. */
  private static String target(Filter.Redirect redirect) {
    boolean samePlace =
        redirect.scheme().isEmpty() && redirect.host().isEmpty() && redirect.port().isEmpty();
    String start =
        redirect.scheme().orElse("{scheme}")
            + "://"
            + redirect.host().map(Host::name).orElse("{host}")
            + redirect.port().map(port -> ":" + port).orElse("");
    String path =
        redirect
            .path()
            .map(
                change ->
                    change instanceof PathRewrite.Prefix prefix
                        ? prefix.replacement().stem() + "{rest}"
                        : change.toString())
            .orElse("{path}");
    return (samePlace ? "" : start) + path + redirect.suffix().orElse("");
  }
}

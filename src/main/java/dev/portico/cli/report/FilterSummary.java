package dev.portico.cli.report;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.portico.routing.Filter;
import dev.portico.routing.HeaderChanges;
import dev.portico.routing.Host;
import dev.portico.routing.PathRewrite;
import dev.portico.routing.RequestStep;
import dev.portico.routing.RouteFilters;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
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
    @JsonProperty("clientCertificate")
    CLIENT_CERTIFICATE,
    @JsonProperty("steps")
    STEPS,
    @JsonProperty("sourceRanges")
    SOURCE_RANGES,
    @JsonProperty("requireHttps")
    REQUIRE_HTTPS,
    @JsonProperty("deniedRanges")
    DENIED_RANGES,
    @JsonProperty("rateLimit")
    RATE_LIMIT,
    @JsonProperty("hsts")
    HSTS,
    @JsonProperty("timeouts")
    TIMEOUTS,
    @JsonProperty("cors")
    CORS,
    @JsonProperty("satisfyAny")
    SATISFY_ANY,
    @JsonProperty("basicAuth")
    BASIC_AUTH,
    @JsonProperty("externalAuth")
    EXTERNAL_AUTH,
    @JsonProperty("redirect")
    REDIRECT,
    @JsonProperty("fixedResponse")
    FIXED_RESPONSE,
    @JsonProperty("bodyLimit")
    BODY_LIMIT,
    @JsonProperty("canary")
    CANARY,
    @JsonProperty("mirror")
    MIRROR,
    @JsonProperty("sessionCookie")
    SESSION_COOKIE,
    @JsonProperty("hash")
    HASH,
    @JsonProperty("rewrite")
    REWRITE,
    @JsonProperty("fastCgi")
    FAST_CGI,
    @JsonProperty("requestHeaders")
    REQUEST_HEADERS,
    @JsonProperty("errorPages")
    ERROR_PAGES,
    @JsonProperty("responseHeaders")
    RESPONSE_HEADERS,
    @JsonProperty("successHeaders")
    SUCCESS_HEADERS
  }

  private static final String IF = "if ";

  /** What still acts where a step answers every request. */
  private static final Set<Kind> BESIDE_STEPS =
      Set.of(
          Kind.CLIENT_CERTIFICATE,
          Kind.STEPS,
          Kind.HSTS,
          Kind.CORS,
          Kind.RESPONSE_HEADERS,
          Kind.SUCCESS_HEADERS);

  /** Each step has a summary of its own. */
  public static List<FilterSummary> of(RouteFilters filters) {
    boolean answered = filters.stepForAll().isPresent();
    return filters.all().stream()
        .flatMap(
            filter ->
                filter instanceof Filter.Steps steps ? of(steps.steps()) : Stream.of(of(filter)))
        .filter(each -> !answered || BESIDE_STEPS.contains(each.kind))
        .sorted(Comparator.comparing(FilterSummary::kind))
        .toList();
  }

  /** For any filter but steps. */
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
    if (filter instanceof Filter.RequestHeaders headers) {
      return new FilterSummary(Kind.REQUEST_HEADERS, "request headers: " + headers.changes());
    }
    if (filter instanceof Filter.ResponseHeaders headers) {
      return new FilterSummary(Kind.RESPONSE_HEADERS, "response headers: " + headers.changes());
    }
    return AccessSummaries.of(filter).or(() -> ForwardingSummaries.of(filter)).orElseThrow();
  }

  /** Whether it answers every request in place of a backend. */
  public boolean answers() {
    return kind == Kind.REDIRECT
        || kind == Kind.FIXED_RESPONSE
        || (kind == Kind.STEPS && !summary.startsWith(IF));
  }

  /** With its checks, as in "if {method} matches TRACE, 405 fixed response". */
  public static String conditional(RequestStep step) {
    return IF
        + (step.when().isEmpty() ? "no step has acted" : checksOf(step))
        + ", "
        + step.status().map(status -> status + " ").orElse("")
        + action(step);
  }

  public static String checksOf(RequestStep step) {
    return step.when().stream()
        .map(
            check ->
                check.value()
                    + (check.negate() ? " does not match " : " matches ")
                    + check.pattern().text())
        .collect(Collectors.joining(" and "));
  }

  /** Those after one that takes every request never act. */
  private static Stream<FilterSummary> of(List<RequestStep> steps) {
    List<String> lines = new ArrayList<>();
    boolean rewrites = false;
    for (RequestStep step : steps) {
      if (step.changesOnlyHeaders()) {
        lines.add(conditional(step));
        continue;
      }
      rewrites |= step.status().isEmpty();
      lines.add(step.when().isEmpty() && !rewrites ? action(step) : conditional(step));
      if (step.when().isEmpty()) {
        break;
      }
    }
    return lines.stream().map(line -> new FilterSummary(Kind.STEPS, line));
  }

  private static String action(RequestStep step) {
    if (step.changesOnlyHeaders()) {
      return step.successHeaders().equals(HeaderChanges.NONE)
          ? "response headers: " + step.responseHeaders()
          : "headers of 2xx and 3xx: " + step.successHeaders();
    }
    if (step.status().isEmpty() || step.redirects()) {
      return (step.redirects() ? "redirect to " : "rewrite to ") + step.text();
    }
    return step.status().get() == RequestStep.CLOSE ? "connection closed" : "fixed response";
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

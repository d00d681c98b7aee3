package dev.portico.api;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.portico.api.AccessFilters.BasicAuth;
import dev.portico.api.AccessFilters.BodyLimit;
import dev.portico.api.AccessFilters.ClientCertificate;
import dev.portico.api.AccessFilters.DeniedRanges;
import dev.portico.api.AccessFilters.ExternalAuth;
import dev.portico.api.AccessFilters.RateLimit;
import dev.portico.api.AccessFilters.SatisfyAny;
import dev.portico.api.ForwardingFilters.Canary;
import dev.portico.api.ForwardingFilters.ErrorPages;
import dev.portico.api.ForwardingFilters.FastCgi;
import dev.portico.api.ForwardingFilters.Hash;
import dev.portico.api.ForwardingFilters.Mirror;
import dev.portico.api.ForwardingFilters.SessionCookie;
import dev.portico.api.ForwardingFilters.Steps;
import dev.portico.problem.ApiType;
import io.fabric8.generator.annotation.Max;
import io.fabric8.generator.annotation.Min;
import io.fabric8.generator.annotation.Required;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One thing that happens to a rule's requests. It has exactly one member, so a reader that finds
 * none has met a newer kind, and closes the rule. For that reason, a new way to restrict requests
 * must be a new member, and not a new field of an old one.
 */
@ApiType
public record RouteFilter(
    @JsonPropertyDescription("Clients from elsewhere get 403.") @Nullable SourceRanges sourceRanges,
    @JsonPropertyDescription("Redirects or refuses requests without TLS.")
        @Nullable RequireHttps requireHttps,
    @JsonPropertyDescription("Sets Strict-Transport-Security on responses over TLS.")
        @Nullable Hsts hsts,
    @JsonPropertyDescription("How long a backend or a WebSocket may stay silent.")
        @Nullable Timeouts timeouts,
    @JsonPropertyDescription("Answers preflights, and marks responses for browsers.")
        @Nullable Cors cors,
    @JsonPropertyDescription("Answers with a redirect.") @Nullable Redirect redirect,
    @JsonPropertyDescription("Answers without a backend.") @Nullable FixedResponse fixedResponse,
    @JsonPropertyDescription("Changes the path that the backend gets.")
        @Nullable PathChange rewrite,
    @JsonPropertyDescription("Changes the request's headers.")
        @Nullable HeaderChanges requestHeaders,
    @JsonPropertyDescription("Changes the response's headers.")
        @Nullable HeaderChanges responseHeaders,
    @JsonPropertyDescription("Changes the headers of a response with a status of 2xx or 3xx.")
        @Nullable HeaderChanges successHeaders,
    @JsonPropertyDescription("Clients from there get 403.") @Nullable DeniedRanges deniedRanges,
    @JsonPropertyDescription("Asks for a password.") @Nullable BasicAuth basicAuth,
    @JsonPropertyDescription("Asks a service about each request.")
        @Nullable ExternalAuth externalAuth,
    @JsonPropertyDescription("One of the passwords, the service or these ranges is enough.")
        @Nullable SatisfyAny satisfyAny,
    @JsonPropertyDescription("Asks for a certificate. Only in a host policy.")
        @Nullable ClientCertificate clientCertificate,
    @JsonPropertyDescription("Limits each client's address, in each pod.")
        @Nullable RateLimit rateLimit,
    @JsonPropertyDescription("A request with a larger body gets 413.")
        @Nullable BodyLimit bodyLimit,
    @JsonPropertyDescription("Answers or rewrites some requests, before any access control.")
        @Nullable Steps steps,
    @JsonPropertyDescription(
            "The rule takes some requests of another table's rule for the same paths, and none of"
                + " its own.")
        @Nullable Canary canary,
    @JsonPropertyDescription("Sends a copy of each request elsewhere.") @Nullable Mirror mirror,
    @JsonPropertyDescription("Replaces error responses.") @Nullable ErrorPages errorPages,
    @JsonPropertyDescription("The cookie for backends with that affinity.")
        @Nullable SessionCookie sessionCookie,
    @JsonPropertyDescription(
            "What backends with the affinity ClientIP go by in place of the address.")
        @Nullable Hash hash,
    @JsonPropertyDescription("For backends that speak FastCGI.") @Nullable FastCgi fastCgi) {

  /** Takes a value of any member's type but {@link HeaderChanges}, which several members have. */
  public static RouteFilter of(Record value) {
    return holding(value, null, null, null);
  }

  public static RouteFilter requestHeaders(HeaderChanges value) {
    return holding(value, value, null, null);
  }

  public static RouteFilter responseHeaders(HeaderChanges value) {
    return holding(value, null, value, null);
  }

  public static RouteFilter successHeaders(HeaderChanges value) {
    return holding(value, null, null, value);
  }

  /** Whether it is meant to keep some requests from a backend. */
  public boolean protects() {
    return authenticates()
        || sourceRanges != null
        || deniedRanges != null
        || (fixedResponse != null && fixedResponse.status() >= 400)
        || (steps != null
            && steps.steps().stream()
                .anyMatch(step -> requireNonNullElse(step.status(), 0) >= 400));
  }

  /** Whether it needs more of a client than its address, which TLS that passes through hides. */
  public boolean protectsByContent() {
    return protects() && sourceRanges == null && deniedRanges == null;
  }

  private boolean authenticates() {
    return basicAuth != null || externalAuth != null || clientCertificate != null;
  }

  public Stream<Subrequest> subrequests() {
    return Stream.of(
            Stream.ofNullable(externalAuth).map(ExternalAuth::request),
            Stream.ofNullable(mirror).map(Mirror::request),
            Stream.ofNullable(errorPages).map(ErrorPages::request))
        .flatMap(each -> each);
  }

  private static RouteFilter holding(
      Record value,
      @Nullable HeaderChanges request,
      @Nullable HeaderChanges response,
      @Nullable HeaderChanges success) {
    return new RouteFilter(
        as(value, SourceRanges.class),
        as(value, RequireHttps.class),
        as(value, Hsts.class),
        as(value, Timeouts.class),
        as(value, Cors.class),
        as(value, Redirect.class),
        as(value, FixedResponse.class),
        as(value, PathChange.class),
        request,
        response,
        success,
        as(value, DeniedRanges.class),
        as(value, BasicAuth.class),
        as(value, ExternalAuth.class),
        as(value, SatisfyAny.class),
        as(value, ClientCertificate.class),
        as(value, RateLimit.class),
        as(value, BodyLimit.class),
        as(value, Steps.class),
        as(value, Canary.class),
        as(value, Mirror.class),
        as(value, ErrorPages.class),
        as(value, SessionCookie.class),
        as(value, Hash.class),
        as(value, FastCgi.class));
  }

  private static <T> @Nullable T as(Record value, Class<T> type) {
    return type.isInstance(value) ? type.cast(value) : null;
  }

  @ApiType
  public record SourceRanges(
      @JsonPropertyDescription("The CIDRs that clients must come from.") List<String> allow) {

    public SourceRanges {
      allow = EmptyDefaults.orEmpty(allow);
    }
  }

  @ApiType
  public record RequireHttps(
      @JsonPropertyDescription("Redirects them to HTTPS. Otherwise they get 403.") boolean redirect,
      @Min(301)
          @Max(308)
          @JsonPropertyDescription(
              "The redirect's status, if a FrontendConfig gives one. Absent: 308.")
          @Nullable Integer redirectCode,
      @JsonPropertyDescription("Only while some table gives the host a certificate.")
          @Nullable Boolean onlyWithTls,
      @JsonPropertyDescription("The redirect leaves out a path's final slash.")
          @Nullable Boolean dropSlash) {
    public RequireHttps(boolean redirect, @Nullable Integer redirectCode) {
      this(redirect, redirectCode, null, null);
    }
  }

  @ApiType
  public record Hsts(
      @Min(0)
          @JsonPropertyDescription("For how long browsers insist on HTTPS. 0 makes them forget.")
          int maxAgeSeconds,
      @JsonPropertyDescription("Whether that covers subdomains.") boolean includeSubdomains,
      @JsonPropertyDescription("Asks for a place on browsers' built-in lists.") boolean preload) {}

  @ApiType
  public record Timeouts(
      @Min(1) @JsonPropertyDescription("For a backend, in milliseconds.")
          @Nullable Integer responseMillis,
      @Min(1) @JsonPropertyDescription("For a WebSocket, in milliseconds.")
          @Nullable Integer tunnelMillis) {}

  @ApiType
  public record Cors(
      @JsonPropertyDescription("Origins such as https://a.example or https://*.a.example, or *.")
          List<String> allowOrigins,
      @JsonPropertyDescription("Methods, or *.") List<String> allowMethods,
      @JsonPropertyDescription("Request headers, or *.") List<String> allowHeaders,
      @JsonPropertyDescription("Response headers that scripts may read.")
          List<String> exposeHeaders,
      @JsonPropertyDescription("Whether requests may carry cookies.") boolean allowCredentials,
      @Min(0) @JsonPropertyDescription("For how long browsers keep a preflight's answer.")
          int maxAgeSeconds,
      @JsonPropertyDescription(
              "Answers any OPTIONS of an allowed origin, before access control, marks every"
                  + " response to it, and leaves other origins alone. A * in a host is one label.")
          @Nullable Boolean eager) {
    public Cors(
        List<String> allowOrigins,
        List<String> allowMethods,
        List<String> allowHeaders,
        List<String> exposeHeaders,
        boolean allowCredentials,
        int maxAgeSeconds) {
      this(
          allowOrigins,
          allowMethods,
          allowHeaders,
          exposeHeaders,
          allowCredentials,
          maxAgeSeconds,
          null);
    }

    public Cors {
      allowOrigins = EmptyDefaults.orEmpty(allowOrigins);
      allowMethods = EmptyDefaults.orEmpty(allowMethods);
      allowHeaders = EmptyDefaults.orEmpty(allowHeaders);
      exposeHeaders = EmptyDefaults.orEmpty(exposeHeaders);
    }
  }

  @ApiType
  public record Redirect(
      @Required @Min(301) @Max(308) @JsonPropertyDescription("The status.") int code,
      @JsonPropertyDescription("http or https. Absent: the request's.") @Nullable String scheme,
      @JsonPropertyDescription("Absent: the request's.") @Nullable String host,
      @Min(1)
          @Max(65535)
          @JsonPropertyDescription(
              "Absent: the request's, or the scheme's own if the scheme or host is given.")
          @Nullable Integer port,
      @JsonPropertyDescription("Absent: the request's.") @Nullable PathChange path,
      @JsonPropertyDescription("Leaves out the request's query.") boolean dropQuery,
      @JsonPropertyDescription(
              "A query or fragment, with its ? or #, in place of the request's query.")
          @Nullable String suffix) {}

  @ApiType
  public record FixedResponse(
      @Required @Min(200) @Max(599) @JsonPropertyDescription("The status.") int status,
      @JsonPropertyDescription("Absent: text/plain.") @Nullable String contentType,
      @JsonPropertyDescription("The body.") @Nullable String body) {}

  /** Has exactly one member. */
  @ApiType
  public record PathChange(
      @JsonPropertyDescription("Replaces the matched part of the path.") @Nullable String prefix,
      @JsonPropertyDescription("Replaces the whole path. $1 to $9 stand for a pattern's groups.")
          @Nullable String full) {}

  @ApiType
  public record HeaderChanges(
      @JsonPropertyDescription("Each replaces any of that name.") List<BackendSettings.Header> set,
      @JsonPropertyDescription("Each is added to those of that name.")
          List<BackendSettings.Header> add,
      @JsonPropertyDescription("Names, which are removed first.") List<String> remove) {

    public HeaderChanges {
      set = EmptyDefaults.orEmpty(set);
      add = EmptyDefaults.orEmpty(add);
      remove = EmptyDefaults.orEmpty(remove);
    }
  }
}

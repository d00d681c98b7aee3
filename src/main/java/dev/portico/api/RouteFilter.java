package dev.portico.api;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.portico.problem.ApiType;
import io.fabric8.generator.annotation.Max;
import io.fabric8.generator.annotation.Min;
import io.fabric8.generator.annotation.Required;
import java.util.List;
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
        @Nullable HeaderChanges responseHeaders) {

  public static RouteFilter sourceRanges(SourceRanges value) {
    return new RouteFilter(value, null, null, null, null, null, null, null, null, null);
  }

  public static RouteFilter requireHttps(RequireHttps value) {
    return new RouteFilter(null, value, null, null, null, null, null, null, null, null);
  }

  public static RouteFilter hsts(Hsts value) {
    return new RouteFilter(null, null, value, null, null, null, null, null, null, null);
  }

  public static RouteFilter timeouts(Timeouts value) {
    return new RouteFilter(null, null, null, value, null, null, null, null, null, null);
  }

  public static RouteFilter cors(Cors value) {
    return new RouteFilter(null, null, null, null, value, null, null, null, null, null);
  }

  public static RouteFilter redirect(Redirect value) {
    return new RouteFilter(null, null, null, null, null, value, null, null, null, null);
  }

  public static RouteFilter fixedResponse(FixedResponse value) {
    return new RouteFilter(null, null, null, null, null, null, value, null, null, null);
  }

  public static RouteFilter rewrite(PathChange value) {
    return new RouteFilter(null, null, null, null, null, null, null, value, null, null);
  }

  public static RouteFilter requestHeaders(HeaderChanges value) {
    return new RouteFilter(null, null, null, null, null, null, null, null, value, null);
  }

  public static RouteFilter responseHeaders(HeaderChanges value) {
    return new RouteFilter(null, null, null, null, null, null, null, null, null, value);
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
          @Nullable Integer redirectCode) {}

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
          int maxAgeSeconds) {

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

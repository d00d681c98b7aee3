package dev.portico.api;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.portico.problem.ApiType;
import io.fabric8.generator.annotation.Required;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Cloud CDN's settings, with the defaults filled in. */
@ApiType
public record CdnSettings(
    @Required @JsonPropertyDescription("CACHE_ALL_STATIC, USE_ORIGIN_HEADERS or FORCE_CACHE_ALL.")
        String cacheMode,
    @Required @JsonPropertyDescription("What tells cached responses apart.") CacheKey cacheKey,
    @JsonPropertyDescription(
            "The longest lifetime that clients are told. Absent under USE_ORIGIN_HEADERS.")
        @Nullable Integer clientTtlSeconds,
    @JsonPropertyDescription(
            "The lifetime of a response that names none. Absent under USE_ORIGIN_HEADERS.")
        @Nullable Integer defaultTtlSeconds,
    @JsonPropertyDescription("The longest lifetime. Present only under CACHE_ALL_STATIC.")
        @Nullable Integer maxTtlSeconds,
    @JsonPropertyDescription("Whether errors and redirects are cached.") boolean negativeCaching,
    @JsonPropertyDescription("Their lifetimes, by status code.")
        List<StatusTtl> negativeCachingPolicy,
    @JsonPropertyDescription("How long an expired response may still be served.")
        int serveWhileStaleSeconds,
    @JsonPropertyDescription("How long the response to a signed URL stays fresh.")
        int signedUrlCacheMaxAgeSeconds,
    @JsonPropertyDescription("Requests with one of these headers bypass the cache.")
        List<String> bypassHeaders) {
  public CdnSettings {
    negativeCachingPolicy = EmptyDefaults.orEmpty(negativeCachingPolicy);
    bypassHeaders = EmptyDefaults.orEmpty(bypassHeaders);
  }

  /** Whether some responses are to be revalidated at every request. */
  public boolean hasZeroLifetime() {
    return Objects.equals(defaultTtlSeconds, 0) || Objects.equals(maxTtlSeconds, 0);
  }

  @ApiType
  public record CacheKey(
      @JsonPropertyDescription("Whether the host counts.") boolean includeHost,
      @JsonPropertyDescription("Whether HTTP and HTTPS are cached apart.") boolean includeProtocol,
      @JsonPropertyDescription("Whether the query counts.") boolean includeQueryString,
      @JsonPropertyDescription("The only query parameters that count.")
          List<String> includedParameters,
      @JsonPropertyDescription("The query parameters that do not count.")
          List<String> excludedParameters) {
    public CacheKey {
      includedParameters = EmptyDefaults.orEmpty(includedParameters);
      excludedParameters = EmptyDefaults.orEmpty(excludedParameters);
    }
  }

  @ApiType
  public record StatusTtl(
      @Required @JsonPropertyDescription("The status code.") int code,
      @JsonPropertyDescription("How long such a response is cached.") int ttlSeconds) {}
}

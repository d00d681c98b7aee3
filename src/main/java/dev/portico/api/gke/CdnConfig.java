package dev.portico.api.gke;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.portico.api.EmptyDefaults;
import dev.portico.problem.ApiType;
import io.fabric8.generator.annotation.Required;
import java.util.List;
import org.jspecify.annotations.Nullable;

@ApiType
public record CdnConfig(
    @Required @JsonPropertyDescription("Whether responses are cached.") boolean enabled,
    @JsonPropertyDescription("What tells cached responses apart.")
        @Nullable CachePolicy cachePolicy,
    @JsonPropertyDescription("CACHE_ALL_STATIC, USE_ORIGIN_HEADERS or FORCE_CACHE_ALL.")
        @Nullable String cacheMode,
    @JsonPropertyDescription("The longest lifetime that clients are told, in seconds.")
        @Nullable Long clientTtl,
    @JsonPropertyDescription("The lifetime of a response that names none, in seconds.")
        @Nullable Long defaultTtl,
    @JsonPropertyDescription("The longest lifetime, in seconds.") @Nullable Long maxTtl,
    @JsonPropertyDescription("Whether errors and redirects are cached.")
        @Nullable Boolean negativeCaching,
    @JsonPropertyDescription("Their lifetimes, by status code.")
        List<NegativeTtl> negativeCachingPolicy,
    @JsonPropertyDescription("Whether concurrent misses share one request.")
        @Nullable Boolean requestCoalescing,
    @JsonPropertyDescription("The seconds that an expired response may still be served.")
        @Nullable Long serveWhileStale,
    @JsonPropertyDescription("The seconds that the response to a signed URL stays fresh.")
        @Nullable Long signedUrlCacheMaxAgeSec,
    @JsonPropertyDescription("Requests with one of these headers bypass the cache.")
        List<Bypass> bypassCacheOnRequestHeaders,
    @JsonPropertyDescription("The keys that signed URLs are checked against.")
        List<SignedUrlKey> signedUrlKeys) {
  public CdnConfig {
    negativeCachingPolicy = EmptyDefaults.orEmpty(negativeCachingPolicy);
    bypassCacheOnRequestHeaders = EmptyDefaults.orEmpty(bypassCacheOnRequestHeaders);
    signedUrlKeys = EmptyDefaults.orEmpty(signedUrlKeys);
  }

  @ApiType
  public record CachePolicy(
      @JsonPropertyDescription("Whether the host counts.") boolean includeHost,
      @JsonPropertyDescription("Whether HTTP and HTTPS are cached apart.") boolean includeProtocol,
      @JsonPropertyDescription("Whether the query counts.") boolean includeQueryString,
      @JsonPropertyDescription("The only query parameters that count.")
          List<String> queryStringWhitelist,
      @JsonPropertyDescription("The query parameters that do not count.")
          List<String> queryStringBlacklist) {
    public CachePolicy {
      queryStringWhitelist = EmptyDefaults.orEmpty(queryStringWhitelist);
      queryStringBlacklist = EmptyDefaults.orEmpty(queryStringBlacklist);
    }
  }

  @ApiType
  public record NegativeTtl(
      @JsonPropertyDescription("The status code.") long code,
      @JsonPropertyDescription("The lifetime, up to 1800 seconds.") long ttl) {}

  @ApiType
  public record Bypass(
      @JsonPropertyDescription("The header's name.") @Nullable String headerName) {}

  @ApiType
  public record SignedUrlKey(
      @JsonPropertyDescription("The key's name.") @Nullable String keyName,
      @JsonPropertyDescription("The key itself.") @Nullable String keyValue,
      @JsonPropertyDescription("A Secret with the key under key_value.")
          @Nullable String secretName) {}
}

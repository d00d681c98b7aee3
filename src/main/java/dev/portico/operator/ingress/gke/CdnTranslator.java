package dev.portico.operator.ingress.gke;

import static java.util.Objects.requireNonNullElse;

import dev.portico.api.CdnSettings;
import dev.portico.api.CdnSettings.CacheKey;
import dev.portico.api.CdnSettings.StatusTtl;
import dev.portico.api.gke.CdnConfig;
import dev.portico.api.gke.CdnConfig.CachePolicy;
import dev.portico.problem.ObjectField;
import dev.portico.problem.Problem;
import dev.portico.problem.Reason;
import dev.portico.routing.CustomHeader;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** A BackendConfig's Cloud CDN block. */
final class CdnTranslator {
  private static final String STATIC = "CACHE_ALL_STATIC";
  private static final String ORIGIN = "USE_ORIGIN_HEADERS";
  private static final String FORCE = "FORCE_CACHE_ALL";
  private static final int YEAR = 366 * 24 * 3600;
  private static final int MAX_BYPASS_HEADERS = 5;
  private static final List<Long> NEGATIVE_CODES =
      List.of(300L, 301L, 302L, 307L, 308L, 404L, 405L, 410L, 421L, 451L, 501L);

  private final CdnConfig given;
  private final ObjectField field;
  private final ProblemCollector collector;

  private CdnTranslator(CdnConfig given, ObjectField field, ProblemCollector collector) {
    this.given = given;
    this.field = field;
    this.collector = collector;
  }

  /**
   * A cache with half of its settings could show one client's response to another, so any fault
   * turns it off.
   */
  static Optional<CdnSettings> of(
      @Nullable CdnConfig given, ObjectField field, ProblemCollector collector) {
    if (given == null || !given.enabled()) {
      return Optional.empty();
    }
    if (!given.signedUrlKeys().isEmpty()) {
      collector.closeUnlessWaived(
          Reason.PROTECTION_NOT_ENFORCED,
          field.child("signedUrlKeys"),
          "BackendConfig.cdn.signedUrlKeys",
          "Portico cannot have signed URLs checked",
          "Check them in the application and remove the keys");
    }
    if (collector.kind() != LoadBalancerKind.GLOBAL) {
      collector.unsupported(field, "Remove it, or use a global external gcp class");
      return Optional.empty();
    }
    int errors = Problem.errors(collector.problems()).size();
    CdnSettings cdn = new CdnTranslator(given, field, collector).read();
    if (Problem.errors(collector.problems()).size() > errors) {
      collector.noEffect(
          field, "nothing is cached while one of its fields is invalid", "Correct that field");
      return Optional.empty();
    }
    return Optional.of(cdn);
  }

  private CdnSettings read() {
    String mode =
        collector
            .oneOf(
                field.child("cacheMode"),
                given.cacheMode(),
                Map.of(STATIC, STATIC, ORIGIN, ORIGIN, FORCE, FORCE))
            .orElse(STATIC);
    Optional<Integer> max = ttl("maxTtl", given.maxTtl(), mode.equals(STATIC), YEAR, 86400);
    int ceiling = max.orElse(YEAR);
    if (Boolean.FALSE.equals(given.requestCoalescing())) {
      collector.noEffect(
          field.child("requestCoalescing"), "Config Connector cannot turn it off", "Remove it");
    }
    boolean negative = !Boolean.FALSE.equals(given.negativeCaching());
    return new CdnSettings(
        mode,
        Optional.ofNullable(given.cachePolicy())
            .map(this::key)
            .orElse(new CacheKey(true, true, true, List.of(), List.of())),
        ttl("clientTtl", given.clientTtl(), !mode.equals(ORIGIN), ceiling, 3600).orElse(null),
        ttl("defaultTtl", given.defaultTtl(), !mode.equals(ORIGIN), ceiling, 3600).orElse(null),
        max.orElse(null),
        negative,
        negativeTtls(negative),
        collector
            .within(field.child("serveWhileStale"), given.serveWhileStale(), 0, 604800)
            .orElse(86400),
        collector
            .within(
                field.child("signedUrlCacheMaxAgeSec"), given.signedUrlCacheMaxAgeSec(), 0, YEAR)
            .orElse(0),
        bypassHeaders());
  }

  private Optional<Integer> ttl(
      String name, @Nullable Long seconds, boolean applies, int max, int byDefault) {
    if (applies) {
      if (seconds != null && seconds == 0) {
        collector.noEffect(
            field.child(name),
            "Config Connector cannot send a 0, so "
                + (name.equals("clientTtl") ? "clients are told 1 s" : "nothing is cached"),
            "Use 1 or more, or cacheMode: " + ORIGIN);
      }
      return Optional.of(
          collector.within(field.child(name), seconds, 0, max).orElse(Math.min(byDefault, max)));
    }
    if (seconds != null) {
      collector.noEffect(field.child(name), "this cacheMode does not use it", "Remove it");
    }
    return Optional.empty();
  }

  private CacheKey key(CachePolicy policy) {
    List<String> included = policy.queryStringWhitelist();
    List<String> excluded = policy.queryStringBlacklist();
    ObjectField at = field.child("cachePolicy");
    if (!included.isEmpty() && !excluded.isEmpty()) {
      collector.invalid(
          at, "it has both queryStringWhitelist and queryStringBlacklist", "Keep one");
    }
    boolean query = policy.includeQueryString();
    if (!query && included.size() + excluded.size() > 0) {
      collector.noEffect(at, "its list of parameters is not used", "Set includeQueryString: true");
    }
    return new CacheKey(
        policy.includeHost(),
        policy.includeProtocol(),
        query,
        query ? included : List.of(),
        query ? excluded : List.of());
  }

  private List<StatusTtl> negativeTtls(boolean negative) {
    ObjectField list = field.child("negativeCachingPolicy");
    if (!negative && !given.negativeCachingPolicy().isEmpty()) {
      collector.noEffect(list, "negativeCaching is off", "Remove one of the two");
      return List.of();
    }
    Map<Long, StatusTtl> byCode = new TreeMap<>();
    for (int i = 0; i < given.negativeCachingPolicy().size(); i++) {
      CdnConfig.NegativeTtl entry = given.negativeCachingPolicy().get(i);
      int ttl = collector.within(list.item(i).child("ttl"), entry.ttl(), 0, 1800).orElse(0);
      if (!NEGATIVE_CODES.contains(entry.code())
          || byCode.put(entry.code(), new StatusTtl((int) entry.code(), ttl)) != null) {
        collector.invalid(
            list.item(i).child("code"),
            entry.code() + " cannot be cached, or is listed twice",
            "List each of " + NEGATIVE_CODES + " at most once");
      }
    }
    return List.copyOf(byCode.values());
  }

  private List<String> bypassHeaders() {
    List<String> names =
        given.bypassCacheOnRequestHeaders().stream()
            .map(each -> requireNonNullElse(each.headerName(), ""))
            .toList();
    if (names.size() > MAX_BYPASS_HEADERS || !names.stream().allMatch(CustomHeader::isName)) {
      collector.invalid(
          field.child("bypassCacheOnRequestHeaders"),
          "it is not a short list of header names",
          "Name up to " + MAX_BYPASS_HEADERS + " headers");
    }
    return names;
  }
}

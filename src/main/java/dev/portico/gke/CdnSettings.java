package dev.portico.gke;

import static java.util.Objects.requireNonNullElse;

import dev.portico.api.Cdn;
import dev.portico.api.Cdn.CacheKey;
import dev.portico.api.Cdn.StatusTtl;
import dev.portico.api.Field;
import dev.portico.api.Problem;
import dev.portico.api.Reason;
import dev.portico.api.gke.CdnConfig;
import dev.portico.api.gke.CdnConfig.CachePolicy;
import dev.portico.routing.CustomHeader;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** A BackendConfig's Cloud CDN block. */
final class CdnSettings {
  private static final String STATIC = "CACHE_ALL_STATIC";
  private static final String ORIGIN = "USE_ORIGIN_HEADERS";
  private static final String FORCE = "FORCE_CACHE_ALL";
  private static final int YEAR = 366 * 24 * 3600;
  private static final int MAX_BYPASS_HEADERS = 5;
  private static final List<Long> NEGATIVE_CODES =
      List.of(300L, 301L, 302L, 307L, 308L, 404L, 405L, 410L, 421L, 451L, 501L);

  private final CdnConfig given;
  private final Field field;
  private final Findings findings;

  private CdnSettings(CdnConfig given, Field field, Findings findings) {
    this.given = given;
    this.field = field;
    this.findings = findings;
  }

  /**
   * A cache with half of its settings could show one client's response to another, so any fault
   * turns it off.
   */
  static Optional<Cdn> of(@Nullable CdnConfig given, Field field, Findings findings) {
    if (given == null || !given.enabled()) {
      return Optional.empty();
    }
    if (!given.signedUrlKeys().isEmpty()) {
      findings.closeUnlessWaived(
          Reason.PROTECTION_NOT_ENFORCED,
          field.child("signedUrlKeys"),
          "BackendConfig.cdn.signedUrlKeys",
          "Portico cannot have signed URLs checked",
          "Check them in the application and remove the keys");
    }
    if (findings.platform() != Platform.GLOBAL) {
      findings.unsupported(field, "Remove it, or use a global external gcp class");
      return Optional.empty();
    }
    int errors = Problem.errors(findings.problems()).size();
    Cdn cdn = new CdnSettings(given, field, findings).read();
    if (Problem.errors(findings.problems()).size() > errors) {
      findings.add(
          Reason.NO_EFFECT.at(
              field, "nothing is cached while one of its fields is invalid", "Correct that field"));
      return Optional.empty();
    }
    return Optional.of(cdn);
  }

  private Cdn read() {
    String mode =
        findings
            .oneOf(
                field.child("cacheMode"),
                given.cacheMode(),
                Map.of(STATIC, STATIC, ORIGIN, ORIGIN, FORCE, FORCE))
            .orElse(STATIC);
    Optional<Integer> max = ttl("maxTtl", given.maxTtl(), mode.equals(STATIC), YEAR, 86400);
    int ceiling = max.orElse(YEAR);
    if (Boolean.FALSE.equals(given.requestCoalescing())) {
      findings.add(
          Reason.NO_EFFECT.at(
              field.child("requestCoalescing"),
              "Config Connector cannot turn it off",
              "Remove it"));
    }
    boolean negative = !Boolean.FALSE.equals(given.negativeCaching());
    return new Cdn(
        mode,
        Optional.ofNullable(given.cachePolicy())
            .map(this::key)
            .orElse(new CacheKey(true, true, true, List.of(), List.of())),
        ttl("clientTtl", given.clientTtl(), !mode.equals(ORIGIN), ceiling, 3600).orElse(null),
        ttl("defaultTtl", given.defaultTtl(), !mode.equals(ORIGIN), ceiling, 3600).orElse(null),
        max.orElse(null),
        negative,
        negativeTtls(negative),
        findings
            .within(field.child("serveWhileStale"), given.serveWhileStale(), 0, 604800)
            .orElse(86400),
        findings
            .within(
                field.child("signedUrlCacheMaxAgeSec"), given.signedUrlCacheMaxAgeSec(), 0, YEAR)
            .orElse(0),
        bypassHeaders());
  }

  private Optional<Integer> ttl(
      String name, @Nullable Long seconds, boolean applies, int most, int usual) {
    if (applies) {
      return Optional.of(
          findings.within(field.child(name), seconds, 0, most).orElse(Math.min(usual, most)));
    }
    if (seconds != null) {
      findings.add(
          Reason.NO_EFFECT.at(field.child(name), "this cacheMode does not use it", "Remove it"));
    }
    return Optional.empty();
  }

  private CacheKey key(CachePolicy policy) {
    List<String> included = policy.queryStringWhitelist();
    List<String> excluded = policy.queryStringBlacklist();
    Field at = field.child("cachePolicy");
    if (!included.isEmpty() && !excluded.isEmpty()) {
      findings.invalid(at, "it has both queryStringWhitelist and queryStringBlacklist", "Keep one");
    }
    boolean query = policy.includeQueryString();
    if (!query && included.size() + excluded.size() > 0) {
      findings.add(
          Reason.NO_EFFECT.at(
              at, "its list of parameters is not used", "Set includeQueryString: true"));
    }
    return new CacheKey(
        policy.includeHost(),
        policy.includeProtocol(),
        query,
        query ? included : List.of(),
        query ? excluded : List.of());
  }

  private List<StatusTtl> negativeTtls(boolean negative) {
    Field list = field.child("negativeCachingPolicy");
    if (!negative && !given.negativeCachingPolicy().isEmpty()) {
      findings.add(Reason.NO_EFFECT.at(list, "negativeCaching is off", "Remove one of the two"));
      return List.of();
    }
    Map<Long, StatusTtl> byCode = new TreeMap<>();
    for (int i = 0; i < given.negativeCachingPolicy().size(); i++) {
      CdnConfig.NegativeTtl entry = given.negativeCachingPolicy().get(i);
      int ttl = findings.within(list.item(i).child("ttl"), entry.ttl(), 0, 1800).orElse(0);
      if (!NEGATIVE_CODES.contains(entry.code())
          || byCode.put(entry.code(), new StatusTtl((int) entry.code(), ttl)) != null) {
        findings.invalid(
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
      findings.invalid(
          field.child("bypassCacheOnRequestHeaders"),
          "it is not a short list of header names",
          "Name up to " + MAX_BYPASS_HEADERS + " headers");
    }
    return names;
  }
}

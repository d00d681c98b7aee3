package dev.portico.balancer.gcp.plan;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.portico.api.Backend;
import dev.portico.api.BackendSettings;
import dev.portico.api.Cdn;
import dev.portico.api.CloudBackend;
import dev.portico.api.HealthCheck;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The specs of health checks and backend services. Each field that can be reset is written. */
final class BackendSpecs {
  private static final int DEFAULT_TIMEOUT_SECONDS = 30;

  private BackendSpecs() {}

  static ObjectNode check(Site site, HealthCheck check, @Nullable Integer nodePort) {
    HealthCheck.Request request = check.request();
    ObjectNode spec =
        site.located()
            .put("checkIntervalSec", check.intervalSeconds())
            .put("timeoutSec", check.timeoutSeconds())
            .put("healthyThreshold", check.healthyThreshold())
            .put("unhealthyThreshold", check.unhealthyThreshold());
    ObjectNode block =
        spec.putObject(request.type().name().toLowerCase(Locale.ROOT) + "HealthCheck");
    Integer port = request.port() == null ? nodePort : request.port();
    block.put("portSpecification", port == null ? "USE_SERVING_PORT" : "USE_FIXED_PORT");
    if (port != null) {
      block.put("port", port);
    }
    if (request.type() == HealthCheck.Type.GRPC) {
      block.put("grpcServiceName", requireNonNullElse(request.grpcService(), ""));
    } else if (request.type() != HealthCheck.Type.TCP) {
      block
          .put("requestPath", requireNonNullElse(request.path(), "/"))
          .put("host", requireNonNullElse(request.host(), ""));
    }
    return spec;
  }

  /** A block or a port that is left out would stay in force, beside the new one. */
  static String checkVariant(HealthCheck check, @Nullable Integer nodePort) {
    return check.request().type().name()
        + (check.request().port() == null && nodePort == null ? "" : " fixed");
  }

  /** Without groups, it is the empty backend service. */
  static ObjectNode bare(Site site, String check) {
    ObjectNode spec =
        site.located().put("loadBalancingScheme", site.scheme()).put("protocol", "HTTP");
    spec.putArray("healthChecks").add(Specs.with("healthCheckRef", Specs.named(check)));
    spec.putArray("backend");
    return spec;
  }

  static ObjectNode service(
      Site site,
      String check,
      Backend backend,
      BackendSettings.Traffic traffic,
      CloudBackend cloud,
      List<String> groups,
      Optional<Duration> timeout) {
    ObjectNode spec = bare(site, check).put("protocol", protocol(backend.protocol()));
    Integer nodePort = cloud.nodePort();
    for (String link : groups) {
      spec.withArrayProperty("backend")
          .addObject()
          .put("balancingMode", "RATE")
          // The rate only weighs the groups against each other; nothing above it is dropped.
          .put(nodePort == null ? "maxRatePerEndpoint" : "maxRatePerInstance", 1)
          .put("capacityScaler", 1)
          .set(
              "group",
              Specs.with(
                  nodePort == null ? "networkEndpointGroupRef" : "instanceGroupRef",
                  Specs.external(link)));
    }
    if (nodePort != null) {
      spec.put("portName", InstanceGroups.portName(nodePort));
    }
    int seconds =
        timeout
            .map(given -> (int) ((given.toMillis() + 999) / 1000))
            .orElse(DEFAULT_TIMEOUT_SECONDS);
    spec.put("timeoutSec", requireNonNullElse(traffic.timeoutSeconds(), seconds));
    spec.put("connectionDrainingTimeoutSec", requireNonNullElse(traffic.drainingSeconds(), 0));
    affinity(spec, traffic.affinity());
    CloudBackend.Logging logging =
        requireNonNullElse(cloud.logging(), new CloudBackend.Logging(true, 1));
    spec.putObject("logConfig")
        .put("enable", logging.enabled())
        .put("sampleRate", logging.enabled() ? logging.sampleRate() : 0);

    if (!site.isRegional()) {
      spec.set("customRequestHeaders", headers(traffic.requestHeaders()));
      spec.set("customResponseHeaders", headers(traffic.responseHeaders()));
      spec.put("enableCdn", cloud.cdn() != null);
      Optional.ofNullable(cloud.cdn()).ifPresent(cdn -> spec.set("cdnPolicy", cdnPolicy(cdn)));
      Optional.ofNullable(cloud.securityPolicy())
          .ifPresent(
              name ->
                  spec.set(
                      "securityPolicyRef", Specs.external(site.path("securityPolicies", name))));
    }
    return spec;
  }

  static ObjectNode iap(String clientId, String secret) {
    return Specs.with("oauth2ClientSecret", Specs.fromSecret(secret, CloudBackend.Iap.SECRET_KEY))
        .put("oauth2ClientId", clientId);
  }

  /** What has no "off" value in Config Connector, or cannot be mixed in one backend service. */
  static String serviceVariant(CloudBackend cloud) {
    Cdn cdn = cloud.cdn();
    return String.join(
        " ",
        cloud.nodePort() == null ? "endpoints" : "instances",
        cloud.iap() == null ? "" : "iap",
        cloud.securityPolicy() == null ? "" : "armor",
        // The other modes refuse lifetimes that the default one leaves behind.
        cdn == null || cdn.cacheMode().equals("CACHE_ALL_STATIC") ? "" : cdn.cacheMode());
  }

  private static String protocol(Backend.Protocol protocol) {
    return protocol == Backend.Protocol.H2 ? "HTTP2" : protocol.name();
  }

  private static void affinity(ObjectNode spec, BackendSettings.@Nullable Affinity affinity) {
    if (affinity == null) {
      spec.put("sessionAffinity", "NONE").put("affinityCookieTtlSec", 0);
    } else {
      spec.put(
              "sessionAffinity",
              affinity.type() == BackendSettings.AffinityType.COOKIE
                  ? "GENERATED_COOKIE"
                  : "CLIENT_IP")
          .put("affinityCookieTtlSec", affinity.cookieTtlSeconds());
    }
  }

  private static ArrayNode headers(List<BackendSettings.Header> headers) {
    return Specs.strings(
        headers.stream().map(header -> header.name() + ":" + header.value()).toList());
  }

  private static ObjectNode cdnPolicy(Cdn cdn) {
    ObjectNode policy =
        Specs.object()
            .put("cacheMode", cdn.cacheMode())
            .put("negativeCaching", cdn.negativeCaching())
            .put("serveWhileStale", cdn.serveWhileStaleSeconds())
            .put("signedUrlCacheMaxAgeSec", cdn.signedUrlCacheMaxAgeSeconds());
    Optional.ofNullable(cdn.clientTtlSeconds()).ifPresent(ttl -> policy.put("clientTtl", ttl));
    Optional.ofNullable(cdn.defaultTtlSeconds()).ifPresent(ttl -> policy.put("defaultTtl", ttl));
    Optional.ofNullable(cdn.maxTtlSeconds()).ifPresent(ttl -> policy.put("maxTtl", ttl));
    ArrayNode negative = policy.putArray("negativeCachingPolicy");
    cdn.negativeCachingPolicy()
        .forEach(
            each -> negative.addObject().put("code", each.code()).put("ttl", each.ttlSeconds()));
    ArrayNode bypass = policy.putArray("bypassCacheOnRequestHeaders");
    cdn.bypassHeaders().forEach(name -> bypass.addObject().put("headerName", name));
    ObjectNode key =
        policy
            .putObject("cacheKeyPolicy")
            .put("includeHost", cdn.cacheKey().includeHost())
            .put("includeProtocol", cdn.cacheKey().includeProtocol())
            .put("includeQueryString", cdn.cacheKey().includeQueryString());
    key.set("queryStringWhitelist", Specs.strings(cdn.cacheKey().includedParameters()));
    key.set("queryStringBlacklist", Specs.strings(cdn.cacheKey().excludedParameters()));
    return policy;
  }
}

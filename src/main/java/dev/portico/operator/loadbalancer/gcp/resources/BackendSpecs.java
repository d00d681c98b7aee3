package dev.portico.operator.loadbalancer.gcp.resources;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.portico.api.BackendSettings;
import dev.portico.api.CdnSettings;
import dev.portico.api.CloudBackend;
import dev.portico.api.HealthCheck;
import dev.portico.api.ServiceBackend;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The specs of health checks and backend services. Each field that can be reset is written. */
final class BackendSpecs {
  private static final int DEFAULT_TIMEOUT_SECONDS = 30;

  private BackendSpecs() {}

  static ObjectNode check(CloudScope scope, HealthCheck check, @Nullable Integer nodePort) {
    HealthCheck.Request request = check.request();
    ObjectNode spec =
        scope
            .specWithLocation()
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
  static ObjectNode bare(CloudScope scope, String check) {
    ObjectNode spec =
        scope.specWithLocation().put("loadBalancingScheme", scope.scheme()).put("protocol", "HTTP");
    spec.putArray("healthChecks").add(JsonSpecs.with("healthCheckRef", JsonSpecs.named(check)));
    spec.putArray("backend");
    return spec;
  }

  static ObjectNode service(
      CloudScope scope,
      String check,
      ServiceBackend backend,
      BackendSettings.Traffic traffic,
      CloudBackend cloud,
      List<String> groups,
      Optional<Duration> timeout) {
    ObjectNode spec = bare(scope, check).put("protocol", protocol(backend.protocol()));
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
              JsonSpecs.with(
                  nodePort == null ? "networkEndpointGroupRef" : "instanceGroupRef",
                  JsonSpecs.external(link)));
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
        // Config Connector would drop a rate of 0, and the cloud would then log everything.
        .put("enable", logging.enabled() && logging.sampleRate() > 0)
        .put("sampleRate", logging.enabled() ? logging.sampleRate() : 0);

    if (!scope.isRegional()) {
      spec.set("customRequestHeaders", headers(traffic.requestHeaders()));
      spec.set("customResponseHeaders", headers(traffic.responseHeaders()));
      // It would drop a lifetime of 0 too, which would become an hour or a day.
      Optional<CdnSettings> cdn =
          Optional.ofNullable(cloud.cdn()).filter(given -> !given.hasZeroLifetime());
      spec.put("enableCdn", cdn.isPresent());
      cdn.ifPresent(given -> spec.set("cdnPolicy", cdnPolicy(given)));
      Optional.ofNullable(cloud.securityPolicy())
          .ifPresent(
              name ->
                  spec.set(
                      "securityPolicyRef",
                      JsonSpecs.external(scope.path("securityPolicies", name))));
    }
    return spec;
  }

  /** Config Connector cannot send a global backend service a 0, so the last value would stay. */
  static void shortenDraining(CloudScope scope, ObjectNode spec, ObjectNode existing) {
    String field = "connectionDrainingTimeoutSec";
    if (!scope.isRegional() && spec.path(field).asInt() == 0 && existing.path(field).asInt() > 0) {
      spec.put(field, 1);
    }
  }

  static ObjectNode iap(String clientId, String secret) {
    return JsonSpecs.with(
            "oauth2ClientSecret", JsonSpecs.fromSecret(secret, CloudBackend.Iap.SECRET_KEY))
        .put("oauth2ClientId", clientId);
  }

  /** The settings whose change needs a new backend service: they cannot be turned off or mixed. */
  static String serviceVariant(CloudBackend cloud) {
    CdnSettings cdn = cloud.cdn();
    return String.join(
        " ",
        cloud.nodePort() == null ? "endpoints" : "instances",
        cloud.iap() == null ? "" : "iap",
        cloud.securityPolicy() == null ? "" : "armor",
        // The other modes refuse lifetimes that the default one leaves behind.
        cdn == null || cdn.cacheMode().equals("CACHE_ALL_STATIC") ? "" : cdn.cacheMode());
  }

  private static String protocol(ServiceBackend.Protocol protocol) {
    return protocol == ServiceBackend.Protocol.H2 ? "HTTP2" : protocol.name();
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
    return JsonSpecs.strings(
        headers.stream().map(header -> header.name() + ":" + header.value()).toList());
  }

  private static ObjectNode cdnPolicy(CdnSettings cdn) {
    ObjectNode policy =
        JsonSpecs.object()
            .put("cacheMode", cdn.cacheMode())
            .put("negativeCaching", cdn.negativeCaching())
            .put("serveWhileStale", cdn.serveWhileStaleSeconds())
            .put("signedUrlCacheMaxAgeSec", cdn.signedUrlCacheMaxAgeSeconds());
    Optional.ofNullable(cdn.clientTtlSeconds())
        .ifPresent(ttl -> policy.put("clientTtl", Math.max(ttl, 1)));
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
    key.set("queryStringWhitelist", JsonSpecs.strings(cdn.cacheKey().includedParameters()));
    key.set("queryStringBlacklist", JsonSpecs.strings(cdn.cacheKey().excludedParameters()));
    return policy;
  }
}

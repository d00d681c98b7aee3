package dev.portico.operator.loadbalancer.classes;

import dev.portico.api.GcpSettings;
import dev.portico.api.LoadBalancerClassSpec;
import dev.portico.routing.Capabilities;
import dev.portico.routing.Feature;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** What each provider can do with the route model. */
public final class ProviderCapabilities {
  private static final Capabilities HAPROXY =
      new Capabilities("the haproxy provider", EnumSet.allOf(Feature.class), Map.of());

  /** What the URL map of every Application Load Balancer can do. */
  private static final Set<Feature> URL_MAP =
      EnumSet.of(
          Feature.METHOD_MATCH,
          Feature.HEADER_MATCH,
          Feature.QUERY_MATCH,
          Feature.STRING_PREFIX,
          Feature.PRIORITY,
          Feature.REQUIRE_HTTPS,
          Feature.REDIRECT,
          Feature.PREFIX_REWRITE,
          Feature.FULL_REWRITE,
          Feature.RESPONSE_TIMEOUT);

  /** What the classic load balancer lacks, and a managed one has. */
  private static final Set<Feature> MANAGED_ONLY =
      EnumSet.of(
          Feature.PATH_PATTERN,
          Feature.VALUE_PATTERN,
          Feature.WEIGHTS,
          Feature.REQUEST_HEADERS,
          Feature.RESPONSE_HEADERS,
          Feature.HSTS,
          Feature.CORS);

  private static final Map<Feature, String> REMEDIES =
      Map.of(
          Feature.SOURCE_RANGES, "Replace it with a Cloud Armor policy in a BackendConfig",
          Feature.TUNNEL_TIMEOUT,
              "Use the response timeout, which covers WebSockets too, or timeoutSec in a"
                  + " BackendConfig",
          Feature.CORS_WILDCARD, "List each origin",
          Feature.HASH_KEY, "Use the affinity cookie or client-ip");

  private static final Capabilities CLASSIC = classic();
  private static final Capabilities MANAGED = managed();

  private ProviderCapabilities() {}

  public static Capabilities of(LoadBalancerClassSpec classSpec) {
    GcpSettings gcp = classSpec.gcp();
    return gcp == null ? HAPROXY : of(gcp);
  }

  public static Capabilities of(GcpSettings gcp) {
    return gcp.scheme() == GcpSettings.Scheme.REGIONAL_INTERNAL ? MANAGED : CLASSIC;
  }

  public static Capabilities without(Capabilities all, Feature... dropped) {
    Set<Feature> features = EnumSet.copyOf(all.features());
    List.of(dropped).forEach(features::remove);
    return new Capabilities(all.provider(), features, all.remedies());
  }

  private static Capabilities classic() {
    Map<Feature, String> remedies = new HashMap<>(REMEDIES);
    remedies.remove(Feature.CORS_WILDCARD);
    remedies.put(Feature.REQUEST_HEADERS, "Use customRequestHeaders in a BackendConfig");
    remedies.put(Feature.RESPONSE_HEADERS, "Use customResponseHeaders in a BackendConfig");
    remedies.put(Feature.HSTS, "Use customResponseHeaders in a BackendConfig");
    return new Capabilities("the gcp provider's classic load balancer", URL_MAP, remedies);
  }

  private static Capabilities managed() {
    Set<Feature> features = EnumSet.copyOf(URL_MAP);
    features.addAll(MANAGED_ONLY);
    return new Capabilities("the gcp provider", features, REMEDIES);
  }
}

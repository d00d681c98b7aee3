package dev.portico.operator.loadbalancer.gcp.resources;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.portico.api.CloudStatus;
import dev.portico.net.HostAddresses;
import dev.portico.routing.RouteFilters;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;

/** Addresses, proxies and forwarding rules, as the first member (the founder) asks for them. */
final class ForwardingResources {
  /** ingress-gce's annotations for what was planned. */
  final Map<String, String> annotations = new TreeMap<>();

  private final CloudPlanBuilder builder;
  private final CloudScope scope;
  private final Optional<NamedAddress> named;

  /** The names of Portico's own addresses, by IP version. */
  private final Map<String, String> reserved = new TreeMap<>();

  ForwardingResources(
      CloudPlanBuilder builder,
      GroupMembership membership,
      DesiredObject routes,
      UrlMaps maps,
      CloudCertificates certificates) {
    this.builder = builder;
    this.scope = builder.scope;
    GroupMember founder = membership.founder().orElseThrow();
    named = membership.address().map(name -> new NamedAddress(builder, name));
    if (named.isEmpty()) {
      annotations.put(CloudStatus.ADDRESS, reserve("IPV4"));
    }
    if (scope.settings().ipv6()) {
      reserve("IPV6");
    }
    annotations.put(CloudStatus.URL_MAP, routes.name());

    if (!certificates.names().isEmpty() || certificates.isAnyPending()) {
      https(routes, certificates, requireNonNullElse(founder.frontEnd().sslPolicy(), ""));
    }
    RouteFilters options = founder.filters();
    switch (options.plainHttp()) {
      case SERVE -> http(routes);
      case REDIRECT -> {
        // Also before there is a certificate, which may be waiting for a challenge on this port.
        DesiredObject redirect = builder.want(maps.redirect(options.redirectCode()));
        annotations.put(CloudStatus.REDIRECT_MAP, redirect.name());
        http(redirect);
      }
      case REFUSE -> maps.challengesOnly().map(builder::want).ifPresent(this::http);
    }
  }

  /** A reference has no "off" value, and a regional proxy cannot change its policy at all. */
  static String httpsProxy(CloudScope scope, String sslPolicy) {
    return scope.name(CloudKind.HTTPS_PROXY, "https", sslPolicy);
  }

  static String ruleName(CloudScope scope, String ipVersion, int port, String address) {
    return scope.name(CloudKind.FORWARDING_RULE, ipVersion + " " + port, address);
  }

  /** The addresses at which a forwarding rule listens. */
  static List<String> listening(CloudSnapshot snapshot, Predicate<ObservedObject> rules) {
    return snapshot
        .rules()
        .filter(rule -> rule.isCreated() && rules.test(rule))
        .map(
            rule ->
                snapshot
                    .find(rule.addressName())
                    .map(address -> address.status().at("/observedState/address").asText())
                    .orElse(rule.annotation(StateAnnotations.IP)))
        .filter(HostAddresses::isIp)
        .distinct()
        .sorted(
            Comparator.comparing((String ip) -> ip.contains(":"))
                .thenComparing(Comparator.naturalOrder()))
        .toList();
  }

  private void http(DesiredObject map) {
    DesiredObject proxy =
        builder.want(
            DesiredObject.of(
                CloudKind.HTTP_PROXY,
                scope.name(CloudKind.HTTP_PROXY, "http", ""),
                scope.specWithLocation().set("urlMapRef", JsonSpecs.named(map.name()))));
    annotations.put(CloudStatus.HTTP_PROXY, proxy.name());
    rules(
        CloudStatus.HTTP_RULE,
        80,
        JsonSpecs.with("targetHTTPProxyRef", JsonSpecs.named(proxy.name())));
  }

  private void https(DesiredObject map, CloudCertificates certificates, String sslPolicy) {
    List<String> names = certificates.names();
    ObjectNode spec = scope.specWithLocation().set("urlMapRef", JsonSpecs.named(map.name()));
    ArrayNode list = spec.putArray("sslCertificates");
    names.forEach(name -> list.add(new CertificateObjects(scope).reference(name)));
    if (!sslPolicy.isEmpty()) {
      spec.set("sslPolicyRef", JsonSpecs.external(scope.path("sslPolicies", sslPolicy)));
    }
    String name = httpsProxy(scope, sslPolicy);
    // Without the object nothing says which certificates the cloud presents now.
    boolean incomplete =
        names.isEmpty() || (certificates.isAnyPending() && builder.snapshot.find(name).isEmpty());
    builder.want(DesiredObject.of(CloudKind.HTTPS_PROXY, name, spec).deferredIf(incomplete));
    annotations.put(CloudStatus.HTTPS_PROXY, name);
    annotations.put(CloudStatus.CERTIFICATES, String.join(",", names));
    rules(
        CloudStatus.HTTPS_RULE, 443, JsonSpecs.with("targetHTTPSProxyRef", JsonSpecs.named(name)));
  }

  private void rules(String annotation, int port, ObjectNode target) {
    List<DesiredObject> rules = new ArrayList<>();
    named.ifPresent(
        address ->
            rules.add(
                address.rule(ruleName(scope, "IPV4", port, address.key()), rule(port, target))));
    reserved.forEach(
        (ipVersion, address) -> {
          ObjectNode spec =
              rule(port, target)
                  .set("ipAddress", JsonSpecs.with("addressRef", JsonSpecs.named(address)));
          if (scope.isRegional()) {
            spec.set("subnetworkRef", scope.subnetwork());
          }
          rules.add(
              DesiredObject.of(
                  CloudKind.FORWARDING_RULE, ruleName(scope, ipVersion, port, address), spec));
        });
    rules.forEach(builder::want);
    annotations.put(annotation, rules.get(0).name());
  }

  private ObjectNode rule(int port, ObjectNode target) {
    ObjectNode spec =
        scope
            .specWithLocation()
            .put("loadBalancingScheme", scope.scheme())
            .put("ipProtocol", "TCP")
            .put("portRange", port + "-" + port)
            .set("target", target);
    return scope.isRegional() ? spec.set("networkRef", scope.network()) : spec;
  }

  // A forwarding rule's status has no IP, so even a single rule gets an address.
  private String reserve(String ipVersion) {
    ObjectNode spec =
        scope.specWithLocation().put("addressType", scope.isRegional() ? "INTERNAL" : "EXTERNAL");
    if (scope.isRegional()) {
      spec.put("purpose", "SHARED_LOADBALANCER_VIP").set("subnetworkRef", scope.subnetwork());
    } else {
      spec.put("ipVersion", ipVersion);
    }
    String name = scope.name(CloudKind.ADDRESS, ipVersion, "");
    builder.want(DesiredObject.of(CloudKind.ADDRESS, name, spec));
    reserved.put(ipVersion, name);
    return name;
  }
}

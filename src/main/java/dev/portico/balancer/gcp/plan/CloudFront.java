package dev.portico.balancer.gcp.plan;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.portico.api.CloudStatus;
import dev.portico.api.RouteTableSpec;
import dev.portico.routing.Addresses;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;

/** Addresses, proxies and forwarding rules, as the founder asks for them. */
final class CloudFront {
  /** ingress-gce's annotations for what was planned. */
  final Map<String, String> annotations = new TreeMap<>();

  private final Sheet sheet;
  private final Site site;
  private final List<Wanted> addresses = new ArrayList<>();

  CloudFront(
      Sheet sheet, Tenant founder, Wanted routes, UrlMaps maps, CloudCertificates certificates) {
    this.sheet = sheet;
    this.site = sheet.site;
    addresses.add(
        sheet.want(founder.address(site).map(this::borrowed).orElseGet(() -> reserved("IPV4"))));
    if (founder.address(site).isEmpty()) {
      annotations.put(CloudStatus.ADDRESS, addresses.get(0).name());
    }
    if (site.settings().ipv6()) {
      addresses.add(sheet.want(reserved("IPV6")));
    }
    annotations.put(CloudStatus.URL_MAP, routes.name());

    boolean secure = !certificates.names().isEmpty();
    if (secure || certificates.isAnyPending()) {
      https(routes, certificates, requireNonNullElse(founder.frontEnd().sslPolicy(), ""));
    }
    RouteTableSpec.Options options = founder.spec().options();
    boolean redirects = options.plainHttp() == RouteTableSpec.PlainHttp.REDIRECT;
    if (redirects && secure) {
      Wanted redirect = sheet.want(maps.redirect(options.redirectCode()));
      annotations.put(CloudStatus.REDIRECT_MAP, redirect.name());
      // There is no point in a redirect before HTTPS answers.
      http(
          redirect,
          sheet
              .snapshot
              .all(CloudKind.FORWARDING_RULE)
              .noneMatch(
                  rule ->
                      rule.isCreated() && rule.spec().path("target").has("targetHTTPSProxyRef")));
    } else if (options.plainHttp() != RouteTableSpec.PlainHttp.REFUSE) {
      http(routes, redirects && certificates.isAnyPending());
    }
  }

  /** A reference has no "off" value, and a regional proxy cannot change its policy at all. */
  static String httpsProxy(Site site, String sslPolicy) {
    return site.name(CloudKind.HTTPS_PROXY, "https", sslPolicy);
  }

  /** The addresses at which a forwarding rule listens. */
  static List<String> listening(CloudSnapshot snapshot, Predicate<Found> rules) {
    return snapshot
        .all(CloudKind.FORWARDING_RULE)
        .filter(rule -> rule.isCreated() && rules.test(rule))
        .flatMap(rule -> snapshot.find(rule.addressName()).stream())
        .map(address -> address.status().at("/observedState/address").asText())
        .filter(Addresses::isIp)
        .distinct()
        .sorted(
            Comparator.comparing((String ip) -> ip.contains(":"))
                .thenComparing(Comparator.naturalOrder()))
        .toList();
  }

  private void http(Wanted map, boolean deferred) {
    Wanted proxy =
        sheet.want(
            Wanted.of(
                    CloudKind.HTTP_PROXY,
                    site.name(CloudKind.HTTP_PROXY, "http", ""),
                    site.located().set("urlMapRef", Specs.named(map.name())))
                .deferredIf(deferred));
    annotations.put(CloudStatus.HTTP_PROXY, proxy.name());
    rules(CloudStatus.HTTP_RULE, 80, Specs.with("targetHTTPProxyRef", Specs.named(proxy.name())));
  }

  private void https(Wanted map, CloudCertificates certificates, String sslPolicy) {
    List<String> names = certificates.names();
    ObjectNode spec = site.located().set("urlMapRef", Specs.named(map.name()));
    ArrayNode list = spec.putArray("sslCertificates");
    names.forEach(name -> list.add(certificates.reference(name)));
    if (!sslPolicy.isEmpty()) {
      spec.set("sslPolicyRef", Specs.external(site.path("sslPolicies", sslPolicy)));
    }
    String name = httpsProxy(site, sslPolicy);
    // Without the object nothing says which certificates the cloud presents now.
    boolean incomplete =
        names.isEmpty() || (certificates.isAnyPending() && sheet.snapshot.find(name).isEmpty());
    sheet.want(Wanted.of(CloudKind.HTTPS_PROXY, name, spec).deferredIf(incomplete));
    annotations.put(CloudStatus.HTTPS_PROXY, name);
    annotations.put(CloudStatus.CERTIFICATES, String.join(",", names));
    rules(CloudStatus.HTTPS_RULE, 443, Specs.with("targetHTTPSProxyRef", Specs.named(name)));
  }

  private void rules(String annotation, int port, ObjectNode target) {
    for (int i = 0; i < addresses.size(); i++) {
      String address = addresses.get(i).name();
      ObjectNode spec =
          site.located()
              .put("loadBalancingScheme", site.scheme())
              .put("ipProtocol", "TCP")
              .put("portRange", port + "-" + port);
      spec.set("target", target);
      spec.set("ipAddress", Specs.with("addressRef", Specs.named(address)));
      if (site.isRegional()) {
        spec.set("networkRef", site.network());
        // A user's address may lie in another subnet, which the cloud then takes from it.
        if (!addresses.get(i).notes().containsKey(Notes.BORROWED)) {
          spec.set("subnetworkRef", site.subnetwork());
        }
      }
      String name =
          site.name(CloudKind.FORWARDING_RULE, (i == 0 ? "IPV4 " : "IPV6 ") + port, address);
      sheet.want(Wanted.of(CloudKind.FORWARDING_RULE, name, spec));
      annotations.putIfAbsent(annotation, name);
    }
  }

  // A forwarding rule's status has no IP, so even a single rule gets an address.
  private Wanted reserved(String ipVersion) {
    ObjectNode spec = address();
    if (site.isRegional()) {
      spec.put("purpose", "SHARED_LOADBALANCER_VIP").set("subnetworkRef", site.subnetwork());
    } else {
      spec.put("ipVersion", ipVersion);
    }
    return Wanted.of(CloudKind.ADDRESS, site.name(CloudKind.ADDRESS, ipVersion, ""), spec);
  }

  /** Adopted only to learn its IP. The spec says nothing that could differ from the cloud. */
  private Wanted borrowed(String cloudName) {
    return new Wanted(
        CloudKind.ADDRESS,
        site.name(CloudKind.ADDRESS, "borrowed", cloudName),
        address().put("resourceID", cloudName),
        Map.of(Notes.BORROWED, "true"),
        false);
  }

  private ObjectNode address() {
    return site.located().put("addressType", site.isRegional() ? "INTERNAL" : "EXTERNAL");
  }
}

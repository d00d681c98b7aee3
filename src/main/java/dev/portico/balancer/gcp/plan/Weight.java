package dev.portico.balancer.gcp.plan;

import dev.portico.api.CloudFrontEnd;
import dev.portico.api.Names;
import dev.portico.routing.Host;
import dev.portico.routing.Route;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/**
 * What tables take of a load balancer's limits. A host that two tables share counts twice, so a sum
 * errs on the safe side.
 *
 * @param paths how many patterns each host has
 */
record Weight(int mapBytes, int hosts, Map<Host, Integer> paths, Set<String> certificates) {
  /** The parts of a URL map that belong to no host. */
  static final Weight BASE = new Weight(1024, 0, Map.of(), Set.of());

  private static final int MAX_PATHS = 1000;

  static Weight of(Site site, Tenant tenant) {
    int bytes = 0;
    Map<Host, Integer> paths = new HashMap<>();
    int link = UrlMaps.service(site, "x".repeat(63)).toString().length();
    for (Host host : tenant.routing().held()) {
      List<Route> routes = tenant.routing().routes().getOrDefault(host, List.of());
      if (routes.isEmpty()) {
        continue;
      }
      bytes += 120 + host.name().length() + link;
      Set<Object> actions = new HashSet<>();
      for (Route route : routes) {
        for (String path : UrlMaps.paths(route.match())) {
          Optional<String> rewrite = UrlMaps.rewrite(route, path);
          paths.merge(host, 1, Integer::sum);
          bytes += path.length() + 3;
          if (actions.add(List.of(route.target(), rewrite))) {
            bytes += 25 + link + rewrite.map(prefix -> 60 + prefix.length()).orElse(0);
          }
        }
      }
    }
    Set<String> certificates = new TreeSet<>(tenant.frontEnd().preSharedCertificates());
    tenant
        .frontEnd()
        .managedCertificates()
        .forEach(each -> certificates.add("managed " + tenant.key().sibling(each.name())));
    tenant.routing().keyPairs().values().forEach(secret -> certificates.add("Secret " + secret));
    return new Weight(bytes, paths.size(), paths, certificates);
  }

  Weight plus(Weight other) {
    Set<String> both = new TreeSet<>(certificates);
    both.addAll(other.certificates);
    Map<Host, Integer> allPaths = new HashMap<>(paths);
    other.paths.forEach((host, count) -> allPaths.merge(host, count, Integer::sum));
    return new Weight(mapBytes + other.mapBytes, hosts + other.hosts, allPaths, both);
  }

  private int mostPaths() {
    return paths.values().stream().max(Integer::compare).orElse(0);
  }

  String digest() {
    return Names.digest(
        mapBytes + " " + hosts + " " + mostPaths() + " " + String.join(",", certificates), 8);
  }

  Optional<String> excess(Site site) {
    int maxKilobytes = site.isRegional() ? 128 : 64;
    int maxHosts = site.isRegional() ? 2000 : 1000;
    if (certificates.size() > CloudFrontEnd.MAX_CERTIFICATES) {
      return Optional.of(
          "the load balancer would have more than the cloud's "
              + CloudFrontEnd.MAX_CERTIFICATES
              + " certificates");
    }
    if (hosts > maxHosts) {
      return Optional.of("the URL map would have more than the cloud's " + maxHosts + " hosts");
    }
    if (mostPaths() > MAX_PATHS) {
      return Optional.of("a host would have more than the cloud's " + MAX_PATHS + " paths");
    }
    return mapBytes > maxKilobytes * 1024
        ? Optional.of("the URL map would be larger than the cloud's " + maxKilobytes + " KB")
        : Optional.empty();
  }
}

package dev.portico.diagnosis;

import static java.util.Objects.requireNonNull;

import dev.portico.api.CloudFrontEnd;
import dev.portico.api.LoadBalancer;
import dev.portico.api.LoadBalancerSpec;
import dev.portico.api.ObjectKey;
import dev.portico.api.Problem;
import dev.portico.api.RouteTable;
import dev.portico.api.RouteTableSpec;
import dev.portico.balancer.plan.ClassPlan;
import dev.portico.report.ServedBackend;
import dev.portico.routing.Host;
import dev.portico.routing.Member;
import dev.portico.routing.PathMatch;
import dev.portico.routing.Route;
import dev.portico.routing.Router;
import dev.portico.routing.Target;
import dev.portico.routing.UrlPath;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * One load balancer and its routing, merged as its data plane merges it.
 *
 * @param object absent if it has not been made yet, or may not be read
 */
public record Front(
    String name,
    Seen<LoadBalancer> object,
    Map<ObjectKey, RouteTable> tables,
    List<Member> members,
    Router router) {

  public static Front of(String name, Seen<LoadBalancer> object, List<RouteTable> all) {
    Optional<LoadBalancerSpec> spec = object.first().map(LoadBalancer::getSpec);
    Map<ObjectKey, RouteTable> tables = new TreeMap<>();
    List<Member> members = new ArrayList<>();
    for (RouteTable table : all) {
      if (table.loadBalancers().contains(name)) {
        boolean cloud =
            spec.map(each -> each.gcp() != null).orElse(table.getSpec().frontEnd() != null);
        tables.put(ObjectKey.of(table), table);
        members.add(cloud ? Member.of(table, name, false) : Member.onHaproxy(table, name));
      }
    }
    return new Front(
        name,
        object,
        tables,
        members,
        Router.merge(members, spec.map(LoadBalancerSpec::shareHosts).orElse(false)));
  }

  public Optional<LoadBalancerSpec> spec() {
    return object.first().map(LoadBalancer::getSpec);
  }

  public RouteTable table(ObjectKey key) {
    return requireNonNull(tables.get(key));
  }

  /** The stored form of a route, which knows its port's number. */
  public RouteTableSpec.Rule rule(Route route) {
    return table(route.table()).getSpec().routes().stream()
        .filter(rule -> rule.host().equals(route.host().name()))
        .filter(
            rule ->
                UrlPath.parse(rule.path())
                    .ifValid()
                    .filter(path -> new PathMatch(rule.match(), path).equals(route.match()))
                    .isPresent())
        .findFirst()
        .orElseThrow();
  }

  /** Empty if the route answers 503. */
  public Optional<ServedBackend> backend(Route route) {
    return Optional.ofNullable(rule(route).backend())
        .filter(unused -> !(route.target() instanceof Target.Unavailable))
        .map(backend -> ServedBackend.of(route.table().namespace(), backend));
  }

  public Optional<ServedBackend> defaultBackend() {
    return spec()
        .map(LoadBalancerSpec::defaultBackend)
        .flatMap(
            fallback ->
                Optional.ofNullable(fallback.backend())
                    .map(backend -> ServedBackend.of(fallback.namespace(), backend)));
  }

  /** The table's own, and those that the cloud has with it. */
  public List<Problem> problems(ObjectKey table) {
    return Stream.concat(
            table(table).statusOrEmpty().problems().stream(),
            object.first().stream()
                .flatMap(each -> each.statusOrEmpty().cloudOrNone().problemsOf(table).stream()))
        .distinct()
        .toList();
  }

  /** The tables that hold the host which a request for this name goes by. */
  public List<ObjectKey> holders(String hostName) {
    return Host.candidates(hostName).stream()
        .map(
            host ->
                members.stream()
                    .filter(each -> each.held().contains(host))
                    .map(Member::key)
                    .toList())
        .filter(keys -> !keys.isEmpty())
        .findFirst()
        .orElse(List.of());
  }

  /** A certificate that the cloud keeps, which may be presented for the name. */
  public Optional<String> cloudCertificate(String hostName) {
    List<CloudFrontEnd> fronts =
        tables.values().stream().map(table -> table.getSpec().frontEndOrNone()).toList();
    Stream<String> managed =
        fronts.stream()
            .flatMap(front -> front.managedCertificates().stream())
            .filter(each -> hostName.equals(Host.ANY.name()) || each.domains().contains(hostName))
            .map(each -> "ManagedCertificate " + each.name());
    Stream<String> preShared =
        fronts.stream()
            .flatMap(front -> front.preSharedCertificates().stream())
            .map(each -> "pre-shared " + each);
    return Stream.concat(managed, preShared).findFirst();
  }

  public Optional<ObjectKey> defaultCertificate() {
    return spec().flatMap(each -> ClassPlan.defaultCertificate(each.haproxy()));
  }
}

package dev.portico.cli.diagnosis;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.portico.api.CloudFrontEnd;
import dev.portico.api.LoadBalancer;
import dev.portico.api.LoadBalancerSpec;
import dev.portico.api.RouteFilter;
import dev.portico.api.RouteMatch;
import dev.portico.api.RouteRule;
import dev.portico.api.RouteTable;
import dev.portico.api.ServiceBackend;
import dev.portico.api.WeightedBackend;
import dev.portico.cli.report.BackendShare;
import dev.portico.cli.report.ServedBackend;
import dev.portico.operator.ingress.annotations.OwnAnnotations;
import dev.portico.operator.loadbalancer.classes.ResolvedClass;
import dev.portico.problem.ConditionTypes;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Problem;
import dev.portico.problem.Reason;
import dev.portico.routing.DomainPins;
import dev.portico.routing.Filter;
import dev.portico.routing.Host;
import dev.portico.routing.ParsedRouteTable;
import dev.portico.routing.Route;
import dev.portico.routing.RouteTarget;
import dev.portico.routing.Router;
import dev.portico.routing.StreamRoute;
import dev.portico.routing.WeightedTarget;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * One load balancer and its routing, merged as its data plane merges it.
 *
 * @param object absent if it has not been made yet, or may not be read
 * @param frontEnds those of the tables that have certificates in the cloud
 * @param rulesByOrigin by table and field of its source
 */
public record LoadBalancerView(
    String name,
    ReadResult<LoadBalancer> object,
    Map<ObjectKey, RouteTable> tables,
    List<ParsedRouteTable> members,
    Router router,
    List<CloudFrontEnd> frontEnds,
    Map<List<Object>, List<RouteRule>> rulesByOrigin) {

  public static LoadBalancerView of(
      String name, ReadResult<LoadBalancer> object, List<RouteTable> all) {
    Optional<LoadBalancerSpec> spec = object.first().map(LoadBalancer::getSpec);
    Map<ObjectKey, RouteTable> tables = new TreeMap<>();
    List<ParsedRouteTable> members = new ArrayList<>();
    Map<List<Object>, List<RouteRule>> rules = new HashMap<>();
    for (RouteTable table : all) {
      if (table.loadBalancers().contains(name)) {
        boolean cloud =
            spec.map(each -> each.gcp() != null).orElse(table.getSpec().frontEnd() != null);
        tables.put(ObjectKey.of(table), table);
        for (RouteRule rule : table.getSpec().rules()) {
          rules
              .computeIfAbsent(
                  List.of(ObjectKey.of(table), requireNonNullElse(rule.origin(), "")),
                  unused -> new ArrayList<>(1))
              .add(rule);
        }
        members.add(
            cloud
                ? ParsedRouteTable.of(table, name, false)
                : ParsedRouteTable.onHaproxy(table, name));
      }
    }
    return new LoadBalancerView(
        name,
        object,
        tables,
        members,
        Router.merge(
            members,
            spec.map(LoadBalancerSpec::shareHosts).orElse(false),
            new DomainPins(spec.map(LoadBalancerSpec::domains).orElse(List.of()))),
        tables.values().stream()
            .map(table -> table.getSpec().frontEndOrNone())
            .filter(CloudFrontEnd::hasCertificates)
            .toList(),
        rules);
  }

  public Optional<LoadBalancerSpec> spec() {
    return object.first().map(LoadBalancer::getSpec);
  }

  public RouteTable table(ObjectKey key) {
    return requireNonNull(tables.get(key));
  }

  /** The route's rule in its RouteTable, which also has the port number. */
  public RouteRule rule(Route route) {
    List<RouteRule> candidates =
        requireNonNull(rulesByOrigin.get(List.of(route.table(), route.origin())));
    // An alias has the rules of another host.
    Predicate<RouteMatch> ofAnyHost =
        match ->
            route.isFrom(
                new RouteMatch(
                    route.host().name(),
                    match.pathType(),
                    match.path(),
                    match.conditions(),
                    match.priority()));
    return candidates.stream()
        .filter(rule -> candidates.size() == 1 || rule.matches().stream().anyMatch(route::isFrom))
        .findFirst()
        .or(
            () ->
                candidates.stream()
                    .filter(rule -> rule.matches().stream().anyMatch(ofAnyHost))
                    .findFirst())
        .orElseThrow();
  }

  /** The host whose routes this one is served with. */
  public Optional<Host> aliasOf(Host host) {
    boolean borrows =
        Stream.ofNullable(router.hosts().get(host))
            .flatMap(each -> each.routes().stream())
            .anyMatch(
                route ->
                    rule(route).matches().stream()
                        .noneMatch(match -> match.host().equals(host.name())));
    return !borrows
        ? Optional.empty()
        : members.stream()
            .filter(member -> member.held().contains(host))
            .sorted(ParsedRouteTable.OLDEST_FIRST)
            .flatMap(member -> member.policy().map(policy -> policy.aliases().get(host)).stream())
            .findFirst();
  }

  /** The reason why all of the route's requests get 503, if they do. */
  public Optional<String> unavailable(Route route) {
    if (route.filters().answers() || route.filters().stepForAll().isPresent()) {
      return Optional.empty();
    }
    return Optional.ofNullable(rule(route).unavailable())
        .or(() -> route.closedBy().map(unused -> Reason.PROTECTION_NOT_ENFORCED.code()))
        .or(
            () ->
                Optional.of(
                        weightProblems(route.table())
                            .map(Problem::reason)
                            .findFirst()
                            .orElse(Reason.SERVICE_NOT_FOUND.code()))
                    .filter(unused -> BackendShare.heaviest(backends(route)).isEmpty()));
  }

  /** The errors that leave a weighted Service without a backend. */
  public Stream<Problem> weightProblems(ObjectKey table) {
    return Problem.errors(problems(table)).stream()
        .filter(problem -> problem.condition().equals(ConditionTypes.BACKENDS_RESOLVED))
        .filter(problem -> problem.message().contains(OwnAnnotations.WEIGHTS));
  }

  /**
   * Empty if the route is closed, has no backend, or is answered by a filter. Its canary is not
   * among them.
   */
  public List<BackendShare> backends(Route route) {
    return route.filters().stepForAll().isPresent()
        ? List.of()
        : shares(route.table(), route.backends(), rule(route).backends());
  }

  /** Empty if the connections are closed. */
  public List<BackendShare> backends(Host host, StreamRoute stream) {
    return table(stream.table()).getSpec().streams().stream()
        .filter(
            each -> each.host().equals(host.name()) && each.listener().equals(stream.listener()))
        .findFirst()
        .map(stored -> shares(stream.table(), stream.backends(), stored.backends()))
        .orElse(List.of());
  }

  /** With all of the requests. Empty if there is none that can be used. */
  public Optional<BackendShare> canary(Route route) {
    return route
        .filters()
        .find(Filter.Canary.class)
        .flatMap(Filter.Canary::target)
        .flatMap(
            target ->
                alone(
                    target,
                    tables.entrySet().stream()
                        .filter(table -> table.getValue().getSpec().servesAsCanary())
                        .flatMap(
                            table ->
                                table
                                    .getValue()
                                    .getSpec()
                                    .services()
                                    .map(
                                        service ->
                                            ServedBackend.of(
                                                table.getKey().namespace(), service)))));
  }

  /** What takes the route's requests while its backend has no endpoint. */
  public Optional<BackendShare> standby(Route route) {
    return route
        .filters()
        .find(Filter.ErrorPages.class)
        .filter(Filter.ErrorPages::withoutEndpoints)
        .flatMap(pages -> pages.request().target())
        .flatMap(
            target ->
                alone(
                    target,
                    table(route.table())
                        .getSpec()
                        .allFilters()
                        .flatMap(RouteFilter::subrequests)
                        .flatMap(request -> Stream.ofNullable(request.service()))
                        .map(service -> ServedBackend.of(route.table().namespace(), service))));
  }

  /** A target lacks the number of its port, which the stored backends have. */
  private static Optional<BackendShare> alone(RouteTarget target, Stream<ServedBackend> stored) {
    return stored
        .filter(
            each ->
                target instanceof RouteTarget.Endpoints endpoints
                    ? each.service().equals(endpoints.service().toString())
                        && each.portName().equals(endpoints.portName())
                    : target instanceof RouteTarget.External external
                        && external.dnsName().equals(each.externalName())
                        && external.port() == each.port())
        .findFirst()
        .map(
            each ->
                new ServedBackend(
                    each.service(),
                    each.port(),
                    each.portName(),
                    RouteTarget.protocolOf(target).orElseThrow(),
                    each.externalName()))
        .map(backend -> BackendShare.of(backend, 1, 1, target.profile()));
  }

  private static List<BackendShare> shares(
      ObjectKey table, List<WeightedTarget> targets, List<WeightedBackend> given) {
    if (targets.equals(WeightedTarget.UNAVAILABLE)) {
      return List.of();
    }
    // There is a target for each of these, in the same order.
    List<WeightedBackend> stored = given.stream().filter(each -> each.weight() > 0).toList();
    int total = targets.stream().mapToInt(WeightedTarget::weight).sum();
    List<BackendShare> shares = new ArrayList<>();
    for (int i = 0; i < stored.size(); i++) {
      WeightedTarget weighted = targets.get(i);
      ServiceBackend service = stored.get(i).service();
      ServedBackend backend =
          service == null || weighted.target() instanceof RouteTarget.Unavailable
              ? null
              : ServedBackend.of(table.namespace(), service);
      shares.add(BackendShare.of(backend, weighted.weight(), total, weighted.target().profile()));
    }
    return shares;
  }

  public Optional<ServedBackend> defaultBackend() {
    return spec()
        .map(LoadBalancerSpec::defaultBackend)
        .flatMap(
            fallback ->
                Optional.ofNullable(fallback.backend())
                    .map(backend -> ServedBackend.of(fallback.namespace(), backend)));
  }

  /** The problems in the table's status, and those that the cloud reports for it. */
  public List<Problem> problems(ObjectKey table) {
    return Stream.concat(
            table(table).statusOrEmpty().problems().stream(),
            object.first().stream()
                .flatMap(each -> each.statusOrEmpty().cloudOrNone().problemsOf(table).stream()))
        .distinct()
        .toList();
  }

  /** The tables that own the host entry which a request for this name matches. */
  public List<ObjectKey> holders(String hostName) {
    return Host.candidates(hostName).stream()
        .flatMap(host -> Stream.ofNullable(router.hosts().get(host)))
        .min(Comparator.comparing(host -> !host.choosesCertificate()))
        .map(
            host ->
                members.stream()
                    .filter(each -> each.held().contains(host.host()))
                    .map(ParsedRouteTable::key)
                    .toList())
        .orElse(List.of());
  }

  /** A managed or pre-shared certificate that the cloud may present for the name. */
  public Optional<String> cloudCertificate(String hostName) {

    Stream<String> managed =
        frontEnds.stream()
            .flatMap(frontEnd -> frontEnd.managedCertificates().stream())
            .filter(each -> hostName.equals(Host.ANY.name()) || each.domains().contains(hostName))
            .map(each -> "ManagedCertificate " + each.name());
    Stream<String> preShared =
        frontEnds.stream()
            .flatMap(frontEnd -> frontEnd.preSharedCertificates().stream())
            .map(each -> "pre-shared " + each);
    return Stream.concat(managed, preShared).findFirst();
  }

  public Optional<ObjectKey> defaultCertificate() {
    return spec().flatMap(each -> ResolvedClass.defaultCertificate(each.haproxy()));
  }
}

package dev.portico.cli.plan;

import static java.util.Objects.requireNonNullElse;

import dev.portico.api.BackendSettings;
import dev.portico.api.CloudStatus;
import dev.portico.api.HealthCheck;
import dev.portico.api.Listener;
import dev.portico.api.LoadBalancer;
import dev.portico.api.PlainHttp;
import dev.portico.api.RouteRule;
import dev.portico.cli.diagnosis.IgnoredIngress;
import dev.portico.cli.diagnosis.LoadBalancerView;
import dev.portico.cli.diagnosis.ProviderKind;
import dev.portico.cli.diagnosis.ReadResult;
import dev.portico.cli.manifest.ManifestProblem;
import dev.portico.cli.report.BackendShare;
import dev.portico.cli.report.FilterSummary;
import dev.portico.cli.report.Finding;
import dev.portico.cli.report.PlanReport;
import dev.portico.cli.report.ServedBackend;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Reason;
import dev.portico.routing.Filter;
import dev.portico.routing.Host;
import dev.portico.routing.RequestCondition;
import dev.portico.routing.RequestStep;
import dev.portico.routing.Route;
import dev.portico.routing.RouteFilters;
import dev.portico.routing.StreamRoute;
import dev.portico.routing.VirtualHost;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The table of routes and the list of problems for some manifests. */
public final class PlanSummary {
  private PlanSummary() {}

  /** Problems with one of the ignored reasons are left out. */
  public static PlanReport of(OfflineRun run, Set<String> ignored) {
    List<String> others = new ArrayList<>();
    List<ManifestProblem> ofOperator = new ArrayList<>(run.operatorProblems());
    for (Ingress ingress : run.foreignIngresses()) {
      IgnoredIngress.problem(ingress, run.cluster(), false)
          .ifPresent(
              problem -> {
                if (problem.has(Reason.OTHER_CONTROLLER)) {
                  others.add(ObjectKey.of(ingress).toString());
                } else {
                  ofOperator.add(run.locate(problem));
                }
              });
    }
    List<Finding> ofInput = run.inputProblems().stream().map(PlanSummary::finding).toList();
    // An unfilled ${HOST} is an invalid host too, which adds nothing.
    Set<List<String>> reportedFields =
        ofInput.stream()
            .filter(each -> each.field() != null && !ignored.contains(each.reason()))
            .map(PlanSummary::subject)
            .collect(Collectors.toSet());
    List<Finding> problems =
        Stream.concat(
                ofInput.stream(),
                ofOperator.stream()
                    .map(PlanSummary::finding)
                    .filter(each -> !reportedFields.contains(subject(each))))
            .filter(each -> !ignored.contains(each.reason()))
            .sorted(
                Comparator.comparing((Finding each) -> requireNonNullElse(each.file(), ""))
                    .thenComparing(each -> requireNonNullElse(each.line(), 0)))
            .toList();
    return new PlanReport(
        run.loadBalancers().stream().map(each -> balancer(each, run)).toList(), others, problems);
  }

  public static Finding finding(ManifestProblem found) {
    Finding finding = Finding.of(found.problem());
    return found
        .location()
        .map(location -> finding.at(location.file(), location.line()))
        .orElse(finding);
  }

  private static List<String> subject(Finding finding) {
    return List.of(String.valueOf(finding.object()), String.valueOf(finding.field()));
  }

  private static PlanReport.Balancer balancer(LoadBalancer loadBalancer, OfflineRun run) {
    CloudStatus cloud = loadBalancer.statusOrEmpty().cloudOrNone();
    LoadBalancerView merged =
        LoadBalancerView.of(
            loadBalancer.getMetadata().getName(),
            ReadResult.of(List.of(loadBalancer)),
            run.tablesOn(loadBalancer).stream()
                .filter(table -> !cloud.holdsBack(ObjectKey.of(table)))
                .toList());
    // An Ingress's routes share their filters, whose text may be long.
    Map<RouteFilters, List<FilterSummary>> summaries = new HashMap<>();
    return new PlanReport.Balancer(
        merged.name(),
        ProviderKind.of(loadBalancer.getSpec()).toString(),
        loadBalancer.getSpec().loadBalancerClass(),
        merged.router().hosts().values().stream()
            .flatMap(
                host -> {
                  String aliasOf = merged.aliasOf(host.host()).map(Host::name).orElse(null);
                  String certificate = certificate(host, merged).orElse(null);
                  return host.routes().stream()
                      .map(
                          route ->
                              row(
                                  route,
                                  summaries.computeIfAbsent(route.filters(), FilterSummary::of),
                                  certificate,
                                  aliasOf,
                                  merged));
                })
            .toList(),
        merged.defaultBackend().orElse(null),
        merged.router().hosts().values().stream()
            .flatMap(
                host ->
                    passthrough(host)
                        .map(
                            stream ->
                                new PlanReport.Passthrough(
                                    host.host().name(),
                                    stream.table().toString(),
                                    merged.backends(host.host(), stream),
                                    FilterSummary.of(stream.ranges())))
                        .stream())
            .toList());
  }

  private static Optional<StreamRoute> passthrough(VirtualHost host) {
    return host.streams().stream()
        .filter(stream -> stream.listener().equals(Listener.HTTPS))
        .findFirst();
  }

  private static List<BackendShare> withCanary(Route route, LoadBalancerView merged) {
    List<BackendShare> main = merged.backends(route);
    return route
        .filters()
        .find(Filter.Canary.class)
        .filter(unused -> route.filters().stepForAll().isEmpty())
        .flatMap(
            filter ->
                merged
                    .canary(route)
                    .map(
                        canary ->
                            BackendShare.withCanary(main, canary, filter.weight(), filter.total())))
        .orElse(main);
  }

  private static PlanReport.Row row(
      Route route,
      List<FilterSummary> summary,
      @Nullable String certificate,
      @Nullable String aliasOf,
      LoadBalancerView merged) {
    RouteRule rule = merged.rule(route);
    List<BackendShare> backends = withCanary(route, merged);
    Optional<ServedBackend> backend = BackendShare.heaviest(backends);
    String namespace = route.table().namespace();
    Optional<RequestStep> step = route.filters().stepForAll();
    String check =
        rule.services()
            .filter(unused -> step.isEmpty())
            .filter(each -> backend.map(ServedBackend.of(namespace, each)::equals).orElse(true))
            .findFirst()
            .flatMap(merged.table(route.table()).getSpec()::settingsOf)
            .map(BackendSettings::healthCheck)
            .map(PlanSummary::describe)
            .or(
                () ->
                    backend
                        .filter(each -> each.externalName() == null)
                        .map(unused -> "pod readiness"))
            .orElse(null);
    RouteFilters filters = route.filters();
    return new PlanReport.Row(
        route.host().name(),
        route.path().kind(),
        route.path().text(),
        route.table().toString(),
        backend.orElse(null),
        merged.unavailable(route).filter(unused -> backend.isEmpty()).orElse(null),
        check,
        certificate,
        // Steps come before the redirect to HTTPS, unless a client's certificate is asked for.
        step.isPresent() && filters.find(Filter.ClientCertificate.class).isEmpty()
            ? PlainHttp.SERVE
            : filters.plainHttp(),
        rule.origin(),
        route.match().conditions().stream().map(RequestCondition::toString).toList(),
        summary,
        step.flatMap(RequestStep::status)
            .or(() -> filters.find(Filter.Redirect.class).map(Filter.Redirect::code))
            .or(() -> filters.find(Filter.FixedResponse.class).map(Filter.FixedResponse::status))
            .orElse(null),
        backends,
        aliasOf);
  }

  private static Optional<String> certificate(VirtualHost served, LoadBalancerView merged) {
    if (passthrough(served).isPresent()) {
      return Optional.empty();
    }
    Host host = served.host();
    // A wildcard is asked about through a name that no rule can have.
    String name = host.isWildcard() ? "x".repeat(63) + host.name().substring(1) : host.name();
    return merged
        .router()
        .keyPair(name)
        .map(secret -> "Secret " + secret)
        .or(() -> merged.cloudCertificate(host.name()))
        .or(() -> merged.defaultCertificate().map(secret -> "Secret " + secret + " (default)"));
  }

  private static String describe(HealthCheck check) {
    HealthCheck.Request request = check.request();
    String target =
        (request.port() == null ? "" : ":" + request.port())
            + requireNonNullElse(request.path(), "");
    String source =
        switch (check.source()) {
          case DEFAULT -> "default";
          case READINESS_PROBE -> "readiness probe";
          case BACKEND_CONFIG -> "BackendConfig";
        };
    return (request.type() + " " + target).strip()
        + " every "
        + check.intervalSeconds()
        + "s ("
        + source
        + ")";
  }
}

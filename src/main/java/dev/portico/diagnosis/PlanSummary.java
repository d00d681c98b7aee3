package dev.portico.diagnosis;

import static java.util.Objects.requireNonNullElse;

import dev.portico.api.BackendSettings;
import dev.portico.api.CloudStatus;
import dev.portico.api.HealthCheck;
import dev.portico.api.LoadBalancer;
import dev.portico.api.ObjectKey;
import dev.portico.api.Reason;
import dev.portico.api.RouteTableSpec;
import dev.portico.manifest.Flaw;
import dev.portico.offline.ProviderKind;
import dev.portico.offline.Rehearsal;
import dev.portico.report.Finding;
import dev.portico.report.PlanReport;
import dev.portico.report.ServedBackend;
import dev.portico.routing.Host;
import dev.portico.routing.Route;
import dev.portico.routing.Target;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The table of routes and the list of problems for some manifests. */
public final class PlanSummary {
  private PlanSummary() {}

  /** Problems with one of the ignored reasons are left out. */
  public static PlanReport of(Rehearsal rehearsal, Set<String> ignored) {
    List<String> others = new ArrayList<>();
    List<Flaw> flaws = new ArrayList<>(rehearsal.operatorFlaws());
    for (Ingress ingress : rehearsal.foreignIngresses()) {
      Unadopted.problem(ingress, rehearsal.cluster(), false)
          .ifPresent(
              problem -> {
                if (problem.has(Reason.OTHER_CONTROLLER)) {
                  others.add(ObjectKey.of(ingress).toString());
                } else {
                  flaws.add(rehearsal.locate(problem));
                }
              });
    }
    List<Finding> ofText = rehearsal.inputFlaws().stream().map(PlanSummary::finding).toList();
    // An unfilled ${HOST} is an invalid host too, which adds nothing.
    Set<List<String>> faulted =
        ofText.stream()
            .filter(each -> each.field() != null && !ignored.contains(each.reason()))
            .map(PlanSummary::subject)
            .collect(Collectors.toSet());
    List<Finding> problems =
        Stream.concat(
                ofText.stream(),
                flaws.stream()
                    .map(PlanSummary::finding)
                    .filter(each -> !faulted.contains(subject(each))))
            .filter(each -> !ignored.contains(each.reason()))
            .sorted(
                Comparator.comparing((Finding each) -> requireNonNullElse(each.file(), ""))
                    .thenComparing(each -> requireNonNullElse(each.line(), 0)))
            .toList();
    return new PlanReport(
        rehearsal.loadBalancers().stream().map(each -> balancer(each, rehearsal)).toList(),
        others,
        problems);
  }

  public static Finding finding(Flaw flaw) {
    Finding finding = Finding.of(flaw.problem());
    return flaw.place().map(place -> finding.at(place.file(), place.line())).orElse(finding);
  }

  private static List<String> subject(Finding finding) {
    return List.of(String.valueOf(finding.object()), String.valueOf(finding.field()));
  }

  private static PlanReport.Balancer balancer(LoadBalancer loadBalancer, Rehearsal rehearsal) {
    CloudStatus cloud = loadBalancer.statusOrEmpty().cloudOrNone();
    Front front =
        Front.of(
            loadBalancer.getMetadata().getName(),
            Seen.of(List.of(loadBalancer)),
            rehearsal.tablesOn(loadBalancer).stream()
                .filter(table -> !cloud.holdsBack(ObjectKey.of(table)))
                .toList());
    return new PlanReport.Balancer(
        front.name(),
        ProviderKind.of(loadBalancer.getSpec()).toString(),
        loadBalancer.getSpec().loadBalancerClass(),
        front.router().hosts().values().stream()
            .flatMap(host -> host.routes().stream())
            .map(route -> row(route, front))
            .toList(),
        front.defaultBackend().orElse(null));
  }

  private static PlanReport.Row row(Route route, Front front) {
    RouteTableSpec.Rule rule = front.rule(route);
    Optional<ServedBackend> backend = front.backend(route);
    String check =
        Optional.ofNullable(rule.backend())
            .flatMap(front.table(route.table()).getSpec()::settingsOf)
            .map(BackendSettings::healthCheck)
            .map(PlanSummary::describe)
            .orElse(route.target() instanceof Target.Endpoints ? "pod readiness" : null);
    return new PlanReport.Row(
        route.host().name(),
        route.match().kind(),
        route.match().path().value(),
        route.table().toString(),
        backend.orElse(null),
        rule.unavailable(),
        check,
        certificate(route.host(), front).orElse(null),
        route.policy().plainHttp());
  }

  private static Optional<String> certificate(Host host, Front front) {
    // A wildcard is asked about through a name that no rule can have.
    String name = host.isWildcard() ? "x".repeat(63) + host.name().substring(1) : host.name();
    return front
        .router()
        .keyPair(name)
        .map(secret -> "Secret " + secret)
        .or(() -> front.cloudCertificate(host.name()))
        .or(() -> front.defaultCertificate().map(secret -> "Secret " + secret + " (default)"));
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

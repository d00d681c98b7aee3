package dev.portico.cli.explain.url;

import dev.portico.api.Listener;
import dev.portico.cli.diagnosis.LoadBalancerView;
import dev.portico.cli.report.BackendShare;
import dev.portico.cli.report.ChainLink;
import dev.portico.cli.report.FilterSummary;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Problem;
import dev.portico.routing.Host;
import dev.portico.routing.StreamRoute;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** A TLS connection that goes to a backend by its server name, and meets no rule. */
record Passthrough(Host host, StreamRoute stream) {

  static Optional<Passthrough> find(LoadBalancerView loadBalancer, RequestUrl url) {
    return loadBalancer.router().consulted(url.host()).stream()
        .filter(unused -> url.secure())
        .flatMap(
            host ->
                host.streams().stream()
                    .filter(stream -> stream.listener().equals(Listener.HTTPS))
                    .map(stream -> new Passthrough(host.host(), stream)))
        .findFirst();
  }

  /** There is no status, since a connection that is refused is only closed. */
  RuleLink.Result result(LoadBalancerView loadBalancer, AccessChecks access) {
    ObjectKey table = stream.table();
    List<BackendShare> backends = loadBalancer.backends(host, stream);
    List<String> details =
        new ArrayList<>(
            List.of("the backend presents the certificate, and no path or filter applies"));
    FilterSummary.of(stream.ranges()).forEach(filter -> details.add(filter.summary()));
    ChainLink rule =
        access
            .notAllowed(stream.ranges(), table)
            .or(() -> access.denied(stream.ranges(), table))
            .or(() -> backends.isEmpty() ? Optional.of(closed(loadBalancer)) : Optional.empty())
            .map(
                fault ->
                    fault.with(
                        List.of(
                            "TLS passes through for " + host + ", so the connection is closed")))
            .orElseGet(
                () ->
                    ChainLink.ok(
                            RuleLink.NAME,
                            "TLS passes through for " + host + " (Ingress " + table + ")")
                        .with(details));
    return new RuleLink.Result(List.of(rule), Optional.empty(), backends);
  }

  private ChainLink closed(LoadBalancerView loadBalancer) {
    return Problem.errors(loadBalancer.problems(stream.table())).stream()
        .findFirst()
        .map(problem -> ChainLink.broken(RuleLink.NAME, problem))
        .orElse(
            ChainLink.broken(
                RuleLink.NAME,
                "BackendUnavailable",
                "It has no backend.",
                ClosedRoute.remedy(stream.table(), loadBalancer)));
  }
}

package dev.portico.operator.ingress.translate;

import dev.portico.api.Attachment;
import dev.portico.api.LoadBalancerClassSpec;
import dev.portico.api.RouteFilter;
import dev.portico.api.RouteTableSpec;
import dev.portico.operator.ingress.annotations.RequestedFilters;
import dev.portico.operator.ingress.annotations.RouteSettings;
import dev.portico.operator.ingress.nginx.NginxSettings;
import dev.portico.problem.ObjectField;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Problem;
import dev.portico.problem.Reason;
import dev.portico.routing.ClusterView;
import dev.portico.routing.Host;
import dev.portico.routing.RouteKey;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One translation in progress: its input, and what its steps have noted. */
record TranslationContext(
    Ingress ingress,
    Attachment attachment,
    LoadBalancerClassSpec classSpec,
    RouteSettings settings,
    RequestedFilters access,
    NginxSettings nginx,
    ClusterView cluster,
    Optional<RouteTableSpec> previous,
    List<Problem> problems,
    Map<RouteKey, ObjectField> origins) {

  /** Whether the Ingress keeps some requests or clients from its backends. */
  boolean protects() {
    return settings.protects()
        || Stream.of(access, nginx.requested())
            .flatMap(each -> Stream.concat(each.forRoutes().stream(), each.forHosts().stream()))
            .anyMatch(RouteFilter::protects);
  }

  /** Whether no backend gets the requests. */
  boolean answers() {
    return settings.answers() || nginx.answers();
  }

  ObjectField field(String path) {
    return ObjectField.of(ingress, path);
  }

  ObjectKey sibling(String name) {
    return ObjectKey.of(ingress).sibling(name);
  }

  String loadBalancer() {
    return attachment.loadBalancer();
  }

  void report(Problem problem) {
    problems.add(problem);
  }

  /** An empty host is any host. */
  Optional<Host> host(@Nullable String text, ObjectField field) {
    Optional<Host> host =
        text == null || text.isEmpty()
            ? Optional.of(Host.ANY)
            : Host.parse(text)
                .orReport(
                    fault ->
                        report(
                            Reason.INVALID_HOST.at(
                                field,
                                ObjectField.quote(text) + " " + fault + ", so it is not served",
                                "Write it like www.example.com or *.example.com")));
    host.ifPresent(
        valid -> origins.putIfAbsent(RouteKey.host(loadBalancer(), valid.name()), field));
    return host;
  }
}

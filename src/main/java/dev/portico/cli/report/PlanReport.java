package dev.portico.cli.report;

import dev.portico.api.PathType;
import dev.portico.api.PlainHttp;
import dev.portico.routing.PathMatch;
import dev.portico.routing.UrlPath;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The load balancers, routes and problems that some manifests would produce.
 *
 * @param otherIngresses those that the input gives to another controller
 */
public record PlanReport(
    List<Balancer> loadBalancers, List<String> otherIngresses, List<Finding> problems)
    implements CommandReport {

  /**
   * One load balancer.
   *
   * @param routes by host, and then by precedence
   */
  public record Balancer(
      String name,
      String provider,
      String loadBalancerClass,
      List<Row> routes,
      @Nullable ServedBackend defaultBackend,
      List<Passthrough> passthroughs) {}

  /**
   * A host whose TLS connections go to a backend as they are. Its routes then get only plain HTTP.
   *
   * @param backends empty where the connections are closed
   * @param filters the ranges that clients are checked against
   */
  public record Passthrough(
      String host, String ingress, List<BackendShare> backends, List<FilterSummary> filters) {

    public String destination() {
      if (backends.size() > 1) {
        return Wording.join(backends);
      }
      return BackendShare.heaviest(backends).map(ServedBackend::toString).orElse("closed");
    }
  }

  /**
   * One route.
   *
   * @param backend the one that gets most requests
   * @param unavailable the reason why every request gets 503
   * @param origin the field of the Ingress that asks for it
   * @param conditions what a request must meet besides the host and path
   * @param filters in the order in which they act
   * @param status that of a redirect or a fixed response
   * @param aliasOf the host that the route was written for, if that is another
   */
  public record Row(
      String host,
      PathType match,
      String path,
      String ingress,
      @Nullable ServedBackend backend,
      @Nullable String unavailable,
      @Nullable String healthCheck,
      @Nullable String certificate,
      PlainHttp plainHttp,
      @Nullable String origin,
      List<String> conditions,
      List<FilterSummary> filters,
      @Nullable Integer status,
      List<BackendShare> backends,
      @Nullable String aliasOf) {

    public String paths() {
      return match == PathType.PATTERN
          ? "Pattern " + path
          : new PathMatch(match, new UrlPath(path)).toString();
    }

    /** What is sent in place of a backend's response. */
    public Optional<String> answer() {
      return filters.stream()
          .filter(FilterSummary::answers)
          .findFirst()
          .map(filter -> status + " " + filter.summary());
    }

    /** Its conditions, and the filters that neither the answer nor plainHttp shows. */
    public List<String> notes() {
      return Stream.concat(
              Stream.concat(
                  Stream.ofNullable(aliasOf).map(main -> "alias of " + main),
                  Stream.of("if " + String.join(" and ", conditions))
                      .filter(unused -> !conditions.isEmpty())),
              filters.stream()
                  .filter(
                      each -> !each.answers() && each.kind() != FilterSummary.Kind.REQUIRE_HTTPS)
                  .map(FilterSummary::summary))
          .toList();
    }
  }

  @Override
  public boolean passes() {
    return Finding.onlyNotes(problems);
  }
}

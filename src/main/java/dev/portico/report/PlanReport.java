package dev.portico.report;

import dev.portico.api.RouteTableSpec;
import dev.portico.routing.PathMatch;
import dev.portico.routing.UrlPath;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What manifests would come to.
 *
 * @param otherIngresses those that the input gives to another controller
 */
public record PlanReport(
    List<Balancer> loadBalancers, List<String> otherIngresses, List<Finding> problems)
    implements Report {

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
      @Nullable ServedBackend defaultBackend) {}

  /**
   * One route.
   *
   * @param unavailable the reason why there is no backend
   */
  public record Row(
      String host,
      RouteTableSpec.Match match,
      String path,
      String ingress,
      @Nullable ServedBackend backend,
      @Nullable String unavailable,
      @Nullable String healthCheck,
      @Nullable String certificate,
      RouteTableSpec.PlainHttp plainHttp) {

    public String paths() {
      return new PathMatch(match, new UrlPath(path)).toString();
    }
  }

  @Override
  public boolean passes() {
    return problems.isEmpty();
  }
}

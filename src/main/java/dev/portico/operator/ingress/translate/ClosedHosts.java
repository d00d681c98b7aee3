package dev.portico.operator.ingress.translate;

import dev.portico.api.Attachment;
import dev.portico.api.LoadBalancerClassSpec;
import dev.portico.api.RouteTable;
import dev.portico.api.RouteTableSpec;
import dev.portico.problem.ObjectField;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Problem;
import dev.portico.problem.Reason;
import dev.portico.routing.Host;
import dev.portico.routing.RequestMatch;
import dev.portico.routing.Rivals;
import dev.portico.routing.RouteKey;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import java.util.List;

/** Tells an Ingress of the hosts that another has closed. */
final class ClosedHosts {
  private ClosedHosts() {}

  /** One that closes the host itself has a problem of its own for that. */
  static List<Problem> problems(
      Ingress ingress,
      IngressTranslation translation,
      List<String> held,
      LoadBalancerClassSpec classSpec,
      Rivals rivals) {
    RouteTableSpec spec = translation.spec();
    Attachment attachment = spec.firstAttachment().orElse(null);
    if (attachment == null) {
      return List.of();
    }
    ObjectKey self = ObjectKey.of(ingress);
    return spec.matches()
        .filter(
            match ->
                rivals
                    .first(RouteKey.closing(attachment.loadBalancer(), match.host()), any -> true)
                    .isPresent())
        .filter(
            match ->
                RequestMatch.parse(match).ifValid().filter(RequestMatch::isChallenge).isEmpty())
        .map(match -> RouteKey.host(attachment.loadBalancer(), match.host()))
        .distinct()
        .filter(
            routeKey ->
                held.contains(routeKey.host()) && !spec.closedHosts().contains(routeKey.host()))
        .flatMap(
            routeKey ->
                rivals.all(RouteKey.closing(routeKey.loadBalancer(), routeKey.host())).stream()
                    .filter(rival -> closes(rival, routeKey))
                    .map(RouteTable::sourceKey)
                    .filter(rival -> !rival.equals(self))
                    .filter(
                        rival ->
                            classSpec.shareHosts() || rival.namespace().equals(self.namespace()))
                    .sorted()
                    .limit(1)
                    .map(
                        rival ->
                            problem(
                                translation
                                    .origins()
                                    .getOrDefault(routeKey, ObjectField.of(ingress, "spec")),
                                new Host(routeKey.host()),
                                rival)))
        .toList();
  }

  private static boolean closes(RouteTable table, RouteKey routeKey) {
    return table.getSpec().closedHosts().contains(routeKey.host())
        && table.hostsOn(routeKey.loadBalancer()).contains(routeKey.host());
  }

  private static Problem problem(ObjectField field, Host host, ObjectKey closer) {
    return Reason.HOST_CLOSED.at(
        field,
        "Ingress "
            + closer
            + " has access control for all of "
            + host.describe()
            + " that Portico cannot enforce, so these routes answer 503 too",
        "Fix the problem ProtectionNotEnforced there, or use another host");
  }
}

package dev.portico.ingress.translate;

import dev.portico.api.Field;
import dev.portico.api.LoadBalancerClass;
import dev.portico.api.LoadBalancerClassSpec;
import dev.portico.api.ObjectKey;
import dev.portico.api.Problem;
import dev.portico.api.Reason;
import dev.portico.api.RouteTable;
import dev.portico.api.RouteTableSpec.Placement;
import dev.portico.api.RouteTableStatus;
import dev.portico.routing.Admission;
import dev.portico.routing.ClusterView;
import dev.portico.routing.Slot;
import dev.portico.tls.KeyPairChoice;
import dev.portico.tls.TlsKeyPair;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * What one pass has decided for an Ingress.
 *
 * @param table not yet stored
 * @param hosts what the table may claim
 */
public record IngressPlan(
    RouteTable table,
    Map<ObjectKey, TlsKeyPair> keyPairs,
    List<String> hosts,
    List<Problem> problems) {

  public static IngressPlan serving(
      Ingress ingress,
      LoadBalancerClass loadBalancerClass,
      Optional<RouteTable> previous,
      ClusterView cluster,
      Function<Slot, List<RouteTable>> rivals,
      Instant now) {
    Translation translation =
        Translator.translate(
            ingress, loadBalancerClass, previous.map(RouteTable::getSpec), cluster, now);
    // A slip in the group's name must not cost a serving Ingress its load balancer and address.
    if (translation.spec().placement() == null
        && previous
            .filter(table -> table.getSpec().placement() != null && mayStay(table, cluster))
            .isPresent()) {
      return frozen(ingress, translation.problems().get(0), previous, cluster, now);
    }
    RouteTable asking = Translator.table(ingress, translation.spec());
    previous.ifPresent(table -> asking.setStatus(table.getStatus()));
    Admission admission =
        Admission.decide(
            asking,
            loadBalancerClass.getSpec(),
            rivals,
            slot -> translation.origins().getOrDefault(slot, Field.of(ingress, "spec")));
    return new IngressPlan(
        Translator.table(ingress, translation.spec()),
        translation.keyPairs(),
        admission.hosts(),
        Stream.concat(admission.problems().stream(), translation.problems().stream()).toList());
  }

  /**
   * Keeps the table as it was. Renewals still go through, since an expiry would be an outage. So do
   * the class's rules for tenants, since a tenant can freeze its own Ingress.
   */
  public static IngressPlan frozen(
      Ingress ingress,
      Problem cause,
      Optional<RouteTable> previous,
      ClusterView cluster,
      Instant now) {
    Optional<RouteTable> kept = previous.filter(table -> mayStay(table, cluster));
    RouteTable table =
        Translator.table(
            ingress, kept.map(RouteTable::getSpec).orElseGet(() -> Translator.unplaced(ingress)));
    RouteTableStatus status = kept.map(RouteTable::statusOrEmpty).orElse(RouteTableStatus.EMPTY);
    List<Problem> problems = new ArrayList<>(List.of(cause));
    status.problems().stream()
        .filter(
            problem ->
                !problem.freezes()
                    && !problem.concernsRequest()
                    && !problem.concernsCloud()
                    && !problem.reason().equals(cause.reason())
                    && !problem.has(Reason.HOST_NOT_ALLOWED))
        .forEach(problems::add);

    Map<ObjectKey, TlsKeyPair> keyPairs = new HashMap<>();
    for (ObjectKey secret : table.keyPairSecrets()) {
      KeyPairChoice.of(
              Field.of(ingress, "spec.tls"),
              secret,
              cluster.secret(secret),
              cluster.keyPairCopy(secret),
              now,
              "")
          .keyPair()
          .ifPresent(keyPair -> keyPairs.put(secret, keyPair));
    }
    List<String> hosts = new ArrayList<>();
    Optional.ofNullable(table.getSpec().placement())
        .ifPresent(placement -> hosts.addAll(status.hostsOn(placement.loadBalancer())));
    classOf(table, cluster)
        .map(
            rules ->
                Admission.decide(
                    table, rules, slot -> List.of(), slot -> Field.of(ingress, "spec")))
        .ifPresent(
            allowed -> {
              hosts.retainAll(allowed.hosts());
              problems.addAll(allowed.problems());
            });
    return new IngressPlan(table, keyPairs, List.copyOf(hosts), problems);
  }

  private static boolean mayStay(RouteTable table, ClusterView cluster) {
    Placement placement = table.getSpec().placement();
    return placement == null
        || classOf(table, cluster)
            .map(
                rules -> Placements.isAllowed(placement, table.getMetadata().getNamespace(), rules))
            .orElse(true);
  }

  private static Optional<LoadBalancerClassSpec> classOf(RouteTable table, ClusterView cluster) {
    return Optional.ofNullable(table.getSpec().placement())
        .flatMap(placement -> cluster.loadBalancerClass(placement.loadBalancerClass()))
        .map(LoadBalancerClass::getSpec);
  }
}

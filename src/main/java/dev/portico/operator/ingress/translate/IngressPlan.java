package dev.portico.operator.ingress.translate;

import dev.portico.api.Attachment;
import dev.portico.api.LoadBalancerClass;
import dev.portico.api.LoadBalancerClassSpec;
import dev.portico.api.RouteTable;
import dev.portico.api.RouteTableSpec;
import dev.portico.api.RouteTableStatus;
import dev.portico.api.StoredNames;
import dev.portico.operator.routetable.status.RouteTableClaims;
import dev.portico.operator.routetable.status.TablePlan;
import dev.portico.problem.ObjectField;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Problem;
import dev.portico.problem.Reason;
import dev.portico.routing.ClusterView;
import dev.portico.routing.HostClaims;
import dev.portico.routing.Rivals;
import dev.portico.routing.RouteTableIndex;
import dev.portico.tls.KeyPairChoice;
import dev.portico.tls.TlsKeyPair;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * What one pass has decided for an Ingress.
 *
 * @param table not yet stored
 * @param hosts what the table claims on its load balancer
 * @param holders what to note on the Ingress; empty while the present note should stay
 * @param restore what the Ingress still expects from a backup
 */
public record IngressPlan(
    RouteTable table,
    Map<ObjectKey, TlsKeyPair> keyPairs,
    List<String> hosts,
    List<Problem> problems,
    Optional<HostOwnersAnnotation> holders,
    Restore restore) {

  /** What a restored Ingress waits for. No event says when the time for that is up. */
  public enum Restore {
    NOTHING,
    /** It leaves a host to the Ingress that held it, which is not back yet. */
    HOLDER,
    /**
     * Its table has the proof that it held a host, and a restore skips an object that exists. So a
     * temporary table serves its other hosts.
     */
    OWN_TABLE
  }

  public IngressPlan withTable(RouteTable other) {
    return new IngressPlan(other, keyPairs, hosts, problems, holders, restore);
  }

  /** Empty for an Ingress that is not Portico's. */
  public static Optional<IngressPlan> of(
      Ingress ingress,
      IngressOwnership ownership,
      Optional<RouteTable> previous,
      ClusterView cluster,
      Rivals rivals,
      Predicate<String> isAvailable,
      Instant now) {
    if (ownership instanceof IngressOwnership.SideBySide beside) {
      Optional<IngressPlan> plan =
          of(ingress, beside.serving(), previous, cluster, rivals, isAvailable, now);
      plan.ifPresent(each -> each.table().noteForeignClass(beside.foreignClass()));
      return plan;
    }
    if (ownership instanceof IngressOwnership.Ours ours) {
      return Optional.of(
          serving(ingress, ours.loadBalancerClass(), previous, cluster, rivals, isAvailable, now));
    }
    if (ownership instanceof IngressOwnership.Frozen frozen) {
      return Optional.of(frozen(ingress, frozen.problem(), previous, cluster, isAvailable, now));
    }
    return ownership instanceof IngressOwnership.Contested contested
        ? Optional.of(frozen(ingress, contested.problem(), previous, cluster, isAvailable, now))
        : Optional.empty();
  }

  private static IngressPlan serving(
      Ingress ingress,
      LoadBalancerClass loadBalancerClass,
      Optional<RouteTable> previous,
      ClusterView cluster,
      Rivals rivals,
      Predicate<String> isAvailable,
      Instant now) {
    IngressTranslation translation =
        IngressTranslator.translate(
            ingress, loadBalancerClass, previous.map(RouteTable::getSpec), cluster, now);
    // A typo in the group's name must not cost a serving Ingress its load balancer and address.
    if (translation.spec().attachments().isEmpty()
        && previous
            .filter(table -> !table.getSpec().attachments().isEmpty() && mayStay(table, cluster))
            .isPresent()) {
      return frozen(ingress, translation.problems().get(0), previous, cluster, isAvailable, now);
    }
    RouteTableSpec spec = RouteTableClaims.withAge(translation.spec(), previous);
    RouteTable asking =
        IngressTranslator.table(
            ingress,
            previous.map(table -> spec.with(spec.source(), table.getSpec().claims())).orElse(spec));
    previous.ifPresent(table -> asking.setStatus(table.getStatus()));
    String namespace = ingress.getMetadata().getNamespace();
    HostOwnersAnnotation noted = HostOwnersAnnotation.ofRestored(ingress, now);
    HostClaims claims =
        spec.attachments().isEmpty()
            ? HostClaims.NOTHING
            : HostClaims.decide(
                asking,
                spec.attachments().get(0),
                loadBalancerClass.getSpec(),
                rivals,
                host -> noted.otherThan(namespace, host),
                routeKey ->
                    translation.origins().getOrDefault(routeKey, ObjectField.of(ingress, "spec")));
    HostOwnersAnnotation holders = new HostOwnersAnnotation(claims.holders());
    Restore restore = claims.awaitsHolder() ? Restore.HOLDER : Restore.NOTHING;
    if (lacksOwnTable(previous)
        && noted
            .heldBy(namespace)
            .anyMatch(host -> holders.otherThan(namespace, host).isPresent())) {
      restore = Restore.OWN_TABLE;
    }
    return new IngressPlan(
        guarded(
            ingress, RouteTableClaims.withClaims(spec, claims.hosts(), previous, isAvailable, now)),
        translation.keyPairs(),
        claims.hosts(),
        Stream.of(
                claims.problems(),
                translation.problems(),
                ClosedHosts.problems(
                    ingress, translation, claims.hosts(), loadBalancerClass.getSpec(), rivals))
            .flatMap(List::stream)
            .toList(),
        restore == Restore.NOTHING ? Optional.of(holders) : Optional.empty(),
        restore);
  }

  /**
   * Keeps the table as it was. Renewals still go through, since an expiry would be an outage. So do
   * the class's rules for tenants, since a tenant can freeze its own Ingress.
   */
  static IngressPlan frozen(
      Ingress ingress,
      Problem cause,
      Optional<RouteTable> previous,
      ClusterView cluster,
      Predicate<String> isAvailable,
      Instant now) {
    Optional<RouteTable> kept = previous.filter(table -> mayStay(table, cluster));
    RouteTable table =
        IngressTranslator.table(
            ingress,
            kept.map(RouteTable::getSpec).orElseGet(() -> IngressTranslator.unplaced(ingress)));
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
              ObjectField.of(ingress, "spec.tls"),
              secret,
              cluster.secret(secret),
              cluster.keyPairCopy(secret),
              now,
              "")
          .keyPair()
          .ifPresent(keyPair -> keyPairs.put(secret, keyPair));
    }
    List<String> hosts = new ArrayList<>();
    table
        .getSpec()
        .firstAttachment()
        .ifPresent(placement -> hosts.addAll(kept.orElseThrow().hostsOn(placement.loadBalancer())));
    classOf(table, cluster)
        .map(
            classSpec ->
                HostClaims.decide(
                    table,
                    table.getSpec().attachments().get(0),
                    classSpec,
                    new RouteTableIndex(),
                    host -> Optional.empty(),
                    routeKey -> ObjectField.of(ingress, "spec")))
        .ifPresent(
            allowed -> {
              hosts.retainAll(allowed.hosts());
              problems.addAll(allowed.problems());
            });
    boolean awaitsTable =
        lacksOwnTable(previous)
            && HostOwnersAnnotation.ofRestored(ingress, now)
                .heldBy(ingress.getMetadata().getNamespace())
                .findAny()
                .isPresent();
    return new IngressPlan(
        guarded(
            ingress, RouteTableClaims.withClaims(table.getSpec(), hosts, kept, isAvailable, now)),
        keyPairs,
        List.copyOf(hosts),
        problems,
        Optional.empty(),
        awaitsTable ? Restore.OWN_TABLE : Restore.NOTHING);
  }

  private static boolean lacksOwnTable(Optional<RouteTable> previous) {
    return previous.map(RouteTable::temporary).orElse(true);
  }

  /** One write stores the routes, the claims and the finalizer that keeps both. */
  private static RouteTable guarded(Ingress ingress, RouteTableSpec spec) {
    RouteTable table = IngressTranslator.table(ingress, spec);
    table.addFinalizer(StoredNames.FINALIZER);
    return table;
  }

  private static boolean mayStay(RouteTable table, ClusterView cluster) {
    Attachment placement = table.getSpec().firstAttachment().orElse(null);
    return placement == null
        || classOf(table, cluster)
            .map(
                classSpec ->
                    LoadBalancerPlacement.isAllowed(
                        placement, table.getMetadata().getNamespace(), classSpec))
            .orElse(true);
  }

  private static Optional<LoadBalancerClassSpec> classOf(RouteTable table, ClusterView cluster) {
    return table
        .getSpec()
        .firstAttachment()
        .flatMap(placement -> cluster.loadBalancerClass(placement.loadBalancerClass()))
        .map(LoadBalancerClass::getSpec);
  }

  public TablePlan tablePlan() {
    return new TablePlan(table, keyPairs, hosts, problems);
  }
}

package dev.portico.operator.routetable.status;

import dev.portico.api.Attachment;
import dev.portico.api.Conditions;
import dev.portico.api.ExternalNameFault;
import dev.portico.api.FirstReleaseForm;
import dev.portico.api.LoadBalancer;
import dev.portico.api.LoadBalancerStatus;
import dev.portico.api.PendingReason;
import dev.portico.api.ResourceVersions;
import dev.portico.api.RouteFilter;
import dev.portico.api.RouteTable;
import dev.portico.api.RouteTableStatus;
import dev.portico.api.RouteTableStatus.Claim;
import dev.portico.api.StatusCondition;
import dev.portico.problem.ConditionTypes;
import dev.portico.problem.ObjectField;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Problem;
import dev.portico.problem.Reason;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Whether the data plane serves a stored table yet. Its status and its Ingress's address follow
 * from that.
 *
 * @param hosts what it claims on the load balancer that it is meant for
 * @param before the table as the pass found it
 * @param servedRevision the load balancer's, or zero while that cannot be trusted
 */
public record RouteTableProgress(
    RouteTable table,
    List<String> hosts,
    Optional<RouteTable> before,
    Optional<LoadBalancer> loadBalancer,
    long servedRevision) {

  private static final int MAX_PROBLEMS = 50;

  /** What the Ingress should show, given what it shows. An address outlives a pod's restart. */
  public List<String> addresses(List<String> published) {
    if (hosts.isEmpty()) {
      return List.of();
    }
    return isProgrammed() && !balancerStatus().addresses().isEmpty()
        ? balancerStatus().addresses()
        : published;
  }

  /** The annotations that name its cloud resources. Empty while those that it has should stay. */
  public Optional<Map<String, String>> cloudAnnotations() {
    if (hosts.isEmpty()) {
      return Optional.of(Map.of());
    }
    return isProgrammed()
        ? Optional.of(balancerStatus().cloudOrNone().annotations())
        : Optional.empty();
  }

  public RouteTableStatus status(List<Problem> found, Instant now) {
    Optional<PendingReason> unprogrammed = unprogrammed();
    Optional<PendingReason> unready =
        hosts.isEmpty() ? unprogrammed : unavailable().or(() -> unprogrammed);
    return status(
        table,
        Claim.of(table.getSpec().claims()),
        Stream.of(
                found.stream(),
                refusedKeyPairs(),
                externalNameProblems(),
                urlProblems(),
                balancerStatus().cloudOrNone().problemsOf(table.sourceKey()).stream())
            .flatMap(each -> each),
        unprogrammed,
        unready,
        now);
  }

  /** The table's status as it stands, with the news that a pass could not be finished. */
  public static RouteTableStatus afterFailure(RouteTable table, Problem failure, Instant now) {
    RouteTableStatus status = table.statusOrEmpty();
    Stream<Problem> problems =
        Stream.concat(
            Stream.of(failure),
            status.problems().stream().filter(problem -> !problem.concernsRequest()));
    Optional<PendingReason> unprogrammed =
        table.programmed()
            ? Optional.empty()
            : Optional.of(new PendingReason(failure.reason(), failure.message()));
    return status(table, status.claims(), problems, unprogrammed, unprogrammed, now);
  }

  private static RouteTableStatus status(
      RouteTable table,
      List<Claim> claims,
      Stream<Problem> found,
      Optional<PendingReason> unprogrammed,
      Optional<PendingReason> unready,
      Instant now) {
    List<Problem> problems =
        found.distinct().sorted(Comparator.comparing(Problem::severity)).toList();
    Conditions conditions = new Conditions(table.statusOrEmpty().conditions(), table, now);
    conditions.addEach(
        problems,
        ConditionTypes.ACCEPTED,
        ConditionTypes.BACKENDS_RESOLVED,
        ConditionTypes.CERTIFICATES_VALID,
        ConditionTypes.SETTINGS_APPLIED);
    conditions.add(RouteTableStatus.PROGRAMMED, List.of(), unprogrammed);
    conditions.add(ConditionTypes.READY, Problem.errors(problems), unready);
    return new RouteTableStatus(
        claims, problems.stream().limit(MAX_PROBLEMS).toList(), conditions.build());
  }

  /**
   * Once confirmed it stays so, because each status write raises the table's resource version. For
   * the first release's pods, the revision must be one that has the claims in the status too.
   */
  private boolean isProgrammed() {
    boolean oldPods = loadBalancer.filter(FirstReleaseForm::isNeededBy).isPresent();
    if (hosts.isEmpty() || (oldPods && !table.statusOrEmpty().hostsOn(target()).equals(hosts))) {
      return false;
    }
    return table.programmed()
        || onlyClaimsMoved()
        || (servedRevision >= ResourceVersions.of(table)
            && !balancerStatus().cloudOrNone().holdsBack(table.sourceKey())
            && secrets().noneMatch(balancerStatus().pendingKeyPairs()::contains));
  }

  /** A new generation that changes nothing on its load balancer needs no new confirmation. */
  private boolean onlyClaimsMoved() {
    return before
        .filter(RouteTable::programmed)
        .filter(
            earlier -> Objects.equals(earlier.getMetadata().getUid(), table.getMetadata().getUid()))
        .filter(earlier -> RouteTableClaims.isSame(earlier, table.getSpec(), hosts))
        .isPresent();
  }

  private Optional<PendingReason> unprogrammed() {
    if (hosts.isEmpty()) {
      return Optional.of(new PendingReason("NothingToServe", "The table holds no host."));
    }
    return isProgrammed()
        ? Optional.empty()
        : Optional.of(
            new PendingReason(
                "AwaitingDataPlane",
                "LoadBalancer " + target() + " has not confirmed these routes yet."));
  }

  private Optional<PendingReason> unavailable() {
    Optional<StatusCondition> available =
        StatusCondition.find(balancerStatus().conditions(), LoadBalancerStatus.AVAILABLE);
    if (available.filter(StatusCondition::holds).isPresent()) {
      return Optional.empty();
    }
    String why = available.map(StatusCondition::message).orElse("It is being set up.");
    return Optional.of(
        new PendingReason(
            "LoadBalancerUnavailable", "LoadBalancer " + target() + " is not available. " + why));
  }

  private Stream<Problem> refusedKeyPairs() {
    Map<String, String> refused = balancerStatus().refusedKeyPairs();
    ObjectField field =
        new ObjectField(table.getSpec().source().kind(), table.sourceKey(), "spec.tls");
    return secrets()
        .filter(refused::containsKey)
        .map(
            secret ->
                Reason.INVALID_CERTIFICATE.at(
                    field,
                    "the load balancer refused Secret " + secret + " (" + refused.get(secret) + ")",
                    "Put a valid certificate and its key into the Secret"));
  }

  private Stream<Problem> externalNameProblems() {
    return table
        .getSpec()
        .services()
        .distinct()
        .flatMap(
            backend ->
                balancerStatus()
                    .externalNameProblem(
                        table.sourceKey().sibling(backend.service()), backend.externalName())
                    .stream());
  }

  private Stream<Problem> urlProblems() {
    ObjectField field =
        new ObjectField(table.getSpec().source().kind(), table.sourceKey(), "metadata.annotations");
    return table
        .getSpec()
        .allFilters()
        .flatMap(RouteFilter::subrequests)
        .flatMap(request -> Stream.ofNullable(request.service()))
        .flatMap(service -> Stream.ofNullable(service.externalName()))
        .flatMap(
            host ->
                ExternalNameFault.of(balancerStatus().externalNameFaults().get(host))
                    .map(fault -> fault.inUrl(field, host))
                    .stream());
  }

  private Stream<String> secrets() {
    return table.keyPairSecrets().stream().map(ObjectKey::toString);
  }

  private String target() {
    return table.getSpec().firstAttachment().map(Attachment::loadBalancer).orElse("");
  }

  private LoadBalancerStatus balancerStatus() {
    return loadBalancer.map(LoadBalancer::statusOrEmpty).orElse(LoadBalancerStatus.EMPTY);
  }
}

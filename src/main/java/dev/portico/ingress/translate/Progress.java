package dev.portico.ingress.translate;

import dev.portico.api.Conditions;
import dev.portico.api.Field;
import dev.portico.api.LoadBalancer;
import dev.portico.api.LoadBalancerStatus;
import dev.portico.api.ObjectKey;
import dev.portico.api.Problem;
import dev.portico.api.Reason;
import dev.portico.api.Reason.Topic;
import dev.portico.api.Revisions;
import dev.portico.api.RouteTable;
import dev.portico.api.RouteTableSpec.Placement;
import dev.portico.api.RouteTableStatus;
import dev.portico.api.RouteTableStatus.Claim;
import dev.portico.api.StatusCondition;
import dev.portico.api.Waiting;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * How far a stored table has come, from which follow its next status and its Ingress's address.
 *
 * @param hosts what it may claim on the load balancer that it is meant for
 * @param inherited the claims that it had, which outlive an accident to the table
 */
public record Progress(
    RouteTable table,
    List<String> hosts,
    List<Claim> inherited,
    Optional<LoadBalancer> loadBalancer) {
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
    Optional<Waiting> unprogrammed = unprogrammed();
    Optional<Waiting> unready =
        hosts.isEmpty() ? unprogrammed : unavailable().or(() -> unprogrammed);
    return status(
        table,
        claims(),
        Stream.of(
                found.stream(),
                refusedKeyPairs(),
                balancerStatus().cloudOrNone().problemsOf(ObjectKey.of(table)).stream())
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
    Optional<Waiting> unprogrammed =
        table.programmed()
            ? Optional.empty()
            : Optional.of(new Waiting(failure.reason(), failure.message()));
    return status(table, status.claims(), problems, unprogrammed, unprogrammed, now);
  }

  private static RouteTableStatus status(
      RouteTable table,
      List<Claim> claims,
      Stream<Problem> found,
      Optional<Waiting> unprogrammed,
      Optional<Waiting> unready,
      Instant now) {
    List<Problem> problems =
        found.distinct().sorted(Comparator.comparing(Problem::severity)).toList();
    Conditions conditions = new Conditions(table.statusOrEmpty().conditions(), table, now);
    conditions.addTopics(
        problems, Topic.ACCEPTED, Topic.BACKENDS, Topic.CERTIFICATES, Topic.SETTINGS);
    conditions.add(RouteTableStatus.PROGRAMMED, List.of(), unprogrammed);
    conditions.add(StatusCondition.READY, Problem.errors(problems), unready);
    return new RouteTableStatus(
        claims, problems.stream().limit(MAX_PROBLEMS).toList(), conditions.build());
  }

  /** The old load balancer keeps serving until the new one does, at an address. */
  private List<Claim> claims() {
    if (hosts.isEmpty()) {
      return List.of();
    }
    boolean arrived = isProgrammed() && unavailable().isEmpty();
    return Stream.concat(
            Stream.of(new Claim(target(), hosts)),
            inherited.stream().filter(claim -> !arrived && !claim.loadBalancer().equals(target())))
        .toList();
  }

  /** Once confirmed it stays so, because each status write raises the table's resource version. */
  private boolean isProgrammed() {
    if (hosts.isEmpty() || !table.statusOrEmpty().hostsOn(target()).equals(hosts)) {
      return false;
    }
    return table.programmed()
        || (balancerStatus().servedRevision() >= Revisions.of(table)
            && !balancerStatus().cloudOrNone().holdsBack(ObjectKey.of(table))
            && secrets().noneMatch(balancerStatus().pendingKeyPairs()::contains));
  }

  private Optional<Waiting> unprogrammed() {
    if (hosts.isEmpty()) {
      return Optional.of(new Waiting("NothingToServe", "The table holds no host."));
    }
    return isProgrammed()
        ? Optional.empty()
        : Optional.of(
            new Waiting(
                "AwaitingDataPlane",
                "LoadBalancer " + target() + " has not confirmed these routes yet."));
  }

  private Optional<Waiting> unavailable() {
    Optional<StatusCondition> available =
        StatusCondition.find(balancerStatus().conditions(), LoadBalancerStatus.AVAILABLE);
    if (available.filter(StatusCondition::holds).isPresent()) {
      return Optional.empty();
    }
    String why = available.map(StatusCondition::message).orElse("It is being set up.");
    return Optional.of(
        new Waiting(
            "LoadBalancerUnavailable", "LoadBalancer " + target() + " is not available. " + why));
  }

  private Stream<Problem> refusedKeyPairs() {
    Map<String, String> refused = balancerStatus().refusedKeyPairs();
    Field field = new Field(table.getSpec().source().kind(), ObjectKey.of(table), "spec.tls");
    return secrets()
        .filter(refused::containsKey)
        .map(
            secret ->
                Reason.INVALID_CERTIFICATE.at(
                    field,
                    "the load balancer refused Secret " + secret + " (" + refused.get(secret) + ")",
                    "Put a valid certificate and its key into the Secret"));
  }

  private Stream<String> secrets() {
    return table.keyPairSecrets().stream().map(ObjectKey::toString);
  }

  private String target() {
    return Optional.ofNullable(table.getSpec().placement()).map(Placement::loadBalancer).orElse("");
  }

  private LoadBalancerStatus balancerStatus() {
    return loadBalancer.map(LoadBalancer::statusOrEmpty).orElse(LoadBalancerStatus.EMPTY);
  }
}

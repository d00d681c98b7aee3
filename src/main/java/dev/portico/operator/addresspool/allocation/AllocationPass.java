package dev.portico.operator.addresspool.allocation;

import dev.portico.api.Conditions;
import dev.portico.operator.addresspool.allocation.AllocationPlan.ServiceUpdate;
import dev.portico.pool.ActivePools;
import dev.portico.pool.AllocationOwner;
import dev.portico.pool.ServiceAddresses;
import dev.portico.pool.ServicesByAddress;
import dev.portico.pool.ServicesByAddress.ParsedService;
import dev.portico.problem.ConditionTypes;
import dev.portico.problem.ObjectField;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Problem;
import dev.portico.problem.Reason;
import io.fabric8.kubernetes.api.model.Condition;
import io.fabric8.kubernetes.api.model.ConditionBuilder;
import io.fabric8.kubernetes.api.model.Service;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** One pass over the Services. It adds the reservations that they need to the pools. */
final class AllocationPass {
  /** Bounds a pool's status, and the time for which one pass acts on its snapshot. */
  private static final int MAX_NEW_RESERVATIONS = 50;

  /** Cloud controllers set it before they make a load balancer. */
  private static final String CLOUD_FINALIZER = "service.kubernetes.io/load-balancer-cleanup";

  final List<ServiceUpdate> updates = new ArrayList<>();
  final List<AllocationPlan.Notice> notices = new ArrayList<>();
  private final ActivePools pools;
  private final Set<ObjectKey> contested;
  private final Instant now;
  private int reserved;

  AllocationPass(
      List<PoolState> states,
      ServicesByAddress byAddress,
      AllocationSnapshot snapshot,
      Instant now) {
    this.pools = new ActivePools(states.stream().map(state -> state.pool).toList());
    this.contested = snapshot.contested();
    this.now = now;
    // Services that restore an address go first, then those that request a specific one, so that it
    // is not given to a Service that would take any.
    byAddress.all().stream()
        .map(
            parsed ->
                new AddressSelector(
                    parsed,
                    AddressRequest.of(parsed.service()),
                    snapshot.recordOf(parsed.service()),
                    states,
                    byAddress,
                    snapshot.subnets()))
        .sorted(
            Comparator.comparing((AddressSelector selector) -> !wasRestored(selector))
                .thenComparing(selector -> selector.request().addresses().isEmpty()))
        .forEach(this::visit);
  }

  private static boolean wasRestored(AddressSelector selector) {
    return selector.recorded().isPresent()
        && selector.parsed().addresses().loadBalancerIps().isEmpty();
  }

  private void visit(AddressSelector selector) {
    Service service = selector.parsed().service();
    boolean hasReservation =
        selector.pools().stream().anyMatch(pool -> !pool.reservations.storedFor(service).isEmpty());
    if (hasReservation || isOurs(selector)) {
      assign(selector, hasReservation);
    } else if (AllocationOwner.condition(service).isPresent()) {
      updates.add(new ServiceUpdate(service, Optional.empty(), Optional.empty(), Optional.empty()));
    }
  }

  private boolean isOurs(AddressSelector selector) {
    return switch (AllocationOwner.of(selector.parsed().service())) {
      case POOL -> true;
      case OTHER -> false;
      case CLASSLESS ->
          ServiceAddresses.ingress(selector.parsed().service()).isEmpty()
              ? shouldServeClassless(selector)
              : hasOnlyPoolAddresses(selector.parsed());
    };
  }

  private boolean hasOnlyPoolAddresses(ParsedService parsed) {
    return parsed.addresses().loadBalancerIps().stream()
            .flatMap(address -> pools.covering(address).stream())
            .filter(pool -> AllocationOwner.isServedBy(pool, parsed.service()))
            .count()
        == ServiceAddresses.ingress(parsed.service()).size();
  }

  /**
   * Whether to serve a class-less Service without an address. If not, and it seems to expect one, a
   * notice says why.
   */
  private boolean shouldServeClassless(AddressSelector selector) {
    Service service = selector.parsed().service();
    boolean specific = selector.request().isSpecific() || wasRestored(selector);
    if (service.hasFinalizer(CLOUD_FINALIZER) && !wasRestored(selector)) {
      return false;
    }
    if (contested.contains(selector.parsed().key())) {
      notice(
          service,
          Reason.OTHER_ALLOCATOR.at(
              ObjectField.of(service, "status.loadBalancer"),
              "something else keeps removing its address, so Portico leaves it alone",
              "Create it with a loadBalancerClass, or turn off serveClassless in the pools"));
      return false;
    }
    if (selector.pools().stream()
        .anyMatch(
            pool -> selector.mayUse(pool) && (AddressSelector.isAutomatic(pool) || specific))) {
      return true;
    }
    // While no pool serves such Services, another product's annotations are meant for that product.
    if (AddressRequest.hasOwnAnnotation(service)
        || (specific && pools.all().stream().anyMatch(pool -> pool.spec().serveClassless()))) {
      new ServiceAssignment(selector, pools, now)
          .problems()
          .forEach(problem -> notice(service, problem));
    }
    return false;
  }

  private void assign(AddressSelector selector, boolean hasReservation) {
    ParsedService parsed = selector.parsed();
    Service service = parsed.service();
    ServiceAssignment assignment = new ServiceAssignment(selector, pools, now);
    if (!assignment.unreserved().isEmpty()) {
      if (reserved < MAX_NEW_RESERVATIONS) {
        assignment.unreserved().forEach(found -> found.pool().reserve(found.address(), service));
        reserved += assignment.unreserved().size();
      }
      return;
    }
    assignment.problems().forEach(problem -> notice(service, problem));
    boolean moves = !assignment.addresses().equals(parsed.addresses().loadBalancerIps());
    // A reservation ends only when the Service's version changes, so an unused one forces a write.
    boolean mustDiffer = hasReservation && !moves;
    Condition condition = condition(service, assignment, mustDiffer);
    Optional<AssignmentRecord> record = assignment.record();
    if (moves
        || !AllocationOwner.condition(service).equals(Optional.of(condition))
        || !AssignmentRecord.textOn(service).equals(record.map(AssignmentRecord::text))) {
      updates.add(
          new ServiceUpdate(
              service,
              moves ? Optional.of(assignment.addresses()) : Optional.empty(),
              Optional.of(condition),
              record));
    }
  }

  private Condition condition(Service service, ServiceAssignment assignment, boolean mustDiffer) {
    List<Problem> errors = Problem.errors(assignment.problems());
    boolean assigned = errors.isEmpty() && !assignment.addresses().isEmpty();
    String status = assigned ? "True" : "False";
    ConditionBuilder next =
        new ConditionBuilder()
            .withType(ConditionTypes.ADDRESS_ASSIGNED)
            .withStatus(status)
            .withLastTransitionTime(
                AllocationOwner.condition(service)
                    .filter(before -> !mustDiffer && before.getStatus().equals(status))
                    .map(Condition::getLastTransitionTime)
                    .orElse(Conditions.timestamp(now)));
    if (assigned) {
      return assignment.problems().stream()
          .filter(problem -> !problem.condition().isEmpty())
          .findFirst()
          .map(warning -> next.withReason(warning.reason()).withMessage(warning.message()))
          .orElseGet(() -> next.withReason("Assigned").withMessage(assignment.describe()))
          .build();
    }
    return errors.isEmpty()
        ? next.withReason("Deleting").withMessage("The Service is being deleted.").build()
        : next.withReason(errors.get(0).reason())
            .withMessage(errors.stream().map(Problem::message).collect(Collectors.joining("\n")))
            .build();
  }

  private void notice(Service service, Problem problem) {
    notices.add(new AllocationPlan.Notice(service, problem));
  }
}

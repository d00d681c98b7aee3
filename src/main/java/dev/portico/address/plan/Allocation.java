package dev.portico.address.plan;

import dev.portico.address.plan.AddressPlan.ServiceUpdate;
import dev.portico.address.plan.Users.User;
import dev.portico.api.AddressPoolNames;
import dev.portico.api.AddressPoolReason;
import dev.portico.api.Conditions;
import dev.portico.api.Field;
import dev.portico.api.ObjectKey;
import dev.portico.api.Problem;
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
final class Allocation {
  /** Bounds a pool's status, and the time for which one pass acts on its snapshot. */
  private static final int MAX_NEW_RESERVATIONS = 50;

  /** Cloud controllers set it before they make a load balancer. */
  private static final String CLOUD_FINALIZER = "service.kubernetes.io/load-balancer-cleanup";

  final List<ServiceUpdate> updates = new ArrayList<>();
  final List<AddressPlan.Notice> notices = new ArrayList<>();
  private final Pools pools;
  private final Set<ObjectKey> contested;
  private final Instant now;
  private int reserved;

  Allocation(List<PoolState> states, Users users, Set<ObjectKey> contested, Instant now) {
    this.pools = new Pools(states.stream().map(state -> state.pool).toList());
    this.contested = contested;
    this.now = now;
    // Those that name an address go first, so that it is not given to one that would take any.
    users.all().stream()
        .map(user -> new Chooser(user, Request.of(user.service()), states, users))
        .sorted(Comparator.comparing(chooser -> chooser.request().addresses().isEmpty()))
        .forEach(this::visit);
  }

  private void visit(Chooser chooser) {
    Service service = chooser.user().service();
    boolean hasReservation =
        chooser.pools().stream().anyMatch(pool -> !pool.reservations.storedFor(service).isEmpty());
    if (hasReservation || isOurs(chooser)) {
      assign(chooser, hasReservation);
    } else if (ServiceClass.condition(service).isPresent()) {
      updates.add(new ServiceUpdate(service, Optional.empty(), Optional.empty()));
    }
  }

  private boolean isOurs(Chooser chooser) {
    return switch (ServiceClass.of(chooser.user().service())) {
      case POOL -> true;
      case OTHER -> false;
      case CLASSLESS ->
          AddressUse.ingress(chooser.user().service()).isEmpty()
              ? takesOn(chooser)
              : hasOnlyPoolAddresses(chooser.user());
    };
  }

  private boolean hasOnlyPoolAddresses(User user) {
    return user.use().balanced().stream()
            .flatMap(address -> pools.covering(address).stream())
            .filter(pool -> ServiceClass.isServedBy(pool, user.service()))
            .count()
        == AddressUse.ingress(user.service()).size();
  }

  /** For a class-less Service that has no address. Says why not, if it may be expecting one. */
  private boolean takesOn(Chooser chooser) {
    Service service = chooser.user().service();
    Request request = chooser.request();
    if (service.hasFinalizer(CLOUD_FINALIZER)) {
      return false;
    }
    if (contested.contains(chooser.user().key())) {
      notice(
          service,
          AddressPoolReason.OTHER_ALLOCATOR.at(
              Field.of(service, "status.loadBalancer"),
              "something else keeps removing its address, so Portico leaves it alone",
              "Create it with a loadBalancerClass, or turn off serveClassless in the pools"));
      return false;
    }
    if (chooser.pools().stream()
        .anyMatch(
            pool -> chooser.mayUse(pool) && (Chooser.isAutomatic(pool) || request.isSpecific()))) {
      return true;
    }
    if (request.pool().isPresent()
        || service
            .getMetadata()
            .getAnnotations()
            .containsKey(AddressPoolNames.ADDRESSES_ANNOTATION)) {
      new Assignment(chooser, pools).problems().forEach(problem -> notice(service, problem));
    }
    return false;
  }

  private void assign(Chooser chooser, boolean hasReservation) {
    User user = chooser.user();
    Service service = user.service();
    Assignment assignment = new Assignment(chooser, pools);
    if (!assignment.unreserved().isEmpty()) {
      if (reserved < MAX_NEW_RESERVATIONS) {
        assignment.unreserved().forEach(found -> found.pool().reserve(found.address(), service));
        reserved += assignment.unreserved().size();
      }
      return;
    }
    assignment.problems().forEach(problem -> notice(service, problem));
    boolean moves = !assignment.addresses().equals(user.use().balanced());
    // A reservation ends only with the version that it names, so one that is not used needs a
    // write.
    boolean mustDiffer = hasReservation && !moves;
    Condition condition = condition(service, assignment, mustDiffer);
    if (moves || !ServiceClass.condition(service).equals(Optional.of(condition))) {
      updates.add(
          new ServiceUpdate(
              service,
              moves ? Optional.of(assignment.addresses()) : Optional.empty(),
              Optional.of(condition)));
    }
  }

  private Condition condition(Service service, Assignment assignment, boolean mustDiffer) {
    List<Problem> errors = Problem.errors(assignment.problems());
    boolean assigned = errors.isEmpty() && !assignment.addresses().isEmpty();
    String status = assigned ? "True" : "False";
    ConditionBuilder next =
        new ConditionBuilder()
            .withType(AddressPoolNames.ASSIGNED_CONDITION)
            .withStatus(status)
            .withLastTransitionTime(
                ServiceClass.condition(service)
                    .filter(before -> !mustDiffer && before.getStatus().equals(status))
                    .map(Condition::getLastTransitionTime)
                    .orElse(Conditions.timestamp(now)));
    if (assigned) {
      return next.withReason("Assigned").withMessage(assignment.describe()).build();
    }
    return errors.isEmpty()
        ? next.withReason("Deleting").withMessage("The Service is being deleted.").build()
        : next.withReason(errors.get(0).reason())
            .withMessage(errors.stream().map(Problem::message).collect(Collectors.joining("\n")))
            .build();
  }

  private void notice(Service service, Problem problem) {
    notices.add(new AddressPlan.Notice(service, problem));
  }
}

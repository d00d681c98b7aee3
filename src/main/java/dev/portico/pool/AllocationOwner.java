package dev.portico.pool;

import dev.portico.api.AddressPoolNames;
import dev.portico.api.core.Services;
import dev.portico.problem.ConditionTypes;
import io.fabric8.kubernetes.api.model.Condition;
import io.fabric8.kubernetes.api.model.Service;
import java.util.Optional;

/** Which allocator gives a Service its load-balancer address. */
public enum AllocationOwner {
  POOL,
  /** No class is set. Portico serves it only if a pool opts in and no other allocator has acted. */
  CLASSLESS,
  /** Another class, or not a LoadBalancer. */
  OTHER;

  public static AllocationOwner of(Service service) {
    String name = service.getSpec().getLoadBalancerClass();
    if (!ServiceAddresses.isLoadBalancer(service)) {
      return OTHER;
    }
    if (name == null) {
      return CLASSLESS;
    }
    return name.equals(AddressPoolNames.LOAD_BALANCER_CLASS) ? POOL : OTHER;
  }

  /** Whether an address that the Service has in this pool counts as assigned by Portico. */
  public static boolean isServedBy(ActivePool pool, Service service) {
    return switch (of(service)) {
      case POOL -> true;
      case CLASSLESS -> pool.spec().serveClassless() || condition(service).isPresent();
      case OTHER -> false;
    };
  }

  public static Optional<Condition> condition(Service service) {
    return Services.condition(service, ConditionTypes.ADDRESS_ASSIGNED);
  }
}

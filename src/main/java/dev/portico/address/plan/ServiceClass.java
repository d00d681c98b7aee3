package dev.portico.address.plan;

import dev.portico.api.AddressPoolNames;
import dev.portico.api.core.Services;
import io.fabric8.kubernetes.api.model.Condition;
import io.fabric8.kubernetes.api.model.Service;
import java.util.Optional;

/** Whose job it is to give a Service its load-balancer address. */
enum ServiceClass {
  POOL,
  /** Portico's only where a pool opts in, and no other allocator has acted. */
  CLASSLESS,
  /** Another class, or not a LoadBalancer. */
  OTHER;

  static ServiceClass of(Service service) {
    String name = service.getSpec().getLoadBalancerClass();
    if (!AddressUse.isLoadBalancer(service)) {
      return OTHER;
    }
    if (name == null) {
      return CLASSLESS;
    }
    return name.equals(AddressPoolNames.LOAD_BALANCER_CLASS) ? POOL : OTHER;
  }

  /** Whether an address that the Service has in this pool counts as assigned by Portico. */
  static boolean isServedBy(Pool pool, Service service) {
    return switch (of(service)) {
      case POOL -> true;
      case CLASSLESS -> pool.spec().serveClassless() || condition(service).isPresent();
      case OTHER -> false;
    };
  }

  static Optional<Condition> condition(Service service) {
    return Services.condition(service, AddressPoolNames.ASSIGNED_CONDITION);
  }
}

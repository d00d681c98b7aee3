package dev.portico.operator.addresspool.allocation;

import dev.portico.api.AddressPool;
import dev.portico.api.AddressPoolNames;
import dev.portico.api.AddressPoolStatus;
import dev.portico.api.ResourceVersions;
import dev.portico.api.StatusCondition;
import dev.portico.pool.NodeSubnets;
import dev.portico.problem.ObjectKey;
import dev.portico.testing.PoolManifests;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.LoadBalancerIngressBuilder;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.Service;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Pools and Services as an API server keeps them: each write needs the current version. */
final class SimulatedApiServer {
  final List<ClusterAddress> clusterAddresses = new ArrayList<>();
  final Set<ObjectKey> contested = new HashSet<>();
  NodeSubnets subnets = NodeSubnets.NONE;
  private final Map<String, AddressPool> pools = new TreeMap<>();
  private final Map<ObjectKey, Service> services = new TreeMap<>();
  private long revision;
  private long serviceRevision;
  private Instant now = Instant.EPOCH;

  /** Creates the pool, or replaces its spec. */
  void putPool(String name, String spec) {
    AddressPool next = PoolManifests.pool(name, spec);
    AddressPool before = pools.get(name);
    if (before != null) {
      next.setMetadata(before.getMetadata());
      next.setStatus(before.getStatus());
    }
    save(next);
  }

  void deletePool(String name) {
    AddressPool next = copy(pool(name), pool(name).statusOrEmpty());
    next.getMetadata().setDeletionTimestamp(now.toString());
    save(next);
  }

  /** As by removing its finalizer. */
  void dropPool(String name) {
    pools.remove(name);
  }

  /** Creates the Service, or replaces all but its status and its record, as kubectl apply does. */
  void put(Service service) {
    Service before = services.get(ObjectKey.of(service));
    if (before != null) {
      service.getMetadata().setCreationTimestamp(before.getMetadata().getCreationTimestamp());
      service.setStatus(before.getStatus());
      AssignmentRecord.textOn(before)
          .ifPresent(text -> service.getMetadata().setAnnotations(with(service, text)));
    }
    save(service);
  }

  /** Creates a Service that another allocator, or the first release, has given addresses. */
  void putHolding(Service service, String... addresses) {
    save(withAddresses(service, Stream.of(addresses)));
  }

  /** Deletes the Service, and returns what a backup keeps of it. */
  Service backUp(String key) {
    Service kept = service(key).edit().withStatus(null).build();
    kept.getMetadata().setCreationTimestamp(null);
    delete(key);
    return kept;
  }

  /** As anybody might. */
  void setAddresses(String key, String... addresses) {
    save(withAddresses(service(key), Stream.of(addresses)));
  }

  void delete(String key) {
    if (services.remove(ObjectKey.parse(key)) != null) {
      serviceRevision = ++revision;
    }
  }

  AddressPool pool(String name) {
    return pools.get(name);
  }

  Service service(String key) {
    return services.get(ObjectKey.parse(key));
  }

  List<String> addresses(String key) {
    return PoolManifests.addresses(service(key));
  }

  String reason(String key) {
    return PoolManifests.reason(service(key));
  }

  /** As "reason: message". */
  String ready(String pool) {
    StatusCondition ready =
        StatusCondition.find(pool(pool).getStatus().conditions(), "Ready").orElseThrow();
    return ready.reason() + ": " + ready.message();
  }

  AllocationSnapshot snapshot() {
    return new AllocationSnapshot(
        List.copyOf(pools.values()),
        List.copyOf(services.values()),
        serviceRevision,
        List.copyOf(clusterAddresses),
        Set.copyOf(contested),
        subnets,
        Map.of());
  }

  /** The writes that the allocator would send, to be run at any later time. */
  List<Runnable> writesFor(AllocationSnapshot snapshot) {
    now = now.plusSeconds(1);
    List<Runnable> writes = new ArrayList<>();
    for (AllocationPlan plan : AllocationPlan.of(snapshot, now).stream().toList()) {
      plan.pools().stream()
          .filter(update -> !update.status().equals(update.pool().getStatus()))
          .forEach(update -> writes.add(() -> write(update)));
      plan.services().forEach(update -> writes.add(() -> write(update)));
    }
    return writes;
  }

  /** Runs the allocator until it writes nothing, and returns the current Events. */
  List<String> settle() {
    for (int pass = 0; pass < 20; pass++) {
      List<Runnable> writes = writesFor(snapshot());
      if (writes.isEmpty()) {
        return events();
      }
      writes.forEach(Runnable::run);
    }
    throw new AssertionError("The allocator never stops writing");
  }

  /** Those of the next pass. */
  List<String> events() {
    return describe(AllocationPlan.of(snapshot(), now).orElseThrow().notices());
  }

  static List<String> describe(List<AllocationPlan.Notice> notices) {
    return notices.stream()
        .map(notice -> notice.problem().reason() + ": " + notice.problem().message())
        .toList();
  }

  private void write(AllocationPlan.PoolUpdate update) {
    String name = update.pool().getMetadata().getName();
    if (isCurrent(update.pool(), pools.get(name))) {
      save(copy(update.pool(), update.status()));
      if (update.pool().isMarkedForDeletion() && !update.needsFinalizer()) {
        pools.remove(name);
      }
    }
  }

  private void write(AllocationPlan.ServiceUpdate update) {
    Service current = update.service();
    if (isCurrent(current, services.get(ObjectKey.of(current)))) {
      save(update.result());
    }
  }

  private static Map<String, String> with(Service service, String record) {
    Map<String, String> annotations = new TreeMap<>(service.getMetadata().getAnnotations());
    annotations.put(AddressPoolNames.ASSIGNMENT_ANNOTATION, record);
    return annotations;
  }

  private static boolean isCurrent(HasMetadata read, HasMetadata stored) {
    return stored != null && ResourceVersions.of(read) == ResourceVersions.of(stored);
  }

  private static Service withAddresses(Service service, Stream<String> addresses) {
    return service
        .edit()
        .editOrNewStatus()
        .withNewLoadBalancer()
        .withIngress(
            addresses.map(ip -> new LoadBalancerIngressBuilder().withIp(ip).build()).toList())
        .endLoadBalancer()
        .endStatus()
        .build();
  }

  private static AddressPool copy(AddressPool pool, AddressPoolStatus status) {
    AddressPool copy = new AddressPool();
    copy.setMetadata(pool.getMetadata().edit().build());
    copy.setSpec(pool.getSpec());
    copy.setStatus(status);
    return copy;
  }

  private void save(AddressPool pool) {
    stamp(pool);
    pools.put(pool.getMetadata().getName(), pool);
  }

  private void save(Service service) {
    stamp(service);
    serviceRevision = revision;
    services.put(ObjectKey.of(service), service);
  }

  private void stamp(HasMetadata object) {
    ObjectMeta metadata = object.getMetadata().edit().withResourceVersion("" + ++revision).build();
    if (metadata.getCreationTimestamp() == null) {
      metadata.setCreationTimestamp(Instant.EPOCH.plusSeconds(revision).toString());
    }
    object.setMetadata(metadata);
  }
}

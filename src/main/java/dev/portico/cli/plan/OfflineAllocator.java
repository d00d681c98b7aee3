package dev.portico.cli.plan;

import dev.portico.api.AddressPool;
import dev.portico.api.AddressPoolNames;
import dev.portico.api.AddressPoolSpec;
import dev.portico.api.AddressPoolStatus;
import dev.portico.api.NodeAgent;
import dev.portico.net.AddressSet;
import dev.portico.net.IpAddress;
import dev.portico.net.IpFamily;
import dev.portico.operator.addresspool.allocation.AllocationPlan;
import dev.portico.operator.addresspool.allocation.AllocationSnapshot;
import dev.portico.operator.addresspool.allocation.ClusterAddress;
import dev.portico.operator.addresspool.allocation.ExternalIpNotices;
import dev.portico.operator.addresspool.allocation.PoolValidation;
import dev.portico.operator.addresspool.allocation.RequestedAddresses;
import dev.portico.pool.NodeSubnets;
import dev.portico.pool.ServiceAddresses;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Problem;
import dev.portico.problem.Reason;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.ServiceSpec;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Runs the allocator on copies of some pools and Services until it has nothing left to write. */
public final class OfflineAllocator {
  /** The problems that do not depend on which pools the cluster has. */
  private static final List<Reason> IN_ANY_POOL =
      List.of(Reason.INVALID_ADDRESS_REQUEST, Reason.ADDRESS_TAKEN);

  private final Map<ObjectKey, AddressPool> pools = new LinkedHashMap<>();
  private final Map<ObjectKey, Service> services = new LinkedHashMap<>();
  private final List<ClusterAddress> clusterAddresses = new ArrayList<>();
  private final Optional<NodeAgent> agent;
  private long revision;

  private OfflineAllocator(List<AddressPool> pools, List<Service> all, Optional<NodeAgent> agent) {
    this.agent = agent;
    agent.map(ClusterAddress::of).ifPresent(clusterAddresses::addAll);
    pools.forEach(pool -> store(pool, AddressPoolStatus.EMPTY));
    AddressSet reach = AllocationSnapshot.poolAddresses(pools);
    for (Service service : all) {
      clusterAddresses.addAll(ClusterAddress.of(service));
      if (AllocationSnapshot.concerns(service)) {
        store(withFamilies(service, reach));
      }
    }
  }

  /**
   * If the input has no pool, this assumes that an administrator's pools allow every address that
   * the Services request.
   */
  public static List<Problem> problems(
      List<AddressPool> pools, List<Service> services, Optional<NodeAgent> agent, Instant now) {
    if (!pools.isEmpty()) {
      return new OfflineAllocator(pools, services, agent).settle(now);
    }
    List<Service> asking =
        services.stream()
            .filter(
                each ->
                    RequestedAddresses.areAnnotated(each)
                        || AddressPoolNames.LOAD_BALANCER_CLASS.equals(
                            each.getSpec().getLoadBalancerClass()))
            .map(OfflineAllocator::forAnyPool)
            .toList();
    return new OfflineAllocator(List.of(poolFor(asking)), asking, Optional.empty())
        .settle(now).stream()
            .filter(problem -> IN_ANY_POOL.stream().anyMatch(problem::has))
            .toList();
  }

  private List<Problem> settle(Instant now) {
    // Some problems appear only in the round that makes the write, so all rounds are collected.
    List<Problem> problems = new ArrayList<>();
    while (true) {
      AllocationSnapshot snapshot =
          new AllocationSnapshot(
              List.copyOf(pools.values()),
              List.copyOf(services.values()),
              revision,
              clusterAddresses,
              Set.of(),
              NodeSubnets.NONE,
              Map.of());
      AllocationPlan plan = AllocationPlan.of(snapshot, now).orElseThrow();
      plan.notices().stream()
          .map(AllocationPlan.Notice::problem)
          .filter(problem -> problem.has(Reason.ADDRESS_NOT_RESTORED))
          .forEach(problems::add);
      plan.pools().stream()
          .filter(update -> !update.status().equals(update.pool().getStatus()))
          .forEach(update -> store(update.pool(), update.status()));
      plan.services().forEach(update -> store(update.result()));
      if (revision == snapshot.serviceRevision()) {
        plan.pools().forEach(update -> problems.addAll(update.problems()));
        Stream.concat(
                plan.notices().stream(),
                ExternalIpNotices.of(snapshot.services(), plan.inForce(), agent).stream())
            .forEach(notice -> problems.add(notice.problem()));
        return problems;
      }
    }
  }

  private void store(AddressPool pool, AddressPoolStatus status) {
    AddressPool copy = new AddressPool();
    copy.setMetadata(pool.getMetadata().edit().withResourceVersion(nextVersion()).build());
    copy.setSpec(pool.getSpec());
    copy.setStatus(status);
    pools.put(ObjectKey.of(copy), copy);
  }

  private void store(Service copy) {
    copy.getMetadata().setResourceVersion(nextVersion());
    services.put(ObjectKey.of(copy), copy);
  }

  private String nextVersion() {
    return Long.toString(++revision);
  }

  /** The input does not give the cluster's IP families, so the wanted ones are assumed. */
  private static Service withFamilies(Service service, AddressSet reach) {
    Service copy = service.edit().build();
    ServiceSpec spec = copy.getSpec();
    Stream<IpFamily> given =
        spec.getIpFamilies().stream()
            .map(name -> name.equals("IPv6") ? IpFamily.IPV6 : IpFamily.IPV4);
    Stream<IpFamily> wanted =
        Stream.of(
                RequestedAddresses.of(copy).stream(),
                ServiceAddresses.of(copy).loadBalancerIps().stream(),
                reach.first().stream())
            .flatMap(each -> each.map(IpAddress::family));
    boolean dual =
        spec.getIpFamilies().size() > 1
            || "PreferDualStack".equals(spec.getIpFamilyPolicy())
            || "RequireDualStack".equals(spec.getIpFamilyPolicy());
    spec.setIpFamilies(
        Stream.of(given, wanted, Stream.of(IpFamily.values()))
            .flatMap(each -> each)
            .distinct()
            .limit(dual ? 2 : 1)
            .map(IpFamily::toString)
            .toList());
    return copy;
  }

  private static Service forAnyPool(Service service) {
    return service
        .edit()
        .editMetadata()
        .removeFromAnnotations(AddressPoolNames.POOL_ANNOTATION)
        .removeFromAnnotations(AddressPoolNames.METALLB_POOL.get(0))
        .removeFromAnnotations(AddressPoolNames.METALLB_POOL.get(1))
        .endMetadata()
        .build();
  }

  private static AddressPool poolFor(List<Service> services) {
    AddressPool pool = new AddressPool();
    pool.setMetadata(new ObjectMetaBuilder().withName(SimulatedCluster.ZONE).build());
    pool.setSpec(
        new AddressPoolSpec(
            services.stream()
                .flatMap(each -> RequestedAddresses.of(each).stream())
                .filter(PoolValidation::isUsable)
                .map(IpAddress::toString)
                .toList(),
            List.of(),
            AddressPoolSpec.Assignment.ON_REQUEST,
            true,
            false,
            true,
            new AddressPoolSpec.Announcement(AddressPoolSpec.Mode.ROUTED, Map.of(), List.of())));
    return pool;
  }
}

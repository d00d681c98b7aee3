package dev.portico.pool;

import dev.portico.net.IpAddress;
import dev.portico.problem.ObjectKey;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/** Decides which external IPs are served. The agent enforces it; the operator reports it. */
public final class ExternalIpRules {
  private ExternalIpRules() {}

  /** Why an external IP is not served. */
  public sealed interface Refusal {
    record OutsidePools() implements Refusal {}

    record PoolForbids(String pool) implements Refusal {}

    record NamespaceForbidden(String pool) implements Refusal {}

    record Taken(ObjectKey holder) implements Refusal {}
  }

  /** The decision for one address and port of a Service. */
  public record Verdict(IpAddress address, ServiceAddresses.Port port, Optional<Refusal> refusal) {
    public boolean isServed() {
      return refusal.isEmpty();
    }
  }

  /**
   * One verdict for each of the Service's external IPs and ports.
   *
   * @param claimants every Service that has or claims an address
   */
  public static List<Verdict> evaluate(
      ServiceAddresses claim,
      ActivePools pools,
      Function<IpAddress, ? extends Collection<ServiceAddresses>> claimants) {
    List<Verdict> verdicts = new ArrayList<>();
    for (IpAddress address : claim.external()) {
      Optional<Refusal> byPools = refusal(address, claim.service().namespace(), pools);
      Collection<ServiceAddresses> others =
          byPools.isPresent() ? List.of() : claimants.apply(address);
      for (ServiceAddresses.Port port : claim.ports()) {
        Optional<Refusal> byOtherService =
            holder(address, port, Stream.concat(Stream.of(claim), others.stream()), pools)
                .filter(holder -> !holder.equals(claim.service()))
                .map(Refusal.Taken::new);
        verdicts.add(new Verdict(address, port, byPools.or(() -> byOtherService)));
      }
    }
    return List.copyOf(verdicts);
  }

  /** Whether a pool allows the address to the namespace, whoever holds its ports. */
  public static boolean isAllowed(IpAddress address, String namespace, ActivePools pools) {
    return refusal(address, namespace, pools).isEmpty();
  }

  private static Optional<Refusal> refusal(IpAddress address, String namespace, ActivePools pools) {
    ActivePool pool = pools.covering(address).orElse(null);
    if (pool == null) {
      return Optional.of(new Refusal.OutsidePools());
    }
    if (!pool.spec().allowExternalIPs()) {
      return Optional.of(new Refusal.PoolForbids(pool.name()));
    }
    return pool.spec().allows(namespace)
        ? Optional.empty()
        : Optional.of(new Refusal.NamespaceForbidden(pool.name()));
  }

  /**
   * The Service that gets this port of the address. A Service that has it as a load-balancer IP
   * always wins, because otherwise an external IP could capture its traffic. Next comes the Service
   * that is already served there, and then the oldest.
   */
  public static Optional<ObjectKey> holder(
      IpAddress address,
      ServiceAddresses.Port port,
      Stream<ServiceAddresses> claimants,
      ActivePools pools) {
    return claimants
        .filter(claimant -> claimant.ports().contains(port))
        .filter(
            claimant ->
                claimant.loadBalancerIps().contains(address)
                    || isAllowed(address, claimant.service().namespace(), pools))
        .min(
            Comparator.comparing(
                    (ServiceAddresses claimant) -> !claimant.loadBalancerIps().contains(address))
                .thenComparing(claimant -> !isRecordedHolder(claimant, address, port, pools))
                .thenComparing(ServiceAddresses::age))
        .map(ServiceAddresses::service);
  }

  private static boolean isRecordedHolder(
      ServiceAddresses claimant, IpAddress address, ServiceAddresses.Port port, ActivePools pools) {
    return pools
        .covering(address)
        .filter(pool -> PortOwners.isRecorded(pool, claimant.service(), address, port))
        .isPresent();
  }
}

package dev.portico.address.plan;

import dev.portico.api.ObjectKey;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/** The verdict on external IPs. The agent enforces it, and the operator reports it. */
public final class ExternalIpRules {
  private ExternalIpRules() {}

  /** Why an external IP is not served. */
  public sealed interface Refusal {
    record OutsidePools() implements Refusal {}

    record PoolForbids(String pool) implements Refusal {}

    record NamespaceForbidden(String pool) implements Refusal {}

    record Taken(ObjectKey holder) implements Refusal {}
  }

  /** On one address and port of a Service. */
  public record Verdict(IpAddress address, AddressUse.Port port, Optional<Refusal> refusal) {
    public boolean isServed() {
      return refusal.isEmpty();
    }
  }

  /**
   * One verdict for each of the Service's external IPs and ports.
   *
   * @param users every Service that has or claims an address
   */
  public static List<Verdict> judge(
      AddressUse claim, Pools pools, Function<IpAddress, ? extends Collection<AddressUse>> users) {
    List<Verdict> verdicts = new ArrayList<>();
    for (IpAddress address : claim.external()) {
      Optional<Refusal> byPools = refusal(address, claim.service().namespace(), pools);
      Collection<AddressUse> rivals = byPools.isPresent() ? List.of() : users.apply(address);
      for (AddressUse.Port port : claim.ports()) {
        Optional<Refusal> byRival =
            holder(address, port, Stream.concat(Stream.of(claim), rivals.stream()), pools)
                .filter(holder -> !holder.equals(claim.service()))
                .map(Refusal.Taken::new);
        verdicts.add(new Verdict(address, port, byPools.or(() -> byRival)));
      }
    }
    return List.copyOf(verdicts);
  }

  /** Whether a pool allows the address to the namespace, whoever holds its ports. */
  public static boolean isAllowed(IpAddress address, String namespace, Pools pools) {
    return refusal(address, namespace, pools).isEmpty();
  }

  private static Optional<Refusal> refusal(IpAddress address, String namespace, Pools pools) {
    Pool pool = pools.covering(address).orElse(null);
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
   * Which of an address's users has this port of it. A load-balancer address wins at any age, or
   * editing an old Service would capture a newer one's traffic.
   */
  static Optional<ObjectKey> holder(
      IpAddress address, AddressUse.Port port, Stream<AddressUse> users, Pools pools) {
    return users
        .filter(user -> user.ports().contains(port))
        .filter(
            user ->
                user.balanced().contains(address)
                    || isAllowed(address, user.service().namespace(), pools))
        .min(
            Comparator.comparing((AddressUse user) -> !user.balanced().contains(address))
                .thenComparing(AddressUse::age))
        .map(AddressUse::service);
  }
}

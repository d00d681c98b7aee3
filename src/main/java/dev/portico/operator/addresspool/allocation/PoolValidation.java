package dev.portico.operator.addresspool.allocation;

import dev.portico.api.AddressPool;
import dev.portico.net.AddressRange;
import dev.portico.net.AddressSet;
import dev.portico.net.IpAddress;
import dev.portico.pool.ActivePool;
import dev.portico.problem.ObjectField;
import dev.portico.problem.Problem;
import dev.portico.problem.Reason;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Consumer;

/** Why a pool's addresses are refused. */
public final class PoolValidation {
  /** This network, loopback, link-local, multicast and broadcast; and IPv4 written as IPv6. */
  private static final AddressSet UNUSABLE =
      AddressSet.parse(
          List.of(
              "0.0.0.0/8",
              "127.0.0.0/8",
              "169.254.0.0/16",
              "224.0.0.0/4",
              "255.255.255.255",
              "::/80",
              "fe80::/10",
              "ff00::/8"));

  private PoolValidation() {}

  public static boolean isUsable(IpAddress address) {
    return !UNUSABLE.contains(address);
  }

  static List<Problem> invalid(AddressPool pool) {
    List<Problem> problems = new ArrayList<>();
    List<String> texts = pool.getSpec().addresses();
    for (int index = 0; index < texts.size(); index++) {
      ObjectField field = field(pool).item(index);
      String text = texts.get(index);
      Consumer<String> report =
          fault ->
              problems.add(
                  Reason.INVALID_ADDRESSES.at(
                      field,
                      ObjectField.quote(text) + " " + fault,
                      "Write unicast addresses as 192.0.2.7, 192.0.2.0/28 or"
                          + " 192.0.2.200-192.0.2.250"));
      if (AddressRange.parse(text).orReport(report).filter(UNUSABLE::overlaps).isPresent()) {
        report.accept("includes loopback, link-local, multicast or other special addresses");
      }
    }
    return problems;
  }

  static List<Problem> overlaps(AddressPool pool, AddressSet gained, List<ActivePool> others) {
    return others.stream()
        .flatMap(
            other ->
                gained.within(other.addresses()).ranges().stream()
                    .limit(1)
                    .map(
                        shared ->
                            Reason.POOL_OVERLAP.at(
                                field(pool),
                                shared + " is in force in AddressPool " + other.name(),
                                "Remove it from one of the two")))
        .toList();
  }

  static List<Problem> covers(AddressPool pool, AddressSet wanted, List<ClusterAddress> covered) {
    // A range comes before the addresses in it, as the better explanation.
    return covered.stream()
        .sorted(
            Comparator.comparing((ClusterAddress each) -> each.range().size().negate())
                .thenComparing(each -> each.range().first())
                .thenComparing(ClusterAddress::role))
        .map(
            clusterAddress ->
                Reason.COVERS_CLUSTER_ADDRESS.at(
                    field(pool),
                    "it covers %s, which is %s"
                        .formatted(
                            new AddressSet(List.of(clusterAddress.range()))
                                .within(wanted)
                                .texts()
                                .get(0),
                            clusterAddress.role()),
                    "Leave that out of the pool"))
        .toList();
  }

  static ObjectField field(AddressPool pool) {
    return ObjectField.of(pool, "spec.addresses");
  }
}

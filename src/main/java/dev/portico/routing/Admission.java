package dev.portico.routing;

import dev.portico.api.Field;
import dev.portico.api.LoadBalancerClassSpec;
import dev.portico.api.ObjectKey;
import dev.portico.api.Problem;
import dev.portico.api.Reason;
import dev.portico.api.RouteTable;
import dev.portico.api.RouteTableSpec;
import dev.portico.api.RouteTableSpec.Placement;
import dev.portico.api.RouteTableSpec.Rule;
import dev.portico.routing.Ownership.Contender;
import dev.portico.routing.Ownership.Verdict;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * What one table gets of what it asks for.
 *
 * @param hosts those that it may claim, sorted
 */
public record Admission(List<String> hosts, List<Problem> problems) {
  public static final Admission NOTHING = new Admission(List.of(), List.of());

  /**
   * Weighs the table against its rivals.
   *
   * @param table with the spec that it asks for and the status that it had
   * @param rivals every table that asks for a slot; it may include this one
   * @param origins the field that asked for a slot
   */
  public static Admission decide(
      RouteTable table,
      LoadBalancerClassSpec rules,
      Function<Slot, List<RouteTable>> rivals,
      Function<Slot, Field> origins) {
    Placement placement = table.getSpec().placement();
    return placement == null
        ? NOTHING
        : new Hearing(table, placement, rules, rivals, origins).decide();
  }

  private record Hearing(
      RouteTable table,
      Placement placement,
      LoadBalancerClassSpec rules,
      Function<Slot, List<RouteTable>> rivals,
      Function<Slot, Field> origins) {

    Admission decide() {
      String loadBalancer = placement.loadBalancer();
      Set<String> granted = new TreeSet<>();
      List<Problem> problems = new ArrayList<>();
      for (Host host : Member.wantedHosts(table.getSpec())) {
        refusal(host).ifPresentOrElse(problems::add, () -> granted.add(host.name()));
      }
      for (Rule rule : table.getSpec().routes()) {
        if (granted.contains(rule.host())) {
          shadowed(Slot.paths(loadBalancer, rule), rule).ifPresent(problems::add);
        }
      }
      for (RouteTableSpec.Tls tls : table.getSpec().certificates()) {
        tls.hosts().stream()
            .filter(host -> granted.contains(host) && !tls.missing())
            .forEach(
                host ->
                    unused(Slot.certificate(loadBalancer, host), tls.secretName())
                        .ifPresent(problems::add));
      }
      return new Admission(List.copyOf(granted), problems);
    }

    private Optional<Problem> refusal(Host host) {
      if (host.isAny() && placement.dedicatedTo() != null) {
        return Optional.empty();
      }
      Slot slot = Slot.host(placement.loadBalancer(), host.name());
      Verdict verdict =
          Ownership.decide(
              host,
              contender(table, slot),
              others(slot).map(rival -> contender(rival, slot)).toList(),
              rules);
      if (verdict instanceof Verdict.Reserved reserved) {
        String where =
            reserved.classField() + " of LoadBalancerClass " + placement.loadBalancerClass();
        return Optional.of(
            Reason.HOST_NOT_ALLOWED.at(
                origins.apply(slot),
                host.describe() + " is reserved for other namespaces, so it is not served",
                "Use another host, or ask for this namespace in " + where));
      }
      if (verdict instanceof Verdict.Taken taken) {
        return Optional.of(
            Reason.HOST_TAKEN.at(
                origins.apply(slot),
                host.describe()
                    + " belongs to namespace "
                    + taken.holder().namespace()
                    + " ("
                    + name(taken.holder())
                    + "), so it is not served",
                "Use another host, or wait: it passes over when it is freed"));
      }
      return Optional.empty();
    }

    private Optional<Problem> shadowed(Slot slot, Rule rule) {
      String paths =
          new PathMatch(rule.match(), new UrlPath(rule.path()))
              + " of "
              + new Host(rule.host()).describe();
      return elder(slot)
          .filter(
              elder ->
                  !isSameNamespace(elder)
                      || !elder.getSpec().routes().contains(rule)
                      || !elder.getSpec().options().equals(table.getSpec().options()))
          .map(
              elder ->
                  Reason.PATH_TAKEN.at(
                      origins.apply(slot),
                      paths + " is served by the older " + name(ObjectKey.of(elder)),
                      "Remove it from one of the two"));
    }

    private Optional<Problem> unused(Slot slot, String secretName) {
      return elder(slot)
          .filter(
              elder ->
                  !isSameNamespace(elder)
                      || elder.getSpec().certificates().stream()
                          .filter(tls -> !tls.missing() && tls.hosts().contains(slot.host()))
                          .limit(1)
                          .noneMatch(tls -> tls.secretName().equals(secretName)))
          .map(
              elder ->
                  Reason.CERTIFICATE_NOT_USED.at(
                      origins.apply(slot),
                      new Host(slot.host()).describe()
                          + " gets its certificate from the older "
                          + name(ObjectKey.of(elder)),
                      "Name the same Secret in both, or remove one entry"));
    }

    /** The table that {@link VirtualHost#merge} prefers to this one. */
    private Optional<RouteTable> elder(Slot slot) {
      Comparator<RouteTable> oldestFirst =
          Comparator.comparing((RouteTable each) -> Member.createdAt(each.getSpec()))
              .thenComparing(ObjectKey::of);
      return others(slot)
          .filter(rival -> holds(rival, slot) && (rules.shareHosts() || isSameNamespace(rival)))
          .min(oldestFirst)
          .filter(rival -> oldestFirst.compare(rival, table) < 0);
    }

    private Stream<RouteTable> others(Slot slot) {
      return rivals.apply(slot).stream()
          .filter(rival -> !ObjectKey.of(rival).equals(ObjectKey.of(table)));
    }

    private boolean isSameNamespace(RouteTable rival) {
      return rival.getMetadata().getNamespace().equals(table.getMetadata().getNamespace());
    }

    private String name(ObjectKey rival) {
      return table.getSpec().source().kind() + " " + rival;
    }

    private static Contender contender(RouteTable table, Slot slot) {
      return new Contender(
          ObjectKey.of(table), Member.createdAt(table.getSpec()), holds(table, slot));
    }

    private static boolean holds(RouteTable table, Slot slot) {
      return table.statusOrEmpty().hostsOn(slot.loadBalancer()).contains(slot.host());
    }
  }
}

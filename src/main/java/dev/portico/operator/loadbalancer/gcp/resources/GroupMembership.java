package dev.portico.operator.loadbalancer.gcp.resources;

import static java.util.Objects.requireNonNull;

import dev.portico.api.PlainHttp;
import dev.portico.api.gke.GkeAnnotations;
import dev.portico.problem.ObjectField;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Problem;
import dev.portico.problem.Reason;
import dev.portico.routing.DomainPins;
import dev.portico.routing.Host;
import dev.portico.routing.ParsedRouteTable;
import dev.portico.routing.RouteFilters;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The route tables that a load balancer serves. The first to join is the founder and sets the front
 * end. A table that conflicts with it, or would exceed a cloud limit, is refused alone.
 *
 * @param address the name of the address to listen at, unless Portico reserves one
 * @param admitted in the order of joining
 * @param annotation the next value of {@link StateAnnotations#MEMBERS}
 */
record GroupMembership(
    Optional<GroupMember> founder,
    Optional<String> address,
    List<GroupMember> admitted,
    String annotation) {
  private static final String REFUSED = ", so this Ingress is not served as it asks";

  /** The tables that the URL map was last written for, each with a digest of its quota usage. */
  static Map<ObjectKey, String> recorded(CloudPlanBuilder builder) {
    Map<ObjectKey, String> members = new LinkedHashMap<>();
    builder
        .recordedOnUrlMap(StateAnnotations.MEMBERS)
        .map(word -> word.split("=", 2))
        .forEach(states -> members.put(ObjectKey.parse(states[0]), states[states.length - 1]));
    return members;
  }

  static GroupMembership of(
      CloudPlanBuilder builder, CloudNamePins pins, List<GroupMember> members) {
    Map<ObjectKey, String> recorded = recorded(builder);
    Map<ObjectKey, Integer> rank = new HashMap<>();
    recorded.keySet().forEach(key -> rank.put(key, rank.size()));
    List<GroupMember> ranked =
        members.stream()
            .sorted(
                Comparator.comparing(
                        (GroupMember each) -> rank.getOrDefault(each.key(), rank.size()))
                    .thenComparing(GroupMember::routing, ParsedRouteTable.OLDEST_FIRST))
            .toList();
    List<GroupMember> inOrder =
        ranked.stream()
            .filter(each -> admitUnless(builder, each, addressRefusal(builder, pins, each)))
            .toList();
    if (inOrder.isEmpty()) {
      return new GroupMembership(Optional.empty(), Optional.empty(), List.of(), "");
    }
    // A founder whose address is refused stays the founder, at the address that the rest rely on.
    Optional<String> serving = pins.servingAddress();
    boolean keepsAddress =
        recorded.containsKey(ranked.get(0).key())
            && !ranked.get(0).key().equals(inOrder.get(0).key())
            && serving.filter(pins::isRevoked).isEmpty();
    GroupMember founder = (keepsAddress ? ranked : inOrder).get(0);
    Optional<String> address = keepsAddress ? serving : founder.address(builder.scope);
    if (keepsAddress) {
      serving.ifPresent(name -> pins.keepAddress(founder, name));
    }
    DomainPins domains = new DomainPins(builder.snapshot.loadBalancer().getSpec().domains());
    Map<ObjectKey, QuotaUsage> usages = new HashMap<>();
    inOrder.forEach(each -> usages.put(each.key(), QuotaUsage.of(builder.scope, domains, each)));
    Function<GroupMember, QuotaUsage> usage = each -> requireNonNull(usages.get(each.key()));

    // Unchanged tables are counted first, so that one that grows never pushes another out.
    List<GroupMember> unchangedFirst =
        inOrder.stream()
            .sorted(
                Comparator.comparing(
                    each -> !usage.apply(each).digest().equals(recorded.get(each.key()))))
            .toList();
    Map<ObjectKey, String> digests = new HashMap<>();
    QuotaUsage total = QuotaUsage.BASE;
    for (GroupMember member : unchangedFirst) {
      QuotaUsage with = total.plus(usage.apply(member));
      Optional<Problem> excess =
          with.excess(builder.scope)
              .map(
                  fault ->
                      Reason.LIMIT_EXCEEDED.at(
                          member.field("spec"),
                          fault + REFUSED,
                          "Move part of it to another load balancer"));
      if (admitUnless(
          builder, member, conflict(builder.scope, founder, address, member).or(() -> excess))) {
        total = with;
        digests.put(member.key(), usage.apply(member).digest());
      }
    }
    return new GroupMembership(
        Optional.of(founder),
        address,
        inOrder.stream().filter(each -> digests.containsKey(each.key())).toList(),
        // A founder that is refused stays the founder, or the address would change for the rest.
        ranked.stream()
            .filter(each -> digests.containsKey(each.key()) || each.key().equals(founder.key()))
            .map(each -> each.key() + "=" + digests.getOrDefault(each.key(), ""))
            .collect(Collectors.joining(" ")));
  }

  /** The hosts that only refused tables hold, and that are therefore not counted. */
  Set<Host> refusedHosts(List<GroupMember> members) {
    Set<Host> hosts = new HashSet<>();
    members.forEach(each -> hosts.addAll(each.routing().held()));
    admitted.forEach(each -> hosts.removeAll(each.routing().held()));
    return hosts;
  }

  /** A table that is refused serves nothing, but its protections still close their hosts. */
  ParsedRouteTable routing(GroupMember member) {
    ParsedRouteTable asked = member.routing();
    if (admitted.stream().anyMatch(each -> each.key().equals(member.key()))) {
      return asked;
    }
    Set<Host> closed =
        asked.closed().stream().filter(asked.held()::contains).collect(Collectors.toSet());
    return new ParsedRouteTable(
        asked.key(),
        asked.created(),
        closed,
        Map.of(),
        Map.of(),
        Map.of(),
        Map.of(),
        closed,
        Optional.empty(),
        false);
  }

  private static boolean admitUnless(
      CloudPlanBuilder builder, GroupMember member, Optional<Problem> refusal) {
    refusal.ifPresent(
        problem -> {
          builder.report(member.key(), problem);
          builder.unserved.add(member.key());
        });
    return refusal.isEmpty();
  }

  private static Optional<Problem> addressRefusal(
      CloudPlanBuilder builder, CloudNamePins pins, GroupMember member) {
    Optional<Problem> problem =
        member.address(builder.scope).flatMap(name -> pins.address(member, name));
    problem.ifPresent(each -> builder.report(member.key(), each));
    return problem.filter(CloudNamePins::refuses);
  }

  /** A setting that a member omits is taken from the founder. */
  private static Optional<Problem> conflict(
      CloudScope scope, GroupMember founder, Optional<String> address, GroupMember member) {
    RouteFilters asked = member.filters();
    RouteFilters set = founder.filters();
    ObjectField config = member.annotation(GkeAnnotations.FRONTEND_CONFIG);
    if (differs(member.address(scope).orElse(null), address.orElse(null))) {
      return conflict(member.addressField(scope), "address", founder);
    }
    if (differs(member.frontEnd().sslPolicy(), founder.frontEnd().sslPolicy())) {
      return conflict(config, "SSL policy", founder);
    }
    // A refusal and a redirect both keep plain HTTP from the backends, so a slip that turns one
    // into the other costs nobody their HTTPS.
    if (asked.plainHttp() != PlainHttp.SERVE
        && (set.plainHttp() == PlainHttp.SERVE
            || (asked.plainHttp() == set.plainHttp()
                && differs(asked.redirectCode(), set.redirectCode())))) {
      return conflict(member.field("metadata.annotations"), "answer to plain HTTP", founder);
    }
    return Optional.empty();
  }

  private static Optional<Problem> conflict(ObjectField field, String what, GroupMember founder) {
    return Optional.of(
        Reason.GROUP_CONFLICT.at(
            field,
            "the load balancer's "
                + what
                + " is set by its founder, "
                + founder.field("")
                + ", and is another"
                + REFUSED,
            "Ask for the same, leave it unsaid, or leave the group"));
  }

  private static boolean differs(@Nullable Object asked, @Nullable Object set) {
    return asked != null && !asked.equals(set);
  }
}

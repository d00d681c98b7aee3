package dev.portico.balancer.gcp.plan;

import static java.util.Objects.requireNonNull;

import dev.portico.api.Field;
import dev.portico.api.ObjectKey;
import dev.portico.api.Problem;
import dev.portico.api.Reason;
import dev.portico.api.RouteTableSpec;
import dev.portico.api.gke.GkeAnnotations;
import dev.portico.routing.Member;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Who is served. The first to join is the founder and sets the front end. A table that conflicts
 * with it, or would exceed a cloud limit, is refused alone.
 *
 * @param admitted in the order of joining
 * @param note the next value of {@link Notes#MEMBERS}
 */
record Roster(Optional<Tenant> founder, List<Tenant> admitted, String note) {
  private static final String REFUSED = ", so this Ingress is not served as it asks";

  /** The tables that the URL map was last written for, each with a digest of its weight then. */
  static Map<ObjectKey, String> recorded(Sheet sheet) {
    Map<ObjectKey, String> members = new LinkedHashMap<>();
    sheet.snapshot.find(UrlMaps.name(sheet.site)).stream()
        .flatMap(map -> Notes.words(map.note(Notes.MEMBERS)).stream())
        .map(word -> word.split("=", 2))
        .forEach(parts -> members.put(ObjectKey.parse(parts[0]), parts[parts.length - 1]));
    return members;
  }

  static Roster of(Sheet sheet, List<Tenant> tenants) {
    Map<ObjectKey, String> recorded = recorded(sheet);
    Map<ObjectKey, Integer> rank = new HashMap<>();
    recorded.keySet().forEach(key -> rank.put(key, rank.size()));
    List<Tenant> inOrder =
        tenants.stream()
            .sorted(
                Comparator.comparing((Tenant each) -> rank.getOrDefault(each.key(), rank.size()))
                    .thenComparing(Tenant::routing, Member.OLDEST_FIRST))
            .filter(each -> passes(sheet, each, addressRefusal(sheet.site, each)))
            .toList();
    if (inOrder.isEmpty()) {
      return new Roster(Optional.empty(), List.of(), "");
    }
    Tenant founder = inOrder.get(0);
    Map<ObjectKey, Weight> weights = new HashMap<>();
    inOrder.forEach(each -> weights.put(each.key(), Weight.of(sheet.site, each)));
    Function<Tenant, Weight> weight = each -> requireNonNull(weights.get(each.key()));

    // Whoever has not changed is weighed first, so that growth never pushes another out.
    List<Tenant> unchangedFirst =
        inOrder.stream()
            .sorted(
                Comparator.comparing(
                    each -> !weight.apply(each).digest().equals(recorded.get(each.key()))))
            .toList();
    Map<ObjectKey, String> digests = new HashMap<>();
    Weight total = Weight.BASE;
    for (Tenant tenant : unchangedFirst) {
      Weight with = total.plus(weight.apply(tenant));
      Optional<Problem> excess =
          with.excess(sheet.site)
              .map(
                  fault ->
                      Reason.LIMIT_EXCEEDED.at(
                          tenant.field("spec"),
                          fault + REFUSED,
                          "Move part of it to another load balancer"));
      if (passes(sheet, tenant, conflict(sheet.site, founder, tenant).or(() -> excess))) {
        total = with;
        digests.put(tenant.key(), weight.apply(tenant).digest());
      }
    }
    return new Roster(
        Optional.of(founder),
        inOrder.stream().filter(each -> digests.containsKey(each.key())).toList(),
        // A founder that is refused stays the founder, or the address would change for the rest.
        inOrder.stream()
            .filter(each -> digests.containsKey(each.key()) || each.key().equals(founder.key()))
            .map(each -> each.key() + "=" + digests.getOrDefault(each.key(), ""))
            .collect(Collectors.joining(" ")));
  }

  private static boolean passes(Sheet sheet, Tenant tenant, Optional<Problem> refusal) {
    refusal.ifPresent(
        problem -> {
          sheet.report(tenant.key(), problem);
          sheet.unserved.add(tenant.key());
        });
    return refusal.isEmpty();
  }

  private static Optional<Problem> addressRefusal(Site site, Tenant tenant) {
    return tenant
        .address(site)
        .flatMap(
            name ->
                tenant.refusal(
                    tenant.addressField(site),
                    name,
                    site.settings().addresses(),
                    "spec.gcp.addresses",
                    REFUSED));
  }

  /** What a member leaves unsaid, it takes from the founder. */
  private static Optional<Problem> conflict(Site site, Tenant founder, Tenant member) {
    RouteTableSpec.Options asked = member.spec().options();
    RouteTableSpec.Options set = founder.spec().options();
    Field config = member.annotation(GkeAnnotations.FRONTEND_CONFIG);
    if (differs(member.address(site).orElse(null), founder.address(site).orElse(null))) {
      return conflict(member.addressField(site), "address", founder);
    }
    if (differs(member.frontEnd().sslPolicy(), founder.frontEnd().sslPolicy())) {
      return conflict(config, "SSL policy", founder);
    }
    if (asked.plainHttp() != RouteTableSpec.PlainHttp.SERVE
        && (asked.plainHttp() != set.plainHttp()
            || differs(asked.redirectCode(), set.redirectCode()))) {
      return conflict(member.field("metadata.annotations"), "answer to plain HTTP", founder);
    }
    return Optional.empty();
  }

  private static Optional<Problem> conflict(Field field, String what, Tenant founder) {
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

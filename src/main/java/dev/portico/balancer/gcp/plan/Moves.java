package dev.portico.balancer.gcp.plan;

import dev.portico.api.RouteTableSpec;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** The one case in which a table must leave its old load balancer before the new one serves. */
final class Moves {
  private Moves() {}

  /**
   * Whether the new load balancer lacks only the named address that this one listens on for the
   * table. The cloud refuses a second forwarding rule there, so each would wait for the other.
   */
  static boolean takesItsAddressAlong(Sheet sheet, Tenant tenant, List<Tenant> all) {
    Site site = sheet.site;
    RouteTableSpec.Placement placement = tenant.spec().placement();
    Optional<String> address = tenant.address(site);
    if (placement == null || address.isEmpty() || tenant.table().isMeantFor(site.owner())) {
      return false;
    }
    return all.stream()
            .noneMatch(
                other ->
                    other.table().isMeantFor(site.owner()) && other.address(site).equals(address))
        && sheet
            .snapshot
            .all(CloudKind.ADDRESS)
            .anyMatch(own -> own.cloudName().equals(address.get()))
        && hasRuleAt(address.get(), sheet.snapshot.objectsOf().apply(placement.loadBalancer()));
  }

  private static boolean hasRuleAt(String cloudName, Map<String, Found> objects) {
    return objects.values().stream()
        .filter(each -> each.kind() == CloudKind.FORWARDING_RULE)
        .flatMap(rule -> Stream.ofNullable(objects.get(rule.addressName())))
        .anyMatch(address -> address.cloudName().equals(cloudName));
  }
}

package dev.portico.operator.loadbalancer.gcp.resources;

import dev.portico.api.Attachment;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The one case in which a table must leave its old load balancer before the new one serves. */
final class LoadBalancerMoves {
  private LoadBalancerMoves() {}

  /**
   * Whether the new load balancer lacks only the named address that this one listens on for the
   * table. The cloud refuses a second forwarding rule there, so each would wait for the other.
   */
  static boolean takesItsAddressAlong(
      CloudPlanBuilder builder, GroupMember member, List<GroupMember> all) {
    CloudScope scope = builder.scope;
    Attachment placement = member.spec().firstAttachment().orElse(null);
    Optional<String> address = member.address(scope);
    if (placement == null || address.isEmpty() || member.table().isMeantFor(scope.owner())) {
      return false;
    }
    return all.stream()
            .noneMatch(
                other ->
                    other.table().isMeantFor(scope.owner()) && other.address(scope).equals(address))
        && hasRuleAt(address.get(), builder.snapshot.found())
        && hasRuleAt(address.get(), builder.snapshot.objectsOf().apply(placement.loadBalancer()));
  }

  private static boolean hasRuleAt(String cloudName, Map<String, ObservedObject> objects) {
    return objects.values().stream()
        .filter(each -> each.kind() == CloudKind.FORWARDING_RULE)
        .flatMap(rule -> NamedAddress.of(rule, objects).stream())
        .anyMatch(cloudName::equals);
  }
}

package dev.portico.dataplane.haproxy.plan;

import dev.portico.api.LoadBalancerSpec;
import dev.portico.api.ObjectKey;
import dev.portico.routing.Member;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * What happened since the last batch.
 *
 * @param loadBalancer present if it changed
 * @param members parsed with ExternalName allowed, since the plan applies that setting itself;
 *     empty for one that left
 * @param services those whose endpoints may differ
 * @param externalNames those whose addresses may differ
 * @param keyPairs the names of the copies that may differ
 */
public record Changes(
    Optional<LoadBalancerSpec> loadBalancer,
    Map<ObjectKey, Optional<Member>> members,
    Set<ObjectKey> services,
    Set<String> externalNames,
    Set<String> keyPairs) {
  public static final Changes NONE =
      new Changes(Optional.empty(), Map.of(), Set.of(), Set.of(), Set.of());
}

package dev.portico.proxy.config;

import dev.portico.api.LoadBalancerSpec;
import dev.portico.problem.ObjectKey;
import dev.portico.routing.ParsedRouteTable;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * What happened since the last batch.
 *
 * @param loadBalancer present if it changed
 * @param tables parsed with ExternalName allowed, since {@link DesiredConfig} applies that setting
 *     itself; empty for one that left
 * @param services those whose endpoints may differ
 * @param externalNames those whose addresses may differ
 * @param keyPairs the names of the copies that may differ
 */
public record ChangeBatch(
    Optional<LoadBalancerSpec> loadBalancer,
    Map<ObjectKey, Optional<ParsedRouteTable>> tables,
    Set<ObjectKey> services,
    Set<String> externalNames,
    Set<String> keyPairs) {
  public static final ChangeBatch NONE =
      new ChangeBatch(Optional.empty(), Map.of(), Set.of(), Set.of(), Set.of());
}

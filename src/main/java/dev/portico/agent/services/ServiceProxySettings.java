package dev.portico.agent.services;

import dev.portico.api.NodeAgentSpec;
import dev.portico.net.Cidr;
import java.util.List;

/**
 * What the administrator chose for all nodes.
 *
 * @param podRanges empty to use the Node's podCIDRs, provided that its pods lie in them
 * @param nodePortRanges with {@code nodePortsOnPrimary}, where node ports answer; neither means on
 *     every address
 */
public record ServiceProxySettings(
    NodeAgentSpec.Mode mode,
    List<Cidr> podRanges,
    boolean masqueradeAll,
    List<Cidr> nodePortRanges,
    boolean nodePortsOnPrimary) {

  public static ServiceProxySettings defaults(NodeAgentSpec.Mode mode) {
    return new ServiceProxySettings(mode, List.of(), false, List.of(), false);
  }
}

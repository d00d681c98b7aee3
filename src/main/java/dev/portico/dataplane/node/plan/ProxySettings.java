package dev.portico.dataplane.node.plan;

import dev.portico.routing.Cidr;
import java.util.List;

/**
 * What the administrator chose for all nodes.
 *
 * @param podRanges empty for those of the Node
 * @param nodePortRanges with {@code nodePortsOnPrimary}, where node ports answer; neither means on
 *     every address
 */
public record ProxySettings(
    Mode mode,
    List<Cidr> podRanges,
    boolean masqueradeAll,
    List<Cidr> nodePortRanges,
    boolean nodePortsOnPrimary) {

  public static ProxySettings defaults(Mode mode) {
    return new ProxySettings(mode, List.of(), false, List.of(), false);
  }
}

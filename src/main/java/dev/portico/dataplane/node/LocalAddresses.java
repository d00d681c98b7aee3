package dev.portico.dataplane.node;

import dev.portico.dataplane.node.plan.Ip;
import dev.portico.dataplane.node.plan.NodeProfile;
import java.net.Inet4Address;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.util.Set;
import java.util.stream.Collectors;

/** The addresses of this node's interfaces. */
public final class LocalAddresses {
  private LocalAddresses() {}

  /** Those on which node ports answer. */
  public static Set<Ip> withNodePorts(NodeProfile node) throws SocketException {
    return NetworkInterface.networkInterfaces()
        .flatMap(NetworkInterface::inetAddresses)
        .filter(address -> !address.isLinkLocalAddress() || address instanceof Inet4Address)
        .filter(node::hasNodePortsOn)
        .map(Ip::of)
        .collect(Collectors.toSet());
  }
}

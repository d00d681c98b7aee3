package dev.portico.agent.node;

import dev.portico.agent.services.NodeProfile;
import dev.portico.net.IpAddress;
import dev.portico.net.IpFamily;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.util.Set;
import java.util.stream.Collectors;

/** The addresses of this node's interfaces. */
public final class LocalAddresses {
  private LocalAddresses() {}

  /** Those on which node ports answer. */
  public static Set<IpAddress> withNodePorts(NodeProfile node) throws SocketException {
    return NetworkInterface.networkInterfaces()
        .flatMap(NetworkInterface::inetAddresses)
        .map(IpAddress::of)
        .filter(address -> !address.isLinkLocal() || address.family() == IpFamily.IPV4)
        .filter(node::hasNodePortsOn)
        .collect(Collectors.toSet());
  }
}

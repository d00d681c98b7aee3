package dev.portico.testing.net;

import java.util.List;

/** A switch. Its port for a host has that host's name. */
public final class Segment {
  private final NetworkHost bridge;

  Segment(NetworkHost bridge) {
    this.bridge = bridge;
    bridge.ip("link add bridge0 up type bridge mcast_snooping 0");
  }

  /** Gives the host an interface on this segment. Addresses have a prefix length. */
  public void plug(NetworkHost host, String device, String... addresses) {
    host.cable(device, bridge, host.name());
    bridge.ip("link set dev " + host.name() + " master bridge0");
    host.addAddresses(device, addresses);
  }

  /** Stops or resumes the host's frames. Its own interface does not notice. */
  public void setConnected(NetworkHost host, boolean connected) {
    bridge.ip("link set dev " + host.name() + (connected ? " master bridge0" : " nomaster"));
  }

  /**
   * Treats the host as an EVPN switch treats one behind another switch: it gets no flooded ARP or
   * NDP, and the switch answers for these addresses in its name. With none, that ends.
   */
  public void suppressNeighbours(NetworkHost host, String device, List<String> addresses) {
    String mac = host.run("cat", "/sys/class/net/" + device + "/address").strip();
    bridge.ip("neighbour flush dev bridge0 nud all");
    addresses.forEach(
        each -> bridge.ip("neighbour replace " + each + " lladdr " + mac + " dev bridge0"));
    bridge.shell(
        "bridge link set dev %s neigh_suppress %s; bridge fdb replace %s dev %1$s master dynamic"
            .formatted(host.name(), addresses.isEmpty() ? "off" : "on", mac));
  }
}

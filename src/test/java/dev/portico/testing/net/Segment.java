package dev.portico.testing.net;

/** A switch. Its port for a host has that host's name. */
public final class Segment {
  private final Host bridge;

  Segment(Host bridge) {
    this.bridge = bridge;
    bridge.ip("link add bridge0 up type bridge mcast_snooping 0");
  }

  /** Gives the host an interface on this segment. Addresses have a prefix length. */
  public void plug(Host host, String device, String... addresses) {
    host.cable(device, bridge, host.name());
    bridge.ip("link set dev " + host.name() + " master bridge0");
    host.addAddresses(device, addresses);
  }

  /** Stops or resumes the host's frames. Its own interface does not notice. */
  public void setConnected(Host host, boolean connected) {
    bridge.ip("link set dev " + host.name() + (connected ? " master bridge0" : " nomaster"));
  }
}

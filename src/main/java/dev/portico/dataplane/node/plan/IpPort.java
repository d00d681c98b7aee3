package dev.portico.dataplane.node.plan;

import dev.portico.routing.Family;

/** One end of a connection. */
public record IpPort(Ip ip, int port) implements Comparable<IpPort> {
  @Override
  public int compareTo(IpPort other) {
    int byIp = ip.compareTo(other.ip);
    return byIp != 0 ? byIp : Integer.compare(port, other.port);
  }

  @Override
  public String toString() {
    return ip.family() == Family.IPV4 ? ip + ":" + port : "[" + ip + "]:" + port;
  }
}

package dev.portico.net;

import java.util.Optional;

/** An address and a port. */
public record IpPort(IpAddress ip, int port) implements Comparable<IpPort> {
  /** Empty unless {@link IpAddress#isSafeTarget} holds and the port is valid. */
  public static Optional<IpPort> ifReachable(IpAddress ip, int port) {
    return ip.isSafeTarget() && port >= 1 && port <= 65535
        ? Optional.of(new IpPort(ip, port))
        : Optional.empty();
  }

  @Override
  public int compareTo(IpPort other) {
    int byIp = ip.compareTo(other.ip);
    return byIp != 0 ? byIp : Integer.compare(port, other.port);
  }

  /** See {@link IpAddress#uncompressed}. */
  public String uncompressed() {
    return withPort(ip.uncompressed());
  }

  @Override
  public String toString() {
    return withPort(ip.toString());
  }

  private String withPort(String host) {
    return ip.family() == IpFamily.IPV4 ? host + ":" + port : "[" + host + "]:" + port;
  }
}

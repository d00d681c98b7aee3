package dev.portico.e2e;

import dev.portico.net.IpFamily;
import java.util.List;

/**
 * One of the sandbox's IP families, with its addresses.
 *
 * @param client the client host's address
 * @param segment how addresses on the nodes' segment begin
 */
record SandboxFamily(IpFamily family, String client, String segment, String podRange) {
  private static final SandboxFamily IPV4 =
      new SandboxFamily(IpFamily.IPV4, "192.0.2.1", "192.0.2.", "198.19.0.0/16");
  private static final SandboxFamily IPV6 =
      new SandboxFamily(IpFamily.IPV6, "2001:db8::1", "2001:db8::", "2001:db8:19::/48");

  /** Both after {@code up --dual-stack}, IPv4 first. */
  static List<SandboxFamily> all() {
    return System.getenv("SANDBOX_CLIENT_IPV6") == null ? List.of(IPV4) : List.of(IPV4, IPV6);
  }

  /** The address of each family with this ending, such as 11 for node1. */
  static List<String> onSegment(int host) {
    return all().stream().map(each -> each.segment + host).toList();
  }

  static List<String> ofNode(String name) {
    return onSegment(10 + Integer.parseInt(name.substring("node".length())));
  }

  /** As a YAML list. */
  static String yaml(List<String> addresses) {
    return "['" + String.join("', '", addresses) + "']";
  }

  @Override
  public String toString() {
    return family.toString();
  }
}

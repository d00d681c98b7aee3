package dev.portico.net;

/** Where a load balancer answers: IP addresses and host names. */
public final class HostAddresses {
  private HostAddresses() {}

  public static boolean isIp(String address) {
    return IpAddress.parse(address).isPresent();
  }

  /** A name of digits and dots is a mistyped IP address. */
  public static boolean isValid(String address) {
    return isIp(address) || (DnsNames.isSubdomain(address) && !address.matches("[\\d.]+"));
  }
}

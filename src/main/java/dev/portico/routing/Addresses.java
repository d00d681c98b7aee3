package dev.portico.routing;

/** Where a load balancer answers: IP addresses and host names. */
public final class Addresses {
  private Addresses() {}

  public static boolean isIp(String address) {
    return Cidr.address(address).isPresent();
  }

  /** A name of digits and dots is a mistyped IP address. */
  public static boolean isValid(String address) {
    return isIp(address) || (DnsNames.isSubdomain(address) && !address.matches("[\\d.]+"));
  }
}

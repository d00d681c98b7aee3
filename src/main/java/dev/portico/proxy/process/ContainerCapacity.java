package dev.portico.proxy.process;

import com.sun.management.UnixOperatingSystemMXBean;
import dev.portico.proxy.config.PodCapacity;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.Inet4Address;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.net.StandardProtocolFamily;
import java.nio.channels.ServerSocketChannel;

/** What the container that this runs in offers. */
public final class ContainerCapacity {
  private ContainerCapacity() {}

  public static PodCapacity listeningOn(int httpPort, int httpsPort) throws IOException {
    CgroupLimits limits = CgroupLimits.ofThisProcess();
    var system = (UnixOperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();
    return PodCapacity.within(
        httpPort,
        httpsPort,
        hasIpv6(),
        limits.cores(Runtime.getRuntime().availableProcessors()),
        system.getMaxFileDescriptorCount(),
        limits.memoryBytes(system.getTotalMemorySize()));
  }

  /** Whether there is an IPv4 address from which to reach other pods. */
  public static boolean reachesIpv4() throws SocketException {
    return NetworkInterface.networkInterfaces()
        .flatMap(NetworkInterface::inetAddresses)
        .anyMatch(
            address ->
                address instanceof Inet4Address
                    && !address.isLoopbackAddress()
                    && !address.isLinkLocalAddress());
  }

  private static boolean hasIpv6() {
    try {
      ServerSocketChannel.open(StandardProtocolFamily.INET6).close();
      return true;
    } catch (IOException | UnsupportedOperationException e) {
      return false;
    }
  }
}

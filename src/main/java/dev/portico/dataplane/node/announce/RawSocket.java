package dev.portico.dataplane.node.announce;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.portico.dataplane.node.announce.plan.Dialect;
import dev.portico.dataplane.node.announce.plan.Link;
import dev.portico.dataplane.node.announce.plan.Sighting;
import dev.portico.kube.client.Threads;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Optional;
import java.util.concurrent.ThreadFactory;
import java.util.function.Consumer;

/**
 * Sends and hears one dialect on one interface. The JDK has no raw sockets, so socat holds it, and
 * ends with the pipe from this process.
 */
final class RawSocket implements AutoCloseable {
  private static final String ALL_NODES = "ff020000000000000000000000000001";

  private final Process socat;
  private volatile boolean open;
  private volatile String complaint = "socat ended";

  RawSocket(Link link, Dialect dialect, Consumer<Sighting> listener) throws IOException {
    // Each read of one message's length from the pipe becomes one packet.
    String length = Integer.toString(dialect.length());
    socat =
        new ProcessBuilder("socat", "-d", "-d", "-b", length, "STDIO", address(link, dialect))
            .start();
    ThreadFactory threads = Threads.named("announce-" + link.name());
    threads.newThread(() -> listen(dialect, listener)).start();
    threads.newThread(this::followLog).start();
  }

  /** Only then does silence after a probe mean anything. */
  boolean isOpen() {
    return open && socat.isAlive();
  }

  Optional<String> failure() {
    return socat.isAlive() ? Optional.empty() : Optional.of(complaint);
  }

  void send(byte[] message) {
    try {
      socat.getOutputStream().write(message);
      socat.getOutputStream().flush();
    } catch (IOException e) {
      close();
    }
  }

  @Override
  public void close() {
    open = false;
    socat.destroyForcibly();
  }

  private void listen(Dialect dialect, Consumer<Sighting> listener) {
    try (InputStream messages = socat.getInputStream()) {
      for (Optional<Sighting> next = dialect.next(messages);
          next.isPresent();
          next = dialect.next(messages)) {
        listener.accept(next.get());
      }
    } catch (IOException e) {
      close();
    }
  }

  private void followLog() {
    try (BufferedReader log = socat.errorReader(UTF_8)) {
      for (String line = log.readLine(); line != null; line = log.readLine()) {
        if (line.contains("starting data transfer loop")) {
          open = true;
        } else if (line.contains("] E ")) {
          complaint = line.substring(line.indexOf("] E ") + "] E ".length());
        }
      }
    } catch (IOException e) {
      close();
    }
  }

  private static String address(Link link, Dialect dialect) {
    String index = nativeInts(link.index());
    if (dialect == Dialect.ARP) {
      // AF_PACKET, SOCK_DGRAM, and a sockaddr_ll with ARP's type and the broadcast address.
      String everyone = "x0806" + index + "00000006ffffffffffff0000";
      return "SOCKET-DATAGRAM:17:2:0:" + everyone + ",bind=" + everyone + ",rcvbuf=1048576";
    }
    return String.join(
        ",",
        // AF_INET6, SOCK_RAW, ICMPv6, and a sockaddr_in6.
        "SOCKET-DATAGRAM:10:3:58:x000000000000" + ALL_NODES + index,
        "so-bindtodevice=" + link.name(),
        "rcvbuf=1048576",
        // IPV6_MULTICAST_HOPS, which NDP wants at 255, and IPV6_MULTICAST_LOOP.
        "setsockopt-int=41:18:255",
        "setsockopt-int=41:19:0",
        // ICMP6_FILTER, with a bit set for every type but 136.
        "setsockopt-bin=58:1:x" + nativeInts(-1, -1, -1, -1, ~(1 << (136 % 32)), -1, -1, -1));
  }

  private static String nativeInts(int... values) {
    ByteBuffer bytes = ByteBuffer.allocate(4 * values.length).order(ByteOrder.nativeOrder());
    Arrays.stream(values).forEach(bytes::putInt);
    return HexFormat.of().formatHex(bytes.array());
  }
}

package dev.portico.agent.layer2;

import dev.portico.agent.layer2.election.EthernetLink;
import dev.portico.agent.layer2.election.NeighborAdvertisement;
import dev.portico.agent.layer2.election.NeighborProtocol;
import dev.portico.agent.layer2.election.UnicastFrame;
import dev.portico.kube.client.DaemonThreads;
import dev.portico.net.IpAddress;
import dev.portico.net.MacAddress;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Optional;
import java.util.function.Consumer;

/** Sends and receives ARP or NDP on one interface. */
final class RawSocket implements AutoCloseable {
  private static final String ALL_NODES = "ff020000000000000000000000000001";

  private final EthernetLink link;
  private final Socat segment;
  private final Socat unicast;

  RawSocket(EthernetLink link, NeighborProtocol protocol, Consumer<NeighborAdvertisement> listener)
      throws IOException {
    this.link = link;
    segment = new Socat(address(link, protocol), protocol.length());
    try {
      unicast = new Socat(wholeFrames(link), UnicastFrame.length(protocol));
    } catch (IOException e) {
      segment.close();
      throw e;
    }
    DaemonThreads.named("announce-" + link.name())
        .newThread(() -> listen(protocol, listener))
        .start();
  }

  /** An unanswered probe means something only while both sockets are open. */
  boolean isOpen() {
    return segment.isOpen() && unicast.isOpen();
  }

  Optional<String> failure() {
    return segment.failure().or(unicast::failure);
  }

  void send(byte[] message, IpAddress about, MacAddress to) {
    if (to.equals(MacAddress.BROADCAST)) {
      segment.send(message);
    } else {
      UnicastFrame.of(message, about, link, to)
          .ifPresentOrElse(unicast::send, () -> segment.send(message));
    }
  }

  @Override
  public void close() {
    segment.close();
    unicast.close();
  }

  private void listen(NeighborProtocol protocol, Consumer<NeighborAdvertisement> listener) {
    try (InputStream messages = segment.received()) {
      for (Optional<NeighborAdvertisement> next = protocol.next(messages);
          next.isPresent();
          next = protocol.next(messages)) {
        listener.accept(next.get());
      }
    } catch (IOException e) {
      close();
    }
  }

  /** AF_PACKET, SOCK_RAW, and a sockaddr_ll. With protocol 0 it receives nothing. */
  private static String wholeFrames(EthernetLink link) {
    return "SOCKET-DATAGRAM:17:3:0:x0000" + nativeInts(link.index()) + "00".repeat(12);
  }

  private static String address(EthernetLink link, NeighborProtocol protocol) {
    String index = nativeInts(link.index());
    if (protocol == NeighborProtocol.ARP) {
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

package dev.portico.agent.layer2.election;

import dev.portico.net.IpAddress;
import dev.portico.net.MacAddress;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.Optional;

/** Wraps a {@link NeighborProtocol}'s message in an Ethernet frame for one host. */
public final class UnicastFrame {
  private static final int ETHERNET_HEADER = 14;
  private static final int IPV6_HEADER = 40;
  private static final short ARP = 0x0806;
  private static final short IPV6 = (short) 0x86dd;
  private static final byte ICMPV6 = 58;
  private static final String SOLICITED_NODE = "ff0200000000000000000001ff";

  private UnicastFrame() {}

  public static int length(NeighborProtocol protocol) {
    return ETHERNET_HEADER
        + (protocol == NeighborProtocol.NDP ? IPV6_HEADER : 0)
        + protocol.length();
  }

  /** Empty for NDP on a link that has no IPv6 address to send it from. */
  public static Optional<byte[]> of(
      byte[] message, IpAddress about, EthernetLink from, MacAddress to) {
    NeighborProtocol protocol = NeighborProtocol.of(about);
    ByteBuffer frame =
        ByteBuffer.allocate(length(protocol)).put(to.bytes()).put(from.mac().bytes());
    return protocol == NeighborProtocol.ARP
        ? Optional.of(frame.putShort(ARP).put(message).array())
        : from.ipv6()
            .map(source -> frame.putShort(IPV6).put(ipv6Packet(message, about, source)).array());
  }

  /**
   * Only the frame is unicast (RFC 6085), and the packet goes to the address's multicast group.
   * MetalLB never sees a packet for the address itself, and Linux would answer it without its MAC.
   */
  private static byte[] ipv6Packet(byte[] message, IpAddress about, IpAddress source) {
    ByteBuffer packet =
        ByteBuffer.allocate(IPV6_HEADER + message.length)
            .putInt(6 << 28)
            .putShort((short) message.length)
            .put(ICMPV6)
            .put((byte) 255)
            .put(source.bytes())
            .put(HexFormat.of().parseHex(SOLICITED_NODE))
            .put(about.bytes(), 13, 3)
            .put(message);
    // The checksum covers the length, the protocol, both addresses and the message.
    int sum = message.length + ICMPV6;
    for (int at = 8; at < packet.limit(); at += 2) {
      sum += packet.getChar(at);
    }
    while (sum > 0xFFFF) {
      sum = (sum & 0xFFFF) + (sum >>> 16);
    }
    return packet.putShort(IPV6_HEADER + 2, (short) ~sum).array();
  }
}

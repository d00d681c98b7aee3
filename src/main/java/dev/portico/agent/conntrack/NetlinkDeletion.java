package dev.portico.agent.conntrack;

import dev.portico.agent.node.CommandRunner;
import dev.portico.net.IpFamily;
import dev.portico.net.IpPort;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.stream.Stream;

/**
 * Deletes flows by their exact addresses. The conntrack program reads the whole table for each
 * deletion, so these go to the kernel over netlink instead, through one socat.
 */
final class NetlinkDeletion {
  /** Every request is padded to this, since socat makes a message of each read of that length. */
  private static final int LENGTH = 128;

  /** AF_NETLINK, SOCK_RAW, NETLINK_NETFILTER, and the kernel's sockaddr_nl. */
  private static final String SOCKET = "SOCKET-DATAGRAM:16:3:12:x" + "00".repeat(10);

  private static final short CT_DELETE = 1 << 8 | 2;
  private static final short REQUEST = 1;
  private static final int NESTED = 0x8000;
  private static final int HEADER = 16;
  private static final int ENOENT = 2;
  private static final byte UDP = 17;

  private final ByteArrayOutputStream requests = new ByteArrayOutputStream();

  void add(ConntrackEntry entry) {
    requests.writeBytes(request(entry));
  }

  /** Returns how many were still there. */
  int send() throws IOException, InterruptedException {
    if (requests.size() == 0) {
      return 0;
    }
    List<String> socat =
        List.of("socat", "-t", "0.05", "-b", Integer.toString(LENGTH), "STDIO", SOCKET);
    // Only a failure is answered, with its number and then the request, cut to the same length.
    ByteBuffer failures =
        ByteBuffer.wrap(CommandRunner.exchange(socat, requests.toByteArray()))
            .order(ByteOrder.nativeOrder());
    for (int at = 0; at < failures.limit(); at += LENGTH) {
      if (failures.getInt(at + HEADER) != -ENOENT) {
        throw new IOException(
            "The kernel refused to delete a flow, with error " + -failures.getInt(at + HEADER));
      }
    }
    return (requests.size() - failures.limit()) / LENGTH;
  }

  /** The numbers are those of linux/netfilter/nfnetlink_conntrack.h. */
  private static byte[] request(ConntrackEntry entry) {
    IpPort from = entry.client();
    IpPort to = entry.flow().destination();
    boolean ipv4 = to.ip().family() == IpFamily.IPV4;
    byte[] addresses =
        attribute(
            NESTED | 1,
            attribute(ipv4 ? 1 : 3, from.ip().bytes()),
            attribute(ipv4 ? 2 : 4, to.ip().bytes()));
    byte[] ports =
        attribute(
            NESTED | 2,
            attribute(1, new byte[] {UDP}),
            attribute(2, bigEndian(from.port())),
            attribute(3, bigEndian(to.port())));
    ByteBuffer message = ByteBuffer.allocate(LENGTH).order(ByteOrder.nativeOrder());
    message.putInt(LENGTH).putShort(CT_DELETE).putShort(REQUEST).position(HEADER);
    message.put(new byte[] {(byte) (ipv4 ? 2 : 10), 0, 0, 0});
    message.put(attribute(NESTED | 1, addresses, ports));
    if (entry.zone() != 0) {
      message.put(attribute(18, bigEndian(entry.zone())));
    }
    // The kernel passes over an attribute of type 0.
    return message.put(attribute(0, new byte[message.remaining() - 4])).array();
  }

  private static byte[] attribute(int type, byte[]... parts) {
    int length = 4 + Stream.of(parts).mapToInt(part -> part.length).sum();
    ByteBuffer attribute = ByteBuffer.allocate((length + 3) & ~3).order(ByteOrder.nativeOrder());
    attribute.putShort((short) length).putShort((short) type);
    Stream.of(parts).forEach(attribute::put);
    return attribute.array();
  }

  private static byte[] bigEndian(int value) {
    return ByteBuffer.allocate(2).putShort((short) value).array();
  }
}

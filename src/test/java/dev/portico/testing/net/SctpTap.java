package dev.portico.testing.net;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.testing.Cluster;
import dev.portico.testing.Processes;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import java.util.zip.CRC32C;

/**
 * Sees the SCTP packets that arrive at one address. Many kernels translate SCTP but have no sockets
 * for it, so an INIT is written by hand and travels between raw sockets.
 */
public final class SctpTap {
  private static final int CHECKSUM = 8;
  private static final int INITIATE_TAG = 16;
  private static final int LENGTH = 32;

  private final String address;
  private final NamespacedProcess socat;

  public SctpTap(NetworkHost host, String address) {
    this.address = address;
    socat =
        host.start(
            "sctp",
            List.of(
                "socat",
                "-d",
                "-d",
                "-u",
                family(address) + "-RECVFROM:132,fork,bind=" + bracketed(address),
                "SYSTEM:echo packet $SOCAT_PEERADDR $(base64)"));
    Cluster.eventually(() -> assertThat(socat.log("receiving")).isNotEmpty());
  }

  /** Sends one INIT, and returns the tag to know it by. */
  public static int sendInit(NetworkHost host, Peer.Path path) {
    int tag = Processes.freePort();
    ByteBuffer packet = ByteBuffer.allocate(LENGTH);
    packet.putShort((short) tag).putShort((short) path.port()).putInt(0).putInt(0);
    packet.put((byte) 1).put((byte) 0).putShort((short) 20); // an INIT chunk
    packet.putInt(tag).putInt(65_535).putShort((short) 1).putShort((short) 1).putInt(1);
    packet.putInt(CHECKSUM, checksum(packet));
    host.shell(
        "echo %s | base64 -d | socat -u - '%s-SENDTO:%s:132,bind=%s'"
            .formatted(
                Base64.getEncoder().encodeToString(packet.array()),
                family(path.source()),
                bracketed(path.destination()),
                bracketed(path.source())));
    return tag;
  }

  /** Empty until that INIT has arrived here. */
  public Optional<Reply> arrival(int tag) {
    for (String line : socat.log()) {
      String[] words = line.split(" ", -1);
      if (words.length == 3 && words[0].equals("packet")) {
        ByteBuffer packet = ByteBuffer.wrap(Base64.getDecoder().decode(words[2]));
        if (packet.limit() == LENGTH && packet.getInt(INITIATE_TAG) == tag) {
          return Optional.of(reply(words[1], packet));
        }
      }
    }
    return Optional.empty();
  }

  private Reply reply(String source, ByteBuffer packet) {
    if (packet.getInt(CHECKSUM) != checksum(packet)) {
      return new Reply.Failed("broken (wrong checksum)");
    }
    return new Reply.Arrived(
        new InetSocketAddress(address, Short.toUnsignedInt(packet.getShort(2))),
        new InetSocketAddress(source, Short.toUnsignedInt(packet.getShort(0))));
  }

  /** SCTP stores it with the least significant byte first. */
  private static int checksum(ByteBuffer packet) {
    CRC32C crc = new CRC32C();
    crc.update(ByteBuffer.wrap(packet.array().clone()).putInt(CHECKSUM, 0));
    return Integer.reverseBytes((int) crc.getValue());
  }

  private static String family(String address) {
    return address.contains(":") ? "IP6" : "IP4";
  }

  private static String bracketed(String address) {
    return address.contains(":") ? "[" + address + "]" : address;
  }
}

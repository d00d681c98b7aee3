package dev.portico.agent.layer2.election;

import dev.portico.net.IpAddress;
import dev.portico.net.IpFamily;
import dev.portico.net.MacAddress;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Optional;

/** Builds and parses ARP and NDP messages, without link and IP headers. Each has a fixed length. */
public enum NeighborProtocol {
  /** RFC 5227: a probe has no sender address, and an announcement asks for its own. */
  ARP(28) {
    private static final long REQUEST = 0x0001_0800_0604_0001L;
    private static final long REPLY = REQUEST + 1;

    @Override
    public byte[] probe(IpAddress address, MacAddress own) {
      return request(own, new byte[4], address);
    }

    @Override
    public byte[] announcement(IpAddress address, MacAddress own) {
      return request(own, address.bytes(), address);
    }

    @Override
    public Optional<NeighborAdvertisement> read(byte[] message) {
      long header = ByteBuffer.wrap(message).getLong();
      if (header != REQUEST && header != REPLY) {
        return Optional.empty();
      }
      boolean unsolicited = Arrays.equals(message, 14, 18, message, 24, 28);
      return Optional.of(
          new NeighborAdvertisement(
              address(message, 14, 18), MacAddress.read(message, 8), unsolicited));
    }

    private byte[] request(MacAddress own, byte[] sender, IpAddress target) {
      return ByteBuffer.allocate(length())
          .putLong(REQUEST)
          .put(own.bytes())
          .put(sender)
          .put(new byte[6])
          .put(target.bytes())
          .array();
    }
  },

  /** RFC 4861. The kernel fills in the checksum. */
  NDP(32) {
    private static final short SOLICITATION = (short) (135 << 8);
    private static final short ADVERTISEMENT = (short) (136 << 8);
    private static final int SOLICITED = 1 << 30;
    private static final int OVERRIDE = 1 << 29;
    private static final short SOURCE_MAC = 0x0101;
    private static final short TARGET_MAC = 0x0201;

    @Override
    public byte[] probe(IpAddress address, MacAddress own) {
      return message(SOLICITATION, 0, address, SOURCE_MAC, own);
    }

    @Override
    public byte[] announcement(IpAddress address, MacAddress own) {
      return message(ADVERTISEMENT, OVERRIDE, address, TARGET_MAC, own);
    }

    @Override
    public Optional<NeighborAdvertisement> read(byte[] message) {
      ByteBuffer fields = ByteBuffer.wrap(message);
      if (fields.getShort(0) != ADVERTISEMENT
          || fields.getShort(6) != 0
          || fields.getShort(24) != TARGET_MAC) {
        return Optional.empty();
      }
      boolean unsolicited = (fields.getInt(4) & SOLICITED) == 0;
      return Optional.of(
          new NeighborAdvertisement(
              address(message, 8, 24), MacAddress.read(message, 26), unsolicited));
    }

    private byte[] message(short type, int flags, IpAddress target, short option, MacAddress own) {
      return ByteBuffer.allocate(length())
          .putShort(type)
          .putShort((short) 0)
          .putInt(flags)
          .put(target.bytes())
          .putShort(option)
          .put(own.bytes())
          .array();
    }
  };

  private final int length;

  NeighborProtocol(int length) {
    this.length = length;
  }

  public static NeighborProtocol of(IpAddress address) {
    return address.family() == IpFamily.IPV4 ? ARP : NDP;
  }

  public int length() {
    return length;
  }

  public abstract byte[] probe(IpAddress address, MacAddress own);

  public abstract byte[] announcement(IpAddress address, MacAddress own);

  /** Empty unless these bytes are a message in which a host claims an address. */
  public abstract Optional<NeighborAdvertisement> read(byte[] message);

  /**
   * The next advertisement in the stream, or empty at its end. A pipe keeps no message boundaries
   * and some messages are shorter, so this advances byte by byte until a message parses.
   */
  public Optional<NeighborAdvertisement> next(InputStream messages) throws IOException {
    byte[] window = messages.readNBytes(length);
    if (window.length < length) {
      return Optional.empty();
    }
    Optional<NeighborAdvertisement> found = read(window);
    while (found.isEmpty()) {
      System.arraycopy(window, 1, window, 0, length - 1);
      if (messages.readNBytes(window, length - 1, 1) == 0) {
        break;
      }
      found = read(window);
    }
    return found;
  }

  private static IpAddress address(byte[] message, int from, int to) {
    return IpAddress.of(Arrays.copyOfRange(message, from, to));
  }
}

package dev.portico.dataplane.node.announce.plan;

import dev.portico.routing.Cidr;
import java.io.IOException;
import java.io.InputStream;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Optional;

/** ARP and NDP messages, without their link and IP headers. Each dialect's have one length. */
public enum Dialect {
  /** RFC 5227: a probe has no sender address, and an announcement asks for its own. */
  ARP(28) {
    private static final long REQUEST = 0x0001_0800_0604_0001L;
    private static final long REPLY = REQUEST + 1;

    @Override
    public byte[] probe(InetAddress address, Mac own) {
      return request(own, new byte[4], address);
    }

    @Override
    public byte[] announcement(InetAddress address, Mac own) {
      return request(own, address.getAddress(), address);
    }

    @Override
    public Optional<Sighting> read(byte[] message) {
      long header = ByteBuffer.wrap(message).getLong();
      if (header != REQUEST && header != REPLY) {
        return Optional.empty();
      }
      boolean unasked = Arrays.equals(message, 14, 18, message, 24, 28);
      return Optional.of(new Sighting(address(message, 14, 18), Mac.read(message, 8), unasked));
    }

    private byte[] request(Mac own, byte[] sender, InetAddress target) {
      return ByteBuffer.allocate(length())
          .putLong(REQUEST)
          .put(own.bytes())
          .put(sender)
          .put(new byte[6])
          .put(target.getAddress())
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
    public byte[] probe(InetAddress address, Mac own) {
      return message(SOLICITATION, 0, address, SOURCE_MAC, own);
    }

    @Override
    public byte[] announcement(InetAddress address, Mac own) {
      return message(ADVERTISEMENT, OVERRIDE, address, TARGET_MAC, own);
    }

    @Override
    public Optional<Sighting> read(byte[] message) {
      ByteBuffer fields = ByteBuffer.wrap(message);
      if (fields.getShort(0) != ADVERTISEMENT
          || fields.getShort(6) != 0
          || fields.getShort(24) != TARGET_MAC) {
        return Optional.empty();
      }
      boolean unasked = (fields.getInt(4) & SOLICITED) == 0;
      return Optional.of(new Sighting(address(message, 8, 24), Mac.read(message, 26), unasked));
    }

    private byte[] message(short type, int flags, InetAddress target, short option, Mac own) {
      return ByteBuffer.allocate(length())
          .putShort(type)
          .putShort((short) 0)
          .putInt(flags)
          .put(target.getAddress())
          .putShort(option)
          .put(own.bytes())
          .array();
    }
  };

  private final int length;

  Dialect(int length) {
    this.length = length;
  }

  public static Dialect of(InetAddress address) {
    return address instanceof Inet4Address ? ARP : NDP;
  }

  public int length() {
    return length;
  }

  public abstract byte[] probe(InetAddress address, Mac own);

  public abstract byte[] announcement(InetAddress address, Mac own);

  /** Empty unless these bytes are a message in which a host claims an address. */
  public abstract Optional<Sighting> read(byte[] message);

  /**
   * The next claim in a stream of messages, or empty at its end. A pipe keeps no boundaries and
   * some messages are shorter, so it slides along until the bytes fit.
   */
  public Optional<Sighting> next(InputStream messages) throws IOException {
    byte[] window = messages.readNBytes(length);
    if (window.length < length) {
      return Optional.empty();
    }
    Optional<Sighting> found = read(window);
    while (found.isEmpty()) {
      System.arraycopy(window, 1, window, 0, length - 1);
      if (messages.readNBytes(window, length - 1, 1) == 0) {
        break;
      }
      found = read(window);
    }
    return found;
  }

  private static InetAddress address(byte[] message, int from, int to) {
    return Cidr.addressOf(Arrays.copyOfRange(message, from, to));
  }
}

package dev.portico.net;

import static org.assertj.core.api.Assertions.assertThat;

import java.math.BigInteger;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Checks {@link IpAddress} and {@link Cidr} against the JDK's InetAddress and BigInteger. */
class IpAddressTest {
  private static final int SAMPLES = 2000;

  private final Random random = new Random(1);

  @ParameterizedTest
  @EnumSource(IpFamily.class)
  void textMeansTheSameToTheJdk(IpFamily family) throws UnknownHostException {
    for (int i = 0; i < SAMPLES; i++) {
      byte[] bytes = randomBytes(family);
      IpAddress address = IpAddress.of(bytes);
      String jdkText = InetAddress.getByAddress(bytes).getHostAddress();
      String literal = family == IpFamily.IPV4 ? address.toString() : "[" + address + "]";

      assertThat(InetAddress.getByName(literal).getAddress()).as(jdkText).isEqualTo(bytes);
      assertThat(address.uncompressed()).isEqualTo(jdkText);
      assertThat(IpAddress.parse(jdkText)).contains(address);
      assertThat(IpAddress.parse(address.toString())).contains(address);
      assertThat(IpAddress.ofHex(address.hex())).isEqualTo(address);
    }
  }

  @ParameterizedTest
  @EnumSource(IpFamily.class)
  void orderIsThatOfTheUnsignedBytes(IpFamily family) {
    for (int i = 0; i < SAMPLES; i++) {
      byte[] one = randomBytes(family);
      byte[] other = randomBytes(family);
      System.arraycopy(one, 0, other, 0, random.nextInt(one.length + 1));

      assertThat(Integer.signum(IpAddress.of(one).compareTo(IpAddress.of(other))))
          .as("%s and %s", IpAddress.of(one), IpAddress.of(other))
          .isEqualTo(Integer.signum(Arrays.compareUnsigned(one, other)));
    }
  }

  @ParameterizedTest
  @EnumSource(IpFamily.class)
  void cidrsHoldExactlyTheAddressesWithTheirPrefix(IpFamily family) {
    for (int i = 0; i < SAMPLES; i++) {
      BigInteger value = new BigInteger(1, randomBytes(family));
      int bits = i % (family.bits() + 1);
      int hostBits = family.bits() - bits;
      Cidr cidr = new Cidr(IpAddress.of(family, value), bits);
      int flipped = random.nextInt(family.bits());
      int otherBits = random.nextInt(family.bits() + 1);

      assertThat(cidr.network().value()).isEqualTo(value.shiftRight(hostBits).shiftLeft(hostBits));
      assertThat(cidr.contains(IpAddress.of(family, value.flipBit(flipped))))
          .as("%s with bit %d flipped", cidr, flipped)
          .isEqualTo(flipped < hostBits);
      assertThat(cidr.contains(new Cidr(IpAddress.of(family, value), otherBits)))
          .as("%s and /%d", cidr, otherBits)
          .isEqualTo(otherBits >= bits);
      assertThat(Cidr.parse(cidr.toString()).ifValid()).contains(cidr);
    }
  }

  @Test
  void familiesAreSeparateAndIpv4SortsFirst() {
    IpAddress ipv4 = IpAddress.parse("203.0.113.1").orElseThrow();
    IpAddress ipv6 = IpAddress.parse("::1").orElseThrow();

    assertThat(ipv4).isLessThan(ipv6);
    assertThat(IpFamily.IPV4.everything().contains(ipv6)).isFalse();
    assertThat(IpFamily.IPV6.everything().contains(ipv4)).isFalse();
  }

  @ParameterizedTest
  @CsvSource({
    "2001:0DB8:0:0:1:0:0:1, 2001:db8::1:0:0:1",
    "2001:db8:0:1:1:1:1:1, 2001:db8:0:1:1:1:1:1",
    "2001:db8:0:0:1:0:0:0, 2001:db8:0:0:1::",
    "0:0:0:0:0:0:0:0, ::",
    "::0:1, ::1",
    "::c000:201, ::192.0.2.1",
    "::ffff:192.0.2.1, 192.0.2.1"
  })
  void textIsInTheFormThatIptablesPrints(String given, String printed) {
    assertThat(IpAddress.parse(given).orElseThrow()).hasToString(printed);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"", "192.0.2", "192.0.2.01", "192.0.2.256", "1::2::3", "fe80::1%1", "None"})
  void otherTextIsRefused(String text) {
    assertThat(IpAddress.parse(text)).isEmpty();
  }

  /** Half of the 16-bit groups are zero, so that "::" appears in every position. */
  private byte[] randomBytes(IpFamily family) {
    byte[] bytes = new byte[family.bits() / 8];
    random.nextBytes(bytes);
    for (int at = 0; at < bytes.length; at += 2) {
      if (random.nextBoolean()) {
        Arrays.fill(bytes, at, at + 2, (byte) 0);
      }
    }
    return bytes;
  }
}

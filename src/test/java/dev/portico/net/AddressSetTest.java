package dev.portico.net;

import static org.assertj.core.api.Assertions.assertThat;

import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AddressSetTest {
  @ParameterizedTest
  @CsvSource({
    "192.0.2.7, 192.0.2.7, 1",
    "192.0.2.0/28, 192.0.2.0-192.0.2.15, 16",
    "192.0.2.200-192.0.2.250, 192.0.2.200-192.0.2.250, 51",
    "2001:DB8:0:0:1:0:0:1, 2001:db8::1:0:0:1, 1",
    "2001:db8:0:1:1:1:1:1, 2001:db8:0:1:1:1:1:1, 1",
    "2001:db8::/32, 2001:db8::-2001:db8:ffff:ffff:ffff:ffff:ffff:ffff,"
        + " 79228162514264337593543950336"
  })
  void readsARangeAndWritesItCanonically(String text, String canonical, BigInteger size) {
    AddressSet set = AddressSet.parse(List.of(text));

    assertThat(set.texts()).containsExactly(canonical);
    assertThat(set.size()).isEqualTo(size);
  }

  @ParameterizedTest
  @CsvSource({
    "192.0.2.9-192.0.2.1, ends before it begins",
    "192.0.2.1-2001:db8::1, mixes IPv4 and IPv6",
    "192.0.2.1-, is not two IP addresses",
    "192.0.2.200/24, 'first address, 192.0.2.0'",
    "192.0.2.0/33, prefix length",
    "192.0.02.1, is not an IP address",
    "pool.example, is not an IP address"
  })
  void saysWhatIsWrongWithARange(String text, String fault) {
    List<String> faults = new ArrayList<>();

    assertThat(AddressRange.parse(text).orReport(faults::add)).isEmpty();
    assertThat(faults).singleElement().asString().contains(fault);
  }

  @Test
  void behavesAsASetOfSingleAddressesUpToTheEndsOfBothFamilies() {
    Random random = new Random(6);
    for (int round = 0; round < 500; round++) {
      AddressSet left = any(random);
      AddressSet right = any(random);
      Set<IpAddress> inLeft = members(left);
      Set<IpAddress> inRight = members(right);

      assertThat(left.minus(right))
          .isEqualTo(AddressSet.of(inLeft.stream().filter(it -> !inRight.contains(it)).toList()));
      assertThat(members(left.within(right)))
          .isEqualTo(inLeft.stream().filter(inRight::contains).collect(Collectors.toSet()));
      assertThat(members(left.plus(right)))
          .isEqualTo(Stream.concat(inLeft.stream(), inRight.stream()).collect(Collectors.toSet()));
      inRight.forEach(it -> assertThat(left.contains(it)).isEqualTo(inLeft.contains(it)));
      assertThat(left.size()).isEqualTo(inLeft.size());
      assertThat(AddressSet.parse(left.texts())).isEqualTo(left);
      assertThat(AddressSet.parse(left.cidrs())).isEqualTo(left);
    }
  }

  private static AddressSet any(Random random) {
    List<AddressRange> ranges = new ArrayList<>();
    for (int count = random.nextInt(8); count > 0; count--) {
      IpFamily family = random.nextBoolean() ? IpFamily.IPV4 : IpFamily.IPV6;
      BigInteger top = BigInteger.ONE.shiftLeft(family.bits()).subtract(BigInteger.valueOf(16));
      IpAddress base = IpAddress.of(family, random.nextBoolean() ? BigInteger.ZERO : top);
      int first = random.nextInt(16);
      ranges.add(new AddressRange(base.plus(first), base.plus(random.nextInt(first, 16))));
    }
    return new AddressSet(ranges);
  }

  private static Set<IpAddress> members(AddressSet set) {
    return set.ranges().stream()
        .flatMap(
            range -> LongStream.range(0, range.size().longValue()).mapToObj(range.first()::plus))
        .collect(Collectors.toSet());
  }
}

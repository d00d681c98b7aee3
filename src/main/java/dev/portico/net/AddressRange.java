package dev.portico.net;

import dev.portico.problem.Parsed;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Consecutive addresses of one family, both ends included. */
public record AddressRange(IpAddress first, IpAddress last) {
  public AddressRange {
    if (first.family() != last.family() || first.compareTo(last) > 0) {
      throw new IllegalArgumentException("Not a range: " + first + "-" + last);
    }
  }

  public static AddressRange of(IpAddress only) {
    return new AddressRange(only, only);
  }

  public static AddressRange of(Cidr cidr) {
    IpAddress first = cidr.network();
    BigInteger size = BigInteger.ONE.shiftLeft(first.family().bits() - cidr.bits());
    return new AddressRange(
        first, IpAddress.of(first.family(), first.value().add(size).subtract(BigInteger.ONE)));
  }

  /** An address, a CIDR, or first-last. */
  public static Parsed<AddressRange> parse(String text) {
    String[] ends = text.split("-", 2);
    if (ends.length == 1) {
      return parseCidr(text);
    }
    Optional<IpAddress> first = IpAddress.parse(ends[0]);
    Optional<IpAddress> last = IpAddress.parse(ends[1]);
    if (first.isEmpty() || last.isEmpty()) {
      return new Parsed.Invalid<>("is not two IP addresses with a hyphen between them");
    }
    if (first.get().family() != last.get().family()) {
      return new Parsed.Invalid<>("mixes IPv4 and IPv6");
    }
    return first.get().compareTo(last.get()) > 0
        ? new Parsed.Invalid<>("ends before it begins")
        : new Parsed.Valid<>(new AddressRange(first.get(), last.get()));
  }

  /** Rejects a CIDR with host bits, such as 192.0.2.200/24: it is probably a mistake. */
  private static Parsed<AddressRange> parseCidr(String text) {
    Parsed<Cidr> cidr = Cidr.parse(text);
    if (cidr instanceof Parsed.Invalid<Cidr> invalid) {
      return new Parsed.Invalid<>(invalid.fault());
    }
    AddressRange range = of(cidr.ifValid().orElseThrow());
    return IpAddress.parse(text.split("/", 2)[0]).equals(Optional.of(range.first))
        ? new Parsed.Valid<>(range)
        : new Parsed.Invalid<>("does not begin at its network's first address, " + range.first);
  }

  public BigInteger size() {
    return last.value().subtract(first.value()).add(BigInteger.ONE);
  }

  /** The fewest CIDRs that make up the range. */
  List<String> cidrs() {
    int bits = first.family().bits();
    List<String> cidrs = new ArrayList<>();
    BigInteger from = first.value();
    while (from.compareTo(last.value()) <= 0) {
      int aligned = from.signum() == 0 ? bits : from.getLowestSetBit();
      int fitting = last.value().subtract(from).add(BigInteger.ONE).bitLength() - 1;
      int hostBits = Math.min(aligned, fitting);
      cidrs.add(new Cidr(IpAddress.of(first.family(), from), bits - hostBits).toString());
      from = from.add(BigInteger.ONE.shiftLeft(hostBits));
    }
    return cidrs;
  }

  @Override
  public String toString() {
    return first.equals(last) ? first.toString() : first + "-" + last;
  }
}

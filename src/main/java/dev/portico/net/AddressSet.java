package dev.portico.net;

import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Addresses of both families, held as ranges, so that its cost does not depend on how many it has.
 *
 * @param ranges sorted, and neither overlapping nor touching
 */
public record AddressSet(List<AddressRange> ranges) {
  public static final AddressSet EMPTY = new AddressSet(List.of());

  public AddressSet {
    List<AddressRange> merged = new ArrayList<>();
    for (AddressRange next :
        ranges.stream().sorted(Comparator.comparing(AddressRange::first)).toList()) {
      int end = merged.size() - 1;
      if (end < 0 || !touches(merged.get(end).last(), next.first())) {
        merged.add(next);
      } else if (next.last().compareTo(merged.get(end).last()) > 0) {
        merged.set(end, new AddressRange(merged.get(end).first(), next.last()));
      }
    }
    ranges = List.copyOf(merged);
  }

  public static AddressSet of(Collection<IpAddress> addresses) {
    return new AddressSet(addresses.stream().map(AddressRange::of).toList());
  }

  /** Skips each text that is not a valid range. */
  public static AddressSet parse(Collection<String> texts) {
    return new AddressSet(
        texts.stream().flatMap(text -> AddressRange.parse(text).ifValid().stream()).toList());
  }

  public boolean isEmpty() {
    return ranges.isEmpty();
  }

  public BigInteger size() {
    return ranges.stream().map(AddressRange::size).reduce(BigInteger.ZERO, BigInteger::add);
  }

  public boolean contains(IpAddress address) {
    return overlaps(AddressRange.of(address));
  }

  public boolean overlaps(AddressRange range) {
    int index = firstReaching(range.first());
    return index < ranges.size() && ranges.get(index).first().compareTo(range.last()) <= 0;
  }

  public Optional<IpAddress> first() {
    return ranges.stream().findFirst().map(AddressRange::first);
  }

  public AddressSet only(IpFamily family) {
    return new AddressSet(
        ranges.stream().filter(range -> range.first().family() == family).toList());
  }

  public AddressSet plus(AddressSet other) {
    return new AddressSet(Stream.concat(ranges.stream(), other.ranges.stream()).toList());
  }

  public AddressSet within(AddressSet other) {
    return minus(minus(other));
  }

  public AddressSet minus(AddressSet other) {
    List<AddressRange> left = new ArrayList<>();
    ranges.forEach(range -> other.addGaps(range, left));
    return new AddressSet(left);
  }

  public List<String> texts() {
    return ranges.stream().map(AddressRange::toString).toList();
  }

  public List<String> cidrs() {
    return ranges.stream().flatMap(range -> range.cidrs().stream()).toList();
  }

  /** Adds the parts of the range that this set lacks. */
  private void addGaps(AddressRange range, List<AddressRange> gaps) {
    IpAddress from = range.first();
    for (AddressRange cut : ranges.subList(firstReaching(from), ranges.size())) {
      if (cut.first().compareTo(range.last()) > 0) {
        break;
      }
      if (cut.first().compareTo(from) > 0) {
        gaps.add(new AddressRange(from, cut.first().plus(-1)));
      }
      if (cut.last().compareTo(range.last()) >= 0) {
        return;
      }
      from = cut.last().plus(1);
    }
    gaps.add(new AddressRange(from, range.last()));
  }

  /** The index of the first range that ends at or after the address. */
  private int firstReaching(IpAddress address) {
    int found =
        Collections.binarySearch(
            ranges, AddressRange.of(address), Comparator.comparing(AddressRange::last));
    return found >= 0 ? found : -found - 1;
  }

  private static boolean touches(IpAddress last, IpAddress next) {
    return last.family() == next.family()
        && next.value().subtract(last.value()).compareTo(BigInteger.ONE) <= 0;
  }
}

package dev.portico.proxy.config;

import static java.util.Objects.requireNonNull;

import dev.portico.net.Cidr;
import dev.portico.routing.Filter;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;

/**
 * Every route's source ranges in one map. HAProxy cannot choose an address list by a variable, so a
 * range is stored as text prefixes: the list's id, the address's length, its hexadecimal digits.
 */
final class SourceRangeMap {
  static final String FILE = "ranges.map";
  static final String ALLOW = "allow";

  private final ReferenceCounts<String> references = new ReferenceCounts<>();
  private final Map<String, Set<String>> keysById = new HashMap<>();

  /**
   * The id follows from the content, so changing a route's ranges is one write to the route map.
   */
  List<RuntimeCommand> acquire(Filter.SourceRanges ranges) {
    String id = ranges.id();
    if (!references.add(id)) {
      return List.of();
    }
    Set<String> keys = new TreeSet<>();
    ranges.allow().forEach(range -> prefixes(range).forEach(prefix -> keys.add(id + "/" + prefix)));
    keysById.put(id, keys);
    return keys.stream().map(key -> RuntimeCommand.of("add map", FILE, key, ALLOW)).toList();
  }

  void release(Filter.SourceRanges ranges) {
    references.remove(ranges.id());
  }

  void markUnused() {
    references.markUnused();
  }

  List<RuntimeCommand> sweep() {
    return references.sweep().stream()
        .flatMap(id -> requireNonNull(keysById.remove(id)).stream())
        .map(key -> RuntimeCommand.of("del map", FILE, key))
        .toList();
  }

  Map<String, String> entries() {
    Map<String, String> entries = new HashMap<>();
    keysById.values().forEach(keys -> keys.forEach(key -> entries.put(key, ALLOW)));
    return entries;
  }

  /** A range that ends within a digit takes one prefix for each value of that digit. */
  private static List<String> prefixes(Cidr range) {
    String hex = HexFormat.of().withUpperCase().formatHex(range.network().bytes());
    int digits = range.bits() / 4;
    String whole = hex.length() + "/" + hex.substring(0, digits);
    if (range.bits() % 4 == 0) {
      return List.of(whole);
    }
    int first = Character.digit(hex.charAt(digits), 16);
    return IntStream.range(first, first + (16 >> (range.bits() % 4)))
        .mapToObj(digit -> whole + "0123456789ABCDEF".charAt(digit))
        .toList();
  }
}

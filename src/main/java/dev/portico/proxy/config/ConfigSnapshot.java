package dev.portico.proxy.config;

import dev.portico.net.Cidr;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A copy of the desired configuration, from which any thread can render the files that start a
 * process.
 */
public record ConfigSnapshot(
    ConfigFile config,
    Map<BackendSlot, List<String>> backends,
    Map<String, Map<String, String>> maps,
    Map<String, String> authorities,
    List<String> pinned,
    PemBundle fallback,
    List<CrtList.Line> certificates) {

  /** Lies beside the directory of the other files, since key pairs outlast many snapshots. */
  public static final String KEYS_DIRECTORY = "keys";

  /** Contents by file name. Equal snapshots give equal bytes. */
  public Map<String, String> files() {
    Map<String, String> files = new TreeMap<>(LuaScripts.TEXTS);
    files.putAll(authorities);
    maps.forEach((name, entries) -> files.put(name, map(entries)));
    files.put(ConfigFile.NAME, config.render(backends));
    files.put(
        RequestRules.TRUSTED_FILE,
        lines(config.frontend().trustedProxies().stream().map(Cidr::toString)));
    files.put(PinnedDomainAcl.FILE, lines(pinned.stream()));
    files.put(CrtList.FALLBACK, fallback.text());
    files.put(
        CrtList.FILE,
        CrtList.FALLBACK + " !*\n" + lines(certificates.stream().map(CrtList.Line::text)));
    return files;
  }

  /** A measure of how long the files take to write. */
  public int entryCount() {
    return maps.values().stream().mapToInt(Map::size).sum()
        + backends.values().stream().mapToInt(List::size).sum();
  }

  /** What belongs in {@link #KEYS_DIRECTORY}. */
  public Set<PemBundle> keyPairs() {
    return Stream.concat(Stream.of(fallback), certificates.stream().map(CrtList.Line::pair))
        .collect(Collectors.toSet());
  }

  private static String map(Map<String, String> entries) {
    return lines(entries.entrySet().stream().map(entry -> entry.getKey() + " " + entry.getValue()));
  }

  private static String lines(Stream<String> lines) {
    return lines.sorted().map(line -> line + "\n").collect(Collectors.joining());
  }
}

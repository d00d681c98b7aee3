package dev.portico.dataplane.haproxy.plan;

import dev.portico.routing.Cidr;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A copy of the plan, from which any thread can render the files that start a process. */
public record Snapshot(
    ConfigFile config,
    List<Server> servers,
    Map<String, String> routes,
    Map<String, String> ranges,
    PemBundle fallback,
    List<CrtList.Line> certificates) {

  /** Lies beside the directory of the other files, since key pairs outlast many snapshots. */
  public static final String KEYS_DIRECTORY = "keys";

  /** Contents by file name. Equal plans give equal bytes. */
  public Map<String, String> files() {
    return Map.of(
        ConfigFile.NAME,
        config.render(servers),
        RequestRules.TRUSTED_FILE,
        lines(config.frontEnd().trustedProxies().stream().map(Cidr::toString)),
        RouteMap.FILE,
        map(routes),
        RangeMap.FILE,
        map(ranges),
        CrtList.FALLBACK,
        fallback.text(),
        CrtList.FILE,
        CrtList.FALLBACK + " !*\n" + lines(certificates.stream().map(CrtList.Line::text)));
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

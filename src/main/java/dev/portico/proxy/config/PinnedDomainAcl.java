package dev.portico.proxy.config;

import dev.portico.routing.Host;
import dev.portico.routing.HostFallback;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;

/**
 * The names that the catch-all must not get. HAProxy finds no longest suffix, so each domain is a
 * pattern that leaves out the open domains within it. Their order then does not matter.
 */
final class PinnedDomainAcl {
  static final String FILE = "pinned.acl";

  /** Around a change of routes, a name is barred if it is so before or after. */
  record Update(List<RuntimeCommand> before, List<RuntimeCommand> after) {
    static final Update NONE = new Update(List.of(), List.of());
  }

  private Set<String> patterns = Set.of();

  Update replace(HostFallback fallback) {
    Map<Boolean, List<Host>> barred =
        fallback.pins().domains().stream()
            .collect(Collectors.partitioningBy(domain -> fallback.barsCatchAll(domain.name())));
    Set<String> old = patterns;
    patterns =
        barred.getOrDefault(true, List.of()).stream()
            .map(domain -> pattern(domain, barred.getOrDefault(false, List.of())))
            .collect(Collectors.toCollection(TreeSet::new));
    return new Update(commands("add acl", patterns, old), commands("del acl", old, patterns));
  }

  List<String> patterns() {
    return List.copyOf(patterns);
  }

  private static String pattern(Host domain, List<Host> open) {
    String exceptions =
        open.stream()
            .filter(each -> each.isWithin(domain.name()))
            .map(each -> "(?!.*" + suffix(each) + ")")
            .collect(Collectors.joining());
    return (exceptions.isEmpty() ? "" : "^" + exceptions + ".*") + suffix(domain);
  }

  private static String suffix(Host domain) {
    return "(^|[.])" + domain.name().replace(".", "[.]") + "$";
  }

  private static List<RuntimeCommand> commands(
      String verb, Set<String> these, Set<String> without) {
    return these.stream()
        .filter(each -> !without.contains(each))
        .map(each -> RuntimeCommand.of(verb, FILE, each).forHost(Host.ANY))
        .toList();
  }
}

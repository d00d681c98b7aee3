package dev.portico.proxy;

import dev.portico.net.IpAddress;
import dev.portico.net.IpPort;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Parsed;
import dev.portico.proxy.config.ConfigSources;
import dev.portico.proxy.config.PemBundle;
import dev.portico.routing.PasswordFile;
import dev.portico.routing.RouteTarget;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;

/** Stands in for the caches. */
final class FakeSources implements ConfigSources {
  final Map<ObjectKey, Set<IpPort>> services = new ConcurrentHashMap<>();
  final Map<String, Parsed<PemBundle>> keyPairs = new ConcurrentHashMap<>();
  final Map<String, PasswordFile> passwords = new ConcurrentHashMap<>();
  Function<RouteTarget.External, Set<IpPort>> external = target -> Set.of();

  static IpPort endpoint(String address, int port) {
    return new IpPort(IpAddress.parse(address).orElseThrow(), port);
  }

  @Override
  public Set<IpPort> endpoints(RouteTarget.Endpoints target) {
    return services.getOrDefault(target.service(), Set.of());
  }

  @Override
  public Set<IpPort> endpoints(RouteTarget.External target) {
    return external.apply(target);
  }

  @Override
  public Optional<PasswordFile> passwords(String copyName) {
    return Optional.ofNullable(passwords.get(copyName));
  }

  @Override
  public Optional<Parsed<PemBundle>> keyPair(String copyName) {
    return Optional.ofNullable(keyPairs.get(copyName));
  }
}

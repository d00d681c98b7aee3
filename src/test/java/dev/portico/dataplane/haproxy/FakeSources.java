package dev.portico.dataplane.haproxy;

import dev.portico.api.ObjectKey;
import dev.portico.dataplane.haproxy.plan.Endpoint;
import dev.portico.dataplane.haproxy.plan.PemBundle;
import dev.portico.dataplane.haproxy.plan.Sources;
import dev.portico.routing.Cidr;
import dev.portico.routing.Parsed;
import dev.portico.routing.Target;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;

/** Stands in for the caches. */
final class FakeSources implements Sources {
  final Map<ObjectKey, Set<Endpoint>> services = new ConcurrentHashMap<>();
  final Map<String, Parsed<PemBundle>> keyPairs = new ConcurrentHashMap<>();
  Function<Target.External, Set<Endpoint>> external = target -> Set.of();

  static Endpoint endpoint(String address, int port) {
    return new Endpoint(Cidr.address(address).orElseThrow(), port);
  }

  @Override
  public Set<Endpoint> endpoints(Target.Endpoints target) {
    return services.getOrDefault(target.service(), Set.of());
  }

  @Override
  public Set<Endpoint> endpoints(Target.External target) {
    return external.apply(target);
  }

  @Override
  public Optional<Parsed<PemBundle>> keyPair(String copyName) {
    return Optional.ofNullable(keyPairs.get(copyName));
  }
}

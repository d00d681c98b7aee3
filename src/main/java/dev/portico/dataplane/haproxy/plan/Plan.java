package dev.portico.dataplane.haproxy.plan;

import dev.portico.api.HaproxySettings;
import dev.portico.api.LoadBalancerSpec;
import dev.portico.api.ObjectKey;
import dev.portico.routing.Host;
import dev.portico.routing.Target;
import dev.portico.routing.VirtualHost;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Everything that HAProxy should hold. A batch of changes costs in proportion to the hosts and
 * targets that it touches, and yields the commands that take a running process along.
 */
public final class Plan {
  /**
   * Each step may start only when the one before has succeeded.
   *
   * @param groundwork the servers and source ranges that the routes rely on
   */
  public record Steps(List<Command> groundwork, CrtList.Update certificates, List<Command> routes) {
    public boolean isEmpty() {
      return groundwork.isEmpty() && certificates.isEmpty() && routes.isEmpty();
    }
  }

  /** The load balancer's settings that bear on every host. */
  private record Rules(boolean shareHosts, boolean allowExternalName, Optional<Target> otherwise) {}

  private final Hosts hosts = new Hosts();
  private final RouteMap routes = new RouteMap();
  private final RangeMap ranges = new RangeMap();
  private final Backends backends;
  private final CrtList crtList;
  private final Certificates certificates;
  private Rules rules = new Rules(false, false, Optional.empty());
  private Optional<ObjectKey> defaultCertificate = Optional.empty();
  private FrontEnd frontEnd = FrontEnd.DEFAULT;

  public Plan(Sources sources, KeyRing ring, PemBundle selfSigned, int minBackends) {
    backends = new Backends(sources, minBackends);
    crtList = new CrtList(selfSigned);
    certificates = new Certificates(ring, crtList, selfSigned);
  }

  public Steps update(Changes changes) {
    Set<Host> touched = hosts.update(changes.members());
    Rules before = rules;
    changes.loadBalancer().ifPresent(this::configure);
    if (!rules.equals(before)) {
      touched.addAll(hosts.all());
    }
    List<VirtualHost> merged =
        touched.stream().sorted().map(host -> hosts.merge(host, rules.shareHosts())).toList();

    List<RouteMap.Edit> edits =
        new ArrayList<>(
            routes.replace(RouteMap.DEFAULT_KEY, Map.of("", Action.plain(rules.otherwise()))));
    for (VirtualHost host : merged) {
      edits.addAll(
          routes.replace(
              host.host().name(),
              Action.byPath(host, rules.otherwise(), rules.allowExternalName())));
    }

    List<Command> groundwork =
        new ArrayList<>(backends.refresh(changes.services(), changes.externalNames()));
    for (RouteMap.Edit edit : edits) {
      edit.after().ifPresent(action -> groundwork.addAll(acquire(action)));
      edit.before().ifPresent(this::release);
    }
    return new Steps(
        groundwork,
        certificates.update(merged, defaultCertificate, changes.keyPairs()),
        routes.write(edits, action -> action.value(backends.nameOf(action.target()))));
  }

  /** Gives up the backends and source ranges that no route has used since the last sweep. */
  public List<Command> sweep() {
    return Stream.concat(backends.sweep().stream(), ranges.sweep().stream()).toList();
  }

  public Backends backends() {
    return backends;
  }

  public FrontEnd frontEnd() {
    return frontEnd;
  }

  /** The settings are an argument because HAProxy may have rejected the newest. */
  public Snapshot snapshot(ConfigFile config) {
    return new Snapshot(
        config,
        backends.servers(),
        routes.entries(),
        ranges.entries(),
        crtList.fallback(),
        crtList.lines());
  }

  private void configure(LoadBalancerSpec spec) {
    rules = new Rules(spec.shareHosts(), spec.allowExternalName(), Target.defaultOf(spec));
    frontEnd = FrontEnd.of(spec);
    defaultCertificate =
        Optional.ofNullable(spec.haproxy())
            .map(HaproxySettings::defaultCertificate)
            .map(HaproxySettings.SecretName::key);
  }

  private List<Command> acquire(Action action) {
    List<Command> commands = new ArrayList<>(ranges.acquire(action.policy().sourceRanges()));
    action.target().ifPresent(target -> commands.addAll(backends.acquire(target)));
    return commands;
  }

  private void release(Action action) {
    ranges.release(action.policy().sourceRanges());
    action.target().ifPresent(backends::release);
  }
}

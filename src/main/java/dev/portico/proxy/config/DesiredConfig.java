package dev.portico.proxy.config;

import static java.util.Objects.requireNonNull;

import dev.portico.api.HaproxySettings;
import dev.portico.api.Listener;
import dev.portico.api.LoadBalancerSpec;
import dev.portico.problem.ObjectKey;
import dev.portico.routing.DomainPins;
import dev.portico.routing.Host;
import dev.portico.routing.HostFallback;
import dev.portico.routing.RouteTarget;
import dev.portico.routing.VirtualHost;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Everything that HAProxy should hold. A batch of changes costs in proportion to the hosts and
 * targets that it touches, and yields the commands that take a running process along.
 */
public final class DesiredConfig {
  /**
   * Each step may start only when the one before has succeeded.
   *
   * @param prerequisites the servers, source ranges and rules that the routes rely on
   * @param backends those that each host's new routes lead to
   * @param incomplete the hosts that, before or after, leave some paths to a broader host
   */
  public record Steps(
      List<RuntimeCommand> prerequisites,
      CrtList.Update certificates,
      List<RuntimeCommand> routes,
      Map<Host, Set<BackendSlot>> backends,
      Set<Host> incomplete) {
    public boolean isEmpty() {
      return prerequisites.isEmpty() && certificates.isEmpty() && routes.isEmpty();
    }
  }

  /** The load balancer's settings that bear on every host. */
  private record HostSettings(
      boolean shareHosts,
      RouteChoice.Reach reach,
      Optional<RouteTarget> defaultTarget,
      DomainPins pins) {}

  private final HostIndex hosts = new HostIndex();
  private final RouteMap routes = new RouteMap();
  private final SourceRangeMap ranges = new SourceRangeMap();
  private final RuleMap rules = new RuleMap();
  private final PinnedDomainAcl pinned = new PinnedDomainAcl();
  private final BackendAssignments backends;
  private final TlsFiles authorities;
  private final RouteValue values;
  private final CrtList crtList;
  private final HostCertificates certificates;
  private HostSettings hostSettings =
      new HostSettings(
          false, new RouteChoice.Reach(false, false), Optional.empty(), DomainPins.NONE);
  private Optional<ObjectKey> defaultCertificate = Optional.empty();
  private FrontendSettings frontend = FrontendSettings.DEFAULT;

  /** It stays set, so that tenants can cause only one reload for it. */
  private boolean passesTlsThrough;

  public DesiredConfig(
      ConfigSources sources,
      KeyPairStore keyPairs,
      TlsFiles authorities,
      PemBundle selfSigned,
      int minBackends) {
    this.authorities = authorities;
    backends = new BackendAssignments(sources, authorities, minBackends);
    values = new RouteValue(backends::namesOf);
    crtList = new CrtList(selfSigned);
    certificates = new HostCertificates(keyPairs, crtList, authorities, selfSigned);
  }

  public Steps update(ChangeBatch changes) {
    Set<Host> touched = hosts.update(changes.tables());
    HostSettings before = hostSettings;
    changes.loadBalancer().ifPresent(this::configure);
    if (!hostSettings.equals(before)) {
      touched.addAll(hosts.all());
      touched.addAll(before.pins().domains());
      touched.addAll(hostSettings.pins().domains());
      touched.add(Host.ANY);
    }
    touched.addAll(hosts.fallingBackTo(touched, hostSettings.pins()));
    Map<Host, VirtualHost> byHost = new HashMap<>();
    HostFallback fallback =
        new HostFallback(
            host ->
                byHost.computeIfAbsent(host, each -> hosts.merge(each, hostSettings.shareHosts())),
            hostSettings.pins());
    List<VirtualHost> merged = touched.stream().sorted().map(fallback.hosts()).toList();

    List<RouteMap.Edit> edits =
        new ArrayList<>(routes.replaceDefault(RouteAction.otherwise(hostSettings.defaultTarget())));
    Set<Host> incomplete = new HashSet<>();
    for (VirtualHost host : merged) {
      Map<String, RouteAction> actions =
          RouteAction.byKey(
              host,
              fallback.endsAt(host.host()),
              hostSettings.defaultTarget(),
              hostSettings.reach());
      passesTlsThrough |=
          host.streams().stream().anyMatch(stream -> stream.listener().equals(Listener.HTTPS));
      if (!routes.takesEveryPath(host.host()) || !actions.containsKey("/")) {
        incomplete.add(host.host());
      }
      edits.addAll(routes.replace(host.host(), actions));
    }

    boolean retryTls = authorities.takeUndecided();
    List<RuntimeCommand> prerequisites = new ArrayList<>(backends.refresh(changes, retryTls));
    IdentityHashMap<RouteAction, String> valuesByAction = new IdentityHashMap<>();
    Map<Host, Set<BackendSlot>> slots = new HashMap<>();
    for (RouteMap.Edit edit : edits) {
      if (edit.after().isPresent()) {
        RouteAction action = edit.after().get();
        valuesByAction.put(action, acquire(action, prerequisites));
        action.choices().stream()
            .flatMap(RouteChoice::backendKeys)
            .flatMap(backends::slotsOf)
            .forEach(slot -> Multimaps.add(slots, edit.host(), slot));
      }
      edit.before().ifPresent(this::release);
    }
    PinnedDomainAcl.Update pins =
        touched.contains(Host.ANY) ? pinned.replace(fallback) : PinnedDomainAcl.Update.NONE;
    List<RuntimeCommand> writes =
        routes.write(edits, action -> requireNonNull(valuesByAction.get(action)));
    return new Steps(
        prerequisites,
        certificates.update(merged, defaultCertificate, changes.keyPairs(), retryTls),
        Stream.of(pins.before(), writes, pins.after()).flatMap(List::stream).toList(),
        slots,
        incomplete);
  }

  /** Marks the backends, ranges and rules that no route uses now. */
  public void markUnused() {
    backends.markUnused();
    ranges.markUnused();
    rules.markUnused();
  }

  /**
   * Gives up what is marked and still unused. The process must have had every route of that time.
   */
  public List<RuntimeCommand> sweep() {
    return Stream.of(backends.sweep(), ranges.sweep(), rules.sweep())
        .flatMap(List::stream)
        .toList();
  }

  public BackendAssignments backends() {
    return backends;
  }

  public FrontendSettings frontend() {
    return passesTlsThrough ? frontend.passingTlsThrough() : frontend;
  }

  /** Forgets and returns those that neither a server nor a host names any more. */
  public List<String> takeUnusedTlsFiles() {
    return authorities.isEmpty()
        ? List.of()
        : authorities.retain(
            Stream.concat(
                    backends.tlsFiles(),
                    crtList.lines().stream().flatMap(line -> line.clientCa().stream()))
                .collect(Collectors.toSet()));
  }

  /** The settings are an argument because HAProxy may have rejected the newest. */
  public ConfigSnapshot snapshot(ConfigFile config) {
    return new ConfigSnapshot(
        config,
        backends.configLines(),
        Map.of(
            RouteMap.FILE,
            routes.entries(),
            SourceRangeMap.FILE,
            ranges.entries(),
            RuleMap.FILE,
            rules.entries()),
        authorities.files(),
        pinned.patterns(),
        crtList.fallback(),
        crtList.lines());
  }

  private void configure(LoadBalancerSpec spec) {
    hostSettings =
        new HostSettings(
            spec.shareHosts(),
            new RouteChoice.Reach(spec.allowExternalName(), spec.allowsAnyUrl()),
            RouteTarget.defaultOf(spec),
            new DomainPins(spec.domains()));
    frontend = FrontendSettings.of(spec);
    defaultCertificate =
        Optional.ofNullable(spec.haproxy())
            .map(HaproxySettings::defaultCertificate)
            .map(HaproxySettings.SecretName::key);
  }

  /**
   * Adds the commands for all that the action relies on, and returns its value in the route map.
   */
  private String acquire(RouteAction action, List<RuntimeCommand> commands) {
    for (RouteChoice choice : action.choices()) {
      choice.filters().rangeLists().map(ranges::acquire).forEach(commands::addAll);
      choice.backendKeys().forEach(key -> commands.addAll(backends.acquire(key)));
    }
    if (!action.needsScript()) {
      return values.whole(action.choices().get(0), action.guardedHost());
    }
    RuleEncoder.Encoded encoded = RuleEncoder.encode(action, values);
    commands.addAll(rules.acquire(encoded));
    return RouteValue.ofRules(encoded.id(), action);
  }

  private void release(RouteAction action) {
    if (action.needsScript()) {
      rules.release(RuleEncoder.encode(action, values));
    }
    for (RouteChoice choice : action.choices()) {
      choice.filters().rangeLists().forEach(ranges::release);
      choice.backendKeys().forEach(backends::release);
    }
  }
}

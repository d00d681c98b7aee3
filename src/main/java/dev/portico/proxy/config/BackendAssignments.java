package dev.portico.proxy.config;

import static java.util.Objects.requireNonNull;

import dev.portico.api.StoredNames;
import dev.portico.net.IpPort;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Parsed;
import dev.portico.routing.RouteTarget;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Assigns spare, numbered backends to targets, because HAProxy cannot add a backend live. A backend
 * is reused only when its servers have drained and its last request has ended, so a request never
 * reaches the next target's pods.
 */
public final class BackendAssignments {
  static final String NOT_FOUND = "not-found";
  static final String UNAVAILABLE = "unavailable";
  static final String CLOSED = "closed";

  /** Leads from a replaced process to the one that serves. */
  static final String SUCCESSOR = "successor";

  private final ConfigSources sources;
  private final TlsFiles authorities;
  private final BackendSlots slots;
  private final ReferenceCounts<BackendKey> references = new ReferenceCounts<>();
  private final Map<BackendKey, List<AssignedBackend>> assigned = new HashMap<>();
  private final Map<ObjectKey, Set<BackendKey>> byService = new HashMap<>();
  private final Map<String, Set<BackendKey>> byExternalName = new HashMap<>();
  private final Map<String, Set<BackendKey>> byKeyPairCopy = new HashMap<>();
  private final Map<BackendSlot, AssignedBackend> draining = new HashMap<>();
  private final Set<BackendSlot> releasing = new HashSet<>();

  BackendAssignments(ConfigSources sources, TlsFiles authorities, int minBackends) {
    this.sources = sources;
    this.authorities = authorities;
    this.slots = new BackendSlots(minBackends);
  }

  /** Differs from the running process's when it is time to grow. */
  public BackendLayout wantedLayout() {
    return slots.wanted();
  }

  public Set<String> externalNames() {
    return Collections.unmodifiableSet(byExternalName.keySet());
  }

  /** Those of the layout's HTTP backends that routes use, with what each serves. */
  public Map<String, RouteTarget> inUse(BackendLayout layout) {
    return all()
        .filter(backend -> layout.has(backend.slot()))
        .filter(backend -> backend.slot().pool() != BackendPool.STREAM)
        .collect(
            Collectors.toMap(backend -> backend.slot().name(), backend -> backend.key().target()));
  }

  /** How many servers have a health check. */
  public int checkedServers() {
    return all()
        .filter(backend -> backend.slot().check().isPresent())
        .mapToInt(backend -> backend.serving().size())
        .sum();
  }

  /** Those with draining servers, and those that no route uses any more. */
  public List<BackendSlot> drainingBackends() {
    return Stream.concat(draining.keySet().stream(), releasing.stream()).distinct().toList();
  }

  /** Servers that take no new requests, and can go once they have no connection. */
  public Collection<BackendServer> drainingServers(BackendSlot slot) {
    return Optional.ofNullable(draining.get(slot)).map(AssignedBackend::draining).orElse(List.of());
  }

  public boolean isDraining(BackendServer server) {
    AssignedBackend backend = draining.get(server.slot());
    return backend != null && backend.isDraining(server);
  }

  /**
   * How long each may drain. A change of routes or settings removes no endpoint, so it cuts
   * nothing.
   */
  public Map<BackendServer, Duration> drainLimits() {
    Map<BackendServer, Duration> limits = new HashMap<>();
    for (AssignedBackend backend : draining.values()) {
      if (!releasing.contains(backend.slot())) {
        backend
            .key()
            .target()
            .profile()
            .draining()
            .ifPresent(limit -> backend.draining().forEach(server -> limits.put(server, limit)));
      }
    }
    return limits;
  }

  public void drained(BackendServer server) {
    AssignedBackend backend = requireNonNull(draining.get(server.slot()));
    backend.removeDrained(server);
    trackDraining(backend);
  }

  /** Whether it has neither a route nor a server, and can be reused once it has no request. */
  public boolean isEmptied(BackendSlot slot) {
    return releasing.contains(slot) && !draining.containsKey(slot);
  }

  public void drained(BackendSlot slot) {
    releasing.remove(slot);
    slots.release(slot);
  }

  /** The files of authorities and key pairs that its servers name. */
  Stream<String> tlsFiles() {
    return Stream.concat(all(), draining.values().stream())
        .map(AssignedBackend::key)
        .distinct()
        .flatMap(
            key ->
                Stream.concat(
                    key.tls().map(tls -> TlsFiles.fileName(tls.caBundle())).stream(),
                    key.keyPair().map(TlsFiles::fileName).stream()));
  }

  public void reloaded(BackendLayout layout) {
    slots.reloaded(layout);
  }

  List<RuntimeCommand> acquire(BackendKey key) {
    if (!references.add(key)) {
      return List.of();
    }
    if (key.target() instanceof RouteTarget.Endpoints endpoints) {
      Multimaps.add(byService, endpoints.service(), key);
    } else if (key.target() instanceof RouteTarget.External external) {
      Multimaps.add(byExternalName, external.dnsName(), key);
    }
    key.keyPair()
        .ifPresent(secret -> Multimaps.add(byKeyPairCopy, StoredNames.keyPairCopy(secret), key));
    Optional<HealthCheckConfig> check = HealthCheckConfig.of(key.target().profile());
    assigned.put(
        key,
        key.serverOptions().stream()
            .map(
                options ->
                    new AssignedBackend(
                        slots.take(key.pool(), check, key.namespace()), key, options))
            .toList());
    return Stream.concat(backendsOf(key).flatMap(AssignedBackend::prepare), refresh(key).stream())
        .toList();
  }

  void release(BackendKey key) {
    references.remove(key);
  }

  /** In the order of {@link BackendKey#serverOptions}. */
  List<String> namesOf(BackendKey key) {
    return slotsOf(key).map(BackendSlot::name).toList();
  }

  Stream<BackendSlot> slotsOf(BackendKey key) {
    return backendsOf(key).map(AssignedBackend::slot);
  }

  void markUnused() {
    references.markUnused();
  }

  List<RuntimeCommand> refresh(ChangeBatch changes, boolean retryTls) {
    Stream<BackendKey> unchecked =
        retryTls
            ? assigned.keySet().stream()
                .filter(key -> key.tls().isPresent() || key.keyPair().isPresent())
            : Stream.empty();
    return Stream.of(
            changes.keyPairs().stream()
                .flatMap(copy -> Multimaps.get(byKeyPairCopy, copy).stream()),
            changes.services().stream()
                .flatMap(service -> Multimaps.get(byService, service).stream()),
            changes.externalNames().stream()
                .flatMap(name -> Multimaps.get(byExternalName, name).stream()),
            unchecked)
        .flatMap(keys -> keys)
        .flatMap(key -> refresh(key).stream())
        .toList();
  }

  List<RuntimeCommand> sweep() {
    List<RuntimeCommand> commands = new ArrayList<>();
    for (BackendKey key : references.sweep()) {
      key.keyPair()
          .ifPresent(
              secret -> Multimaps.remove(byKeyPairCopy, StoredNames.keyPairCopy(secret), key));
      for (AssignedBackend backend : requireNonNull(assigned.remove(key))) {
        commands.addAll(serve(backend, Set.of()));
        releasing.add(backend.slot());
      }
      if (key.target() instanceof RouteTarget.Endpoints endpoints) {
        Multimaps.remove(byService, endpoints.service(), key);
      } else if (key.target() instanceof RouteTarget.External external) {
        Multimaps.remove(byExternalName, external.dnsName(), key);
      }
    }
    return commands;
  }

  /**
   * What each backend that is not spare has in the configuration file, besides its pool's lines.
   */
  Map<BackendSlot, List<String>> configLines() {
    return Stream.concat(all(), draining.values().stream())
        .distinct()
        .collect(Collectors.toMap(AssignedBackend::slot, AssignedBackend::configLines));
  }

  private Stream<AssignedBackend> backendsOf(BackendKey key) {
    return requireNonNull(assigned.get(key)).stream();
  }

  private Stream<AssignedBackend> all() {
    return assigned.values().stream().flatMap(List::stream);
  }

  /** A target that cannot be verified, or be shown its certificate, gets no servers. */
  private List<RuntimeCommand> refresh(BackendKey key) {
    Set<IpPort> found =
        key.target() instanceof RouteTarget.Endpoints service
            ? sources.endpoints(service)
            : sources.endpoints((RouteTarget.External) key.target());
    Set<IpPort> endpoints =
        found.isEmpty() || !hasTlsFiles(key)
            ? Set.of()
            : key.target().profile().connection().address().map(Set::of).orElse(found);
    return backendsOf(key).flatMap(backend -> serve(backend, endpoints).stream()).toList();
  }

  private boolean hasTlsFiles(BackendKey key) {
    return key.tls().map(tls -> authorities.isUsable(tls.caBundle())).orElse(true)
        && key.keyPair()
            .map(
                secret ->
                    authorities.isUsable(
                        secret,
                        sources.keyPair(StoredNames.keyPairCopy(secret)).flatMap(Parsed::ifValid)))
            .orElse(true);
  }

  private List<RuntimeCommand> serve(AssignedBackend backend, Set<IpPort> endpoints) {
    List<RuntimeCommand> commands = backend.serve(endpoints);
    trackDraining(backend);
    return commands;
  }

  private void trackDraining(AssignedBackend backend) {
    if (backend.draining().isEmpty()) {
      draining.remove(backend.slot());
    } else {
      draining.put(backend.slot(), backend);
    }
  }
}

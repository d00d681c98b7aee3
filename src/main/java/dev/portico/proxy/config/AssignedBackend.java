package dev.portico.proxy.config;

import dev.portico.api.StoredNames;
import dev.portico.net.IpPort;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * An HAProxy backend while it serves one target. A server's index stays in use until it has
 * drained.
 */
final class AssignedBackend {
  private final BackendSlot slot;
  private final BackendKey key;
  private final String serverOptions;
  private final Map<IpPort, BackendServer> serving = new HashMap<>(2);
  private final Map<IpPort, BackendServer> draining = new HashMap<>(2);
  private final BitSet usedIndexes = new BitSet();
  private final Set<Integer> usedIds = new HashSet<>(0);

  AssignedBackend(BackendSlot slot, BackendKey key, String serverOptions) {
    this.slot = slot;
    this.key = key;
    this.serverOptions = serverOptions;
  }

  BackendSlot slot() {
    return slot;
  }

  BackendKey key() {
    return key;
  }

  Collection<BackendServer> serving() {
    return serving.values();
  }

  Collection<BackendServer> draining() {
    return draining.values();
  }

  boolean isDraining(BackendServer server) {
    return server.equals(draining.get(server.endpoint()));
  }

  /**
   * For the backend's section, besides its pool's lines. Draining servers are among them, so that a
   * new process takes the same commands as the one that it replaces.
   */
  List<String> configLines() {
    return Stream.concat(
            key.cookieKey().stream().map(secret -> "dynamic-cookie-key " + secret),
            Stream.concat(serving().stream(), draining().stream())
                .sorted(Comparator.comparingInt(BackendServer::index))
                .map(server -> server.configLine() + (isDraining(server) ? " disabled" : "")))
        .toList();
  }

  /** Once, before the first server. HAProxy derives each new server's cookie from the key. */
  Stream<RuntimeCommand> prepare() {
    return key.cookieKey().stream()
        .map(
            secret ->
                RuntimeCommand.of("set dynamic-cookie-key backend", slot.name(), secret).on(slot));
  }

  /** Enables before it disables, so that the backend is never empty in between. */
  List<RuntimeCommand> serve(Set<IpPort> wanted) {
    List<RuntimeCommand> commands = new ArrayList<>();
    List<RuntimeCommand> switches = new ArrayList<>();
    for (IpPort endpoint :
        wanted.stream().filter(each -> !serving.containsKey(each)).sorted().toList()) {
      BackendServer server = draining.remove(endpoint);
      if (server == null) {
        int index = usedIndexes.nextClearBit(0);
        usedIndexes.set(index);
        server =
            new BackendServer(
                slot,
                index,
                endpoint,
                serverOptions,
                slot.pool() == BackendPool.HASH ? takeHashId(endpoint) : index + 1);
        commands.addAll(server.add());
      }
      serving.put(endpoint, server);
      switches.add(server.enable());
    }

    for (BackendServer server : List.copyOf(serving.values())) {
      if (!wanted.contains(server.endpoint())) {
        serving.remove(server.endpoint());
        draining.put(server.endpoint(), server);
        switches.add(server.disable());
      }
    }
    commands.addAll(switches);
    return commands;
  }

  void removeDrained(BackendServer server) {
    draining.remove(server.endpoint());
    usedIndexes.clear(server.index());
    usedIds.remove(server.id());
  }

  /**
   * HAProxy hashes onto ids. From the address, they are alike in every pod of the load balancer.
   */
  private int takeHashId(IpPort endpoint) {
    int id = Integer.parseInt(StoredNames.digest(endpoint.uncompressed(), 5), 16) + 1;
    while (!usedIds.add(id)) {
      id++;
    }
    return id;
  }
}

package dev.portico.dataplane.haproxy.plan;

import dev.portico.api.Backend.Protocol;
import dev.portico.api.Names;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A backend while one target has it. A seat is taken until its server has drained. */
final class Loan {
  private final Slot slot;
  private final Protocol protocol;
  private final Optional<Duration> drainLimit;
  private final Map<Endpoint, Server> serving = new HashMap<>(2);
  private final Map<Endpoint, Server> draining = new HashMap<>(2);
  private final BitSet taken = new BitSet();

  Loan(Slot slot, Protocol protocol, Optional<Duration> drainLimit) {
    this.slot = slot;
    this.protocol = protocol;
    this.drainLimit = drainLimit;
  }

  Optional<Duration> drainLimit() {
    return drainLimit;
  }

  Slot slot() {
    return slot;
  }

  Collection<Server> serving() {
    return serving.values();
  }

  Collection<Server> draining() {
    return draining.values();
  }

  int seatsNeeded() {
    return taken.length();
  }

  /** Enables before it disables, so that the backend is never empty in between. */
  List<Command> serve(Set<Endpoint> wanted, int seats) {
    List<Command> commands = new ArrayList<>();
    for (Endpoint endpoint :
        wanted.stream().filter(each -> !serving.containsKey(each)).sorted().toList()) {
      Server server = draining.remove(endpoint);
      if (server == null) {
        server = new Server(slot, taken.nextClearBit(0), endpoint, protocol, idFor(endpoint));
        taken.set(server.seat());
        commands.add(server.seat() < seats ? server.occupy() : server.add());
        commands.addAll(server.prepare());
      }
      serving.put(endpoint, server);
      commands.add(server.enable());
    }
    for (Server server : List.copyOf(serving.values())) {
      if (!wanted.contains(server.endpoint())) {
        serving.remove(server.endpoint());
        draining.put(server.endpoint(), server);
        commands.add(server.disable());
      }
    }
    return commands;
  }

  void vacate(Server server) {
    draining.remove(server.endpoint());
    taken.clear(server.seat());
  }

  /**
   * HAProxy hashes clients onto ids. From the address, they are alike in every pod of the load
   * balancer.
   */
  private int idFor(Endpoint endpoint) {
    if (!slot.tailoring().hashesAddress()) {
      return 0;
    }
    Set<Integer> used =
        Stream.concat(serving().stream(), draining().stream())
            .map(Server::id)
            .collect(Collectors.toSet());
    int id = Integer.parseInt(Names.digest(endpoint.toString(), 5), 16) + 1;
    while (used.contains(id)) {
      id++;
    }
    return id;
  }
}

package dev.portico.dataplane.haproxy.plan;

import static java.util.Objects.requireNonNull;

import dev.portico.api.Backend.Protocol;
import dev.portico.api.ObjectKey;
import dev.portico.routing.Target;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Lends numbered backends to targets, because HAProxy can add a server live but not a backend. One
 * comes back only when its servers are deleted and its last request has ended, so a request never
 * meets the next borrower's pods.
 */
public final class Backends {
  static final String NOT_FOUND = "not-found";
  static final String UNAVAILABLE = "unavailable";

  private record Loan(int slot, Set<Server> servers) {}

  private final Sources sources;
  private final Users<Target> users = new Users<>();
  private final Map<Target, Loan> loans = new HashMap<>();
  private final Map<ObjectKey, Set<Target>> byService = new HashMap<>();
  private final Map<String, Set<Target>> byExternalName = new HashMap<>();
  private final Map<Integer, Set<Server>> draining = new HashMap<>();
  private final Set<Integer> returning = new HashSet<>();
  private final Deque<Integer> free = new ArrayDeque<>();
  private int slotsTouched;

  Backends(Sources sources) {
    this.sources = sources;
  }

  /** The number of backends that a process must have to take this plan's commands. */
  public int slotsNeeded() {
    return slotsTouched;
  }

  /** Doubles the pool until a quarter of it is spare. */
  public int poolSizeFrom(int size) {
    int grown = size;
    while (grown < slotsTouched || (slotsTouched - free.size()) * 4L > grown * 3L) {
      grown *= 2;
    }
    return grown;
  }

  public Set<String> externalNames() {
    return Set.copyOf(byExternalName.keySet());
  }

  /** Servers that take no new requests, and can be deleted once they have no connection. */
  public List<Server> drainingServers() {
    return draining.values().stream().flatMap(Set::stream).toList();
  }

  public void deleted(Server server) {
    Multimaps.remove(draining, server.slot(), server);
  }

  /** Backends without a route or a server, which can be lent again once they have no request. */
  public List<Integer> emptiedSlots() {
    return returning.stream().filter(slot -> !draining.containsKey(slot)).toList();
  }

  public void drained(int slot) {
    returning.remove(slot);
    free.addLast(slot);
  }

  /** What was draining stays behind in the old process. */
  void reloaded() {
    draining.clear();
    emptiedSlots().forEach(this::drained);
  }

  List<Command> acquire(Target target) {
    if (target instanceof Target.Unavailable || !users.add(target)) {
      return List.of();
    }
    loans.put(target, new Loan(free.isEmpty() ? slotsTouched++ : free.remove(), new HashSet<>(2)));
    if (target instanceof Target.Endpoints endpoints) {
      Multimaps.add(byService, endpoints.service(), target);
    } else if (target instanceof Target.External external) {
      Multimaps.add(byExternalName, external.dnsName(), target);
    }
    return refresh(target);
  }

  void release(Target target) {
    if (!(target instanceof Target.Unavailable)) {
      users.remove(target);
    }
  }

  String nameOf(Optional<Target> target) {
    if (target.isEmpty()) {
      return NOT_FOUND;
    }
    Loan loan = loans.get(target.get());
    return loan == null ? UNAVAILABLE : Server.backendName(loan.slot());
  }

  List<Command> refresh(Set<ObjectKey> services, Set<String> externalNames) {
    return Stream.concat(
            services.stream().map(service -> Multimaps.get(byService, service)),
            externalNames.stream().map(name -> Multimaps.get(byExternalName, name)))
        .flatMap(Set::stream)
        .flatMap(target -> refresh(target).stream())
        .toList();
  }

  List<Command> sweep() {
    List<Command> commands = new ArrayList<>();
    for (Target target : users.sweep()) {
      Loan loan = requireNonNull(loans.remove(target));
      commands.addAll(replaceServers(loan, Set.of()));
      returning.add(loan.slot());
      if (target instanceof Target.Endpoints endpoints) {
        Multimaps.remove(byService, endpoints.service(), target);
      } else if (target instanceof Target.External external) {
        Multimaps.remove(byExternalName, external.dnsName(), target);
      }
    }
    return commands;
  }

  List<Server> servers() {
    List<Server> servers = new ArrayList<>();
    loans.values().forEach(loan -> servers.addAll(loan.servers()));
    return servers;
  }

  private List<Command> refresh(Target target) {
    Loan loan = requireNonNull(loans.get(target));
    if (target instanceof Target.Endpoints service) {
      return replaceServers(loan, servers(loan, sources.endpoints(service), service.protocol()));
    }
    Target.External external = (Target.External) target;
    return replaceServers(loan, servers(loan, sources.endpoints(external), external.protocol()));
  }

  /** Adds before it disables, so that the backend is never empty in between. */
  private List<Command> replaceServers(Loan loan, Set<Server> wanted) {
    List<Command> commands = new ArrayList<>();
    for (Server server : wanted) {
      if (loan.servers().add(server)) {
        if (!Multimaps.remove(draining, loan.slot(), server)) {
          commands.add(server.add());
        }
        commands.add(server.enable());
      }
    }
    for (Server server : List.copyOf(loan.servers())) {
      if (!wanted.contains(server)) {
        loan.servers().remove(server);
        Multimaps.add(draining, loan.slot(), server);
        commands.add(server.disable());
      }
    }
    return commands;
  }

  private static Set<Server> servers(Loan loan, Set<Endpoint> endpoints, Protocol protocol) {
    return endpoints.stream()
        .map(endpoint -> new Server(loan.slot(), endpoint, protocol))
        .collect(Collectors.toSet());
  }
}

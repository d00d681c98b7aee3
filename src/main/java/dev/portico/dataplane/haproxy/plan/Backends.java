package dev.portico.dataplane.haproxy.plan;

import static java.util.Objects.requireNonNull;

import dev.portico.api.Backend.Protocol;
import dev.portico.api.ObjectKey;
import dev.portico.routing.Target;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Lends numbered backends to targets, because HAProxy cannot add a backend live. One comes back
 * only when its servers have drained and its last request has ended, so a request never meets the
 * next borrower's pods.
 */
public final class Backends {
  static final String NOT_FOUND = "not-found";
  static final String UNAVAILABLE = "unavailable";

  private final Sources sources;
  private final Slots slots;
  private final Users<Target> users = new Users<>();
  private final Map<Target, Loan> loans = new HashMap<>();
  private final Map<ObjectKey, Set<Target>> byService = new HashMap<>();
  private final Map<String, Set<Target>> byExternalName = new HashMap<>();
  private final Map<Slot, Loan> draining = new HashMap<>();
  private final Set<Slot> returning = new HashSet<>();

  Backends(Sources sources, int minBackends) {
    this.sources = sources;
    this.slots = new Slots(minBackends);
  }

  /** Whether the running process has every backend that the plan's commands name. */
  public boolean fit() {
    return slots.fit();
  }

  /** Differs from the running process's when it is time to grow. */
  public Layout wantedLayout() {
    return slots.wanted();
  }

  public Set<String> externalNames() {
    return Collections.unmodifiableSet(byExternalName.keySet());
  }

  /** Servers that take no new requests, and can go once they have no connection. */
  public List<Server> drainingServers() {
    return draining.values().stream().flatMap(loan -> loan.draining().stream()).toList();
  }

  /**
   * How long each may drain. A change of routes or settings removes no endpoint, so it cuts
   * nothing.
   */
  public Map<Server, Duration> drainLimits() {
    Map<Server, Duration> limits = new HashMap<>();
    draining.values().stream()
        .filter(loan -> !returning.contains(loan.slot()))
        .forEach(
            loan ->
                loan.drainLimit()
                    .ifPresent(
                        limit -> loan.draining().forEach(server -> limits.put(server, limit))));
    return limits;
  }

  /** Whether the server is left vacant rather than deleted. */
  public boolean stays(Server server) {
    return server.seat() < slots.seats(server.slot());
  }

  public void drained(Server server) {
    Loan loan = requireNonNull(draining.get(server.slot()));
    loan.vacate(server);
    noteDraining(loan);
  }

  /** Backends without a route or a server, which can be lent again once they have no request. */
  public List<Slot> emptiedSlots() {
    return returning.stream().filter(slot -> !draining.containsKey(slot)).toList();
  }

  public void drained(Slot slot) {
    returning.remove(slot);
    slots.giveBack(slot);
  }

  /** What was draining stays behind in the old process. */
  public void reloaded(Layout layout) {
    slots.reloaded(layout);
    drainingServers().forEach(this::drained);
    emptiedSlots().forEach(this::drained);
  }

  List<Command> acquire(Target target) {
    if (target instanceof Target.Unavailable || !users.add(target)) {
      return List.of();
    }
    if (target instanceof Target.Endpoints endpoints) {
      Multimaps.add(byService, endpoints.service(), target);
      lend(target, endpoints.protocol());
    } else if (target instanceof Target.External external) {
      Multimaps.add(byExternalName, external.dnsName(), target);
      lend(target, external.protocol());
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
    return loan == null ? UNAVAILABLE : loan.slot().name();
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
      commands.addAll(serve(loan, Set.of()));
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
    loans.values().forEach(loan -> servers.addAll(loan.serving()));
    return servers;
  }

  private void lend(Target target, Protocol protocol) {
    loans.put(
        target,
        new Loan(
            slots.take(Pool.of(protocol), Tailoring.of(target.profile())),
            protocol,
            target.profile().draining()));
  }

  private List<Command> refresh(Target target) {
    return serve(
        requireNonNull(loans.get(target)),
        target instanceof Target.Endpoints service
            ? sources.endpoints(service)
            : sources.endpoints((Target.External) target));
  }

  private List<Command> serve(Loan loan, Set<Endpoint> endpoints) {
    List<Command> commands = loan.serve(endpoints, slots.seats(loan.slot()));
    slots.needSeats(loan.slot(), loan.seatsNeeded());
    noteDraining(loan);
    return commands;
  }

  private void noteDraining(Loan loan) {
    if (loan.draining().isEmpty()) {
      draining.remove(loan.slot());
    } else {
      draining.put(loan.slot(), loan);
    }
  }
}

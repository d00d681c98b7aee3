package dev.portico.dataplane.node.announce;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.portico.dataplane.node.announce.plan.Contest;
import dev.portico.dataplane.node.announce.plan.Link;
import dev.portico.dataplane.node.announce.plan.Peers;
import dev.portico.dataplane.node.announce.plan.Report;
import dev.portico.dataplane.node.announce.plan.Sighting;
import dev.portico.dataplane.node.announce.plan.Standing;
import dev.portico.dataplane.node.announce.plan.Survey;
import dev.portico.dataplane.node.announce.plan.Survey.Placement;
import dev.portico.dataplane.node.announce.plan.Tenure;
import dev.portico.dataplane.node.announce.plan.Wanted;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** Plays every address's {@link Contest} one move at a time, and carries the moves out. */
final class Speaker implements AutoCloseable {
  /** How long the others get to take an address that this node could not set up. */
  private static final long BENCH_MILLIS = 10_000;

  private final String node;
  private final Holdings holdings;
  private final Wire wire;
  private final Journal journal;
  private final Map<InetAddress, Tenure> tenures = new HashMap<>();
  private final Map<InetAddress, Long> benchedUntil = new HashMap<>();
  private Map<InetAddress, Link> links = Map.of();

  Speaker(String node, Holdings holdings, Wire wire, Journal journal, long now)
      throws InterruptedException {
    this.node = node;
    this.holdings = holdings;
    this.wire = wire;
    this.journal = journal;
    holdings.survey(List.of(), now).held().forEach(each -> tenures.put(each, Tenure.leftover()));
  }

  /** While paused, the node takes nothing and gives away what it can. */
  Report step(Map<InetAddress, Wanted> wanted, Peers peers, boolean paused, long now)
      throws InterruptedException {
    Survey survey = holdings.survey(links.values(), now);
    links = links(wanted, survey);
    wire.tune(links, survey.macs(), now);
    benchedUntil.values().removeIf(until -> now - until >= 0);
    for (InetAddress address : List.copyOf(tenures.keySet())) {
      if (!wanted.containsKey(address)) {
        journal.unwanted(address, requireNonNull(tenures.remove(address)));
      }
    }

    for (InetAddress address : wanted.keySet()) {
      // The guard would cut the node off, so this cannot wait for a successor.
      if (survey.nodeAddresses().contains(address)) {
        tenures.remove(address);
        journal.nodesOwn(address);
      }
    }

    Map<InetAddress, Set<Sighting>> heard = wire.takeHeard();
    List<Map.Entry<Contest, Contest.Move>> moves = new ArrayList<>();
    List<Placement> placements = new ArrayList<>();
    wanted.forEach(
        (address, want) -> {
          Optional<Link> link = Optional.ofNullable(links.get(address));
          Contest contest =
              new Contest(
                  address,
                  fitness(address, want, survey, paused),
                  link.map(Link::mac),
                  peers,
                  List.copyOf(heard.getOrDefault(address, Set.of())),
                  now);
          Contest.Move move = contest.after(tenures.getOrDefault(address, Tenure.idle()));
          moves.add(Map.entry(contest, move));
          link.filter(each -> move.tenure().answers())
              .map(each -> new Placement(address, each.name(), peers.haveCandidate(address)))
              .ifPresent(placements::add);
        });

    Set<InetAddress> placed = holdings.keep(placements, wanted, now);
    Map<InetAddress, Standing> standings = new HashMap<>();
    for (Map.Entry<Contest, Contest.Move> each : moves) {
      standings.put(each.getKey().address(), play(each.getKey(), each.getValue(), placed));
    }
    standings.values().removeIf(standing -> standing == Standing.NOT_SELECTED);
    return new Report(
        node, links.values().stream().map(Link::mac).collect(Collectors.toSet()), standings);
  }

  /** Whether nothing will happen until the cluster changes. */
  boolean isAtRest() {
    return tenures.isEmpty() && benchedUntil.isEmpty() && holdings.isEmpty();
  }

  @Override
  public void close() {
    wire.close();
  }

  private Standing play(Contest contest, Contest.Move move, Set<InetAddress> placed) {
    InetAddress address = contest.address();
    if (move.tenure().answers() && !placed.contains(address)) {
      benchedUntil.put(address, contest.now() + BENCH_MILLIS);
      tenures.remove(address);
      return Standing.FAULT;
    }
    wire.send(address, move.send());
    Tenure before = requireNonNullElse(tenures.put(address, move.tenure()), Tenure.idle());
    journal.moved(contest, before, move.tenure());
    Standing standing = contest.standing(move.tenure());
    return standing == Standing.FAULT && wire.isOpening(address) ? Standing.PAUSED : standing;
  }

  /** A node that is not selected needs no socket, once it has handed its addresses over. */
  private Map<InetAddress, Link> links(Map<InetAddress, Wanted> wanted, Survey survey) {
    Map<InetAddress, Link> found = new HashMap<>();
    wanted.forEach(
        (address, want) ->
            survey
                .linkTo(address, want.interfaces())
                .filter(
                    link ->
                        want.fitness() != Standing.NOT_SELECTED
                            || tenures.getOrDefault(address, Tenure.idle()).answers())
                .ifPresent(link -> found.put(address, link)));
    return found;
  }

  private Standing fitness(InetAddress address, Wanted want, Survey survey, boolean paused) {
    if (!links.containsKey(address)) {
      return want.fitness() == Standing.NOT_SELECTED ? want.fitness() : Standing.NO_INTERFACE;
    }
    if (want.fitness() != Standing.STANDBY) {
      return want.fitness();
    }
    if (paused) {
      return Standing.PAUSED;
    }
    return wire.reaches(address)
            && !benchedUntil.containsKey(address)
            && !survey.nodeAddresses().contains(address)
        ? Standing.STANDBY
        : Standing.FAULT;
  }
}

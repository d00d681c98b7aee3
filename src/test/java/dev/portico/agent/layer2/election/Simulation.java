package dev.portico.agent.layer2.election;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.api.agent.AnnouncerReport;
import dev.portico.api.agent.AnnouncerRole;
import dev.portico.net.IpAddress;
import dev.portico.net.MacAddress;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;

/** Agents with the real election, on a made-up segment and API server that lag and break. */
final class Simulation {
  static final long TICK = 50;

  final List<IpAddress> addresses;
  final List<Agent> agents;
  long now;
  int frames;

  /** What a switch that suppresses ARP has learnt. It answers for that host, and floods nothing. */
  final Map<IpAddress, MacAddress> switchCache = new HashMap<>();

  private final Random random;
  private final Map<String, AnnouncerReport> leases = new TreeMap<>();

  /** Its clock has an offset of its own. The kernel's addresses outlive its process. */
  final class Agent {
    final String name;
    final MacAddress mac;
    final Set<IpAddress> kernel = new HashSet<>();
    AnnouncerRole eligibility = AnnouncerRole.STANDBY;
    boolean reachesApi = true;
    int island;

    private final long offset = random.nextInt();
    private final Map<IpAddress, AnnouncementState> states = new HashMap<>();
    private final Deque<Map.Entry<Long, AnnouncerReport>> watch = new ArrayDeque<>();
    private final List<NeighborAdvertisement> received = new ArrayList<>();
    private boolean running;
    private LeaseHeartbeats heartbeats;
    private ArpPacer pacer;
    private long renewAt;

    Agent(int number) {
      name = "node" + number;
      mac = new MacAddress(random.nextLong(1L << 47));
      start();
    }

    void start() {
      if (!running) {
        running = true;
        heartbeats = new LeaseHeartbeats(name);
        pacer = new ArpPacer(now + offset);
        states.clear();
        received.clear();
        watch.clear();
        kernel.forEach(address -> states.put(address, AnnouncementState.inherited()));
        leases.values().forEach(this::notify);
      }
    }

    void kill() {
      running = false;
    }

    void powerOff() {
      kill();
      kernel.clear();
    }

    void hear(NeighborAdvertisement advertisement) {
      received.add(advertisement);
    }

    private void notify(AnnouncerReport report) {
      watch.add(Map.entry(now + random.nextInt(150), report));
    }

    private void step() {
      while (reachesApi && !watch.isEmpty() && watch.peek().getKey() <= now) {
        heartbeats.observe(watch.remove().getValue(), now + offset);
      }
      PeerView peers = heartbeats.viewAt(now + offset);
      Map<IpAddress, AnnouncerRole> roles = new HashMap<>();
      Map<IpAddress, Set<NeighborAdvertisement>> byAddress =
          received.stream().collect(groupingBy(NeighborAdvertisement::address, toSet()));
      received.clear();
      Set<IpAddress> due = pacer.due(states, byAddress, peers, now + offset);
      for (IpAddress address : addresses) {
        List<NeighborAdvertisement> about = List.copyOf(byAddress.getOrDefault(address, Set.of()));
        AddressElection election =
            new AddressElection(
                address,
                eligibility,
                Optional.of(mac),
                peers,
                about,
                due.contains(address),
                now + offset);
        AddressElection.Transition move =
            election.next(states.getOrDefault(address, AnnouncementState.idle()));
        states.put(address, move.state());
        roles.put(address, election.role(move.state()));
        if (move.state().answers()) {
          kernel.add(address);
        } else {
          kernel.remove(address);
        }
        move.to().forEach(host -> send(address, move.send(), host));
      }
      AnnouncerReport report = new AnnouncerReport(name, Set.of(mac), roles);
      if (reachesApi && (now >= renewAt || !report.equals(leases.get(name)))) {
        renewAt = now + LeaseHeartbeats.RENEW_MILLIS;
        leases.put(name, report);
        agents.forEach(each -> each.notify(report));
      }
    }

    private void send(IpAddress address, AddressElection.Send what, MacAddress to) {
      frames++;
      MacAddress cached = switchCache.get(address);
      if (cached != null && to.equals(MacAddress.BROADCAST)) {
        if (what == AddressElection.Send.PROBE && !cached.equals(mac)) {
          received.add(new NeighborAdvertisement(address, cached, false));
        }
        return;
      }
      for (Agent other : agents) {
        if (other == this
            || other.island != island
            || !List.of(MacAddress.BROADCAST, other.mac).contains(to)) {
          continue;
        }
        if (what == AddressElection.Send.ANNOUNCEMENT) {
          other.received.add(new NeighborAdvertisement(address, mac, true));
        } else if (what == AddressElection.Send.PROBE && other.kernel.contains(address)) {
          received.add(new NeighborAdvertisement(address, other.mac, false));
        }
      }
    }

    @Override
    public String toString() {
      return name;
    }
  }

  Simulation(long seed, int nodes, int addressCount) {
    random = new Random(seed);
    addresses =
        IntStream.range(0, addressCount)
            .mapToObj(
                host ->
                    IpAddress.parse("198.18.%d.%d".formatted(host / 250, 1 + host % 250))
                        .orElseThrow())
            .toList();
    agents = IntStream.rangeClosed(1, nodes).mapToObj(Agent::new).toList();
  }

  List<Agent> owners(IpAddress address) {
    return agents.stream().filter(agent -> agent.kernel.contains(address)).toList();
  }

  List<List<Agent>> owners() {
    return addresses.stream().map(this::owners).toList();
  }

  boolean isSettled() {
    return !addresses.isEmpty() && owners().stream().allMatch(owners -> owners.size() == 1);
  }

  void run(long millis, Runnable afterEachTick) {
    for (long end = now + millis; now < end; ) {
      tick();
      afterEachTick.run();
    }
  }

  void run(long millis) {
    run(millis, () -> {});
  }

  int framesIn(long millis) {
    int before = frames;
    run(millis);
    return frames - before;
  }

  /** Returns the simulated time that it took. */
  long runUntil(BooleanSupplier done) {
    long start = now;
    while (!done.getAsBoolean()) {
      assertThat(now - start).as("time without end, with owners %s", owners()).isLessThan(60_000);
      tick();
    }
    return now - start;
  }

  private void tick() {
    now += TICK;
    agents.stream().filter(agent -> agent.running && random.nextInt(4) > 0).forEach(Agent::step);
  }
}

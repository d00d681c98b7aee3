package dev.portico.dataplane.node.announce.plan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.routing.Cidr;
import java.net.InetAddress;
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

  final List<InetAddress> addresses;
  final List<Agent> agents;
  long now;

  private final Random random;
  private final Map<String, Report> leases = new TreeMap<>();

  /** Its clock has an offset of its own. The kernel's addresses outlive its process. */
  final class Agent {
    final String name;
    final Mac mac;
    final Set<InetAddress> kernel = new HashSet<>();
    Standing fitness = Standing.STANDBY;
    boolean reachesApi = true;
    int island;

    private final long offset = random.nextInt();
    private final Map<InetAddress, Tenure> tenures = new HashMap<>();
    private final Deque<Map.Entry<Long, Report>> watch = new ArrayDeque<>();
    private final List<Sighting> heard = new ArrayList<>();
    private boolean running;
    private Roll roll;
    private long renewAt;

    Agent(int number) {
      name = "node" + number;
      mac = new Mac(random.nextLong(1L << 47));
      start();
    }

    void start() {
      if (!running) {
        running = true;
        roll = new Roll(name);
        tenures.clear();
        heard.clear();
        watch.clear();
        kernel.forEach(address -> tenures.put(address, Tenure.leftover()));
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

    void hear(Sighting sighting) {
      heard.add(sighting);
    }

    private void notify(Report report) {
      watch.add(Map.entry(now + random.nextInt(150), report));
    }

    private void step() {
      while (reachesApi && !watch.isEmpty() && watch.peek().getKey() <= now) {
        roll.saw(watch.remove().getValue(), now + offset);
      }
      Peers peers = roll.at(now + offset);
      Map<InetAddress, Standing> standings = new HashMap<>();
      for (InetAddress address : addresses) {
        List<Sighting> about = heard.stream().filter(s -> s.address().equals(address)).toList();
        heard.removeAll(about);
        Contest contest =
            new Contest(address, fitness, Optional.of(mac), peers, about, now + offset);
        Contest.Move move = contest.after(tenures.getOrDefault(address, Tenure.idle()));
        tenures.put(address, move.tenure());
        standings.put(address, contest.standing(move.tenure()));
        if (move.tenure().answers()) {
          kernel.add(address);
        } else {
          kernel.remove(address);
        }
        send(address, move.send());
      }
      Report report = new Report(name, Set.of(mac), standings);
      if (reachesApi && (now >= renewAt || !report.equals(leases.get(name)))) {
        renewAt = now + Roll.RENEW_MILLIS;
        leases.put(name, report);
        agents.forEach(each -> each.notify(report));
      }
    }

    private void send(InetAddress address, Contest.Send what) {
      for (Agent other : agents) {
        if (other == this || other.island != island) {
          continue;
        }
        if (what == Contest.Send.ANNOUNCEMENT) {
          other.heard.add(new Sighting(address, mac, true));
        } else if (what == Contest.Send.PROBE && other.kernel.contains(address)) {
          heard.add(new Sighting(address, other.mac, false));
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
            .mapToObj(host -> Cidr.address("192.0.2." + (100 + host)).orElseThrow())
            .toList();
    agents = IntStream.rangeClosed(1, nodes).mapToObj(Agent::new).toList();
  }

  List<Agent> owners(InetAddress address) {
    return agents.stream().filter(agent -> agent.kernel.contains(address)).toList();
  }

  List<List<Agent>> owners() {
    return addresses.stream().map(this::owners).toList();
  }

  boolean isSettled() {
    return owners().stream().allMatch(owners -> owners.size() == 1);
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

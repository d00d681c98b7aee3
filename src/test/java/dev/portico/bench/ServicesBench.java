package dev.portico.bench;

import dev.portico.testing.Cluster;
import dev.portico.testing.ControlPlane;
import dev.portico.testing.Manifests;
import dev.portico.testing.Processes;
import dev.portico.testing.TestLauncher;
import dev.portico.testing.net.NamespacedProcess;
import io.fabric8.kubernetes.api.model.Node;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicReference;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The node agent beside kube-proxy. docs/benchmarks.md gives the method. */
@Command(name = "hack/bench services", showDefaultValues = true, sortOptions = false)
public final class ServicesBench implements Callable<Integer> {
  /** Longer than kube-proxy's minSyncPeriod, so that no write is held back by the one before. */
  private static final Duration BETWEEN_WRITES = Duration.ofMillis(1100);

  private static final int SERVING_SAMPLE = 20;
  private static final int CONNECT_BATCHES = 10;
  private static final int CONNECTS_PER_BATCH = 300;

  private static final Figure START = Figure.cost("Start to serving, s", 1);
  private static final Figure WRITE = Figure.cost("API write to traffic, ms", 0);
  private static final Figure CONNECT = Figure.cost("Connect, us", 1);
  private static final Figure MEMORY = Figure.cost("Resident memory, MiB", 0);

  @Option(names = "--services", description = "Services for the comparison.")
  int services = 5_000;

  @Option(names = "--rounds", description = "Times that each program is started and measured.")
  int rounds = 3;

  @Option(names = "--writes", description = "Timed API writes in each round.")
  int writes = 5;

  @Option(
      names = "--peers",
      split = ",",
      arity = "0..1",
      description = "Any of the default, or nothing.")
  List<Contender> peers = new ArrayList<>(EnumSet.complementOf(EnumSet.of(Contender.PORTICO)));

  @Option(names = "--few", description = "The smaller size for the agent's connect time.")
  int few = 1_000;

  @Option(names = "--many", description = "The larger size, or 0 to leave this part out.")
  int many = 30_000;

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Show this help.")
  boolean help;

  private final BenchMachine machine = new BenchMachine();

  public static void main(String[] arguments) {
    System.exit(
        new CommandLine(new ServicesBench())
            .setCaseInsensitiveEnumValuesAllowed(true)
            .execute(arguments));
  }

  @Override
  public Integer call() throws InterruptedException {
    boolean sizesAscend = many == 0 || (0 < few && few <= services && services <= many);
    if (!sizesAscend
        || Math.min(services, Math.min(rounds, writes)) < 1
        || Math.max(services, many) > Population.MOST) {
      System.err.println(
          "Counts must be positive, and --few <= --services <= --many <= " + Population.MOST);
      return 2;
    }
    System.out.printf(
        "%s%n%s, %s, Portico %s%n",
        BenchMachine.describe(),
        BenchMachine.version("kube-proxy", "--version"),
        BenchMachine.version("iptables", "--version"),
        TestLauncher.executable().orElse("on the JVM"));
    try (ControlPlane controlPlane = new ControlPlane(Processes.LOGS.resolve("bench"))) {
      addNode(controlPlane.cluster());
      Population population = new Population(controlPlane.cluster().client());
      if (many == 0) {
        compare(controlPlane, population);
      } else {
        // Services are only ever added, so the small node is filled first and kept.
        try (Filled small = fill(controlPlane, population, few)) {
          compare(controlPlane, population);
          try (Filled large = fill(controlPlane, population, many)) {
            compareSizes(small, large);
          }
        }
      }
    }
    System.out.println("\n" + machine.disturbance());
    BenchProgress.say("Done");
    return 0;
  }

  /** A node whose proxy has left its rules and ended, and the Services to call through it. */
  private record Filled(BenchNode node, List<Population.Member> targets) implements AutoCloseable {
    @Override
    public void close() {
      node.close();
    }
  }

  private record Started(NamespacedProcess process, Duration took) {}

  private void compare(ControlPlane controlPlane, Population population)
      throws InterruptedException {
    grow(population, services);
    Set<Contender> distinct = EnumSet.of(Contender.PORTICO);
    distinct.addAll(peers);
    List<Contender> order = new ArrayList<>(distinct);
    Results results = new Results(Contender.PORTICO.title());
    for (int round = 1; round <= rounds; round++) {
      List<Filled> nodes = new ArrayList<>();
      for (Contender contender : order) {
        BenchProgress.say("Round " + round + ": " + contender.title());
        nodes.add(measure(contender, new BenchNode(controlPlane), population, results));
      }
      List<Double> connects = medianConnects(nodes);
      for (int each = 0; each < order.size(); each++) {
        results.add(order.get(each).title(), CONNECT, connects.get(each));
      }
      nodes.forEach(Filled::close);
      Collections.rotate(order, 1);
    }
    System.out.printf(
        "%n%d Services of 3 endpoints; median (range) of %d rounds%n%n%s",
        services, rounds, results.table());
  }

  private Filled measure(
      Contender contender, BenchNode node, Population population, Results results)
      throws InterruptedException {
    Started started = start(contender, node, population);
    results.add(contender.title(), START, started.took().toNanos() / 1e9);
    List<Double> millis = new ArrayList<>();
    for (int write = 0; write < writes; write++) {
      Population.Change change = population.nextChange();
      Thread.sleep(BETWEEN_WRITES.minus(BenchMachine.GLANCE).toMillis());
      machine.awaitQuiet();
      millis.add(node.timeUntilServed(List.of(change.after()), change.write()).toNanos() / 1e6);
    }
    results.add(contender.title(), WRITE, Spread.of(millis).median());
    results.add(contender.title(), MEMORY, BenchMachine.residentMebibytes(started.process().pid()));
    BenchProgress.say(
        "  started in %d ms; writes took %s ms",
        started.took().toMillis(), millis.stream().map(Math::round).toList());
    return finish(started, node, population);
  }

  private Filled fill(ControlPlane controlPlane, Population population, int size)
      throws InterruptedException {
    grow(population, size);
    BenchNode node = new BenchNode(controlPlane);
    Started started = start(Contender.PORTICO, node, population);
    BenchProgress.say(
        "  Portico started in %d ms, and holds %.0f MiB",
        started.took().toMillis(), BenchMachine.residentMebibytes(started.process().pid()));
    return finish(started, node, population);
  }

  private Started start(Contender contender, BenchNode node, Population population)
      throws InterruptedException {
    machine.awaitQuiet();
    AtomicReference<NamespacedProcess> process = new AtomicReference<>();
    Duration took =
        node.timeUntilServed(
            population.sample(SERVING_SAMPLE), () -> process.set(node.start(contender)));
    return new Started(process.get(), took);
  }

  private static Filled finish(Started started, BenchNode node, Population population) {
    started.process().close();
    return new Filled(node, population.sample(CONNECT_BATCHES * CONNECTS_PER_BATCH));
  }

  private void compareSizes(Filled small, Filled large) throws InterruptedException {
    List<Double> smallMicros = new ArrayList<>();
    List<Double> largeMicros = new ArrayList<>();
    for (int round = 0; round < rounds; round++) {
      List<Double> connects = medianConnects(List.of(small, large));
      smallMicros.add(connects.get(0));
      largeMicros.add(connects.get(1));
    }
    Spread atFew = Spread.of(smallMicros);
    Spread atMany = Spread.of(largeMicros);
    System.out.printf(
        "%n| | %d Services | %d Services | Ratio |%n|---|---|---|---|%n| Portico's connect, us | %s"
            + " | %s | %s |%n",
        few, many, atFew.format(1), atMany.format(1), atMany.over(atFew).format(2));
  }

  /** The nodes take turns, so that a change in the machine's speed meets them all. */
  private List<Double> medianConnects(List<Filled> nodes) throws InterruptedException {
    nodes.forEach(
        each -> each.node().connectMicros(each.targets().subList(0, 1_000))); // compiles the caller
    machine.awaitQuiet();
    List<List<Double>> micros =
        nodes.stream().<List<Double>>map(each -> new ArrayList<>()).toList();
    for (int batch = 0; batch < CONNECT_BATCHES; batch++) {
      for (int each = 0; each < nodes.size(); each++) {
        Filled filled = nodes.get(each);
        micros
            .get(each)
            .addAll(
                filled
                    .node()
                    .connectMicros(
                        filled
                            .targets()
                            .subList(
                                batch * CONNECTS_PER_BATCH, (batch + 1) * CONNECTS_PER_BATCH)));
      }
    }
    return micros.stream().map(values -> Spread.of(values).median()).toList();
  }

  private void grow(Population population, int size) {
    BenchProgress.say("Creating Services up to " + size);
    population.growTo(size);
    BenchProgress.say("  created");
  }

  private static void addNode(Cluster cluster) {
    Node node =
        Manifests.parse(
            Node.class,
            "metadata: {name: %s}\n"
                + "spec: {podCIDRs: [%s]}\n"
                + "status: {addresses: [{type: InternalIP, address: %s}]}",
            BenchNode.NAME,
            BenchNode.POD_RANGE,
            BenchNode.ADDRESS);
    cluster.client().resource(node).create();
  }
}

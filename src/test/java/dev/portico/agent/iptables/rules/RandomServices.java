package dev.portico.agent.iptables.rules;

import dev.portico.agent.services.EndpointSelection;
import dev.portico.agent.services.NodeProfile;
import dev.portico.agent.services.PortPlan;
import dev.portico.api.NodeAgentSpec;
import dev.portico.net.Cidr;
import dev.portico.net.IpAddress;
import dev.portico.net.IpFamily;
import dev.portico.net.IpPort;
import dev.portico.net.Protocol;
import dev.portico.problem.ObjectKey;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Plans with every feature, on addresses that crowd, scatter and collide. */
public final class RandomServices {
  private final Random random;
  private final IpFamily family;

  public RandomServices(long seed, IpFamily family) {
    this.random = new Random(seed);
    this.family = family;
  }

  /** What a new agent would want for these Services. */
  public static Ruleset fresh(
      IpFamily family, NodeProfile node, Map<ObjectKey, List<PortPlan>> all) {
    Ruleset ruleset = new Ruleset(family);
    ruleset.setBaseChains(node, true);
    all.forEach((key, ports) -> ruleset.put(key, ServiceRules.of(ports, node)));
    new KernelState().advanceTo(ruleset);
    return ruleset;
  }

  /** Changes to some of so many Services. An empty plan is a deletion. */
  public Map<ObjectKey, List<PortPlan>> changes(int population) {
    Map<ObjectKey, List<PortPlan>> changes = new TreeMap<>();
    double deletions = random.nextInt(4) == 0 ? 0.9 : 0.2;
    for (int i = random.nextBoolean() ? random.nextInt(3) : random.nextInt(2 * population);
        i >= 0;
        i--) {
      ObjectKey key = new ObjectKey("shop", "s" + random.nextInt(population));
      changes.put(key, random.nextDouble() < deletions ? List.of() : ports(key));
    }
    return changes;
  }

  public NodeProfile node() {
    return new NodeProfile(
        "here",
        random.nextBoolean() ? NodeAgentSpec.Mode.REPLACE : NodeAgentSpec.Mode.ALONGSIDE,
        "",
        List.of(),
        some(2, this::range),
        random.nextInt(4) == 0,
        random.nextBoolean() ? List.of(family.everything()) : some(2, this::range));
  }

  private List<PortPlan> ports(ObjectKey key) {
    IpAddress clusterIp = ip();
    return IntStream.rangeClosed(0, random.nextInt(2))
        .mapToObj(index -> port(key, index == 0 ? "" : "p" + index, clusterIp))
        .toList();
  }

  private PortPlan port(ObjectKey key, String name, IpAddress clusterIp) {
    List<IpPort> cluster = some(rarely() ? 25 : 3, () -> new IpPort(ip(), number()));
    List<IpPort> local = cluster.subList(0, random.nextInt(cluster.size() + 1));
    return new PortPlan(
        key,
        name,
        Protocol.values()[random.nextInt(3)],
        number(),
        clusterIp,
        rarely(),
        new PortPlan.External(
            some(rarely() ? 2 : 0, this::ip),
            some(1, this::ip),
            rarely() ? Optional.of(some(2, this::range)) : Optional.empty(),
            random.nextBoolean() ? number() : 0,
            rarely() ? number() : 0,
            rarely()),
        rarely() ? 1 + random.nextInt(86_400) : 0,
        new EndpointSelection(
            cluster, local, cluster, local.stream().map(IpPort::ip).toList(), local.size()));
  }

  private IpAddress ip() {
    StringBuilder digits = new StringBuilder(family == IpFamily.IPV4 ? "c612" : "20010db8");
    int length = family.bits() / 4;
    int firstRandom = length - random.nextInt(rarely() ? length - digits.length() + 1 : 4);
    while (digits.length() < length) {
      boolean zero = digits.length() < firstRandom || rarely();
      digits.append(Integer.toHexString(zero ? 0 : random.nextInt(16)));
    }
    return IpAddress.ofHex(digits.toString());
  }

  private Cidr range() {
    return new Cidr(ip(), random.nextInt(family.bits() + 1));
  }

  private int number() {
    return rarely() ? 80 : 1 + random.nextInt(rarely() ? 0xffff : 600);
  }

  private boolean rarely() {
    return random.nextInt(5) == 0;
  }

  private <T> List<T> some(int most, Supplier<T> one) {
    return Stream.generate(one).limit(random.nextInt(most + 1)).toList();
  }
}

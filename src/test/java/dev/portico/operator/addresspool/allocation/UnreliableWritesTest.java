package dev.portico.operator.addresspool.allocation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.net.IpAddress;
import dev.portico.pool.ActivePools;
import dev.portico.pool.NodeSubnets;
import dev.portico.problem.ObjectKey;
import dev.portico.testing.PoolManifests;
import io.fabric8.kubernetes.api.model.Service;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** Any number of leaders plan on stale caches, and their writes are lost, late and out of order. */
class UnreliableWritesTest {
  private static final int SERVICES = 8;

  @Test
  void noAddressIsGivenTwiceOrMovesAndAllAreGivenInTheEnd() {
    for (int seed = 0; seed < 40; seed++) {
      run(seed, false);
    }
  }

  @Test
  void onlyServicesThatMayShareEverHaveOneAddress() {
    for (int seed = 0; seed < 40; seed++) {
      run(seed, true);
    }
  }

  private static void run(int seed, boolean sharing) {
    Random random = new Random(seed);
    SimulatedApiServer store = new SimulatedApiServer();
    store.putPool("a", "addresses: [192.0.2.1-192.0.2.3]");
    store.putPool("b", "addresses: [192.0.2.4, '2001:db8::/127']");
    List<AllocationSnapshot> history = new ArrayList<>(List.of(store.snapshot()));
    List<Runnable> inFlight = new ArrayList<>();
    Map<ObjectKey, List<String>> given = new HashMap<>();
    for (int step = 0; step < 300; step++) {
      int dice = random.nextInt(20);
      if (dice < 3) {
        changeAService(store, random, sharing);
      } else if (dice < 4) {
        store.putPool("a", "addresses: [192.0.2.%d-192.0.2.3]".formatted(random.nextInt(1, 4)));
      } else if (dice < 9) {
        inFlight.addAll(store.writesFor(stale(history, random)));
      } else if (!inFlight.isEmpty()) {
        Runnable write = inFlight.remove(recent(inFlight.size(), random));
        if (dice < 19) {
          write.run();
        }
      }
      history.add(store.snapshot());
      check(store, given, seed);
    }

    store.putPool("a", "addresses: [192.0.2.1-192.0.2.3]");
    store.settle();
    inFlight.forEach(Runnable::run);
    store.settle();
    check(store, given, seed);
    List<String> ipv4 =
        given.values().stream().flatMap(List::stream).filter(it -> it.contains(".")).toList();
    assertThat(ipv4).as("seed %d", seed).isNotEmpty();
    assertThat(ipv4.size() == given.size() || Set.copyOf(ipv4).size() == 4)
        .as("seed %d: all have one, or none is left: %s", seed, given)
        .isTrue();
    assertThat(store.snapshot().pools())
        .isNotEmpty()
        .allMatch(it -> it.getStatus().reservations().isEmpty());
  }

  private static void changeAService(SimulatedApiServer store, Random random, boolean sharing) {
    int number = random.nextInt(SERVICES);
    String key = "shop/s" + number;
    if (random.nextInt(3) == 0) {
      store.delete(key);
    } else {
      String families = number % 2 == 0 ? "[IPv4]" : "[IPv4, IPv6]";
      store.put(
          PoolManifests.service(
              key,
              PoolManifests.OF_POOL_CLASS
                  + ", ipFamilies: "
                  + families
                  + ", ports: [{port: "
                  + (80 + number % 3)
                  + "}]",
              sharing && number < 6 ? "portico.dev/sharing-key: k" + number / 4 : ""));
    }
  }

  /** The two caches lag by themselves. */
  private static AllocationSnapshot stale(List<AllocationSnapshot> history, Random random) {
    AllocationSnapshot services = history.get(recent(history.size(), random));
    return new AllocationSnapshot(
        history.get(recent(history.size(), random)).pools(),
        services.services(),
        services.serviceRevision(),
        List.of(),
        Set.of(),
        NodeSubnets.NONE,
        Map.of());
  }

  private static int recent(int size, Random random) {
    return size - 1 - random.nextInt(Math.min(size, random.nextInt(3) == 0 ? 40 : 2));
  }

  private static void check(
      SimulatedApiServer store, Map<ObjectKey, List<String>> given, int seed) {
    AllocationSnapshot now = store.snapshot();
    given.keySet().removeIf(key -> store.service(key.toString()) == null);
    for (Service service : now.services()) {
      List<String> addresses = PoolManifests.addresses(service);
      List<String> before = given.put(ObjectKey.of(service), addresses);
      assertThat(before == null || addresses.containsAll(before))
          .as("seed %d: %s stay, but are now %s", seed, before, addresses)
          .isTrue();
    }
    ActivePools pools = ActivePools.of(now.pools());
    assertThat(given.values().stream().flatMap(List::stream))
        .as("seed %d", seed)
        .allMatch(address -> IpAddress.parse(address).flatMap(pools::covering).isPresent());
    Map<String, String> keys = new HashMap<>();
    List<String> sockets = new ArrayList<>();
    for (Service service : now.services()) {
      String key =
          service
              .getMetadata()
              .getAnnotations()
              .getOrDefault("portico.dev/sharing-key", service.getMetadata().getName());
      for (String address : PoolManifests.addresses(service)) {
        assertThat(keys.computeIfAbsent(address, unused -> key)).as("seed %d", seed).isEqualTo(key);
        sockets.add(address + " " + service.getSpec().getPorts().get(0).getPort());
      }
    }
    assertThat(sockets).as("seed %d", seed).doesNotHaveDuplicates();
  }
}

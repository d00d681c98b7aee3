package dev.portico.address.plan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.api.ObjectKey;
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
      run(seed);
    }
  }

  private static void run(int seed) {
    Random random = new Random(seed);
    Store store = new Store();
    store.putPool("a", "addresses: [192.0.2.1-192.0.2.3]");
    store.putPool("b", "addresses: [192.0.2.4, '2001:db8::/127']");
    List<AddressSnapshot> history = new ArrayList<>(List.of(store.snapshot()));
    List<Runnable> inFlight = new ArrayList<>();
    Map<ObjectKey, List<String>> given = new HashMap<>();
    for (int step = 0; step < 300; step++) {
      int dice = random.nextInt(20);
      if (dice < 3) {
        changeAService(store, random);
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
    assertThat(given.values().stream().flatMap(List::stream).filter(it -> it.contains(".")))
        .as("seed %d", seed)
        .hasSize(Math.min(given.size(), 4));
    assertThat(store.snapshot().pools()).allMatch(it -> it.getStatus().reservations().isEmpty());
  }

  private static void changeAService(Store store, Random random) {
    int number = random.nextInt(SERVICES);
    String key = "shop/s" + number;
    if (random.nextInt(3) == 0) {
      store.delete(key);
    } else {
      String families = number % 2 == 0 ? "[IPv4]" : "[IPv4, IPv6]";
      store.put(
          PoolManifests.service(key, PoolManifests.OF_POOL_CLASS + ", ipFamilies: " + families));
    }
  }

  /** The two caches lag by themselves. */
  private static AddressSnapshot stale(List<AddressSnapshot> history, Random random) {
    AddressSnapshot services = history.get(recent(history.size(), random));
    return new AddressSnapshot(
        history.get(recent(history.size(), random)).pools(),
        services.services(),
        services.serviceRevision(),
        List.of(),
        Set.of());
  }

  private static int recent(int size, Random random) {
    return size - 1 - random.nextInt(Math.min(size, random.nextInt(3) == 0 ? 40 : 2));
  }

  private static void check(Store store, Map<ObjectKey, List<String>> given, int seed) {
    AddressSnapshot now = store.snapshot();
    given.keySet().removeIf(key -> store.service(key.toString()) == null);
    for (Service service : now.services()) {
      List<String> addresses = PoolManifests.addresses(service);
      List<String> before = given.put(ObjectKey.of(service), addresses);
      assertThat(before == null || addresses.containsAll(before))
          .as("seed %d: %s stay, but are now %s", seed, before, addresses)
          .isTrue();
    }
    Pools pools = Pools.of(now.pools());
    assertThat(given.values().stream().flatMap(List::stream))
        .as("seed %d", seed)
        .doesNotHaveDuplicates()
        .allMatch(address -> IpAddress.parse(address).flatMap(pools::covering).isPresent());
  }
}

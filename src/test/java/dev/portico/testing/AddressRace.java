package dev.portico.testing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.api.AddressPool;
import dev.portico.api.AddressPoolStatus;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.client.Watch;
import io.fabric8.kubernetes.client.Watcher;
import io.fabric8.kubernetes.client.WatcherException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;

/** 200 Services race for 100 addresses, and every version of each is checked as it is stored. */
public final class AddressRace implements Watcher<Service> {
  private static final int SERVICES = 200;
  private static final int ADDRESSES = 100;

  private final Map<String, String> given = new ConcurrentHashMap<>();
  private final List<String> faults = new CopyOnWriteArrayList<>();

  private AddressRace() {}

  /** Kills the operator once some addresses are given, and before all are. It must come back. */
  public static void run(Cluster cluster, String namespace, Runnable killOperator) {
    cluster.namespace(namespace);
    AddressRace race = new AddressRace();
    AddressPool pool =
        PoolManifests.pool(
            namespace,
            "addresses: [198.51.100.101-198.51.100.200], announcement: {mode: Routed},"
                + " allowedNamespaces: ["
                + namespace
                + "]");
    var services = cluster.client().services().inNamespace(namespace);
    String start = services.list().getMetadata().getResourceVersion();
    try (Watch unused = services.withResourceVersion(start).watch(race)) {
      cluster.apply(pool);
      PoolManifests.awaitReason(cluster, pool, "Ready");
      // The later ones wait for the kill, or a fast operator could be done before it.
      create(cluster, namespace, 0, ADDRESSES / 2);
      CompletableFuture<Void> more =
          CompletableFuture.runAsync(
              () -> create(cluster, namespace, ADDRESSES / 2, ADDRESSES - 1));
      Cluster.eventually(() -> assertThat(race.given).hasSizeGreaterThan(10));
      killOperator.run();
      more.join();
      create(cluster, namespace, ADDRESSES - 1, SERVICES);

      Cluster.eventually(
          () -> {
            assertThat(
                    services.list().getItems().stream()
                        .collect(
                            Collectors.groupingBy(PoolManifests::reason, Collectors.counting())))
                .isEqualTo(Map.of("Assigned", 100L, "PoolExhausted", 100L));
            assertThat(race.given).hasSize(ADDRESSES);
            AddressPoolStatus status = cluster.reread(pool).getStatus();
            assertThat(status.ipv4()).isEqualTo(new AddressPoolStatus.Usage(ADDRESSES, "0"));
            assertThat(status.reservations()).isEmpty();
          });
      assertThat(race.faults).isEmpty();
      assertThat(race.given.values()).doesNotHaveDuplicates();
    }
  }

  private static void create(Cluster cluster, String namespace, int from, int to) {
    for (int number = from; number < to; number++) {
      cluster.apply(
          PoolManifests.service(
              namespace + "/racer-" + number,
              PoolManifests.OF_POOL_CLASS + ", allocateLoadBalancerNodePorts: false"));
    }
  }

  @Override
  public void eventReceived(Watcher.Action action, Service service) {
    String name = service.getMetadata().getName();
    String now = String.join(",", PoolManifests.addresses(service));
    String before = now.isEmpty() ? given.get(name) : given.put(name, now);
    if (before != null && !before.equals(now)) {
      faults.add(name + " moved from " + before + " to " + now);
    }
  }

  @Override
  public void onClose(WatcherException cause) {
    faults.add("the watch ended: " + cause);
  }
}

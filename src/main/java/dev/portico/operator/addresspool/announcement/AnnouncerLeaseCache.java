package dev.portico.operator.addresspool.announcement;

import dev.portico.api.ResourceVersions;
import dev.portico.api.agent.AnnouncerReport;
import dev.portico.kube.client.ApiConnection;
import dev.portico.kube.client.DaemonThreads;
import dev.portico.kube.reconcile.ApiWriter;
import dev.portico.kube.reconcile.IndependentWrites;
import dev.portico.kube.reconcile.Sweeper;
import dev.portico.kube.watch.WatchCache;
import dev.portico.kube.watch.WatchEvent;
import dev.portico.kube.watch.WatchSpec;
import dev.portico.kube.watch.Watches;
import dev.portico.operator.addresspool.SubnetReports;
import dev.portico.operator.addresspool.announcement.status.ObservedAnnouncer;
import dev.portico.operator.cache.OperatorCaches;
import dev.portico.pool.NodeSubnets;
import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.coordination.v1.Lease;
import jakarta.inject.Singleton;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** Caches the announcer Leases, times them by this process's clock, and deletes abandoned ones. */
@Singleton
final class AnnouncerLeaseCache implements Sweeper.Sweep, SubnetReports {

  private final WatchCache<Lease> leases;

  private final WatchCache<Node> nodes;
  private final ApiWriter writer;
  private final ApiConnection api;
  private final Map<ObjectKey, Seen> seen = new ConcurrentHashMap<>();

  private record Seen(Lease lease, AnnouncerReport report, long atNanos) {
    static Seen now(Lease lease) {
      return new Seen(lease, AnnouncerReport.of(lease), System.nanoTime());
    }

    ObservedAnnouncer announcer() {
      return new ObservedAnnouncer(
          report, TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - atNanos));
    }
  }

  AnnouncerLeaseCache(Watches watches, OperatorCaches caches, ApiConnection api, ApiWriter writer) {
    this.api = api;
    this.nodes = caches.nodes();
    this.writer = writer;
    leases =
        watches.add(
            WatchSpec.of(Lease.class)
                .inNamespace(caches.namespace())
                .labelled(AnnouncerReport.LABEL));
    leases.listen(
        change ->
            seen.compute(change.key(), (key, old) -> change.after().map(Seen::now).orElse(null)));
  }

  List<ObservedAnnouncer> all() {
    return seen.values().stream().map(Seen::announcer).toList();
  }

  /**
   * Tells of each agent that falls behind with its Lease, which causes no event, or catches up
   * again.
   *
   * @return ends the subscription
   */
  @SuppressWarnings("FutureReturnValueIgnored") // it ends with the timer
  Runnable onRenewalChange(Consumer<AnnouncerReport> listener) {
    ScheduledExecutorService timer =
        Executors.newSingleThreadScheduledExecutor(DaemonThreads.named("announcer-leases"));
    Map<ObjectKey, List<Boolean>> last = new HashMap<>();
    timer.scheduleWithFixedDelay(
        () -> {
          last.keySet().retainAll(seen.keySet());
          seen.forEach(
              (key, each) -> {
                ObservedAnnouncer announcer = each.announcer();
                List<Boolean> state = List.of(announcer.hasExpired(), announcer.isSilent());
                if (!state.equals(last.put(key, state))) {
                  listener.accept(each.report());
                }
              });
        },
        0,
        1,
        TimeUnit.SECONDS);
    return timer::shutdownNow;
  }

  @Override
  public NodeSubnets subnets() {
    return ObservedAnnouncer.subnets(all());
  }

  @Override
  public WatchCache<Lease> leases() {
    return leases;
  }

  @Override
  public boolean affectsSubnets(WatchEvent<Lease> change) {
    return change.alters(lease -> lease.getMetadata().getAnnotations())
        && (!subnets().subnets().isEmpty()
            || change
                .before()
                .filter(lease -> !AnnouncerReport.of(lease).subnets().isEmpty())
                .isPresent());
  }

  /** Whether an agent only seems silent because the watch is behind, as after an API outage. */
  boolean isBehind() {
    return seen.values().stream()
        .filter(each -> each.announcer().isSilent())
        .limit(1)
        .anyMatch(
            each -> {
              Lease actual = api.client().resource(each.lease()).get();
              return actual == null
                  || ResourceVersions.of(actual) != ResourceVersions.of(each.lease());
            });
  }

  @Override
  public void sweep() {
    IndependentWrites.forEach(
        seen.values(),
        each -> {
          if (each.announcer().isAbandoned(nodes.get(each.report().node()).isPresent())) {
            writer.delete(each.lease());
          }
        });
  }
}

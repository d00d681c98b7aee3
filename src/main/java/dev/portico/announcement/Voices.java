package dev.portico.announcement;

import dev.portico.announcement.plan.Voice;
import dev.portico.api.ObjectKey;
import dev.portico.api.Revisions;
import dev.portico.dataplane.node.announce.Leases;
import dev.portico.dataplane.node.announce.plan.Report;
import dev.portico.kube.OperatorCaches;
import dev.portico.kube.client.ApiConnection;
import dev.portico.kube.reconcile.ApiWriter;
import dev.portico.kube.reconcile.Sweeper;
import dev.portico.kube.watch.WatchCache;
import dev.portico.kube.watch.Watches;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.coordination.v1.Lease;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

/** The agents' Leases, timed by this process's own clock. It deletes those of agents long gone. */
@Singleton
final class Voices implements Sweeper.Sweep {

  final WatchCache<Lease> leases;

  private final WatchCache<Node> nodes;
  private final ApiWriter writer;
  private final ApiConnection api;
  private final Map<ObjectKey, Seen> seen = new ConcurrentHashMap<>();

  private record Seen(Lease lease, Report report, long atNanos) {
    Voice voice() {
      return new Voice(report, TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - atNanos));
    }
  }

  Voices(Watches watches, OperatorCaches caches, ApiConnection api, ApiWriter writer) {
    this.api = api;
    this.nodes = caches.nodes();
    this.writer = writer;
    leases = watches.add(Leases.in(caches.namespace()));
    leases.listen(
        change ->
            seen.compute(
                change.key(),
                (key, before) ->
                    change
                        .after()
                        .map(lease -> new Seen(lease, Report.of(lease), System.nanoTime()))
                        .orElse(null)));
  }

  List<Voice> all() {
    return seen.values().stream().map(Seen::voice).toList();
  }

  /** Whether an agent only seems silent because the watch is behind, as after an API outage. */
  boolean isBehind() {
    return seen.values().stream()
        .filter(each -> each.voice().isSilent())
        .limit(1)
        .anyMatch(
            each -> {
              Lease actual = api.client().resource(each.lease()).get();
              return actual == null || Revisions.of(actual) != Revisions.of(each.lease());
            });
  }

  @Override
  public void sweep() {
    seen.values().stream()
        .filter(each -> each.voice().isAbandoned(nodes.get(each.report().node()).isPresent()))
        .forEach(each -> writer.delete(each.lease()));
  }
}

package dev.portico.address;

import dev.portico.address.plan.AddressSet;
import dev.portico.address.plan.Occupant;
import dev.portico.api.AddressPool;
import dev.portico.api.NodeAgent;
import dev.portico.api.ObjectKey;
import dev.portico.kube.OperatorCaches;
import dev.portico.kube.reconcile.Trigger;
import dev.portico.kube.watch.Change;
import dev.portico.kube.watch.WatchCache;
import dev.portico.kube.watch.WatchSpec;
import dev.portico.kube.watch.Watches;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.networking.v1.ServiceCIDR;
import io.javaoperatorsdk.operator.processing.event.source.EventSource;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * The cluster's own addresses that lie within the pools. There are normally none, so it keeps no
 * index of every pod's: it looks through the caches when the pools change, or a change touches
 * them.
 */
final class Occupants {
  private record Source<T extends HasMetadata>(
      WatchCache<T> cache, Function<T, List<Occupant>> occupants) {

    Stream<Occupant> all() {
      return cache.list().stream().map(occupants).flatMap(List::stream);
    }
  }

  private final List<Source<?>> sources;
  private final AtomicBoolean touched = new AtomicBoolean();
  private volatile AddressSet reach = AddressSet.EMPTY;
  private List<Occupant> found = List.of();

  Occupants(Watches watches, OperatorCaches caches, WatchCache<NodeAgent> agents) {
    sources =
        List.of(
            new Source<>(caches.nodes(), Occupant::of),
            new Source<>(caches.pods(), Occupant::of),
            new Source<>(caches.services(), Occupant::of),
            new Source<>(agents, Occupant::of),
            new Source<>(watches.add(WatchSpec.of(ServiceCIDR.class).ifInstalled()), Occupant::of));
    // Not left to the triggers, which hear nothing between two terms as leader.
    sources.forEach(this::follow);
  }

  /** For one thread at a time. */
  List<Occupant> within(AddressSet wanted) {
    if (touched.getAndSet(false) || !wanted.equals(reach)) {
      reach = wanted;
      found =
          sources.stream()
              .flatMap(Source::all)
              .filter(occupant -> wanted.overlaps(occupant.range()))
              .toList();
    }
    return found;
  }

  List<EventSource<?, AddressPool>> triggers(Supplier<Stream<ObjectKey>> toWake) {
    return sources.stream()
        .<EventSource<?, AddressPool>>map(source -> trigger(source, toWake))
        .toList();
  }

  private <T extends HasMetadata> void follow(Source<T> source) {
    source
        .cache()
        .listenFromNow(
            change -> {
              if (touches(source, change)) {
                touched.set(true);
              }
            });
  }

  private <T extends HasMetadata> EventSource<T, AddressPool> trigger(
      Source<T> source, Supplier<Stream<ObjectKey>> toWake) {
    return Trigger.on(
        source.cache(), change -> touches(source, change) ? toWake.get() : Stream.empty());
  }

  private <T extends HasMetadata> boolean touches(Source<T> source, Change<T> change) {
    AddressSet watched = reach;
    return !watched.isEmpty()
        && change
            .ifAlters(source.occupants())
            .map(source.occupants())
            .flatMap(List::stream)
            .anyMatch(occupant -> watched.overlaps(occupant.range()));
  }
}

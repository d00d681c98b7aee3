package dev.portico.balancer.gcp;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.portico.api.Names;
import dev.portico.api.ObjectKey;
import dev.portico.balancer.gcp.plan.CloudKind;
import dev.portico.balancer.gcp.plan.Found;
import dev.portico.balancer.gcp.plan.Step;
import dev.portico.kube.OperatorCaches;
import dev.portico.kube.client.ApiFailure;
import dev.portico.kube.reconcile.ApiWriter;
import dev.portico.kube.watch.Index;
import dev.portico.kube.watch.WatchCache;
import dev.portico.kube.watch.WatchSpec;
import dev.portico.kube.watch.Watches;
import io.fabric8.kubernetes.api.model.HasMetadata;
import jakarta.inject.Singleton;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The provider's objects: one watch for each kind, and the writes that steps come to. */
@Singleton
final class CloudObjects {
  private final ApiWriter writer;
  private final Map<CloudKind, WatchCache<? extends HasMetadata>> caches =
      new EnumMap<>(CloudKind.class);
  private final List<Index<ObjectKey, ? extends HasMetadata>> byOwner = new ArrayList<>();

  CloudObjects(Watches watches, OperatorCaches operator, ApiWriter writer) {
    this.writer = writer;
    for (CloudKind kind : CloudKind.values()) {
      WatchCache<? extends HasMetadata> cache =
          kind == CloudKind.SECRET
              ? operator.secrets()
              : watches.add(
                  WatchSpec.of(kind.type()).labelled(Names.CLOUD_OWNER_LABEL).ifInstalled());
      caches.put(kind, cache);
      byOwner.add(cache.index(object -> owner(object).toList()));
    }
  }

  /** With the object's namespace, since anyone can put the label on an object of their own. */
  static Stream<ObjectKey> owner(HasMetadata object) {
    return Stream.ofNullable(object.getMetadata().getLabels().get(Names.CLOUD_OWNER_LABEL))
        .map(ObjectKey.of(object)::sibling);
  }

  WatchCache<? extends HasMetadata> cache(CloudKind kind) {
    return requireNonNull(caches.get(kind));
  }

  /** A kind whose CRD the cluster lacks. Such a cache has never had a list. */
  Optional<CloudKind> missingKind() {
    return Arrays.stream(CloudKind.values())
        .filter(kind -> cache(kind).revision() == 0)
        .findFirst();
  }

  Set<ObjectKey> owners() {
    return byOwner.stream().flatMap(index -> index.keys().stream()).collect(Collectors.toSet());
  }

  Map<String, Found> of(ObjectKey owner) {
    Map<String, Found> found = new TreeMap<>();
    byOwner.forEach(
        index ->
            index
                .get(owner)
                .forEach(object -> found.put(object.getMetadata().getName(), Found.of(object))));
    return found;
  }

  /** Tries every step, so that one object that is refused holds up no other. */
  void take(List<Step> steps, Function<Step.Write, HasMetadata> objects) {
    RuntimeException first = null;
    for (Step step : steps) {
      try {
        if (step instanceof Step.Write write) {
          writer.apply(objects.apply(write));
        } else {
          Removal.delete(((Step.Delete) step).found(), writer);
        }
      } catch (RuntimeException e) {
        if (ApiFailure.behind(e).isEmpty()) {
          throw e;
        }
        first = requireNonNullElse(first, e);
      }
    }
    if (first != null) {
      throw first;
    }
  }
}

package dev.portico.operator.loadbalancer.gcp;

import static java.util.Objects.requireNonNull;

import dev.portico.api.StoredNames;
import dev.portico.kube.watch.CacheIndex;
import dev.portico.kube.watch.WatchCache;
import dev.portico.kube.watch.WatchSpec;
import dev.portico.kube.watch.Watches;
import dev.portico.operator.cache.OperatorCaches;
import dev.portico.operator.loadbalancer.gcp.resources.CloudKind;
import dev.portico.operator.loadbalancer.gcp.resources.ObservedObject;
import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.api.model.HasMetadata;
import jakarta.inject.Singleton;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The cached Config Connector objects and their Secrets: one watch for each kind. */
@Singleton
final class ConfigConnectorObjects {
  private final Map<CloudKind, WatchCache<? extends HasMetadata>> caches =
      new EnumMap<>(CloudKind.class);
  private final Map<CloudKind, CacheIndex<ObjectKey, ? extends HasMetadata>> byOwner =
      new EnumMap<>(CloudKind.class);

  ConfigConnectorObjects(Watches watches, OperatorCaches operator) {
    for (CloudKind kind : CloudKind.values()) {
      WatchCache<? extends HasMetadata> cache =
          kind == CloudKind.SECRET
              ? operator.secrets()
              : watches.add(
                  WatchSpec.of(kind.type()).labelled(StoredNames.CLOUD_OWNER_LABEL).ifInstalled());
      caches.put(kind, cache);
      byOwner.put(kind, cache.index(object -> owner(object).toList()));
    }
  }

  /**
   * The owner label and the namespace, since anyone can put the label on an object of their own.
   */
  static Stream<ObjectKey> owner(HasMetadata object) {
    return Stream.ofNullable(object.getMetadata().getLabels().get(StoredNames.CLOUD_OWNER_LABEL))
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
    return byOwner.values().stream()
        .flatMap(index -> index.keys().stream())
        .collect(Collectors.toSet());
  }

  boolean any(CloudKind kind, ObjectKey owner) {
    return requireNonNull(byOwner.get(kind)).any(owner).isPresent();
  }

  Map<String, ObservedObject> of(ObjectKey owner) {
    Map<String, ObservedObject> found = new TreeMap<>();
    byOwner
        .values()
        .forEach(
            index ->
                index
                    .get(owner)
                    .forEach(
                        object ->
                            found.put(object.getMetadata().getName(), ObservedObject.of(object))));
    return found;
  }
}

package dev.portico.operator.loadbalancer;

import dev.portico.api.gke.BackendConfig;
import dev.portico.kube.reconcile.CacheEventSource;
import dev.portico.kube.watch.CacheIndex;
import dev.portico.kube.watch.WatchEvent;
import dev.portico.operator.cache.OperatorCaches;
import dev.portico.operator.ingress.gke.CompanionService;
import dev.portico.operator.ingress.gke.GkeAccessControl;
import dev.portico.operator.ingress.gke.GkeServiceAnnotations;
import dev.portico.operator.ingress.gke.ReadinessProbes;
import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.Service;
import io.javaoperatorsdk.operator.processing.event.source.EventSource;
import jakarta.inject.Singleton;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;

/** Maps a change to whatever shapes a Service's settings back to that Service. */
@Singleton
public final class ServiceDependencies {
  private final OperatorCaches caches;
  private final CacheIndex<ObjectKey, Service> byBackendConfig;
  private final CacheIndex<Label, Service> bySelector;
  private final CacheIndex<ObjectKey, BackendConfig> configsBySecret;

  private record Label(String namespace, String key, String value) {}

  ServiceDependencies(OperatorCaches caches) {
    this.caches = caches;
    byBackendConfig = caches.services().index(GkeServiceAnnotations::backendConfigsOf);
    // A pod must have every label of a selector, so any one of them finds the Service.
    bySelector =
        caches
            .services()
            .index(
                service ->
                    labels(service, new TreeMap<>(service.getSpec().getSelector()))
                        .limit(1)
                        .toList());
    configsBySecret = caches.gke().backendConfigs().index(GkeAccessControl::secretsOf);
  }

  /** Event sources that wake the primaries that use a Service, when its settings change. */
  public <P extends HasMetadata> List<EventSource<?, P>> eventSources(
      Function<ObjectKey, Stream<ObjectKey>> users) {
    return List.of(
        CacheEventSource.on(
            caches.gke().backendConfigs(),
            change ->
                change.ifAlters(BackendConfig::specOrEmpty).flatMap(this::naming).flatMap(users)),
        CacheEventSource.on(
            caches.secrets(),
            change ->
                configsBySecret.get(change.key()).stream().flatMap(this::naming).flatMap(users)),
        CacheEventSource.on(
            caches.gke().endpointGroups(),
            change ->
                change
                    .ifAlters(groups -> List.of(groups.service(), groups.linksInUse()))
                    .flatMap(groups -> groups.service().stream())
                    .map(
                        key ->
                            caches
                                .services()
                                .get(key)
                                .flatMap(CompanionService::sourceOf)
                                .orElse(key))
                    .flatMap(users)),
        CacheEventSource.on(
            caches.services(),
            change ->
                change
                    .versions()
                    .flatMap(each -> CompanionService.sourceOf(each).stream())
                    .flatMap(users)),
        CacheEventSource.on(caches.pods(), change -> selecting(change).flatMap(users)));
  }

  private Stream<ObjectKey> naming(BackendConfig config) {
    return CacheEventSource.keys(byBackendConfig.get(ObjectKey.of(config)));
  }

  /** Only the cloud's health checks come from pods, and probes and ports never change in a pod. */
  private Stream<ObjectKey> selecting(WatchEvent<Pod> change) {
    if (caches.classes().list().stream().allMatch(each -> each.getSpec().gcp() == null)) {
      return Stream.empty();
    }
    return change
        .ifAlters(
            pod ->
                Arrays.asList(
                    pod.getMetadata().getLabels(),
                    pod.getMetadata().getCreationTimestamp(),
                    ReadinessProbes.isLive(pod)))
        .flatMap(
            pod ->
                labels(pod, pod.getMetadata().getLabels())
                    .flatMap(label -> bySelector.get(label).stream())
                    .filter(service -> ReadinessProbes.selects(service, pod)))
        .map(ObjectKey::of)
        .distinct();
  }

  private static Stream<Label> labels(HasMetadata object, Map<String, String> labels) {
    return labels.entrySet().stream()
        .map(
            label ->
                new Label(object.getMetadata().getNamespace(), label.getKey(), label.getValue()));
  }
}

package dev.portico.balancer;

import dev.portico.api.ObjectKey;
import dev.portico.api.gke.BackendConfig;
import dev.portico.gke.AccessControl;
import dev.portico.gke.Probes;
import dev.portico.gke.ServiceAnnotations;
import dev.portico.kube.OperatorCaches;
import dev.portico.kube.reconcile.Trigger;
import dev.portico.kube.watch.Change;
import dev.portico.kube.watch.Index;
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
public final class ServiceInputs {
  private final OperatorCaches caches;
  private final Index<ObjectKey, Service> byBackendConfig;
  private final Index<Label, Service> bySelector;
  private final Index<ObjectKey, BackendConfig> configsBySecret;

  private record Label(String namespace, String key, String value) {}

  ServiceInputs(OperatorCaches caches) {
    this.caches = caches;
    byBackendConfig = caches.services().index(ServiceAnnotations::backendConfigsOf);
    // A pod must have every label of a selector, so any one of them finds the Service.
    bySelector =
        caches
            .services()
            .index(
                service ->
                    labels(service, new TreeMap<>(service.getSpec().getSelector()))
                        .limit(1)
                        .toList());
    configsBySecret = caches.gke().backendConfigs().index(AccessControl::secretsOf);
  }

  /** Wakes whatever the function names as a Service's users. */
  public <P extends HasMetadata> List<EventSource<?, P>> eventSources(
      Function<ObjectKey, Stream<ObjectKey>> users) {
    return List.of(
        Trigger.on(
            caches.gke().backendConfigs(),
            change ->
                change.ifAlters(BackendConfig::specOrEmpty).flatMap(this::naming).flatMap(users)),
        Trigger.on(
            caches.secrets(),
            change ->
                configsBySecret.get(change.key()).stream().flatMap(this::naming).flatMap(users)),
        Trigger.on(
            caches.gke().endpointGroups(),
            change ->
                change
                    .ifAlters(groups -> List.of(groups.service(), groups.linksInUse()))
                    .flatMap(groups -> groups.service().stream())
                    .flatMap(users)),
        Trigger.on(caches.pods(), change -> selecting(change).flatMap(users)));
  }

  private Stream<ObjectKey> naming(BackendConfig config) {
    return Trigger.keys(byBackendConfig.get(ObjectKey.of(config)));
  }

  /** Only the cloud's health checks come from pods, and probes and ports never change in a pod. */
  private Stream<ObjectKey> selecting(Change<Pod> change) {
    if (caches.classes().list().stream().allMatch(each -> each.getSpec().gcp() == null)) {
      return Stream.empty();
    }
    return change
        .ifAlters(
            pod ->
                Arrays.asList(
                    pod.getMetadata().getLabels(),
                    pod.getMetadata().getCreationTimestamp(),
                    Probes.isLive(pod)))
        .flatMap(
            pod ->
                labels(pod, pod.getMetadata().getLabels())
                    .flatMap(label -> bySelector.get(label).stream())
                    .filter(service -> Probes.selects(service, pod)))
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

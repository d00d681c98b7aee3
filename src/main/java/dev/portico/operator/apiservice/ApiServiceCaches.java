package dev.portico.operator.apiservice;

import dev.portico.api.APIServiceMonitor;
import dev.portico.api.StoredNames;
import dev.portico.kube.reconcile.CacheEventSource;
import dev.portico.kube.watch.CacheIndex;
import dev.portico.kube.watch.LabelSetWatch;
import dev.portico.kube.watch.WatchCache;
import dev.portico.kube.watch.WatchSpec;
import dev.portico.kube.watch.Watches;
import dev.portico.net.DnsNames;
import dev.portico.operator.apiservice.diagnosis.AggregatedApi;
import dev.portico.operator.apiservice.diagnosis.ApiServiceEndpoints;
import dev.portico.operator.apiservice.diagnosis.CacheLookup;
import dev.portico.operator.apiservice.diagnosis.MonitorSelection;
import dev.portico.operator.apiservice.diagnosis.NamespaceImpact;
import dev.portico.operator.cache.OperatorCaches;
import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.api.model.APIService;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Namespace;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.api.model.discovery.v1.EndpointSlice;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The kinds that only this job watches. Of EndpointSlices, only those of monitored APIs. */
@Singleton
final class ApiServiceCaches {
  private static final String TERMINATING = "Terminating";

  final WatchCache<APIServiceMonitor> monitors;
  final WatchCache<APIService> apis;
  final WatchCache<Namespace> namespaces;
  final LabelSetWatch<EndpointSlice> slices;

  private final OperatorCaches shared;
  private final CacheIndex<ObjectKey, APIService> apisByService;
  private final CacheIndex<ObjectKey, EndpointSlice> slicesByService;
  private final CacheIndex<String, Namespace> terminating;

  ApiServiceCaches(Watches watches, OperatorCaches shared) {
    this.shared = shared;
    monitors = watches.add(WatchSpec.of(APIServiceMonitor.class));
    apis = watches.add(WatchSpec.of(APIService.class).prunedBy(ApiServiceCaches::pruneApi));
    namespaces =
        watches.add(WatchSpec.of(Namespace.class).prunedBy(ApiServiceCaches::pruneNamespace));
    slices =
        watches.addLabelSet(
            WatchSpec.of(EndpointSlice.class).prunedBy(ApiServiceCaches::pruneSlice),
            StoredNames.SERVICE_NAME_LABEL);
    apisByService =
        apis.index(
            each ->
                Stream.of(new AggregatedApi(each))
                    .filter(AggregatedApi::isRemote)
                    .map(AggregatedApi::service)
                    .toList());
    slicesByService = slices.cache().index(slice -> List.of(serviceOf(slice)));
    terminating =
        namespaces.index(each -> each.isMarkedForDeletion() ? List.of(TERMINATING) : List.of());
    monitors.listenFromNow(change -> narrowSlices());
    apis.listenFromNow(change -> narrowSlices());
  }

  static ObjectKey serviceOf(EndpointSlice slice) {
    return ObjectKey.of(slice)
        .sibling(slice.getMetadata().getLabels().getOrDefault(StoredNames.SERVICE_NAME_LABEL, ""));
  }

  Stream<ObjectKey> apisOf(ObjectKey service) {
    return CacheEventSource.keys(apisByService.get(service));
  }

  Stream<ObjectKey> remoteApis() {
    return apisByService.keys().stream().flatMap(this::apisOf);
  }

  List<Namespace> terminatingNamespaces() {
    return terminating.get(TERMINATING);
  }

  /** Empty while the EndpointSlices that it depends on are still being listed. */
  Optional<ApiServiceEndpoints> endpoints(AggregatedApi api) {
    ObjectKey service = api.service();
    LabelSetWatch.Coverage coverage = slices.coverage(service.name());
    ApiServiceEndpoints endpoints =
        ApiServiceEndpoints.of(
            api,
            CacheLookup.of(shared.services().get(service)),
            coverage == LabelSetWatch.Coverage.LISTED
                ? new CacheLookup.Found<>(slicesByService.get(service))
                : new CacheLookup.Failed<>("the API server forbids it"));
    boolean early =
        coverage == LabelSetWatch.Coverage.PENDING
            && endpoints instanceof ApiServiceEndpoints.Broken broken
            && broken.failedCheck() == ApiServiceEndpoints.FailedCheck.SLICES_UNREADABLE;
    return early ? Optional.empty() : Optional.of(endpoints);
  }

  // An APIService may name anything, and one bad value would spoil the selector for all.
  private synchronized void narrowSlices() {
    List<APIServiceMonitor> all = monitors.list();
    slices.want(
        apis.list().stream()
            .map(AggregatedApi::new)
            .filter(api -> all.stream().anyMatch(monitor -> MonitorSelection.selects(monitor, api)))
            .map(api -> api.service().name())
            .filter(DnsNames::isLabel)
            .collect(Collectors.toSet()));
  }

  private static void pruneApi(APIService api) {
    api.getMetadata().getManagedFields().removeIf(entry -> !AggregatedApi.managesAvailable(entry));
    api.getMetadata().setAnnotations(Map.of());
  }

  private static void pruneNamespace(Namespace namespace) {
    String deleted = namespace.getMetadata().getDeletionTimestamp();
    keepIdentity(namespace);
    namespace.getMetadata().setDeletionTimestamp(deleted);
    namespace.setSpec(null);
    if (deleted == null) {
      namespace.setStatus(null);
    } else if (namespace.getStatus() != null) {
      namespace
          .getStatus()
          .getConditions()
          .removeIf(condition -> !NamespaceImpact.DISCOVERY_FAILURE.equals(condition.getType()));
    }
  }

  private static void pruneSlice(EndpointSlice slice) {
    String service = serviceOf(slice).name();
    keepIdentity(slice);
    slice.getMetadata().setLabels(Map.of(StoredNames.SERVICE_NAME_LABEL, service));
  }

  private static void keepIdentity(HasMetadata object) {
    ObjectMeta full = object.getMetadata();
    object.setMetadata(
        new ObjectMetaBuilder()
            .withNamespace(full.getNamespace())
            .withName(full.getName())
            .withResourceVersion(full.getResourceVersion())
            .build());
  }
}

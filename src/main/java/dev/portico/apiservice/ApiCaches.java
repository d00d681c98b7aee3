package dev.portico.apiservice;

import dev.portico.api.APIServiceMonitor;
import dev.portico.api.Names;
import dev.portico.api.ObjectKey;
import dev.portico.apiservice.plan.Api;
import dev.portico.apiservice.plan.Fallout;
import dev.portico.apiservice.plan.Lookup;
import dev.portico.apiservice.plan.Selection;
import dev.portico.apiservice.plan.Wiring;
import dev.portico.kube.OperatorCaches;
import dev.portico.kube.reconcile.Trigger;
import dev.portico.kube.watch.Index;
import dev.portico.kube.watch.NarrowWatch;
import dev.portico.kube.watch.WatchCache;
import dev.portico.kube.watch.WatchSpec;
import dev.portico.kube.watch.Watches;
import dev.portico.routing.DnsNames;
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
final class ApiCaches {
  private static final String TERMINATING = "Terminating";

  final WatchCache<APIServiceMonitor> monitors;
  final WatchCache<APIService> apis;
  final WatchCache<Namespace> namespaces;
  final NarrowWatch<EndpointSlice> slices;

  private final OperatorCaches shared;
  private final Index<ObjectKey, APIService> apisByService;
  private final Index<ObjectKey, EndpointSlice> slicesByService;
  private final Index<String, Namespace> terminating;

  ApiCaches(Watches watches, OperatorCaches shared) {
    this.shared = shared;
    monitors = watches.add(WatchSpec.of(APIServiceMonitor.class));
    apis = watches.add(WatchSpec.of(APIService.class).prunedBy(ApiCaches::pruneApi));
    namespaces = watches.add(WatchSpec.of(Namespace.class).prunedBy(ApiCaches::pruneNamespace));
    slices =
        watches.addNarrow(
            WatchSpec.of(EndpointSlice.class).prunedBy(ApiCaches::pruneSlice),
            Names.SERVICE_NAME_LABEL);
    apisByService =
        apis.index(
            each -> Stream.of(new Api(each)).filter(Api::isRemote).map(Api::service).toList());
    slicesByService = slices.cache().index(slice -> List.of(serviceOf(slice)));
    terminating =
        namespaces.index(each -> each.isMarkedForDeletion() ? List.of(TERMINATING) : List.of());
    monitors.listenFromNow(change -> narrowSlices());
    apis.listenFromNow(change -> narrowSlices());
  }

  static ObjectKey serviceOf(EndpointSlice slice) {
    return ObjectKey.of(slice)
        .sibling(slice.getMetadata().getLabels().getOrDefault(Names.SERVICE_NAME_LABEL, ""));
  }

  Stream<ObjectKey> apisOf(ObjectKey service) {
    return Trigger.keys(apisByService.get(service));
  }

  Stream<ObjectKey> remoteApis() {
    return apisByService.keys().stream().flatMap(this::apisOf);
  }

  List<Namespace> terminatingNamespaces() {
    return terminating.get(TERMINATING);
  }

  /** Empty while the EndpointSlices that it depends on are still being listed. */
  Optional<Wiring> wiring(Api api) {
    ObjectKey service = api.service();
    NarrowWatch.Coverage coverage = slices.coverage(service.name());
    Wiring wiring =
        Wiring.of(
            api,
            Lookup.of(shared.services().get(service)),
            coverage == NarrowWatch.Coverage.LISTED
                ? new Lookup.Found<>(slicesByService.get(service))
                : new Lookup.Failed<>("the API server forbids it"));
    boolean early =
        coverage == NarrowWatch.Coverage.PENDING
            && wiring instanceof Wiring.Broken broken
            && broken.gap() == Wiring.Gap.SLICES_UNREADABLE;
    return early ? Optional.empty() : Optional.of(wiring);
  }

  // An APIService may name anything, and one bad value would spoil the selector for all.
  private synchronized void narrowSlices() {
    List<APIServiceMonitor> all = monitors.list();
    slices.want(
        apis.list().stream()
            .map(Api::new)
            .filter(api -> all.stream().anyMatch(monitor -> Selection.selects(monitor, api)))
            .map(api -> api.service().name())
            .filter(DnsNames::isLabel)
            .collect(Collectors.toSet()));
  }

  private static void pruneApi(APIService api) {
    api.getMetadata().getManagedFields().removeIf(entry -> !Api.managesAvailable(entry));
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
          .removeIf(condition -> !Fallout.DISCOVERY_FAILURE.equals(condition.getType()));
    }
  }

  private static void pruneSlice(EndpointSlice slice) {
    String service = serviceOf(slice).name();
    keepIdentity(slice);
    slice.getMetadata().setLabels(Map.of(Names.SERVICE_NAME_LABEL, service));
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

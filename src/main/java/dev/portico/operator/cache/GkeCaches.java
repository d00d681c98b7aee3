package dev.portico.operator.cache;

import dev.portico.api.gke.BackendConfig;
import dev.portico.api.gke.FrontendConfig;
import dev.portico.api.gke.ManagedCertificate;
import dev.portico.api.gke.ServiceNetworkEndpointGroup;
import dev.portico.kube.watch.WatchCache;
import dev.portico.kube.watch.WatchSpec;
import dev.portico.kube.watch.Watches;

/** GKE's kinds. A cluster need not have them. */
public record GkeCaches(
    WatchCache<BackendConfig> backendConfigs,
    WatchCache<FrontendConfig> frontendConfigs,
    WatchCache<ManagedCertificate> managedCertificates,
    WatchCache<ServiceNetworkEndpointGroup> endpointGroups) {

  static GkeCaches addTo(Watches watches) {
    return new GkeCaches(
        watches.add(WatchSpec.of(BackendConfig.class).ifInstalled()),
        watches.add(WatchSpec.of(FrontendConfig.class).ifInstalled()),
        watches.add(WatchSpec.of(ManagedCertificate.class).ifInstalled()),
        watches.add(WatchSpec.of(ServiceNetworkEndpointGroup.class).ifInstalled()));
  }
}

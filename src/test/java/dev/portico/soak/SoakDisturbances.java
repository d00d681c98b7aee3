package dev.portico.soak;

import static dev.portico.testing.Cluster.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.api.StoredNames;
import dev.portico.testing.Cluster;
import dev.portico.testing.TenantLoad;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/** Work that must cost other routes nothing. Each write is repeated through outages of the API. */
final class SoakDisturbances {
  private static final int RELOADS = 7;
  private static final Map<TenantLoad, Integer> LOADS =
      new EnumMap<>(
          Map.of(
              TenantLoad.PATHS_ON_ONE_HOST, 30,
              TenantLoad.ENDPOINTS, 1_000,
              TenantLoad.CERTIFICATES, 10,
              TenantLoad.INGRESSES_AT_THE_LIMITS, 1));

  private final Cluster cluster;
  private final Timeline timeline;
  private final List<HasMetadata> loads = new ArrayList<>();

  SoakDisturbances(Cluster cluster, Timeline timeline) {
    this.cluster = cluster;
    this.timeline = timeline;
    LOADS.forEach(
        (load, size) ->
            loads.addAll(
                load.objects(cluster.namespace("noisy-" + load.ordinal()), "portico", size)));
  }

  /** Trusts one proxy after another that does not exist, and at last none again. */
  void reloadRepeatedly() {
    for (int left = RELOADS - 1; left >= 0; left--) {
      String proxies = left == 0 ? "null" : "[\"198.51.100." + left + "\"]";
      String patch = "{\"spec\": {\"haproxy\": {\"trustedProxies\": " + proxies + "}}}";
      eventually(
          () ->
              cluster
                  .kubectl(
                      "",
                      "patch",
                      "loadbalancerclass",
                      StoredNames.DEFAULT_CLASS,
                      "--type=merge",
                      "-p",
                      patch)
                  .orThrow());
      timeline.sleepUntil(timeline.now().plusSeconds(2));
    }
  }

  void createLoads() {
    loads.forEach(object -> eventually(() -> cluster.apply(object)));
    loads.stream()
        .filter(Ingress.class::isInstance)
        .forEach(
            ingress ->
                eventually(() -> assertThat(cluster.addresses((Ingress) ingress)).isNotEmpty()));
  }

  void deleteLoads() {
    loads.forEach(object -> eventually(() -> cluster.delete(object)));
    loads.forEach(object -> eventually(() -> assertThat(cluster.reread(object)).isNull()));
  }
}

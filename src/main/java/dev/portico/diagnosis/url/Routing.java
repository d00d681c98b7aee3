package dev.portico.diagnosis.url;

import dev.portico.api.Names;
import dev.portico.api.ObjectKey;
import dev.portico.api.RouteTable;
import dev.portico.api.gke.BackendConfig;
import dev.portico.diagnosis.CannotTell;
import dev.portico.diagnosis.Seen;
import dev.portico.diagnosis.Viewpoint;
import dev.portico.offline.ObjectStore;
import dev.portico.offline.OfflineOperator;
import dev.portico.offline.ProviderKind;
import dev.portico.offline.StandInClasses;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import io.fabric8.kubernetes.api.model.networking.v1.IngressStatus;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The Ingresses and tables that the user can see.
 *
 * @param limitedTo the one namespace that could be read, if not all could
 * @param inferred whether the tables may not be read, and were worked out from the Ingresses
 */
record Routing(
    List<Ingress> ingresses,
    List<RouteTable> tables,
    Optional<String> limitedTo,
    boolean inferred) {

  static Routing read(Viewpoint view) {
    Viewpoint.Reach<Ingress> ingresses = view.widest(Ingress.class);
    Viewpoint.Reach<RouteTable> tables = view.widest(RouteTable.class);
    if (!tables.seen().isDenied()) {
      Optional<String> limit = tables.limitedTo();
      return new Routing(
          ingresses.seen().items().stream()
              .filter(each -> limit.map(each.getMetadata().getNamespace()::equals).orElse(true))
              .toList(),
          tables.seen().items(),
          limit,
          false);
    }
    if (ingresses.seen().isDenied()) {
      throw new CannotTell(
          ingresses.seen().denial().orElseThrow() + " Name your namespace with -n.");
    }
    return infer(view);
  }

  Optional<Ingress> ingress(ObjectKey key) {
    return ingresses.stream().filter(each -> ObjectKey.of(each).equals(key)).findFirst();
  }

  /** Those in the status of the Ingress. */
  Stream<String> addresses(ObjectKey key) {
    return ingress(key).map(Ingress::getStatus).map(IngressStatus::getLoadBalancer).stream()
        .flatMap(status -> status.getIngress().stream())
        .flatMap(
            entry ->
                Stream.ofNullable(entry.getIp() == null ? entry.getHostname() : entry.getIp()));
  }

  /** The tables that are on a load balancer. */
  List<RouteTable> placed() {
    return tables.stream().filter(table -> !table.loadBalancers().isEmpty()).toList();
  }

  /** Only those that the operator has taken on, as if on HAProxy with the default settings. */
  private static Routing infer(Viewpoint view) {
    Seen<Service> services = view.lookup().list(Service.class, view.namespace());
    services
        .denial()
        .ifPresent(
            sentence -> {
              throw new CannotTell(sentence + " That, or routetables, is the least that it takes.");
            });
    List<Ingress> ingresses = view.lookup().list(Ingress.class, view.namespace()).items();
    ObjectStore store = new ObjectStore();
    ingresses.stream()
        .filter(each -> each.hasFinalizer(Names.FINALIZER))
        .forEach(each -> store.store(each.edit().build()));
    services.items().forEach(store::store);
    Seen<BackendConfig> configs = view.lookup().list(BackendConfig.class, view.namespace());
    configs.items().forEach(store::store);
    if (configs.isDenied()) {
      // Or each one that is named would count as missing.
      services.items().forEach(each -> each.getMetadata().setAnnotations(Map.of()));
    }
    StandInClasses.assign(store, ProviderKind.HAPROXY);
    new OfflineOperator(store).settle(view.now());
    return new Routing(ingresses, store.all(RouteTable.class), Optional.of(view.namespace()), true);
  }
}

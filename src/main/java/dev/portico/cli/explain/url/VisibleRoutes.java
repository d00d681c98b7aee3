package dev.portico.cli.explain.url;

import dev.portico.api.RouteTable;
import dev.portico.api.StoredNames;
import dev.portico.api.gke.BackendConfig;
import dev.portico.cli.diagnosis.DiagnosisContext;
import dev.portico.cli.diagnosis.DiagnosisException;
import dev.portico.cli.diagnosis.ObjectStore;
import dev.portico.cli.diagnosis.ProviderKind;
import dev.portico.cli.diagnosis.ReadResult;
import dev.portico.cli.plan.OfflineOperator;
import dev.portico.cli.plan.SimulatedClasses;
import dev.portico.cli.plan.StandIns;
import dev.portico.operator.ingress.annotations.OwnAnnotations;
import dev.portico.operator.ingress.nginx.AnnotationReferences;
import dev.portico.problem.ObjectField;
import dev.portico.problem.ObjectKey;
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
record VisibleRoutes(
    List<Ingress> ingresses,
    List<RouteTable> tables,
    Optional<String> limitedTo,
    boolean inferred) {

  static VisibleRoutes read(DiagnosisContext context) {
    DiagnosisContext.ScopedList<Ingress> ingresses = context.listWidest(Ingress.class);
    DiagnosisContext.ScopedList<RouteTable> tables = context.listWidest(RouteTable.class);
    if (!tables.result().isDenied()) {
      Optional<String> limit = tables.limitedTo();
      return new VisibleRoutes(
          ingresses.result().items().stream()
              .filter(each -> limit.map(each.getMetadata().getNamespace()::equals).orElse(true))
              .toList(),
          tables.result().items(),
          limit,
          false);
    }
    if (ingresses.result().isDenied()) {
      throw new DiagnosisException(
          ingresses.result().denial().orElseThrow() + " Name your namespace with -n.");
    }
    return infer(context);
  }

  Optional<Ingress> ingress(ObjectKey key) {
    return ingresses.stream().filter(each -> ObjectKey.of(each).equals(key)).findFirst();
  }

  /** The addresses in the Ingress's status. */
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

  /** Computes the tables of the adopted Ingresses, assuming HAProxy with default settings. */
  private static VisibleRoutes infer(DiagnosisContext context) {
    ReadResult<Service> services = context.lookup().list(Service.class, context.namespace());
    if (services.isDenied()) {
      throw new DiagnosisException(
          services.denial().orElseThrow() + " That, or routetables, is the least that it takes.");
    }
    List<Ingress> ingresses = context.lookup().list(Ingress.class, context.namespace()).items();
    ObjectStore store = new ObjectStore();
    ingresses.stream()
        .filter(each -> each.hasFinalizer(StoredNames.FINALIZER))
        .forEach(each -> store.store(each.edit().build()));
    // No Secret is read here, so one that is named would count as missing and close the routes.
    for (Ingress ingress : store.all(Ingress.class)) {
      ingress.getMetadata().getAnnotations().remove(OwnAnnotations.CA_SECRET);
      ingress.getMetadata().getAnnotations().remove(OwnAnnotations.SERVER_NAME);
      Stream.concat(
              AnnotationReferences.secrets(ingress).map(key -> new ObjectField("Secret", key, "")),
              AnnotationReferences.configMaps(ingress)
                  .map(key -> new ObjectField("ConfigMap", key, "")))
          .forEach(unread -> store.store(StandIns.of(unread, List.of())));
    }
    services.items().forEach(store::store);
    ReadResult<BackendConfig> configs =
        context.lookup().list(BackendConfig.class, context.namespace());
    configs.items().forEach(store::store);
    if (configs.isDenied()) {
      // Otherwise, each BackendConfig that a Service names would count as missing.
      services.items().forEach(each -> each.getMetadata().setAnnotations(Map.of()));
    }
    SimulatedClasses.assign(store, ProviderKind.HAPROXY);
    new OfflineOperator(store).settle(context.now());
    return new VisibleRoutes(
        ingresses, store.all(RouteTable.class), Optional.of(context.namespace()), true);
  }
}

package dev.portico.testing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.api.AddressPool;
import dev.portico.api.StatusCondition;
import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.api.model.LoadBalancerIngress;
import io.fabric8.kubernetes.api.model.Service;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * AddressPools, and the Services that use them. Each spec is YAML in flow style, without braces.
 */
public final class PoolManifests {
  public static final String OF_POOL_CLASS =
      "type: LoadBalancer, loadBalancerClass: portico.dev/pool";

  private PoolManifests() {}

  public static AddressPool pool(String name, String spec) {
    return Manifests.parse(AddressPool.class, "metadata: {name: %s}\nspec: {%s}", name, spec);
  }

  /** The key is namespace/name. Its port is 80, unless the spec has ports. */
  public static Service service(String key, String spec, String annotations) {
    ObjectKey parsed = ObjectKey.parse(key);
    return Manifests.parse(
        Service.class,
        "metadata: {namespace: %s, name: %s, annotations: {%s}}\nspec: {%s%s}",
        parsed.namespace(),
        parsed.name(),
        annotations,
        spec.contains("ports:") ? "" : "ports: [{port: 80}], ",
        spec);
  }

  public static Service service(String key, String spec) {
    return service(key, spec, "");
  }

  public static Service balanced(String key) {
    return service(key, OF_POOL_CLASS);
  }

  public static List<String> addresses(Service service) {
    return Stream.ofNullable(service.getStatus())
        .flatMap(status -> Stream.ofNullable(status.getLoadBalancer()))
        .flatMap(balancer -> balancer.getIngress().stream())
        .map(LoadBalancerIngress::getIp)
        .toList();
  }

  /** Of Portico's condition on the Service; empty without one. */
  public static String reason(Service service) {
    return Stream.ofNullable(service.getStatus())
        .flatMap(status -> status.getConditions().stream())
        .filter(condition -> condition.getType().equals("portico.dev/AddressAssigned"))
        .map(condition -> condition.getReason())
        .collect(Collectors.joining());
  }

  /** Each as "reason: message". */
  public static List<String> events(Cluster cluster, Service service) {
    return cluster.events(service).stream()
        .map(event -> event.getReason() + ": " + event.getMessage())
        .toList();
  }

  public static void awaitEvent(Cluster cluster, Service service, String... texts) {
    Cluster.eventually(
        () ->
            assertThat(events(cluster, service))
                .anySatisfy(event -> assertThat(event).contains(texts)));
  }

  public static StatusCondition awaitReason(Cluster cluster, AddressPool pool, String reason) {
    return cluster.awaitCondition(
        () -> cluster.reread(pool), found -> found.statusOrEmpty().conditions(), "Ready", reason);
  }
}

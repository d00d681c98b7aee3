package dev.portico.soak;

import dev.portico.api.AddressPool;
import dev.portico.api.LoadBalancer;
import dev.portico.api.RouteTable;
import dev.portico.api.StoredNames;
import dev.portico.problem.ObjectKey;
import dev.portico.testing.Cluster;
import dev.portico.testing.HttpCall;
import dev.portico.testing.PoolManifests;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.apps.Deployment;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import io.fabric8.kubernetes.api.model.networking.v1.IngressLoadBalancerIngress;
import io.fabric8.kubernetes.api.model.policy.v1.PodDisruptionBudget;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Reads what the cluster holds and answers, and leaves out what belongs to other tests. */
final class SoakObserver {
  private static final Pattern SERVICE_RULE =
      Pattern.compile("--comment \"(?:soak/|[^/\"]+/(?=haproxy-soak-))([a-z0-9-]+)");
  private static final Pattern GUARD_RULE = Pattern.compile("-A PORTICO-HELD\\S* -d ([0-9.]+)/32");
  private static final Pattern HELD_ADDRESS = Pattern.compile("inet ([0-9.]+)/32");

  private final Cluster cluster;
  private final SoakCluster sandbox;

  SoakObserver(Cluster cluster, SoakCluster sandbox) {
    this.cluster = cluster;
    this.sandbox = sandbox;
  }

  static Set<String> announced(String node) {
    return poolAddresses(HELD_ADDRESS, SoakCluster.onNode(node, "ip -4 address show"));
  }

  SoakInventory inventory() {
    Set<String> resources = new TreeSet<>();
    Stream.of(
            Ingress.class,
            RouteTable.class,
            LoadBalancer.class,
            AddressPool.class,
            Deployment.class,
            PodDisruptionBudget.class)
        .forEach(kind -> soakObjects(kind).forEach(object -> resources.add(describe(object))));
    soakObjects(Ingress.class)
        .filter(ingress -> !addressesOf(ingress).isEmpty())
        .forEach(
            ingress -> resources.add(SoakInventory.published(ingress.getMetadata().getName())));
    soakObjects(AddressPool.class)
        .flatMap(pool -> pool.statusOrEmpty().reservations().stream())
        .forEach(reservation -> resources.add(reservation.toString()));
    cluster.client().secrets().inNamespace(Cluster.SYSTEM).list().getItems().stream()
        .map(
            copy ->
                copy.getMetadata().getAnnotations().getOrDefault(StoredNames.SOURCE_ANNOTATION, ""))
        .map(ObjectKey::parse)
        .filter(source -> source.namespace().equals(SoakObjects.SOAK))
        .forEach(source -> resources.add(SoakInventory.copy(source.name())));

    Map<String, String> addresses = new TreeMap<>();
    for (Service service : soakObjects(Service.class).toList()) {
      if (service.getMetadata().getNamespace().equals(Cluster.SYSTEM)) {
        resources.add(describe(service));
      }
      if (!PoolManifests.addresses(service).isEmpty()) {
        addresses.put(
            service.getMetadata().getName(), String.join(",", PoolManifests.addresses(service)));
      }
    }
    return new SoakInventory(
        resources, addresses, sandbox.nodes().stream().map(SoakObserver::onNode).toList());
  }

  /** The answer of each node or address that the request is for. */
  Map<String, String> answers(SoakRequest request) {
    ObjectKey key = new ObjectKey(SoakObjects.SOAK, request.name());
    int port = request.tls() ? 443 : 80;
    return switch (request.target()) {
      case EACH_SHARED_PROXY ->
          at(sandbox.nodes(), node -> send(sandbox.toProxyPod(node, request.tls()), request));
      case DEDICATED_ADDRESS ->
          at(
              addressesOf(cluster.get(Ingress.class, key.sibling(SoakObjects.DEDICATED_INGRESS))),
              address -> send(HttpCall.to(address, port), request));
      case POOL_ADDRESS ->
          at(
              PoolManifests.addresses(cluster.get(Service.class, key)),
              address -> send(HttpCall.to(address, port), request));
      case CLUSTER_IP_ON_EACH_NODE -> {
        String clusterIp = cluster.get(Service.class, key).getSpec().getClusterIP();
        String curl = "curl -sSm 2 http://" + clusterIp + " || true";
        yield at(sandbox.nodes(), node -> ExpectedAnswers.podIn(SoakCluster.onNode(node, curl)));
      }
    };
  }

  private static Map<String, String> at(List<String> destinations, UnaryOperator<String> send) {
    return new TreeMap<>(
        destinations.stream().collect(Collectors.toMap(destination -> destination, send)));
  }

  private static String send(HttpCall call, SoakRequest request) {
    call.host(request.name()).path(request.path());
    try {
      return ExpectedAnswers.describe((request.tls() ? call.tls(request.name()) : call).send());
    } catch (UncheckedIOException e) {
      return e.getCause().toString();
    }
  }

  private static SoakInventory.OnNode onNode(String node) {
    String state = SoakCluster.onNode(node, "iptables-save; ip -4 address show");
    return new SoakInventory.OnNode(
        node,
        matches(SERVICE_RULE, state),
        poolAddresses(HELD_ADDRESS, state),
        poolAddresses(GUARD_RULE, state));
  }

  private static Set<String> poolAddresses(Pattern pattern, String text) {
    Set<String> addresses = matches(pattern, text);
    addresses.removeIf(
        address ->
            SoakObjects.POOLS.stream()
                .noneMatch(pool -> SoakObjects.blockOf(pool).contains(address)));
    return addresses;
  }

  private static Set<String> matches(Pattern pattern, String text) {
    return pattern
        .matcher(text)
        .results()
        .map(match -> match.group(1))
        .collect(Collectors.toCollection(TreeSet::new));
  }

  private <T extends HasMetadata> Stream<T> soakObjects(Class<T> kind) {
    return cluster.client().resources(kind).inAnyNamespace().list().getItems().stream()
        .filter(object -> ObjectKey.of(object).toString().contains(SoakObjects.SOAK));
  }

  private static String describe(HasMetadata object) {
    String held = object.isMarkedForDeletion() ? ", held by " + object.getFinalizers() : "";
    return object.getKind() + " " + object.getMetadata().getName() + held;
  }

  private static List<String> addressesOf(Ingress ingress) {
    return Stream.ofNullable(ingress.getStatus().getLoadBalancer())
        .flatMap(status -> status.getIngress().stream())
        .map(IngressLoadBalancerIngress::getIp)
        .toList();
  }
}

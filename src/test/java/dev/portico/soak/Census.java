package dev.portico.soak;

import dev.portico.api.AddressPool;
import dev.portico.api.LoadBalancer;
import dev.portico.api.Names;
import dev.portico.api.ObjectKey;
import dev.portico.api.RouteTable;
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
final class Census {
  private static final Pattern SERVICE_RULE =
      Pattern.compile("--comment \"(?:soak/|[^/\"]+/(?=haproxy-soak-))([a-z0-9-]+)");
  private static final Pattern GUARD_RULE = Pattern.compile("-A PORTICO-HELD\\S* -d ([0-9.]+)/32");
  private static final Pattern HELD_ADDRESS = Pattern.compile("inet ([0-9.]+)/32");

  private final Cluster cluster;
  private final Stage stage;

  Census(Cluster cluster, Stage stage) {
    this.cluster = cluster;
    this.stage = stage;
  }

  static Set<String> announced(String node) {
    return pooled(HELD_ADDRESS, Stage.onNode(node, "ip -4 address show"));
  }

  Inventory inventory() {
    Set<String> things = new TreeSet<>();
    Stream.of(
            Ingress.class,
            RouteTable.class,
            LoadBalancer.class,
            AddressPool.class,
            Deployment.class,
            PodDisruptionBudget.class)
        .forEach(kind -> ours(kind).forEach(object -> things.add(title(object))));
    ours(Ingress.class)
        .filter(ingress -> !addressesOf(ingress).isEmpty())
        .forEach(ingress -> things.add(Inventory.published(ingress.getMetadata().getName())));
    ours(AddressPool.class)
        .flatMap(pool -> pool.statusOrEmpty().reservations().stream())
        .forEach(reservation -> things.add(reservation.toString()));
    cluster.client().secrets().inNamespace(Cluster.SYSTEM).list().getItems().stream()
        .map(copy -> copy.getMetadata().getAnnotations().getOrDefault(Names.SOURCE_ANNOTATION, ""))
        .map(ObjectKey::parse)
        .filter(source -> source.namespace().equals(Cast.SOAK))
        .forEach(source -> things.add(Inventory.copy(source.name())));

    Map<String, String> addresses = new TreeMap<>();
    for (Service service : ours(Service.class).toList()) {
      if (service.getMetadata().getNamespace().equals(Cluster.SYSTEM)) {
        things.add(title(service));
      }
      if (!PoolManifests.addresses(service).isEmpty()) {
        addresses.put(
            service.getMetadata().getName(), String.join(",", PoolManifests.addresses(service)));
      }
    }
    return new Inventory(things, addresses, stage.nodes().stream().map(Census::onNode).toList());
  }

  /** The answer at each place. */
  Map<String, String> ask(Question question) {
    ObjectKey key = new ObjectKey(Cast.SOAK, question.name());
    int port = question.tls() ? 443 : 80;
    return switch (question.door()) {
      case EACH_SHARED_PROXY ->
          at(stage.nodes(), node -> send(stage.toProxyPod(node, question.tls()), question));
      case LONERS_ADDRESS ->
          at(
              addressesOf(cluster.get(Ingress.class, key.sibling(Cast.LONER))),
              address -> send(HttpCall.to(address, port), question));
      case POOL_ADDRESS ->
          at(
              PoolManifests.addresses(cluster.get(Service.class, key)),
              address -> send(HttpCall.to(address, port), question));
      case CLUSTER_IP_ON_EACH_NODE -> {
        String clusterIp = cluster.get(Service.class, key).getSpec().getClusterIP();
        String curl = "curl -sSm 2 http://" + clusterIp + " || true";
        yield at(stage.nodes(), node -> Answers.podIn(Stage.onNode(node, curl)));
      }
    };
  }

  private static Map<String, String> at(List<String> places, UnaryOperator<String> ask) {
    return new TreeMap<>(places.stream().collect(Collectors.toMap(place -> place, ask)));
  }

  private static String send(HttpCall call, Question question) {
    call.host(question.name()).path(question.path());
    try {
      return Answers.describe((question.tls() ? call.tls(question.name()) : call).send());
    } catch (UncheckedIOException e) {
      return e.getCause().toString();
    }
  }

  private static Inventory.OnNode onNode(String node) {
    String state = Stage.onNode(node, "iptables-save; ip -4 address show");
    return new Inventory.OnNode(
        node, matches(SERVICE_RULE, state), pooled(HELD_ADDRESS, state), pooled(GUARD_RULE, state));
  }

  private static Set<String> pooled(Pattern pattern, String text) {
    Set<String> addresses = matches(pattern, text);
    addresses.removeIf(
        address -> Cast.POOLS.stream().noneMatch(pool -> Cast.blockOf(pool).contains(address)));
    return addresses;
  }

  private static Set<String> matches(Pattern pattern, String text) {
    return pattern
        .matcher(text)
        .results()
        .map(match -> match.group(1))
        .collect(Collectors.toCollection(TreeSet::new));
  }

  private <T extends HasMetadata> Stream<T> ours(Class<T> kind) {
    return cluster.client().resources(kind).inAnyNamespace().list().getItems().stream()
        .filter(object -> ObjectKey.of(object).toString().contains(Cast.SOAK));
  }

  private static String title(HasMetadata object) {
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

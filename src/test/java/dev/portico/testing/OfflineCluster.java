package dev.portico.testing;

import dev.portico.api.LoadBalancer;
import dev.portico.api.RouteTable;
import dev.portico.cli.diagnosis.LoadBalancerView;
import dev.portico.cli.diagnosis.ObjectStore;
import dev.portico.cli.diagnosis.StoreLookup;
import dev.portico.cli.plan.OfflineOperator;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Problem;
import dev.portico.routing.HttpRequest;
import dev.portico.routing.Route;
import dev.portico.routing.RouteTarget;
import dev.portico.routing.Router;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;

/** Runs the pure functions as the operator does, on objects in memory. Earlier ones are older. */
public final class OfflineCluster extends ObjectStore {
  private static final String CLASS = "portico";

  public final OfflineOperator operator = new OfflineOperator(this);

  private Instant now = Instant.now();

  /** With a default IngressClass named portico, whose LoadBalancerClass has that name too. */
  public OfflineCluster() {
    put(Manifests.asDefault(Manifests.ingressClass(CLASS, CLASS)));
    withClass("");
  }

  public OfflineCluster withClass(String spec) {
    return put(Manifests.loadBalancerClass(CLASS, "haproxy: {}, " + spec));
  }

  public OfflineCluster put(TestIngress ingress) {
    return put(ingress.build());
  }

  public OfflineCluster put(HasMetadata object) {
    now = now.plusSeconds(1);
    object
        .getMetadata()
        .setCreationTimestamp(
            find(object.getClass(), ObjectKey.of(object))
                .map(before -> before.getMetadata().getCreationTimestamp())
                .orElse(now.toString()));
    store(object);
    return settle();
  }

  public OfflineCluster services(String namespace, String... names) {
    Arrays.stream(names).forEach(name -> put(Manifests.service(namespace, name)));
    return this;
  }

  public OfflineCluster remove(Class<? extends HasMetadata> type, String key) {
    drop(type, ObjectKey.parse(key));
    return settle();
  }

  public RouteTable table(String key) {
    return find(RouteTable.class, ObjectKey.parse(key)).orElse(null);
  }

  public List<Problem> problems(String key) {
    return operator.problems(ObjectKey.parse(key));
  }

  public List<String> reasons(String key) {
    return problems(key).stream().map(Problem::reason).toList();
  }

  public Set<ObjectKey> ingresses() {
    return all(RouteTable.class).stream()
        .map(ObjectKey::of)
        .collect(Collectors.toCollection(TreeSet::new));
  }

  /** Of the first Ingress's load balancer. */
  public Router router() {
    return frontend().router();
  }

  /** The Service and port name that answer, as "namespace/name:port", or else "404" or "503". */
  public String answer(String host, String path) {
    LoadBalancerView frontend = frontend();
    return frontend
        .router()
        .route(HttpRequest.get(host, path))
        .map(Route::mainTarget)
        .or(() -> frontend.spec().flatMap(RouteTarget::defaultOf))
        .map(OfflineCluster::describe)
        .orElse("404");
  }

  private LoadBalancerView frontend() {
    String name =
        ingresses().stream()
            .flatMap(key -> table(key.toString()).loadBalancers().stream())
            .findFirst()
            .orElse(CLASS);
    return LoadBalancerView.of(
        name, new StoreLookup(this).get(LoadBalancer.class, name), all(RouteTable.class));
  }

  private static String describe(RouteTarget target) {
    if (target instanceof RouteTarget.External external) {
      return external.dnsName() + ":" + external.port();
    }
    return target instanceof RouteTarget.Endpoints endpoints
        ? endpoints.service() + ":" + endpoints.portName()
        : "503";
  }

  private OfflineCluster settle() {
    operator.settle(now);
    return this;
  }
}

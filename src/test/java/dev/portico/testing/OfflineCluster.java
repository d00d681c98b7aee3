package dev.portico.testing;

import dev.portico.api.LoadBalancerClass;
import dev.portico.api.LoadBalancerClassSpec;
import dev.portico.api.ObjectKey;
import dev.portico.api.Problem;
import dev.portico.api.RouteTable;
import dev.portico.api.RouteTableSpec;
import dev.portico.api.gke.BackendConfig;
import dev.portico.api.gke.FrontendConfig;
import dev.portico.api.gke.ManagedCertificate;
import dev.portico.api.gke.ServiceNetworkEndpointGroup;
import dev.portico.balancer.plan.ClassPlan;
import dev.portico.ingress.translate.Adoption;
import dev.portico.ingress.translate.ClassSelection;
import dev.portico.ingress.translate.IngressPlan;
import dev.portico.ingress.translate.Progress;
import dev.portico.routing.ClusterView;
import dev.portico.routing.Member;
import dev.portico.routing.Route;
import dev.portico.routing.Router;
import dev.portico.routing.Slot;
import dev.portico.routing.Target;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.SecretBuilder;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import io.fabric8.kubernetes.api.model.networking.v1.IngressClass;
import java.time.Instant;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/** Runs the pure functions as the operator does, on objects in memory. Earlier ones are older. */
public final class OfflineCluster implements ClusterView {
  private static final String CLASS = "portico";

  private final Map<List<Object>, HasMetadata> objects = new LinkedHashMap<>();
  private final Map<ObjectKey, Secret> copies = new HashMap<>();
  private final Map<ObjectKey, RouteTable> tables = new TreeMap<>();
  private final Map<ObjectKey, List<Problem>> problems = new TreeMap<>();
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
    List<Object> id = List.of(object.getClass(), ObjectKey.of(object));
    object
        .getMetadata()
        .setCreationTimestamp(
            objects.containsKey(id)
                ? objects.get(id).getMetadata().getCreationTimestamp()
                : now.toString());
    objects.put(id, object);
    return settle();
  }

  public OfflineCluster services(String namespace, String... names) {
    Arrays.stream(names).forEach(name -> put(Manifests.service(namespace, name)));
    return this;
  }

  public OfflineCluster remove(Class<? extends HasMetadata> type, String key) {
    objects.remove(List.of(type, ObjectKey.parse(key)));
    tables.keySet().removeIf(table -> find(Ingress.class, table).isEmpty());
    problems.keySet().retainAll(tables.keySet());
    return settle();
  }

  public RouteTable table(String key) {
    return tables.get(ObjectKey.parse(key));
  }

  public List<Problem> problems(String key) {
    return problems.get(ObjectKey.parse(key));
  }

  public List<String> reasons(String key) {
    return problems(key).stream().map(Problem::reason).toList();
  }

  public Set<ObjectKey> ingresses() {
    return tables.keySet();
  }

  /** Of the first Ingress's load balancer. */
  public Router router() {
    LoadBalancerClassSpec rules = loadBalancerClass(CLASS).orElseThrow().getSpec();
    String name =
        tables.values().stream()
            .flatMap(table -> table.loadBalancers().stream())
            .findFirst()
            .orElse(CLASS);
    return Router.merge(
        tables.values().stream()
            .map(table -> Member.of(table, name, rules.allowExternalName()))
            .toList(),
        rules.shareHosts());
  }

  /** The Service and port name that answer, as "namespace/name:port", or else "404" or "503". */
  public String answer(String host, String path) {
    ClassPlan plan =
        ClassPlan.of(
            loadBalancerClass(CLASS).orElseThrow(),
            List.of(RouteTableSpec.Placement.shared(CLASS)),
            this,
            now);
    return router()
        .route(host, path)
        .map(Route::target)
        .or(() -> Target.defaultOf(plan.loadBalancers().get(0).getSpec()))
        .map(OfflineCluster::describe)
        .orElse("404");
  }

  @Override
  public List<IngressClass> ingressClasses() {
    return all(IngressClass.class);
  }

  @Override
  public Optional<LoadBalancerClass> loadBalancerClass(String name) {
    return find(LoadBalancerClass.class, ObjectKey.clusterScoped(name));
  }

  @Override
  public Optional<Service> service(ObjectKey key) {
    return find(Service.class, key);
  }

  @Override
  public Optional<Secret> secret(ObjectKey key) {
    return find(Secret.class, key);
  }

  @Override
  public Optional<Secret> keyPairCopy(ObjectKey secret) {
    return Optional.ofNullable(copies.get(secret));
  }

  @Override
  public List<Pod> pods(String namespace) {
    return all(Pod.class).stream()
        .filter(pod -> namespace.equals(pod.getMetadata().getNamespace()))
        .toList();
  }

  @Override
  public Optional<BackendConfig> backendConfig(ObjectKey key) {
    return find(BackendConfig.class, key);
  }

  @Override
  public Optional<FrontendConfig> frontendConfig(ObjectKey key) {
    return find(FrontendConfig.class, key);
  }

  @Override
  public Optional<ManagedCertificate> managedCertificate(ObjectKey key) {
    return find(ManagedCertificate.class, key);
  }

  @Override
  public List<ServiceNetworkEndpointGroup> endpointGroupsOf(ObjectKey service) {
    return all(ServiceNetworkEndpointGroup.class).stream()
        .filter(groups -> groups.service().equals(Optional.of(service)))
        .toList();
  }

  @Override
  public List<ServiceNetworkEndpointGroup> endpointGroupsNamed(String name) {
    return all(ServiceNetworkEndpointGroup.class).stream()
        .filter(groups -> groups.getMetadata().getName().equals(name))
        .toList();
  }

  private static String describe(Target target) {
    if (target instanceof Target.External external) {
      return external.dnsName() + ":" + external.port();
    }
    return target instanceof Target.Endpoints endpoints
        ? endpoints.service() + ":" + endpoints.portName()
        : "503";
  }

  // The second round is the one that rivals' changes trigger.
  private OfflineCluster settle() {
    all(Ingress.class).forEach(this::reconcile);
    all(Ingress.class).forEach(this::reconcile);
    return this;
  }

  private void reconcile(Ingress ingress) {
    if (!(ClassSelection.of(ingress, this) instanceof Adoption.Ours ours)) {
      return;
    }
    ObjectKey key = ObjectKey.of(ingress);
    IngressPlan plan =
        IngressPlan.serving(
            ingress,
            ours.loadBalancerClass(),
            Optional.ofNullable(tables.get(key)),
            this,
            slot ->
                tables.values().stream().filter(table -> Slot.of(table).contains(slot)).toList(),
            now);
    plan.keyPairs()
        .forEach(
            (secret, keyPair) ->
                copies.put(secret, new SecretBuilder().withData(keyPair.secretData()).build()));
    plan.table()
        .setStatus(
            new Progress(plan.table(), plan.hosts(), List.of(), Optional.empty())
                .status(plan.problems(), now));
    tables.put(key, plan.table());
    problems.put(key, plan.problems());
  }

  private <T> List<T> all(Class<T> type) {
    return objects.values().stream().filter(type::isInstance).map(type::cast).toList();
  }

  private <T> Optional<T> find(Class<T> type, ObjectKey key) {
    return Optional.ofNullable(type.cast(objects.get(List.of(type, key))));
  }
}

package dev.portico.cli.plan;

import dev.portico.api.AddressPool;
import dev.portico.api.LoadBalancer;
import dev.portico.api.NodeAgent;
import dev.portico.api.RouteTable;
import dev.portico.api.StoredNames;
import dev.portico.cli.diagnosis.ObjectStore;
import dev.portico.cli.diagnosis.ProviderKind;
import dev.portico.cli.manifest.Manifest;
import dev.portico.cli.manifest.ManifestProblem;
import dev.portico.cli.manifest.ManifestSet;
import dev.portico.cli.manifest.SourceLocation;
import dev.portico.cli.report.StoredMessages;
import dev.portico.operator.loadbalancer.haproxy.HaproxyResources;
import dev.portico.operator.workload.OperatorImage;
import dev.portico.problem.ObjectField;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Problem;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** What the operator would make of some manifests, on a cluster that holds nothing else. */
public final class OfflineRun {
  private static final OperatorImage IMAGE = new OperatorImage("stand-in");
  private static final String AFTER_THE_INPUT = "9999-12-31T00:00:00Z";

  private final ManifestSet input;
  private final Map<ObjectField, Manifest> manifests = new HashMap<>();
  private final ObjectStore cluster;
  private final OfflineOperator operator;
  private final List<Service> companions;
  private final List<HasMetadata> cloudObjects;
  private final Instant now;

  public OfflineRun(ManifestSet input, Optional<ProviderKind> provider, Instant now) {
    this.input = input;
    this.now = now;
    input.manifests().forEach(each -> manifests.put(ObjectField.of(each.object(), ""), each));
    cluster = SimulatedCluster.of(input.manifests().stream().map(Manifest::object).toList());
    provider.ifPresent(kind -> SimulatedClasses.assign(cluster, kind));
    operator = new OfflineOperator(cluster);
    operator.settle(now);
    companions = SimulatedCluster.addCompanions(cluster, operator);
    if (!companions.isEmpty()) {
      operator.settle(now);
    }
    SimulatedCloud cloud = new SimulatedCloud(cluster);
    loadBalancers().stream()
        .filter(each -> each.getSpec().gcp() != null)
        .forEach(each -> cloud.provision(each, tablesOn(each)));
    cloudObjects = cloud.objects();
  }

  /** The input, and what the operator made of it. */
  public ObjectStore cluster() {
    return cluster;
  }

  public List<LoadBalancer> loadBalancers() {
    return cluster.all(LoadBalancer.class).stream()
        .sorted(Comparator.comparing(ObjectKey::of))
        .toList();
  }

  public List<RouteTable> tablesOn(LoadBalancer loadBalancer) {
    return operator.tablesOn(loadBalancer.getMetadata().getName());
  }

  /** The Ingresses that the operator would leave alone. */
  public List<Ingress> foreignIngresses() {
    return cluster.all(Ingress.class).stream()
        .filter(ingress -> cluster.find(RouteTable.class, ObjectKey.of(ingress)).isEmpty())
        .toList();
  }

  /** The problems found while reading the manifests. */
  public List<ManifestProblem> inputProblems() {
    return input.problemsWith(operator.references());
  }

  /** The problems that the operator would report. */
  public List<ManifestProblem> operatorProblems() {
    List<ManifestProblem> located = new ArrayList<>();
    operator.classProblems().forEach(problem -> located.add(locate(problem)));
    for (Ingress ingress : cluster.all(Ingress.class)) {
      ObjectKey key = ObjectKey.of(ingress);
      Stream<Problem> inCloud =
          cluster.find(RouteTable.class, key).stream()
              .flatMap(table -> table.loadBalancers().stream())
              .flatMap(
                  name -> cluster.find(LoadBalancer.class, ObjectKey.clusterScoped(name)).stream())
              .flatMap(each -> each.statusOrEmpty().cloudOrNone().problemsOf(key).stream());
      Stream.concat(operator.problems(key).stream(), inCloud)
          .forEach(problem -> located.add(locate(problem, location(ObjectField.of(ingress, "")))));
    }
    addressProblems().forEach(problem -> located.add(locate(problem)));
    return located.stream().distinct().toList();
  }

  private List<Problem> addressProblems() {
    Stream<Service> generated =
        loadBalancers().stream()
            .filter(each -> each.getSpec().haproxy() != null)
            .flatMap(
                each -> HaproxyResources.of(each, StoredNames.DEFAULT_NAMESPACE, IMAGE).stream())
            .filter(Service.class::isInstance)
            .map(Service.class::cast)
            .filter(each -> cluster.service(ObjectKey.of(each)).isEmpty())
            .map(OfflineRun::createdLast);
    return OfflineAllocator.problems(
        cluster.all(AddressPool.class),
        Stream.concat(cluster.all(Service.class).stream(), generated).toList(),
        cluster.find(NodeAgent.class, ObjectKey.clusterScoped(NodeAgent.NAME)),
        now);
  }

  private static Service createdLast(Service service) {
    return service
        .edit()
        .editMetadata()
        .withCreationTimestamp(AFTER_THE_INPUT)
        .endMetadata()
        .build();
  }

  /** Adds the file and line of the problem's field, if that object is in the input. */
  public ManifestProblem locate(Problem problem) {
    return locate(problem, Optional.empty());
  }

  private ManifestProblem locate(Problem problem, Optional<SourceLocation> otherwise) {
    return new ManifestProblem(
        problem,
        StoredMessages.partsOf(problem).field().flatMap(this::location).or(() -> otherwise));
  }

  /** Everything that the operator would create. Secrets come without their data. */
  public List<HasMetadata> resources() {
    List<HasMetadata> generated = new ArrayList<>(cluster.all(RouteTable.class));
    for (LoadBalancer loadBalancer : loadBalancers()) {
      generated.add(loadBalancer);
      if (loadBalancer.getSpec().haproxy() != null) {
        generated.addAll(HaproxyResources.of(loadBalancer, StoredNames.DEFAULT_NAMESPACE, IMAGE));
      }
    }
    cluster.all(Secret.class).stream()
        .filter(secret -> !manifests.containsKey(ObjectField.of(secret, "")))
        .forEach(generated::add);
    generated.addAll(companions);
    generated.addAll(cloudObjects);
    return generated.stream()
        .map(
            each -> each instanceof Secret secret ? secret.edit().withData(Map.of()).build() : each)
        .toList();
  }

  /** Empty for an object that is not in the input. */
  private Optional<SourceLocation> location(ObjectField field) {
    return Optional.ofNullable(manifests.get(new ObjectField(field.kind(), field.object(), "")))
        .map(manifest -> manifest.location(field.path()));
  }
}

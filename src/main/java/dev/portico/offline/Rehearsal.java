package dev.portico.offline;

import dev.portico.api.Field;
import dev.portico.api.LoadBalancer;
import dev.portico.api.Names;
import dev.portico.api.ObjectKey;
import dev.portico.api.Problem;
import dev.portico.api.ProblemText;
import dev.portico.api.RouteTable;
import dev.portico.balancer.haproxy.HaproxyImage;
import dev.portico.balancer.haproxy.HaproxyParts;
import dev.portico.manifest.Flaw;
import dev.portico.manifest.Input;
import dev.portico.manifest.Manifest;
import dev.portico.manifest.Place;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Secret;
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
public final class Rehearsal {
  private static final HaproxyImage IMAGE = new HaproxyImage("stand-in");

  private final Input input;
  private final Map<Field, Manifest> manifests = new HashMap<>();
  private final ObjectStore cluster;
  private final OfflineOperator operator;
  private final List<HasMetadata> cloudObjects;

  public Rehearsal(Input input, Optional<ProviderKind> provider, Instant now) {
    this.input = input;
    input.manifests().forEach(each -> manifests.put(Field.of(each.object(), ""), each));
    cluster = StandInCluster.of(input.manifests().stream().map(Manifest::object).toList());
    provider.ifPresent(kind -> StandInClasses.assign(cluster, kind));
    operator = new OfflineOperator(cluster);
    operator.settle(now);
    StandInCloud cloud = new StandInCloud(cluster);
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

  /** What is wrong with the text. */
  public List<Flaw> inputFlaws() {
    return input.flaws();
  }

  /** What the operator would report. */
  public List<Flaw> operatorFlaws() {
    List<Flaw> flaws = new ArrayList<>();
    operator.classProblems().forEach(problem -> flaws.add(locate(problem)));
    for (Ingress ingress : cluster.all(Ingress.class)) {
      ObjectKey key = ObjectKey.of(ingress);
      Stream<Problem> inCloud =
          cluster.find(RouteTable.class, key).stream()
              .flatMap(table -> table.loadBalancers().stream())
              .flatMap(
                  name -> cluster.find(LoadBalancer.class, ObjectKey.clusterScoped(name)).stream())
              .flatMap(each -> each.statusOrEmpty().cloudOrNone().problemsOf(key).stream());
      Stream.concat(operator.problems(key).stream(), inCloud)
          .forEach(problem -> flaws.add(locate(problem, place(Field.of(ingress, "")))));
    }
    return flaws.stream().distinct().toList();
  }

  /** At the line of the field that its message names, if that object is in the input. */
  public Flaw locate(Problem problem) {
    return locate(problem, Optional.empty());
  }

  private Flaw locate(Problem problem, Optional<Place> otherwise) {
    return new Flaw(
        problem,
        ProblemText.of(problem.message()).field().flatMap(this::place).or(() -> otherwise));
  }

  /** Everything that the operator would create. Secrets come without their data. */
  public List<HasMetadata> resources() {
    List<HasMetadata> made = new ArrayList<>(cluster.all(RouteTable.class));
    for (LoadBalancer loadBalancer : loadBalancers()) {
      made.add(loadBalancer);
      if (loadBalancer.getSpec().haproxy() != null) {
        made.addAll(HaproxyParts.of(loadBalancer, Names.DEFAULT_NAMESPACE, IMAGE));
      }
    }
    cluster.all(Secret.class).stream()
        .filter(secret -> !manifests.containsKey(Field.of(secret, "")))
        .forEach(made::add);
    made.addAll(cloudObjects);
    return made.stream()
        .map(
            each -> each instanceof Secret secret ? secret.edit().withData(Map.of()).build() : each)
        .toList();
  }

  /** Empty for an object that is not in the input. */
  private Optional<Place> place(Field field) {
    return Optional.ofNullable(manifests.get(new Field(field.kind(), field.object(), "")))
        .map(manifest -> manifest.place(field.path()));
  }
}

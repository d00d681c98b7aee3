package dev.portico.testing.gcp;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.portico.api.LoadBalancer;
import dev.portico.api.LoadBalancerStatus;
import dev.portico.api.RouteTable;
import dev.portico.api.StoredNames;
import dev.portico.api.configconnector.ComputeObject;
import dev.portico.api.gke.BackendConfig;
import dev.portico.api.gke.ManagedCertificate;
import dev.portico.operator.ingress.gke.CompanionService;
import dev.portico.operator.loadbalancer.gcp.resources.CloudPlan;
import dev.portico.operator.loadbalancer.gcp.resources.CloudScope;
import dev.portico.operator.loadbalancer.gcp.resources.CloudSnapshot;
import dev.portico.operator.loadbalancer.gcp.resources.CloudWrite;
import dev.portico.operator.loadbalancer.gcp.resources.CloudWriteOrder;
import dev.portico.operator.loadbalancer.gcp.resources.ObservedObject;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Problem;
import dev.portico.testing.Manifests;
import dev.portico.testing.OfflineCluster;
import dev.portico.testing.TestIngress;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.Service;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;

/**
 * The plan against the stand-in, in memory. Each turn is one write of Portico's or one stage of
 * Config Connector's, picked at random. A plan is never carried past its first write, as if the
 * operator were killed after each. Shared objects are left to the integration tests.
 */
public final class OfflineCloud implements ConfigConnector.Store {
  public static final String SETTINGS =
      "project: " + FakeCloud.PROJECT + ", cluster: test, nodeTags: [node]";
  public static final String CLASS = "portico";

  /** More of spec.gcp, with which any namespace may name anything, as on GKE. */
  public static final String ANY_NAME =
      "addresses: [{name: '*', namespaces: ['*']}], certificates: [{name: '*', namespaces: ['*']}]";

  public static final String INTERNAL =
      "scheme: RegionalInternal, region: test1, subnetwork: nodes, proxyOnlyRanges:"
          + " [198.51.100.0/24]";

  public final OfflineCluster cluster = new OfflineCluster();
  public final FakeCloud cloud = new FakeCloud();
  public final CloudTraffic traffic = new CloudTraffic(cloud);
  public final ConfigConnector connector = new ConfigConnector(cloud, this);

  private final Map<String, HasMetadata> objects = new TreeMap<>();

  private final Random random;
  private Runnable invariant = () -> {};
  private final SortedSet<Instant> deadlines = new TreeSet<>();
  private int changes;

  public OfflineCloud(long seed) {
    random = new Random(seed);
    // The cluster begins with a class for HAProxy, whose load balancer would stay.
    cluster.drop(LoadBalancer.class, ObjectKey.clusterScoped(CLASS));
    withClass("", "");
  }

  /** More of spec.gcp, and more of spec, both in flow style. */
  public OfflineCloud withClass(String gcp, String rest) {
    cluster.put(
        Manifests.loadBalancerClass(CLASS, "gcp: {" + SETTINGS + ", " + gcp + "}, " + rest));
    return this;
  }

  public OfflineCloud services(String namespace, String... names) {
    Arrays.stream(names).forEach(name -> expose(Manifests.service(namespace, name)));
    return this;
  }

  /** Adds the Service, with network endpoint groups for all of its ports. */
  public OfflineCloud expose(Service service) {
    Map<String, String> annotations = service.getMetadata().getAnnotations();
    annotations.put(
        "cloud.google.com/neg",
        service.getSpec().getPorts().stream()
            .map(port -> "\"" + port.getPort() + "\": {}")
            .collect(Collectors.joining(", ", "{\"exposed_ports\": {", "}}")));
    return add(service);
  }

  /** Adds the Service as it is, and what GKE would make of it. */
  public OfflineCloud add(Service service) {
    new NegController(cloud)
        .sync(service)
        .ifPresent(
            report -> {
              service.getMetadata().getAnnotations().put(NegController.NEG_STATUS, report.status());
              report.records().forEach(cluster::store);
            });
    cluster.put(service);
    return this;
  }

  /** Gives the Service a BackendConfig with this spec, in flow style, and settles. */
  public OfflineCloud configure(String namespace, String name, String spec) {
    cluster.put(
        Manifests.parse(
            BackendConfig.class,
            "metadata: {namespace: %s, name: config}\nspec: {%s}",
            namespace,
            spec));
    Service service = Manifests.service(namespace, name);
    service
        .getMetadata()
        .getAnnotations()
        .put("cloud.google.com/backend-config", "{\"default\": \"config\"}");
    return expose(service).settle();
  }

  public OfflineCloud managedCertificate(String namespace, String name, String domains) {
    cluster.put(
        Manifests.parse(
            ManagedCertificate.class,
            "metadata: {namespace: %s, name: %s}\nspec: {domains: [%s]}",
            namespace,
            name,
            domains));
    return this;
  }

  /** Checked after every turn from now on. */
  public void always(Runnable check) {
    invariant = check;
  }

  public OfflineCloud put(TestIngress ingress) {
    cluster.put(ingress);
    return settle();
  }

  /** Runs until neither side has anything to do. Time passes only while Portico waits for it. */
  public OfflineCloud settle() {
    for (int turns = 0; turn(); turns++) {
      assertThat(turns).as("turns").isLessThan(2000);
      assertThat(cloud.mistakes()).isEmpty();
      invariant.run();
    }
    return this;
  }

  public LoadBalancerStatus status(String ingress) {
    return cluster
        .find(
            LoadBalancer.class,
            ObjectKey.clusterScoped(
                cluster.table(ingress).getSpec().attachments().get(0).loadBalancer()))
        .orElseThrow()
        .statusOrEmpty();
  }

  public String address(String ingress) {
    return status(ingress).addresses().get(0);
  }

  public String answer(String ingress, String host, String path) {
    return traffic.answer(address(ingress), 80, host, path);
  }

  /** Of the problems that the provider has for the Ingress. */
  public List<String> reasons(String ingress) {
    return status(ingress).cloudOrNone().problemsOf(ObjectKey.parse(ingress)).stream()
        .map(Problem::reason)
        .toList();
  }

  public Set<String> names() {
    return objects.keySet();
  }

  /** As when their namespace is deleted, or a backup is restored without them. */
  public void loseObjects() {
    objects.clear();
  }

  @Override
  public Optional<ComputeObject> object(String kind, ObjectKey key) {
    return Optional.ofNullable(objects.get(key.name()))
        .filter(object -> object.getKind().equals(kind))
        .map(ComputeObject.class::cast);
  }

  public List<ComputeObject> objects() {
    return objects.values().stream()
        .filter(ComputeObject.class::isInstance)
        .map(ComputeObject.class::cast)
        .toList();
  }

  @Override
  public Optional<Secret> secret(ObjectKey key) {
    return Optional.ofNullable((Secret) objects.get(key.name()));
  }

  @Override
  public void setSpec(ComputeObject object, ObjectNode spec) {
    changes++;
    object.setSpec(spec);
    object.getMetadata().setGeneration(object.getMetadata().getGeneration() + 1);
  }

  @Override
  public void setStatus(ComputeObject object, ObjectNode status) {
    changes++;
    object.setStatus(status);
  }

  @Override
  public void setFinalizers(ComputeObject object, List<String> finalizers) {
    changes++;
    object.getMetadata().setFinalizers(finalizers);
    if (finalizers.isEmpty() && object.isMarkedForDeletion()) {
      objects.remove(object.getMetadata().getName());
    }
  }

  private boolean turn() {
    List<Runnable> moves = new ArrayList<>();
    deadlines.clear();
    for (LoadBalancer loadBalancer : cluster.all(LoadBalancer.class)) {
      if (loadBalancer.getSpec().gcp() == null) {
        continue;
      }
      List<RouteTable> tables = cluster.operator.tablesOn(loadBalancer.getMetadata().getName());
      CompanionService.of(loadBalancer, tables, cluster).stream()
          .filter(companion -> cluster.service(ObjectKey.of(companion)).isEmpty())
          .forEach(
              companion ->
                  moves.add(
                      () -> {
                        changes++;
                        add(companion);
                      }));
      steps(loadBalancer, tables)
          .forEach(step -> moves.add(() -> take(step, CloudScope.of(loadBalancer))));
    }
    objects().forEach(object -> moves.add(() -> connector.advance(object)));
    Collections.shuffle(moves, random);
    int before = changes;
    for (int i = 0; i < moves.size() && changes == before; i++) {
      moves.get(i).run();
    }
    if (changes == before && !deadlines.isEmpty()) {
      cloud.advanceTo(deadlines.first());
      return true;
    }
    return changes != before;
  }

  private List<CloudWrite> steps(LoadBalancer loadBalancer, List<RouteTable> tables) {
    Map<String, ObservedObject> found =
        objects.values().stream()
            .filter(
                object ->
                    loadBalancer
                        .getMetadata()
                        .getName()
                        .equals(
                            object.getMetadata().getLabels().get(StoredNames.CLOUD_OWNER_LABEL)))
            .map(ObservedObject::of)
            .collect(Collectors.toMap(ObservedObject::name, each -> each));
    if (tables.isEmpty()) {
      return CloudWriteOrder.next(List.of(), found, name -> false);
    }
    CloudPlan plan =
        CloudPlan.of(
            new CloudSnapshot(
                loadBalancer,
                tables,
                found,
                List.of(),
                true,
                cluster,
                other -> Map.of(),
                () -> false,
                cloud.now(),
                Duration.ofSeconds(90)));
    loadBalancer.setStatus(plan.status());
    plan.recheckAt().ifPresent(deadlines::add);
    return plan.steps();
  }

  private void take(CloudWrite step, CloudScope scope) {
    changes++;
    if (step instanceof CloudWrite.Write write) {
      store(scope.object(write));
      return;
    }
    ObservedObject found =
        step instanceof CloudWrite.Abandon abandon
            ? abandon.found()
            : ((CloudWrite.Delete) step).found();
    ObjectMeta metadata = found.object().getMetadata();
    if (step instanceof CloudWrite.Delete && found.ownsCloudResource() && found.isAbandoning()) {
      metadata.getAnnotations().put(ComputeObject.DELETION_POLICY, ComputeObject.DELETE);
    } else if (metadata.getFinalizers().isEmpty()) {
      objects.remove(found.name());
    } else {
      metadata.setDeletionTimestamp(Instant.EPOCH.toString());
    }
  }

  private void store(HasMetadata object) {
    ObjectMeta metadata = object.getMetadata();
    metadata.setGeneration(1L);
    if (objects.put(metadata.getName(), object) instanceof ComputeObject before
        && object instanceof ComputeObject after) {
      metadata.setGeneration(
          before.getMetadata().getGeneration()
              + (before.getSpec().equals(after.getSpec()) ? 0 : 1));
      metadata.setFinalizers(before.getFinalizers());
      after.setStatus(before.getStatus());
    }
  }
}

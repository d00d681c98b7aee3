package dev.portico.cli.cleanup;

import static java.util.Objects.requireNonNullElse;

import dev.portico.api.AddressPool;
import dev.portico.api.AddressPoolNames;
import dev.portico.api.CloudStatus;
import dev.portico.api.HaproxyReport;
import dev.portico.api.LoadBalancer;
import dev.portico.api.NodeAgent;
import dev.portico.api.RouteTable;
import dev.portico.api.StoredNames;
import dev.portico.kube.client.ApiConnection;
import dev.portico.kube.client.ApiFailure;
import dev.portico.kube.reconcile.ApiWriter;
import dev.portico.kube.reconcile.IndependentWrites;
import dev.portico.operator.loadbalancer.gcp.CloudDeletion;
import dev.portico.operator.loadbalancer.gcp.resources.CloudKind;
import dev.portico.operator.loadbalancer.gcp.resources.CloudWriteOrder;
import dev.portico.operator.loadbalancer.gcp.resources.ObservedObject;
import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.api.model.APIService;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.apps.DaemonSet;
import io.fabric8.kubernetes.api.model.apps.Deployment;
import io.fabric8.kubernetes.api.model.coordination.v1.Lease;
import io.fabric8.kubernetes.api.model.coordination.v1.LeaseSpec;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import io.fabric8.kubernetes.api.model.policy.v1.PodDisruptionBudget;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Finds and removes what Portico made. Each step is idempotent, so a run can be repeated. */
public final class Cleanup implements AutoCloseable {
  private static final Duration POLL = Duration.ofSeconds(1);

  /** The operator renews its Lease every two seconds. */
  private static final int POLLS_FOR_RENEWAL = 8;

  /** The kinds that Portico makes in its own namespace. Workloads come first. */
  private static final List<Class<? extends HasMetadata>> OWN_KINDS =
      List.of(Deployment.class, PodDisruptionBudget.class, Service.class);

  private final ApiWriter writer;
  private final ObjectKey lease;
  private final CleanupClient requests;

  public Cleanup(ApiConnection api, ApiWriter writer, ObjectKey lease) {
    this.requests = new CleanupClient(api.client());
    this.writer = writer;
    this.lease = lease;
  }

  /**
   * Fails if the operator runs, because it would recreate everything. This watches for a renewal of
   * the Lease and ignores its timestamp, since clocks may differ.
   */
  public void requireOperatorStopped() throws InterruptedException {
    Optional<LeaseSpec> first = heldLease();
    if (first.isEmpty()) {
      return;
    }
    for (int i = 0; i < POLLS_FOR_RENEWAL; i++) {
      Thread.sleep(POLL.toMillis());
      if (heldLease().filter(now -> !now.equals(first.get())).isPresent()) {
        throw new CleanupFailure(
            "The operator is running, and would make everything again. Stop it: kubectl -n "
                + lease.namespace()
                + " scale deployment portico-operator --replicas=0");
      }
    }
  }

  public CleanupInventory inventory() {
    List<HasMetadata> otherObjects = new ArrayList<>();
    OWN_KINDS.forEach(type -> otherObjects.addAll(listManaged(type, lease.namespace())));
    otherObjects.removeIf(CleanupInventory::isCompanion);
    listManaged(Secret.class, lease.namespace()).stream()
        .filter(secret -> !isCloudObject(secret))
        .forEach(otherObjects::add);
    ObjectKey reports = lease.sibling(HaproxyReport.CONFIG_MAP);
    requests.get(ConfigMap.class, reports).ifPresent(otherObjects::add);
    listManaged(Service.class, "").stream()
        .filter(CleanupInventory::isCompanion)
        .forEach(otherObjects::add);
    otherObjects.addAll(requests.all(RouteTable.class));
    otherObjects.addAll(requests.all(LoadBalancer.class));
    return new CleanupInventory(
        cloudObjects(),
        otherObjects,
        requests.all(Ingress.class).stream()
            .filter(ingress -> ingress.hasFinalizer(StoredNames.FINALIZER))
            .toList(),
        requests.all(AddressPool.class).stream()
            .filter(pool -> pool.hasFinalizer(StoredNames.FINALIZER))
            .toList(),
        ForeignConditions.find(requests.all(Service.class), requests.all(APIService.class)),
        !requests.all(NodeAgent.class).isEmpty()
            || !listManaged(DaemonSet.class, lease.namespace()).isEmpty());
  }

  /**
   * Deletes the cloud objects in dependency order, for at least one round. Returns those that are
   * left at the timeout.
   */
  public List<ObservedObject> removeCloudObjects(boolean abandon, Duration timeout)
      throws InterruptedException {
    long deadline = System.nanoTime() + timeout.toNanos();
    List<ObservedObject> left = cloudObjects();
    while (!left.isEmpty()) {
      // A write that loses a race with Config Connector is made in the next round.
      removeRound(
          abandon ? left : deletable(left),
          abandon ? CloudDeletion::abandon : CloudDeletion::delete);
      Thread.sleep(POLL.toMillis());
      left = cloudObjects();
      if (System.nanoTime() - deadline > 0) {
        break;
      }
    }
    return left;
  }

  /** An API error ends the run only if nothing in this round could be deleted. */
  private void removeRound(
      List<ObservedObject> objects, BiConsumer<ObservedObject, ApiWriter> removal) {
    AtomicBoolean progress = new AtomicBoolean();
    try {
      IndependentWrites.forEach(
          objects,
          each -> {
            requests.succeeds(() -> removal.accept(each, writer));
            progress.set(true);
          });
    } catch (CleanupFailure e) {
      if (!progress.get() || ApiFailure.causeOf(e).isEmpty()) {
        throw e;
      }
    }
  }

  public void removeTheRest(boolean abandon) {
    CleanupInventory inventory = inventory();
    List<Runnable> steps = new ArrayList<>();
    for (HasMetadata object : inventory.toDelete(abandon)) {
      steps.add(() -> requests.change(object, writer::releaseAndDelete));
    }
    inventory.pools().forEach(pool -> steps.add(() -> requests.change(pool, writer::release)));
    for (ForeignConditions each : inventory.conditions()) {
      steps.add(
          () -> requests.succeeds(() -> writer.removeConditions(each.object(), each.types())));
      if (each.object() instanceof Service service) {
        steps.add(() -> requests.change(service, this::removeAssignmentRecord));
      }
    }
    inventory
        .ingresses()
        .forEach(ingress -> steps.add(() -> requests.change(ingress, this::releaseIngress)));
    IndependentWrites.forEach(steps, Runnable::run);
  }

  @Override
  public void close() {
    requests.close();
  }

  private void removeAssignmentRecord(Service service) {
    Map<String, String> annotations = new HashMap<>(service.getMetadata().getAnnotations());
    if (annotations.remove(AddressPoolNames.ASSIGNMENT_ANNOTATION) != null) {
      writer.replace(service, Map.of("/metadata/annotations", annotations));
    }
  }

  private static List<ObservedObject> deletable(List<ObservedObject> objects) {
    return objects.stream()
        .collect(
            Collectors.groupingBy(
                each -> each.object().getMetadata().getNamespace(),
                Collectors.toMap(ObservedObject::name, each -> each)))
        .values()
        .stream()
        .flatMap(namespace -> CloudWriteOrder.deletable(namespace).stream())
        .toList();
  }

  private void releaseIngress(Ingress ingress) {
    Map<String, @Nullable String> annotations = new HashMap<>();
    StoredNames.INGRESS_ANNOTATIONS.forEach(key -> annotations.put(key, null));
    if (CloudStatus.namePorticoResources(ingress.getMetadata().getAnnotations())) {
      CloudStatus.ANNOTATION_KEYS.forEach(key -> annotations.put(key, null));
    }
    writer.setFinalizer(writer.withdrawStatus(ingress), false, annotations);
  }

  private List<ObservedObject> cloudObjects() {
    return Arrays.stream(CloudKind.values())
        .flatMap(kind -> listManaged(kind.type(), "").stream())
        .filter(Cleanup::isCloudObject)
        .map(ObservedObject::of)
        .toList();
  }

  private static boolean isCloudObject(HasMetadata object) {
    return object.getMetadata().getLabels().containsKey(StoredNames.CLOUD_OWNER_LABEL);
  }

  private <T extends HasMetadata> List<T> listManaged(Class<T> type, String namespace) {
    return requests.list(
        type, namespace, StoredNames.MANAGED_BY_LABEL + "=" + StoredNames.MANAGED_BY);
  }

  private Optional<LeaseSpec> heldLease() {
    return requests
        .get(Lease.class, lease)
        .map(Lease::getSpec)
        .filter(spec -> !requireNonNullElse(spec.getHolderIdentity(), "").isEmpty());
  }
}

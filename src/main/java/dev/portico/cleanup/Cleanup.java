package dev.portico.cleanup;

import static java.util.Objects.requireNonNullElse;

import dev.portico.api.AddressPool;
import dev.portico.api.CloudStatus;
import dev.portico.api.HaproxyReport;
import dev.portico.api.LoadBalancer;
import dev.portico.api.Names;
import dev.portico.api.NodeAgent;
import dev.portico.api.ObjectKey;
import dev.portico.api.RouteTable;
import dev.portico.balancer.gcp.Removal;
import dev.portico.balancer.gcp.plan.CloudKind;
import dev.portico.balancer.gcp.plan.Found;
import dev.portico.balancer.gcp.plan.Ordering;
import dev.portico.kube.client.ApiConnection;
import dev.portico.kube.reconcile.ApiWriter;
import io.fabric8.kubernetes.api.model.APIService;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.apps.DaemonSet;
import io.fabric8.kubernetes.api.model.apps.Deployment;
import io.fabric8.kubernetes.api.model.coordination.v1.Lease;
import io.fabric8.kubernetes.api.model.coordination.v1.LeaseSpec;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import io.fabric8.kubernetes.api.model.policy.v1.PodDisruptionBudget;
import io.fabric8.kubernetes.client.KubernetesClient;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Finds and removes. Each step can be repeated, so a run that was cut short can be run again. */
public final class Cleanup implements AutoCloseable {
  private static final Duration POLL = Duration.ofSeconds(1);

  /** The operator renews its Lease every two seconds. */
  private static final int POLLS_FOR_RENEWAL = 8;

  /** The kinds that Portico makes in its own namespace. Workloads come first. */
  private static final List<Class<? extends HasMetadata>> OWN_KINDS =
      List.of(Deployment.class, PodDisruptionBudget.class, Service.class);

  private final KubernetesClient client;
  private final ApiWriter writer;
  private final ObjectKey lease;
  private final Requests requests;

  public Cleanup(ApiConnection api, ApiWriter writer, ObjectKey lease) {
    this.client = api.client();
    this.requests = new Requests(client);
    this.writer = writer;
    this.lease = lease;
  }

  /** A running operator would make everything again. Clocks differ, so renewals are watched for. */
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

  public Inventory inventory() {
    List<HasMetadata> plain = new ArrayList<>();
    OWN_KINDS.forEach(type -> plain.addAll(made(type, lease.namespace())));
    made(Secret.class, lease.namespace()).stream()
        .filter(secret -> !isCloudObject(secret))
        .forEach(plain::add);
    Optional.ofNullable(
            requests.ask(
                () ->
                    client
                        .configMaps()
                        .inNamespace(lease.namespace())
                        .withName(HaproxyReport.CONFIG_MAP)
                        .get()))
        .ifPresent(plain::add);
    plain.addAll(requests.all(RouteTable.class));
    plain.addAll(requests.all(LoadBalancer.class));
    return new Inventory(
        cloudObjects(),
        plain,
        requests.all(Ingress.class).stream()
            .filter(ingress -> ingress.hasFinalizer(Names.FINALIZER))
            .toList(),
        requests.all(AddressPool.class).stream()
            .filter(pool -> pool.hasFinalizer(Names.FINALIZER))
            .toList(),
        ForeignConditions.find(requests.all(Service.class), requests.all(APIService.class)),
        !requests.all(NodeAgent.class).isEmpty()
            || !made(DaemonSet.class, lease.namespace()).isEmpty());
  }

  /**
   * Deletes them in order, for at least one round. Returns those that are left when the time is up.
   */
  public List<Found> removeCloudObjects(boolean abandon, Duration timeout)
      throws InterruptedException {
    long deadline = System.nanoTime() + timeout.toNanos();
    List<Found> left = cloudObjects();
    while (!left.isEmpty()) {
      // A write that loses a race with Config Connector is made in the next round.
      for (Found each : abandon ? left : deletable(left)) {
        requests.succeeds(
            abandon ? () -> Removal.abandon(each, writer) : () -> Removal.delete(each, writer));
      }
      Thread.sleep(POLL.toMillis());
      left = cloudObjects();
      if (System.nanoTime() - deadline > 0) {
        break;
      }
    }
    return left;
  }

  public void removeTheRest() {
    Inventory inventory = inventory();
    for (HasMetadata object : inventory.plain()) {
      requests.change(object, current -> writer.delete(release(current)));
    }
    inventory.pools().forEach(pool -> requests.change(pool, this::release));
    for (ForeignConditions each : inventory.conditions()) {
      requests.succeeds(() -> writer.removeConditions(each.object(), each.types()));
    }
    inventory.held().forEach(ingress -> requests.change(ingress, this::releaseIngress));
  }

  @Override
  public void close() {
    requests.close();
  }

  private static List<Found> deletable(List<Found> objects) {
    return objects.stream()
        .collect(
            Collectors.groupingBy(
                each -> each.object().getMetadata().getNamespace(),
                Collectors.toMap(Found::name, each -> each)))
        .values()
        .stream()
        .flatMap(namespace -> Ordering.deletable(namespace).stream())
        .toList();
  }

  private void releaseIngress(Ingress ingress) {
    Map<String, @Nullable String> annotations = new HashMap<>();
    annotations.put(Names.ADOPTED_ANNOTATION, null);
    if (CloudStatus.arePorticos(ingress.getMetadata().getAnnotations())) {
      CloudStatus.ANNOTATION_KEYS.forEach(key -> annotations.put(key, null));
    }
    writer.setFinalizer(writer.withdrawStatus(ingress), false, annotations);
  }

  private HasMetadata release(HasMetadata object) {
    return object.hasFinalizer(Names.FINALIZER)
        ? writer.setFinalizer(object, false, Map.of())
        : object;
  }

  private List<Found> cloudObjects() {
    return Arrays.stream(CloudKind.values())
        .flatMap(kind -> made(kind.type(), "").stream())
        .filter(Cleanup::isCloudObject)
        .map(Found::of)
        .toList();
  }

  private static boolean isCloudObject(HasMetadata object) {
    return object.getMetadata().getLabels().containsKey(Names.CLOUD_OWNER_LABEL);
  }

  private <T extends HasMetadata> List<T> made(Class<T> type, String namespace) {
    return requests.list(type, namespace, Names.MANAGED_BY_LABEL + "=" + Names.MANAGED_BY);
  }

  private Optional<LeaseSpec> heldLease() {
    return Optional.ofNullable(
            requests.ask(
                () -> client.leases().inNamespace(lease.namespace()).withName(lease.name()).get()))
        .map(Lease::getSpec)
        .filter(spec -> !requireNonNullElse(spec.getHolderIdentity(), "").isEmpty());
  }
}

package dev.portico.cleanup;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.portico.api.CloudStatus;
import dev.portico.api.HaproxyReport;
import dev.portico.api.LoadBalancer;
import dev.portico.api.Names;
import dev.portico.api.ObjectKey;
import dev.portico.api.RouteTable;
import dev.portico.balancer.gcp.Removal;
import dev.portico.balancer.gcp.plan.CloudKind;
import dev.portico.balancer.gcp.plan.Found;
import dev.portico.balancer.gcp.plan.Ordering;
import dev.portico.kube.client.ApiConnection;
import dev.portico.kube.client.ApiFailure;
import dev.portico.kube.client.Outcome;
import dev.portico.kube.client.Threads;
import dev.portico.kube.reconcile.ApiWriter;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ListOptions;
import io.fabric8.kubernetes.api.model.ListOptionsBuilder;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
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
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds and removes. Each step can be repeated, so a run that was cut short can be run again. */
public final class Cleanup implements AutoCloseable {
  private static final Duration PATIENCE = Duration.ofSeconds(20);
  private static final Duration POLL = Duration.ofSeconds(1);
  private static final int MAX_CONFLICTS = 5;

  /** The operator renews its Lease every two seconds. */
  private static final int POLLS_FOR_RENEWAL = 8;

  /** The kinds that Portico makes in its own namespace. Workloads come first. */
  private static final List<Class<? extends HasMetadata>> OWN_KINDS =
      List.of(Deployment.class, DaemonSet.class, PodDisruptionBudget.class, Service.class);

  private final KubernetesClient client;
  private final ApiWriter writer;
  private final ObjectKey lease;
  private final ExecutorService requests =
      Executors.newSingleThreadExecutor(Threads.named("cleanup"));

  /** Why the work cannot go on, in one line. */
  public static final class Failure extends RuntimeException {
    private static final long serialVersionUID = 1L;

    Failure(String message, @Nullable Throwable cause) {
      super(message, cause);
    }
  }

  public Cleanup(ApiConnection api, ApiWriter writer, ObjectKey lease) {
    this.client = api.client();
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
        throw new Failure(
            "The operator is running, and would make everything again. Stop it: kubectl -n "
                + lease.namespace()
                + " scale deployment portico-operator --replicas=0",
            null);
      }
    }
  }

  public Inventory inventory() {
    List<HasMetadata> plain = new ArrayList<>();
    OWN_KINDS.forEach(type -> plain.addAll(made(type, lease.namespace())));
    made(Secret.class, "").stream().filter(secret -> !isCloudObject(secret)).forEach(plain::add);
    Optional.ofNullable(
            ask(
                () ->
                    client
                        .configMaps()
                        .inNamespace(lease.namespace())
                        .withName(HaproxyReport.CONFIG_MAP)
                        .get()))
        .ifPresent(plain::add);
    plain.addAll(list(RouteTable.class, "", ""));
    plain.addAll(list(LoadBalancer.class, "", ""));
    return new Inventory(
        cloudObjects(),
        plain,
        list(Ingress.class, "", "").stream()
            .filter(ingress -> ingress.hasFinalizer(Names.FINALIZER))
            .toList());
  }

  /** Deletes them in order. Returns those that are left when the time is up. */
  public List<Found> removeCloudObjects(boolean abandon, Duration timeout)
      throws InterruptedException {
    long deadline = System.nanoTime() + timeout.toNanos();
    for (List<Found> left = cloudObjects(); !left.isEmpty(); left = cloudObjects()) {
      if (System.nanoTime() - deadline > 0) {
        return left;
      }
      // A write that loses a race with Config Connector is made in the next round.
      for (Found each : abandon ? left : deletable(left)) {
        succeeds(
            abandon ? () -> Removal.abandon(each, writer) : () -> Removal.delete(each, writer));
      }
      Thread.sleep(POLL.toMillis());
    }
    return List.of();
  }

  public void removeTheRest() {
    Inventory inventory = inventory();
    inventory
        .plain()
        .forEach(
            object ->
                change(
                    object,
                    current -> {
                      HasMetadata released =
                          current.hasFinalizer(Names.FINALIZER)
                              ? release(current, List.of())
                              : current;
                      writer.delete(released);
                    }));
    List<String> annotations =
        Stream.concat(Stream.of(Names.ADOPTED_ANNOTATION), CloudStatus.ANNOTATION_KEYS.stream())
            .toList();
    inventory
        .held()
        .forEach(
            ingress ->
                change(
                    ingress,
                    current -> {
                      boolean ours =
                          CloudStatus.arePorticos(current.getMetadata().getAnnotations());
                      release(
                          withoutAddress(current),
                          ours ? annotations : List.of(Names.ADOPTED_ANNOTATION));
                    }));
  }

  @Override
  public void close() {
    requests.shutdownNow();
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

  /** Gives up the status fields that Portico set, and no other controller's. */
  private Ingress withoutAddress(Ingress ingress) {
    Ingress nothing = new Ingress();
    nothing.setMetadata(
        new ObjectMetaBuilder()
            .withNamespace(ingress.getMetadata().getNamespace())
            .withName(ingress.getMetadata().getName())
            .build());
    return writer.applyStatus(nothing);
  }

  private HasMetadata release(HasMetadata object, List<String> annotations) {
    return writer.merge(
        object,
        patch -> {
          ObjectNode metadata = patch.withObjectProperty("metadata");
          object.getFinalizers().stream()
              .filter(name -> !name.equals(Names.FINALIZER))
              .forEach(metadata.putArray("finalizers")::add);
          annotations.forEach(metadata.putObject("annotations")::putNull);
        });
  }

  private <T extends HasMetadata> void change(T object, Consumer<T> edit) {
    for (int i = 0; i < MAX_CONFLICTS; i++) {
      if (succeeds(() -> Optional.ofNullable(client.resource(object).get()).ifPresent(edit))) {
        return;
      }
    }
    throw new Failure(
        object.getKind() + " " + ObjectKey.of(object) + " keeps changing. Run this again.", null);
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
    return list(type, namespace, Names.MANAGED_BY_LABEL + "=" + Names.MANAGED_BY);
  }

  /** A kind whose CRD is absent has no objects. */
  private <T extends HasMetadata> List<T> list(Class<T> type, String namespace, String labels) {
    List<T> objects = new ArrayList<>();
    ListOptions options =
        new ListOptionsBuilder().withLabelSelector(labels.isEmpty() ? null : labels).build();
    succeeds(
        () ->
            objects.addAll(
                (namespace.isEmpty()
                        ? client.resources(type).inAnyNamespace()
                        : client.resources(type).inNamespace(namespace))
                    .list(options)
                    .getItems()));
    return objects;
  }

  private Optional<LeaseSpec> heldLease() {
    return Optional.ofNullable(
            ask(() -> client.leases().inNamespace(lease.namespace()).withName(lease.name()).get()))
        .map(Lease::getSpec)
        .filter(spec -> !requireNonNullElse(spec.getHolderIdentity(), "").isEmpty());
  }

  /** False if the object has changed or is not there. */
  private boolean succeeds(Runnable request) {
    try {
      ask(Executors.callable(request));
      return true;
    } catch (Failure e) {
      if (ApiFailure.is(Outcome.CONFLICT, e) || ApiFailure.is(Outcome.NOT_FOUND, e)) {
        return false;
      }
      throw e;
    }
  }

  /** The client would wait through an outage for ever. */
  private <T> T ask(Callable<T> request) {
    Future<T> answer = requests.submit(request);
    try {
      return answer.get(PATIENCE.toSeconds(), TimeUnit.SECONDS);
    } catch (TimeoutException e) {
      answer.cancel(true);
      throw new Failure(
          "The cluster at " + client.getMasterUrl() + " does not answer. Check KUBECONFIG.", null);
    } catch (ExecutionException e) {
      throw new Failure(
          "A request to the cluster at "
              + client.getMasterUrl()
              + " failed: "
              + ApiFailure.behind(e).map(ApiFailure::message).orElse(String.valueOf(e.getCause())),
          e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new Failure("Interrupted.", null);
    }
  }
}

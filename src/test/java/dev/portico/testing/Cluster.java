package dev.portico.testing;

import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.portico.api.LoadBalancer;
import dev.portico.api.RouteTable;
import dev.portico.api.StatusCondition;
import dev.portico.api.StoredNames;
import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.api.model.Event;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.NamespaceBuilder;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.awaitility.core.ThrowingRunnable;

/** An administrator's hands on a real API server. */
public record Cluster(KubernetesClient client, Path kubeconfig) {
  public static final String SYSTEM =
      requireNonNullElse(System.getenv("PORTICO_NAMESPACE"), StoredNames.DEFAULT_NAMESPACE);

  public static Cluster of(Path kubeconfig) {
    Config config = Config.fromKubeconfig(kubeconfig.toFile());
    return new Cluster(new KubernetesClientBuilder().withConfig(config).build(), kubeconfig);
  }

  /** The one that hack/sandbox exec provides. */
  public static Cluster sandbox() {
    assertThat(System.getenv("SANDBOX_CLIENT_IP"))
        .as("run these tests with make test-e2e")
        .isNotNull();
    return of(Path.of(System.getenv("KUBECONFIG")));
  }

  /** Generous, since the time is only used up by a test that fails. */
  public static void eventually(ThrowingRunnable assertion) {
    await()
        .pollInSameThread()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(100))
        .atMost(Duration.ofSeconds(Long.getLong("patience", 120)))
        .ignoreExceptions()
        .untilAsserted(assertion);
  }

  public static void steadily(Duration duration, ThrowingRunnable assertion) {
    await()
        .pollInSameThread()
        .pollDelay(Duration.ZERO)
        .during(duration)
        .atMost(duration.plusSeconds(5))
        .untilAsserted(assertion);
  }

  /** kubectl fails at once on a CRD that has no conditions yet. */
  public void awaitCrds() {
    eventually(() -> kubectl("", "wait", "--for=condition=Established", "crd", "--all").orThrow());
  }

  public String namespace(String name) {
    apply(new NamespaceBuilder().withNewMetadata().withName(name).endMetadata().build());
    return name;
  }

  public void apply(HasMetadata... objects) {
    for (HasMetadata object : objects) {
      client.resource(object).fieldManager("test").forceConflicts().serverSideApply();
    }
  }

  public Ingress apply(TestIngress ingress) {
    Ingress built = ingress.build();
    apply(built);
    return built;
  }

  /** As the object's controller would. The status is YAML. */
  public void setStatus(HasMetadata object, String status) {
    client
        .resource(object)
        .subresource("status")
        .patch(PatchContext.of(PatchType.JSON_MERGE), "status: " + status);
  }

  /** Does not wait. */
  public void delete(HasMetadata... objects) {
    Arrays.stream(objects).forEach(object -> client.resource(object).delete());
  }

  public void deleteAndWait(HasMetadata... objects) {
    delete(objects);
    eventually(() -> assertThat(Arrays.stream(objects).map(this::reread)).containsOnlyNulls());
  }

  /** Null if it is gone. */
  public <T extends HasMetadata> T reread(T object) {
    return client.resource(object).get();
  }

  public <T extends HasMetadata> T get(Class<T> type, ObjectKey key) {
    return client.resources(type).inNamespace(key.namespace()).withName(key.name()).get();
  }

  /** From the operator's namespace. */
  public <T extends HasMetadata> T own(Class<T> type, String name) {
    return get(type, new ObjectKey(SYSTEM, name));
  }

  public RouteTable table(Ingress ingress) {
    return get(RouteTable.class, ObjectKey.of(ingress));
  }

  public LoadBalancer loadBalancer(String name) {
    return client.resources(LoadBalancer.class).withName(name).get();
  }

  /** Waits for the reason of a table's condition, such as "Ready" for Ready being true. */
  public StatusCondition awaitCondition(Ingress ingress, String type, String reason) {
    return awaitCondition(
        () -> table(ingress), table -> table.statusOrEmpty().conditions(), type, reason);
  }

  public StatusCondition awaitCondition(String loadBalancer, String type, String reason) {
    return awaitCondition(
        () -> loadBalancer(loadBalancer),
        found -> found.statusOrEmpty().conditions(),
        type,
        reason);
  }

  public <T extends HasMetadata> StatusCondition awaitCondition(
      Supplier<T> read, Function<T, List<StatusCondition>> conditions, String type, String reason) {
    AtomicReference<StatusCondition> seen = new AtomicReference<>();
    eventually(
        () -> {
          T object = read.get();
          assertThat(object).isNotNull();
          seen.set(StatusCondition.find(conditions.apply(object), type).orElse(null));
          assertThat(seen.get())
              .as("%s", conditions.apply(object))
              .extracting(StatusCondition::reason, StatusCondition::observedGeneration)
              .containsExactly(reason, object.getMetadata().getGeneration());
        });
    return seen.get();
  }

  public void awaitReady(Ingress... ingresses) {
    Arrays.stream(ingresses).forEach(ingress -> awaitCondition(ingress, "Ready", "Ready"));
  }

  public List<String> addresses(Ingress ingress) {
    return reread(ingress).getStatus().getLoadBalancer().getIngress().stream()
        .map(entry -> requireNonNullElse(entry.getIp(), entry.getHostname()))
        .toList();
  }

  public List<Event> events(HasMetadata subject) {
    ObjectMeta metadata = subject.getMetadata();
    return events(requireNonNullElse(metadata.getNamespace(), "default"), metadata.getName());
  }

  public List<Event> events(String namespace, String subject) {
    return client
        .v1()
        .events()
        .inNamespace(namespace)
        .withField("involvedObject.name", subject)
        .list()
        .getItems();
  }

  /** What `kubectl auth can-i` says about one of Portico's accounts, such as "operator". */
  public String canI(String account, String verb, String resource, String option) {
    String as = "--as=system:serviceaccount:portico-system:portico-" + account;
    return kubectl("", "auth", "can-i", verb, resource, option, as).output().strip();
  }

  public Processes.Result kubectl(String input, String... arguments) {
    return Processes.run(
        input,
        Stream.concat(
                Stream.of("kubectl", "--kubeconfig", kubeconfig.toString()),
                Arrays.stream(arguments))
            .toList());
  }
}

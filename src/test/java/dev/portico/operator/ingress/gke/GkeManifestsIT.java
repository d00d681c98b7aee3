package dev.portico.operator.ingress.gke;

import static dev.portico.testing.Cluster.eventually;
import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.api.ServiceBackend;
import dev.portico.api.gke.BackendConfig;
import dev.portico.api.gke.FrontendConfig;
import dev.portico.problem.ObjectKey;
import dev.portico.testing.Cluster;
import dev.portico.testing.EchoBackend;
import dev.portico.testing.Manifests;
import dev.portico.testing.Processes;
import dev.portico.testing.Rig;
import dev.portico.testing.TestData;
import dev.portico.testing.TestIngress;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.ServiceAccountBuilder;
import io.fabric8.kubernetes.api.model.ServicePort;
import io.fabric8.kubernetes.api.model.discovery.v1.EndpointSlice;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import io.fabric8.kubernetes.api.model.networking.v1.IngressRule;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Manifests for GKE, on a cluster that gets the definitions in crds/gke while the operator runs.
 */
class GkeManifestsIT {
  private static final String CLASS = "gke";
  private static final Rig RIG = Rig.shared();
  private static final Cluster CLUSTER = RIG.cluster;
  private static final HasMetadata[] GKE_CLASSES = {
    Manifests.ingressClass("gce", CLASS), Manifests.ingressClass("gce-internal", CLASS)
  };

  private static Rig.HaproxyProcess haproxy;

  private final List<EchoBackend> pods = new ArrayList<>();

  @BeforeAll
  static void install() {
    CLUSTER.kubectl("", "apply", "--server-side", "--kustomize", "crds/gke").orThrow();
    CLUSTER.awaitCrds();
    RIG.addClass(CLASS, Rig.HAPROXY);
    CLUSTER.apply(GKE_CLASSES);
    eventually(() -> assertThat(CLUSTER.loadBalancer(CLASS)).isNotNull());
    haproxy = RIG.startHaproxy(CLASS);
  }

  @AfterAll
  static void uninstall() {
    haproxy.close();
    CLUSTER.delete(GKE_CLASSES);
  }

  @AfterEach
  void stopPods() {
    pods.forEach(EchoBackend::close);
  }

  /** Our own, and Google's recipes too if PORTICO_TEST_DATA has them. */
  static List<Path> manifests() throws IOException {
    List<Path> folders = new ArrayList<>(List.of(Path.of("src/test/resources/gke")));
    TestData.folder("gke-recipes").ifPresent(folders::add);
    List<Path> files = new ArrayList<>();
    for (Path folder : folders) {
      try (Stream<Path> all = Files.list(folder)) {
        all.filter(file -> file.toString().endsWith(".yaml")).sorted().forEach(files::add);
      }
    }
    return files;
  }

  @ParameterizedTest
  @MethodSource("manifests")
  void servesOnHaproxyOrFailsClosedWithTheReason(Path file) throws IOException {
    String namespace = CLUSTER.namespace(file.getFileName().toString().replace(".yaml", ""));
    String yaml =
        Files.readString(file).replace("${DOMAIN}", "example").replace("$DOMAIN", "example.com");
    CLUSTER.kubectl(yaml, "apply", "--namespace", namespace, "--filename", "-").orThrow();
    CLUSTER.client().services().inNamespace(namespace).list().getItems().forEach(this::runPodOf);
    Ingress ingress =
        CLUSTER.client().network().v1().ingresses().inNamespace(namespace).list().getItems().get(0);
    boolean iap = namespace.startsWith("iap-");

    if (iap) {
      assertThat(CLUSTER.awaitCondition(ingress, "Ready", "ProtectionNotEnforced").message())
          .contains("spec.iap", "HAProxy cannot enforce");
      CLUSTER.awaitCondition(ingress, "Programmed", "Programmed");
    } else {
      CLUSTER.awaitReady(ingress);
    }

    assertThat(ingress.getSpec().getRules()).isNotEmpty();
    for (IngressRule rule : ingress.getSpec().getRules()) {
      String host = requireNonNullElse(rule.getHost(), "any.test");
      String expected =
          iap ? "503" : rule.getHttp().getPaths().get(0).getBackend().getService().getName();
      if (yaml.contains("redirectToHttps")) {
        haproxy.awaitAnswer(host, "/", "301");
        eventually(() -> assertThat(haproxy.https(host, "/").send().outcome()).isEqualTo(expected));
      } else {
        haproxy.awaitAnswer(host, "/", expected);
      }
    }
    // The manifests share hosts.
    CLUSTER.deleteAndWait(ingress);
  }

  @Test
  void followsEditsToConfigs() {
    String namespace = CLUSTER.namespace("gke-edits");
    RIG.addEndpoint(new ObjectKey(namespace, "web"), "http", "web");
    Service service = Manifests.service(namespace, "web");
    service.getMetadata().getAnnotations().put(GkeShop.BACKEND_CONFIG, "{\"default\": \"web\"}");
    CLUSTER.apply(service);
    Ingress ingress =
        CLUSTER.apply(
            TestIngress.named(namespace, "web")
                .ofClass(CLASS)
                .route("edits.test", "/", "web")
                .annotated("networking.gke.io/v1beta1.FrontendConfig", "web"));
    CLUSTER.awaitCondition(ingress, "Ready", "BackendConfigNotFound");
    haproxy.awaitAnswer("edits.test", "/", "503");

    CLUSTER.apply(
        object(
            BackendConfig.class, namespace, "customResponseHeaders: {headers: ['X-Shop: open']}"));
    eventually(
        () ->
            assertThat(haproxy.http("edits.test", "/").send().header("x-shop")).isEqualTo("open"));

    FrontendConfig frontendConfig =
        object(
            FrontendConfig.class,
            namespace,
            "redirectToHttps: {enabled: true, responseCodeName: SEE_OTHER}");
    CLUSTER.apply(frontendConfig);
    haproxy.awaitAnswer("edits.test", "/", "303");

    CLUSTER.delete(frontendConfig);
    CLUSTER.awaitCondition(ingress, "SettingsApplied", "ConfigNotFound");
    CLUSTER.awaitReady(ingress);
    assertThat(haproxy.get("edits.test", "/")).isEqualTo("303");
  }

  @Test
  void anIngressOfIngressGceGetsEventsWhoseEditsMoveItOver() {
    String namespace = CLUSTER.namespace("gke-handover");
    RIG.addBackend(namespace, "web");
    Ingress ingress =
        CLUSTER.apply(
            TestIngress.named(namespace, "web")
                .annotated("kubernetes.io/ingress.class", "gce")
                .finalizer("networking.gke.io/ingress-finalizer-V2")
                .route("handover.test", "/", "web"));
    Ingress stored = CLUSTER.reread(ingress);

    String edit = awaitEvent(ingress, "ingressClassName");
    assertThat(CLUSTER.reread(ingress)).isEqualTo(stored);
    assertThat(CLUSTER.table(ingress)).isNull();
    run(edit);
    run(awaitEvent(ingress, "/metadata/finalizers/0"));

    haproxy.awaitAnswer("handover.test", "/", "web");
    assertThat(CLUSTER.reread(ingress).getMetadata().getAnnotations())
        .doesNotContainKey("kubernetes.io/ingress.class");
  }

  @Test
  void aCloudTableFollowsThePodsProbes() {
    String namespace = CLUSTER.namespace("gke-probes");
    RIG.addClass(namespace, "gcp: {project: demo-project, cluster: demo, manageFirewall: false}");
    Service service = Manifests.service(namespace, "web");
    service.getSpec().setSelector(Map.of("app", "web"));
    CLUSTER.apply(
        service,
        new ServiceAccountBuilder()
            .withNewMetadata()
            .withNamespace(namespace)
            .withName("default")
            .endMetadata()
            .build());
    Ingress ingress =
        CLUSTER.apply(
            TestIngress.named(namespace, "web")
                .ofClass(namespace)
                .route("probes.test", "/", "web"));

    CLUSTER.awaitCondition(ingress, "BackendsResolved", "EndpointGroupsPending");

    CLUSTER.apply(pod(namespace, "old"));
    eventually(() -> assertThat(checkedPath(ingress)).isEqualTo("/old"));
    CLUSTER.apply(pod(namespace, "new"));
    CLUSTER.delete(pod(namespace, "old"));
    eventually(() -> assertThat(checkedPath(ingress)).isEqualTo("/new"));
  }

  private static String checkedPath(Ingress ingress) {
    return CLUSTER.table(ingress).getSpec().backends().get(0).healthCheck().request().path();
  }

  private static Pod pod(String namespace, String name) {
    return Manifests.parse(
        Pod.class,
        """
        metadata: {namespace: %s, name: %s, labels: {app: web}}
        spec: {containers: [{name: app, image: app, readinessProbe: {httpGet: {port: 80, path: /%2$s}}}]}
        """,
        namespace,
        name);
  }

  private static <T> T object(Class<T> type, String namespace, String spec) {
    return Manifests.parse(
        type, "metadata: {namespace: %s, name: web}\nspec: {%s}", namespace, spec);
  }

  private static String awaitEvent(Ingress ingress, String text) {
    Supplier<List<String>> messages =
        () ->
            CLUSTER.events(ingress).stream()
                .map(each -> each.getMessage())
                .filter(message -> message.contains(text))
                .toList();
    eventually(() -> assertThat(messages.get()).hasSize(1));
    return messages.get().get(0);
  }

  /** Pastes the command in a message into a shell, as its reader would. */
  private static void run(String message) {
    String command = message.substring(message.indexOf('`') + 1, message.lastIndexOf('`'));
    Processes.run("", List.of("env", "KUBECONFIG=" + CLUSTER.kubeconfig(), "sh", "-c", command))
        .orThrow();
  }

  /** In place of the manifest's image, on the port that its container has. */
  private void runPodOf(Service service) {
    ServicePort port = service.getSpec().getPorts().get(0);
    EchoBackend pod =
        EchoBackend.start(
            service.getMetadata().getName(),
            "192.0.2." + (3 + pods.size()),
            port.getTargetPort().getIntVal(),
            ServiceBackend.Protocol.HTTP);
    pods.add(pod);
    EndpointSlice slice =
        Manifests.endpoints(ObjectKey.of(service), "http", pod.address(), pod.port());
    slice.getPorts().get(0).setName(requireNonNullElse(port.getName(), ""));
    CLUSTER.apply(slice);
  }
}

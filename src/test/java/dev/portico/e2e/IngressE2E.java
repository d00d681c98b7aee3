package dev.portico.e2e;

import static dev.portico.e2e.Sandbox.CLUSTER;
import static dev.portico.testing.Cluster.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.portico.api.HaproxyPod;
import dev.portico.api.LoadBalancerClass;
import dev.portico.api.RouteTable;
import dev.portico.problem.ObjectKey;
import dev.portico.testing.Cluster;
import dev.portico.testing.HttpCall;
import dev.portico.testing.Manifests;
import dev.portico.testing.PoolManifests;
import dev.portico.testing.SteadyRequests;
import dev.portico.testing.TestCertificates;
import dev.portico.testing.TestData;
import dev.portico.testing.TestIngress;
import io.fabric8.kubernetes.api.model.ContainerStatus;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import io.fabric8.kubernetes.api.model.networking.v1.IngressClass;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.ConfigBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;

/** From kubectl apply to a pod's answer, through the HAProxy pods that the operator deployed. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class IngressE2E {
  private static final String OPERATOR_PODS = "app.kubernetes.io/component=operator";
  private static final String HAPROXY_PODS = "portico.dev/load-balancer=default";

  static TestIngress echo(String namespace) {
    Sandbox.deployEcho(namespace, "echo");
    return TestIngress.named(namespace, "echo")
        .ofClass("portico")
        .route(namespace + ".example.com", "/", "echo");
  }

  /** Waits until the changed table, not the one before it, is being served. */
  private static void change(TestIngress changed) {
    RouteTable before = CLUSTER.table(changed.build());
    long generation = before == null ? 0 : before.getMetadata().getGeneration();
    Ingress ingress = CLUSTER.apply(changed);
    eventually(
        () ->
            assertThat(CLUSTER.table(ingress).getMetadata().getGeneration())
                .isGreaterThan(generation));
    CLUSTER.awaitReady(ingress);
  }

  /** These tests may run twice in one sandbox. */
  @BeforeAll
  static void removeEarlierRuns() {
    Sandbox.kubectl("", "delete", "--ignore-not-found", "namespace", "churn", "outage", "rolling");
  }

  @BeforeAll
  static void awaitEveryProxy() {
    Sandbox.awaitRollout(Cluster.SYSTEM, "haproxy-default");
  }

  @Test
  void aRollingUpdateARenewalAndFiftyChangesLoseNoRequest() throws Exception {
    String host = "churn.example.com";
    TestIngress base = echo("churn").tls("tls", host);
    CLUSTER.apply(TestCertificates.rsa(host).secret("churn", "tls"));
    Ingress ingress = CLUSTER.apply(base);
    String address = Sandbox.address(ingress);
    List<String> addresses = CLUSTER.addresses(ingress);
    assertThat(addresses)
        .zipSatisfy(
            SandboxFamily.all(),
            (each, family) ->
                assertThat(HttpCall.to(each, 443).tls(host).host(host).send().body())
                    .contains("x-forwarded-proto=https", "x-forwarded-for=" + family.client()));
    HttpCall http = HttpCall.to(address, 80).host(host);
    HttpCall https = HttpCall.to(addresses.get(addresses.size() - 1), 443).tls(host).host(host);

    try (SteadyRequests requests = new SteadyRequests(http, https)) {
      Sandbox.restart("churn", "echo", "app=echo");

      TestCertificates.Issued renewed = TestCertificates.rsa(host);
      CLUSTER.apply(renewed.secret("churn", "tls"));
      eventually(() -> assertThat(https.send().certificate()).contains(renewed.certificate()));

      for (int change = 0; change < 50; change += 2) {
        change(
            base.route(host, "/v" + change, "echo")
                .annotated("portico.dev/response-timeout", (30 + change) + "s"));
        change(
            TestIngress.named("churn", "other-" + change % 10)
                .ofClass("portico")
                .route(change + "." + host, "/", "echo"));
        assertThat(Sandbox.pod(HttpCall.to(address, 80).host(change + "." + host)))
            .startsWith("echo-");
      }
      requests.assertNoneLost();
      System.out.println(requests.answered() + " requests, none lost");
    }
  }

  /** Google's own sample where the test data is at hand, and else one of the same shape. */
  @Test
  @Tag("slow")
  void aGkeManifestServesWithOnlyItsImageSwapped() throws IOException {
    Path manifest =
        TestData.folder("gke-recipes")
            .map(recipes -> recipes.resolve("external-ingress-basic.yaml"))
            .orElse(Path.of("src/test/resources/gke-style-ingress.yaml"));
    String swapped =
        Files.readString(manifest).replaceAll("image: .*", "image: " + Sandbox.ECHO_IMAGE);
    CLUSTER.apply(
        Manifests.parse(
            IngressClass.class, "metadata: {name: gce}\nspec: {controller: portico.dev/ingress}"));

    Sandbox.kubectl(swapped, "-n", CLUSTER.namespace("gke"), "apply", "-f", "-");

    Ingress ingress =
        CLUSTER.client().resources(Ingress.class).inNamespace("gke").list().getItems().get(0);
    HttpCall call =
        HttpCall.to(Sandbox.address(ingress), 80)
            .host(ingress.getSpec().getRules().get(0).getHost());
    Set<String> answering = new HashSet<>();
    eventually(
        () -> {
          answering.add(Sandbox.pod(call));
          assertThat(answering).hasSize(3);
        });
    assertThat(CLUSTER.table(ingress).getStatus().problems()).isEmpty();

    CLUSTER.client().namespaces().withName("gke").delete();
    eventually(
        () ->
            assertThat(CLUSTER.client().namespaces().withName("gke").get())
                .as("no finalizer holds it up")
                .isNull());
    assertThat(call.send().status()).isEqualTo(404);
  }

  @Test
  void aProxyPodsOwnTokenCannotReadATenantsSecret() {
    String host = "private.example.com";
    TestIngress ingress = echo("private").tls("tls", host);
    CLUSTER.apply(TestCertificates.ec(host).secret("private", "tls"));
    CLUSTER.awaitReady(CLUSTER.apply(ingress));
    String pod = Sandbox.pods(Cluster.SYSTEM, HAPROXY_PODS).get(0).getMetadata().getName();
    String token =
        Sandbox.kubectl(
            "",
            "-n",
            Cluster.SYSTEM,
            "exec",
            pod,
            "--",
            "cat",
            "/var/run/secrets/kubernetes.io/serviceaccount/token");
    Config admin = CLUSTER.client().getConfiguration();

    try (KubernetesClient proxy =
        new KubernetesClientBuilder()
            .withConfig(
                new ConfigBuilder(Config.empty())
                    .withMasterUrl(admin.getMasterUrl())
                    .withTrustCerts()
                    .withOauthToken(token)
                    .build())
            .build()) {
      assertThat(proxy.secrets().inNamespace(Cluster.SYSTEM).list().getItems())
          .isNotEmpty()
          .allMatch(secret -> secret.getType().equals("kubernetes.io/tls"));
      assertThatThrownBy(() -> proxy.secrets().inNamespace("private").withName("tls").get())
          .hasFieldOrPropertyWithValue("code", 403);
      assertThatThrownBy(() -> proxy.secrets().inAnyNamespace().list())
          .hasFieldOrPropertyWithValue("code", 403);
    }
  }

  @Test
  @Order(Integer.MAX_VALUE) // the Service proxy and the controllers are slow to recover from it
  void aProxyRestartedDuringAnApiOutageServesItsLastRoutes() {
    CLUSTER.awaitReady(CLUSTER.apply(echo("outage")));
    Pod proxy = Sandbox.pods(Cluster.SYSTEM, HAPROXY_PODS).get(0);
    HttpCall direct =
        HttpCall.to(proxy.getStatus().getPodIP(), HaproxyPod.HTTP_PORT).host("outage.example.com");
    eventually(() -> assertThat(Sandbox.pod(direct)).startsWith("echo-"));
    // The files trail live changes by about a second.
    String saved = "grep -Rq outage.example.com " + HaproxyPod.STATE_DIRECTORY + "/current/";
    String name = proxy.getMetadata().getName();
    eventually(
        () -> Sandbox.kubectl("", "-n", Cluster.SYSTEM, "exec", name, "--", "sh", "-c", saved));

    int restarts = Sandbox.restarts(HAPROXY_PODS).get(name);
    Map<String, Integer> operators = Sandbox.restarts(OPERATOR_PODS);

    Sandbox.run("stop", "kube-apiserver");
    try {
      Sandbox.run("kill", ObjectKey.of(proxy).toString());
      assertThatThrownBy(direct::send).isInstanceOf(UncheckedIOException.class);
      eventually(() -> assertThat(Sandbox.pod(direct)).startsWith("echo-"));
    } finally {
      Sandbox.run("start", "kube-apiserver");
    }

    CLUSTER.awaitReady(
        CLUSTER.apply(
            TestIngress.named("outage", "later")
                .ofClass("portico")
                .route("later.example.com", "/", "echo")));
    eventually(
        () ->
            assertThat(CLUSTER.reread(proxy).getStatus().getContainerStatuses().get(0))
                .extracting(ContainerStatus::getRestartCount, ContainerStatus::getReady)
                .containsExactly(restarts + 1, true));
    assertThat(Sandbox.restarts(OPERATOR_PODS)).isNotEmpty().isEqualTo(operators);
  }

  @Test
  void aRefusedPodShowsInTheStatusAndHostPortsServeOnceItIsAllowed() {
    String enforce = "pod-security.kubernetes.io/enforce";
    Sandbox.kubectl(
        "", "label", "--overwrite", "namespace", Cluster.SYSTEM, enforce + "=restricted");
    LoadBalancerClass hostPorts =
        Manifests.loadBalancerClass(
            "ports",
            "haproxy: {replicas: 1, exposure: {type: HostPort, httpPort: 8000, httpsPort: 8001}},"
                + " allowExternalName: true");
    try {
      CLUSTER.apply(hostPorts, Manifests.ingressClass("ports", "ports"));
      assertThat(CLUSTER.awaitCondition("ports", "Ready", "PodRefused").message())
          .contains("hostPort");
    } finally {
      Sandbox.kubectl(
          "", "label", "--overwrite", "namespace", Cluster.SYSTEM, enforce + "=privileged");
    }

    TestIngress echo = echo("ports").ofClass("ports").route("ports.example.com", "/alias", "alias");
    CLUSTER.apply(
        PoolManifests.service(
            "ports/alias", "type: ExternalName, externalName: echo.ports.svc.cluster.local"));
    Ingress ingress = CLUSTER.apply(echo);
    CLUSTER.awaitReady(ingress);
    assertThat(CLUSTER.addresses(ingress))
        .hasSameSizeAs(SandboxFamily.all())
        .map(address -> Sandbox.pod(HttpCall.to(address, 8000).host("ports.example.com")))
        .allMatch(pod -> pod.startsWith("echo-"));

    HttpCall alias =
        HttpCall.to(CLUSTER.addresses(ingress).get(0), 8000)
            .host("ports.example.com")
            .path("/alias");
    eventually(() -> assertThat(Sandbox.pod(alias)).as("by the cluster's DNS").startsWith("echo-"));
    CLUSTER.deleteAndWait(ingress, hostPorts);
    eventually(
        () ->
            assertThat(Sandbox.pods(Cluster.SYSTEM, "portico.dev/load-balancer=ports")).isEmpty());
  }

  @Test
  @Tag("slow")
  void replacingTheProxyPodsLosesNoRequest() throws Exception {
    // The sandbox's addresses have no health checks, so every node must accept traffic.
    CLUSTER.apply(
        Manifests.loadBalancerClass(
            "rolling", "haproxy: {exposure: {externalTrafficPolicy: Cluster}}"),
        Manifests.ingressClass("rolling", "rolling"));
    HttpCall call =
        HttpCall.to(Sandbox.address(CLUSTER.apply(echo("rolling").ofClass("rolling"))), 80)
            .host("rolling.example.com");
    Sandbox.awaitRollout(Cluster.SYSTEM, "haproxy-rolling");
    eventually(() -> assertThat(Sandbox.pod(call)).startsWith("echo-"));

    try (SteadyRequests requests = new SteadyRequests(call)) {
      Sandbox.restart(Cluster.SYSTEM, "haproxy-rolling", "portico.dev/load-balancer=rolling");
      requests.assertNoneLost();
    }
  }
}

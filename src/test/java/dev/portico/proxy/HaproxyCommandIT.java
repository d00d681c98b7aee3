package dev.portico.proxy;

import static dev.portico.testing.Cluster.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.portico.api.HaproxyReport;
import dev.portico.api.LoadBalancer;
import dev.portico.api.ResourceVersions;
import dev.portico.api.RouteTable;
import dev.portico.api.StoredNames;
import dev.portico.problem.ObjectKey;
import dev.portico.testing.Cluster;
import dev.portico.testing.ControlPlane;
import dev.portico.testing.EchoBackend;
import dev.portico.testing.HttpAnswer;
import dev.portico.testing.HttpCall;
import dev.portico.testing.PorticoProcess;
import dev.portico.testing.Processes;
import dev.portico.testing.TestCertificates;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.discovery.v1.EndpointSliceBuilder;
import java.io.UncheckedIOException;
import java.net.ConnectException;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The executable against a real API server, under its own account and without the operator. */
class HaproxyCommandIT {
  private static final Path LOGS = Processes.LOGS.resolve("HaproxyCommandIT");
  private static final String POD = "edge-0";
  private static final TestCertificates.Issued PAIR = TestCertificates.ec("shop.test");

  private static ControlPlane controlPlane;
  private static Cluster cluster;
  private static Path kubeconfig;
  private static EchoBackend web;

  private final int httpPort = Processes.freePort();
  private final int httpsPort = Processes.freePort();
  private final LoadBalancer loadBalancer = new LoadBalancer();

  @TempDir Path state;

  @BeforeAll
  static void startCluster() {
    controlPlane = new ControlPlane(LOGS);
    cluster = controlPlane.cluster();
    kubeconfig =
        controlPlane.kubeconfigOf("portico-haproxy", "https://127.0.0.1:" + controlPlane.port());
    web = EchoBackend.start("web", TestProxy.POD_ADDRESS);
    cluster.namespace("shop");
    Secret copy =
        PAIR.secret(Cluster.SYSTEM, StoredNames.keyPairCopy(new ObjectKey("shop", "pair")));
    copy.getMetadata().setLabels(Map.of(StoredNames.KEY_PAIR_LABEL, "true"));
    cluster.apply(
        copy,
        new EndpointSliceBuilder()
            .withNewMetadata()
            .withNamespace("shop")
            .withName("web-1")
            .addToLabels("kubernetes.io/service-name", "web")
            .endMetadata()
            .withAddressType("IPv4")
            .addNewPort()
            .withPort(web.port())
            .endPort()
            .addNewEndpoint()
            .withAddresses(web.address())
            .endEndpoint()
            .build());
    store(TestTable.named("shop/web").prefix("shop.test", "/", "web").tls("pair", "shop.test"));
  }

  @AfterAll
  static void stopCluster() {
    web.close();
    controlPlane.close();
  }

  @BeforeEach
  void createLoadBalancer() {
    loadBalancer.setMetadata(new ObjectMetaBuilder().withName(TestTable.LOAD_BALANCER).build());
    loadBalancer.setSpec(new TestSettings().defaultBackend("shop", "web").build());
    cluster.apply(loadBalancer);
  }

  @Test
  void servesWhatItReportsAndDrainsOnSigterm() {
    try (PorticoProcess pod = start(kubeconfig).awaitReady()) {
      long revision =
          store(
              TestTable.named("shop/new")
                  .prefix("new.test", "/", "web")
                  .rewrite("/v2")
                  .tls("absent", "new.test"));
      eventually(() -> assertThat(report().revision()).isEqualTo(revision));
      assertThat(get("new.test").send().receivedTarget()).isEqualTo("/v2/");
      assertThat(report().pendingKeyPairs()).containsExactly("shop/absent");
      assertThat(pod.metric("portico_haproxy_reloads_total")).isEqualTo(1);
      assertThat(pod.metric("portico_haproxy_live_updates_total")).isPositive();
      eventually(() -> assertThat(pod.log("host=\"new.test\"")).hasSize(1));
      eventually(
          () -> assertThat(pod.metric("portico_haproxy_responses_total", "2xx")).isEqualTo(1));
      var open =
          CompletableFuture.supplyAsync(
              () -> get("shop.test").header(EchoBackend.HOLD_HEADER, "1").send());
      eventually(() -> assertThat(web.heldRequests()).isOne());

      CompletableFuture<Void> stopped =
          CompletableFuture.runAsync(pod::stop, task -> new Thread(task).start());

      eventually(() -> assertThat(pod.log("no longer ready")).hasSize(1));
      assertThat(get("shop.test").send().outcome()).isEqualTo("web");
      assertThat(isReady(pod)).isFalse();
      eventually(
          () ->
              assertThatThrownBy(get("shop.test")::send)
                  .hasCauseInstanceOf(ConnectException.class));
      web.release();
      assertThat(open.join().outcome()).isEqualTo("web");
      stopped.join();
      assertThat(pod.log("ERROR")).isEmpty();
    }
  }

  @Test
  void aRestartedContainerNeedsNeitherTheApiServerNorItsLoadBalancer() {
    try (PorticoProcess first = start(kubeconfig)) {
      first.awaitReady();
    }
    Path unreachable =
        controlPlane.kubeconfigOf("portico-haproxy", "https://127.0.0.1:" + Processes.freePort());
    eventually(
        () ->
            assertThatThrownBy(get("shop.test")::send).hasCauseInstanceOf(ConnectException.class));

    try (PorticoProcess cutOff = start(unreachable).awaitReady()) {
      HttpAnswer answer =
          HttpCall.to(TestProxy.ADDRESS, httpsPort).tls("shop.test").host("shop.test").send();
      assertThat(answer.outcome()).isEqualTo("web");
      assertThat(answer.certificate()).contains(PAIR.certificate());
      assertThat(cutOff.probe("/healthz")).isEqualTo(200);
    }

    cluster.deleteAndWait(loadBalancer);
    try (PorticoProcess orphan = start(kubeconfig)) {
      orphan.awaitReady();
      long revision =
          store(TestTable.named("shop/late").prefix("late.test", "/", "web").rewrite("/late"));
      eventually(() -> assertThat(report().revision()).isGreaterThanOrEqualTo(revision));
      assertThat(get("late.test").send().receivedTarget()).isEqualTo("/late/");
      assertThat(get("unknown.test").send().outcome()).isEqualTo("web");
    }
  }

  private PorticoProcess start(Path access) {
    return new PorticoProcess(
        LOGS,
        access,
        Map.of("HOSTNAME", POD),
        "haproxy",
        "--load-balancer=" + TestTable.LOAD_BALANCER,
        "--state-directory=" + state,
        "--http-port=" + httpPort,
        "--https-port=" + httpsPort);
  }

  /** Quarkus closes the status port as it shuts down, which fails a probe as well as a 503 does. */
  private static boolean isReady(PorticoProcess pod) {
    try {
      return pod.probe("/readyz") == 200;
    } catch (UncheckedIOException closed) {
      return false;
    }
  }

  private HttpCall get(String host) {
    return HttpCall.to(TestProxy.ADDRESS, httpPort).host(host);
  }

  /** Returns the revision at which the table holds its hosts. */
  private static long store(TestTable table) {
    RouteTable created = cluster.client().resource(table.build()).create();
    created.setStatus(table.build().getStatus());
    return ResourceVersions.of(cluster.client().resource(created).updateStatus());
  }

  private static HaproxyReport report() {
    String json = cluster.own(ConfigMap.class, HaproxyReport.CONFIG_MAP).getData().get(POD);
    return cluster.client().getKubernetesSerialization().unmarshal(json, HaproxyReport.class);
  }
}

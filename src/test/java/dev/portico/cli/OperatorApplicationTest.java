package dev.portico.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.awaitility.Awaitility.await;

import dev.portico.kube.client.ApiConnection;
import dev.portico.kube.reconcile.SharedKindReconciler;
import dev.portico.kube.reconcile.SharingClient;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.javaoperatorsdk.operator.api.config.ControllerConfiguration;
import io.javaoperatorsdk.operator.api.reconciler.Cleaner;
import io.javaoperatorsdk.operator.api.reconciler.Reconciler;
import io.quarkiverse.operatorsdk.runtime.QuarkusConfigurationService;
import io.quarkus.test.common.http.TestHTTPResource;
import io.quarkus.test.junit.QuarkusTest;
import jakarta.enterprise.inject.Instance;
import jakarta.inject.Inject;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The operator as Quarkus wires it, on an {@link EmptyApiServer}. */
@QuarkusTest
class OperatorApplicationTest {
  private static final Duration PATIENCE = Duration.ofMinutes(1);

  @Inject Instance<Reconciler<? extends HasMetadata>> reconcilers;
  @Inject QuarkusConfigurationService sdk;
  @Inject OperatorCommand command;
  @Inject EmptyApiServer server;
  @Inject ApiConnection api;

  @TestHTTPResource URI statusPort;

  @Test
  void everyReconcilerHasItsNameKindAndSettings() {
    assertThat(configurations())
        .extracting(
            ControllerConfiguration::getName,
            each -> each.getResourceClass().getSimpleName(),
            ControllerConfiguration::fieldManager,
            ControllerConfiguration::isGenerationAware,
            each -> each.maxReconciliationInterval().orElseThrow().toMinutes())
        .containsExactlyInAnyOrder(
            tuple("addresspool", "AddressPool", "portico", false, 10L),
            tuple("announcement", "Service", "portico-announce", false, 10L),
            tuple("apiservice", "APIService", "portico", false, 10L),
            tuple("apiservicemonitor", "APIServiceMonitor", "portico", false, 1L),
            tuple("ingress", "Ingress", "portico", false, 10L),
            tuple("loadbalancer", "LoadBalancer", "portico", false, 10L),
            tuple("loadbalancerclass", "LoadBalancerClass", "portico", true, 10L),
            tuple("nodeagent", "NodeAgent", "portico", false, 10L));
  }

  /** With it, the SDK drops a change that was merged into one of its own writes. */
  @Test
  void noReconcilerFiltersEventsByResourceVersion() {
    assertThat(configurations())
        .isNotEmpty()
        .noneMatch(each -> each.getInformerConfig().isComparableResourceVersions());
  }

  @Test
  void theSdkAddsItsFinalizerOnlyToLoadBalancersAndNodeAgents() {
    assertThat(reconcilers.stream().filter(Cleaner.class::isInstance).map(this::configuration))
        .extracting(ControllerConfiguration::getName, ControllerConfiguration::getFinalizerName)
        .containsExactlyInAnyOrder(
            tuple("loadbalancer", "portico.dev/cleanup"),
            tuple("nodeagent", "portico.dev/cleanup"));
  }

  @Test
  void reconcilersOfSharedKindsAreTriggeredOnAllEvents() {
    assertThat(configurations())
        .filteredOn(ControllerConfiguration::triggerReconcilerOnAllEvents)
        .extracting(ControllerConfiguration::getName)
        .containsExactlyInAnyOrder("addresspool", "announcement", "ingress");
  }

  @Test
  void theSdkUsesTheSharedCachesAndTheOperatorsConnection() {
    assertThat(sdk.getKubernetesClient()).isInstanceOf(SharingClient.class);
    assertThat(Stream.of(sdk.getKubernetesClient(), api.client()))
        .extracting(client -> client.getMasterUrl().getAuthority())
        .containsOnly("127.0.0.1:" + server.port());
  }

  @Test
  void theSdkIsConfiguredForOneTermAfterAnother() {
    assertThat(sdk.closeClientOnStop()).isFalse();
    assertThat(sdk.getLeaderElectionConfiguration()).isEmpty();
    assertThat(sdk.concurrentReconciliationThreads()).isEqualTo(16);
    assertThat(sdk.concurrentWorkflowExecutorThreads()).isEqualTo(16);
  }

  @Test
  void theOperatorIsLiveAtOnceThenBecomesReadyAndLeads() throws Exception {
    assertThat(get("/healthz").statusCode()).isEqualTo(200);
    assertThat(get("/readyz").statusCode()).isEqualTo(503);

    FutureTask<Integer> exitStatus = new FutureTask<>(command);
    Thread operator = new Thread(exitStatus, "operator");
    operator.start();
    try {
      await()
          .atMost(PATIENCE)
          .untilAsserted(() -> assertThat(get("/metrics").body()).contains("portico_leader 1.0"));
      assertThat(get("/readyz").statusCode()).isEqualTo(200);
      assertThat(get("/healthz").statusCode()).isEqualTo(200);
      assertThat(get("/metrics").body())
          .contains("portico_api_requests_total", "portico_cache_age_seconds")
          .contains("portico_resources{kind=\"NodeAgent\",ready=\"true\"")
          .contains(
              configurations().stream()
                  .map(each -> "controller_name=\"" + each.getName() + "\"")
                  .toList())
          .doesNotContain("http_server_requests");
    } finally {
      // If the command still ran when Quarkus stops, Daemon would halt this JVM.
      operator.interrupt();
      operator.join(PATIENCE.toMillis());
    }
    assertThat(exitStatus).isDone();
    assertThat(exitStatus.get()).isZero();
    assertThat(get("/metrics").body()).contains("portico_leader 0.0");
  }

  private List<ControllerConfiguration<?>> configurations() {
    return reconcilers.stream().<ControllerConfiguration<?>>map(this::configuration).toList();
  }

  private ControllerConfiguration<?> configuration(Reconciler<? extends HasMetadata> reconciler) {
    return SharedKindReconciler.configurationOf(reconciler, sdk);
  }

  private HttpResponse<String> get(String path) throws IOException, InterruptedException {
    return HttpClient.newHttpClient()
        .send(
            HttpRequest.newBuilder(statusPort.resolve(path)).build(),
            HttpResponse.BodyHandlers.ofString());
  }
}

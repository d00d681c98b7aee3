package dev.portico.cli.explain.url;

import static dev.portico.cli.InProcessCli.cause;
import static dev.portico.cli.InProcessCli.link;
import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.api.LoadBalancer;
import dev.portico.api.LoadBalancerStatus;
import dev.portico.api.RouteTable;
import dev.portico.api.RouteTableStatus;
import dev.portico.api.StatusCondition;
import dev.portico.api.StoredNames;
import dev.portico.cli.InProcessCli;
import dev.portico.cli.diagnosis.DiagnosisContext;
import dev.portico.cli.diagnosis.StoreLookup;
import dev.portico.cli.report.ChainLink;
import dev.portico.cli.report.Explanation;
import dev.portico.cli.report.StatusReport;
import dev.portico.cli.status.ClusterStatus;
import dev.portico.net.IpAddress;
import dev.portico.operator.routetable.status.RouteTableProgress;
import dev.portico.problem.ObjectKey;
import dev.portico.testing.Cluster;
import dev.portico.testing.Manifests;
import dev.portico.testing.OfflineCluster;
import dev.portico.testing.TestCertificates;
import dev.portico.testing.TestIngress;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.apps.Deployment;
import io.fabric8.kubernetes.api.model.coordination.v1.Lease;
import io.fabric8.kubernetes.api.model.coordination.v1.LeaseBuilder;
import io.fabric8.kubernetes.api.model.discovery.v1.EndpointSlice;
import io.fabric8.kubernetes.api.model.networking.v1.IngressClass;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A cluster in memory in which shop.test works, and one fault in each test. */
class UrlChainTest {
  private static final String READY = "{conditions: [{type: Ready, status: 'True'}]}";

  private final OfflineCluster cluster = new OfflineCluster();
  private DiagnosisContext.Scope scope = DiagnosisContext.Scope.WIDEST;
  private Optional<IpAddress> client = Optional.empty();
  private List<StatusCondition> balancerConditions =
      List.of(condition("Available", "True", "Available", ""));
  private List<String> addresses = List.of("192.0.2.1");
  private boolean programmed = true;

  @BeforeEach
  void deploy() {
    cluster
        .put(service("{selector: {app: web}, ports: [{name: http, port: 80, targetPort: web}]}"))
        .put(web());
    cluster.store(Manifests.endpoints(new ObjectKey("shop", "web"), "http", "198.19.1.2", 8080));
    cluster.store(pod(READY));
    cluster.store(lease(Instant.now()));
  }

  private static TestIngress web() {
    return TestIngress.named("shop", "web").route("shop.test", "/", "web");
  }

  private static Service service(String spec) {
    return Manifests.parse(Service.class, "metadata: {namespace: shop, name: web}\nspec: %s", spec);
  }

  private static Pod pod(String status) {
    return Manifests.parse(
        Pod.class,
        """
        metadata: {namespace: shop, name: web-1, labels: {app: web}}
        spec: {containers: [{name: c, ports: [{name: web, containerPort: 8080}], readinessProbe: {httpGet: {port: 81}}}]}
        status: %s
        """,
        status);
  }

  private static Lease lease(Instant renewed) {
    return new LeaseBuilder()
        .withNewMetadata()
        .withNamespace(Cluster.SYSTEM)
        .withName(StoredNames.OPERATOR_LEASE)
        .endMetadata()
        .withNewSpec()
        .withHolderIdentity("one")
        .withRenewTime(renewed.atZone(ZoneOffset.UTC))
        .endSpec()
        .build();
  }

  private static StatusCondition condition(
      String type, String status, String reason, String message) {
    return new StatusCondition(type, status, reason, message, 0, "");
  }

  private Explanation explain(String url) {
    for (LoadBalancer each : cluster.all(LoadBalancer.class)) {
      each.setStatus(
          new LoadBalancerStatus(
              addresses, 80, 443, 0, List.of(), Map.of(), null, balancerConditions));
    }
    for (RouteTable table : cluster.all(RouteTable.class)) {
      RouteTableStatus status = table.getStatus();
      table.setStatus(
          new RouteTableStatus(
              status.claims(),
              status.problems(),
              List.of(condition("Programmed", programmed ? "True" : "False", "", ""))));
    }
    return UrlChain.explain(
        new DiagnosisContext(
            new StoreLookup(cluster), true, "team", scope, Cluster.SYSTEM, Instant.now()),
        new ExplainRequest(
            RequestUrl.parse(url).ifValid().orElseThrow(),
            "GET",
            Map.of(),
            Optional.empty(),
            client));
  }

  private void withoutEndpoints() {
    cluster.drop(EndpointSlice.class, new ObjectKey("shop", "web-http"));
  }

  @Test
  void everyWeightedBackendIsFollowedToItsPods() {
    cluster
        .put(
            Manifests.parse(
                Service.class,
                "metadata: {namespace: shop, name: next}\nspec: {ports: [{name: http, port: 80}]}"))
        .put(web().annotated("portico.dev/weights", "web=9, next=1"));
    Explanation explanation = explain("shop.test");
    assertThat(explanation.links())
        .extracting(ChainLink::name)
        .endsWith("service", "endpoints", "pods", "service", "endpoints");
    assertThat(explanation.cause().summary())
        .isEqualTo("Service shop/next has no ready endpoint. That is 10% of the requests.");
    assertThat(explanation.status()).isNull();

    withoutEndpoints();
    assertThat(explain("shop.test").status()).isEqualTo(503);
  }

  @Test
  void aCanaryWithoutEndpointsCostsNoRequest() {
    cluster
        .services("shop", "next")
        .put(
            TestIngress.named("shop", "canary")
                .route("shop.test", "/", "next")
                .annotated("nginx.ingress.kubernetes.io/canary", "true")
                .annotated("nginx.ingress.kubernetes.io/canary-weight", "100"));

    Explanation explanation = explain("shop.test");

    assertThat(explanation.verdict()).isEqualTo(ChainLink.State.WARNING);
    assertThat(explanation.backends()).hasToString("[100% shop/web:80]");

    cluster.store(Manifests.endpoints(new ObjectKey("shop", "next"), "http", "198.19.1.3", 8080));
    assertThat(explain("shop.test").backends()).hasToString("[100% shop/next:80]");
  }

  @Test
  void theStandbyAnswersOnlyWhileThereIsNoEndpoint() {
    cluster
        .services("shop", "sorry")
        .put(web().annotated("nginx.ingress.kubernetes.io/default-backend", "sorry"));
    assertThat(explain("shop.test").backend()).hasToString("shop/web:80");

    withoutEndpoints();
    assertThat(explain("shop.test").status()).isEqualTo(503);

    cluster.store(Manifests.endpoints(new ObjectKey("shop", "sorry"), "http", "198.19.1.3", 8080));
    assertThat(explain("shop.test").status()).isNull();
    assertThat(explain("shop.test").backend()).hasToString("shop/sorry:80");
  }

  @Test
  void statusFindsNoFaultInACanaryOrARedirectWithoutAService() {
    cluster
        .put(
            TestIngress.named("shop", "canary")
                .route("shop.test", "/", "web")
                .annotated("nginx.ingress.kubernetes.io/canary", "true"))
        .put(
            TestIngress.named("shop", "old")
                .route("old.test", "/", "gone")
                .annotated("nginx.ingress.kubernetes.io/permanent-redirect", "https://shop.test"));
    Explanation redirect = explain("old.test");
    for (RouteTable table : cluster.all(RouteTable.class)) {
      LoadBalancer serving = cluster.all(LoadBalancer.class).get(0);
      table.getMetadata().setResourceVersion("1");
      table.setStatus(
          new RouteTableProgress(
                  table,
                  table.hostsOn(serving.getMetadata().getName()),
                  Optional.empty(),
                  Optional.of(serving),
                  1)
              .status(table.getStatus().problems(), Instant.now()));
    }

    StatusReport report =
        ClusterStatus.of(
            new DiagnosisContext(
                new StoreLookup(cluster), true, "shop", scope, Cluster.SYSTEM, Instant.now()));

    assertThat(redirect.verdict()).isEqualTo(ChainLink.State.OK);
    assertThat(report.problems())
        .noneMatch(problem -> String.valueOf(problem.object()).startsWith("Ingress"));
    assertThat(report.parts()).extracting(StatusReport.Part::summary).contains("3 of 3 ready");
  }

  @Test
  void aSoundChainNamesTheWinnerAndThoseItBeat() {
    cluster
        .put(TestCertificates.ec("shop.test").secret("shop", "tls"))
        .put(
            web()
                .route("shop.test", "Exact", "/a", "web")
                .route("shop.test", "/a", "web")
                .route("*.test", "/a", "web")
                .defaultBackend("web")
                .tls("tls", "shop.test"));
    Explanation explanation = explain("https://SHOP.test./x/../a?token=1");
    assertThat(explanation.subject()).isEqualTo("https://shop.test/x/../a");
    assertThat(explanation.links())
        .extracting(ChainLink::name)
        .containsExactly(
            "address", "loadBalancer", "certificate", "rule", "service", "endpoints", "pods");
    assertThat(cause(explanation)).isEqualTo("OK");
    assertThat(link(explanation, "rule").summary())
        .isEqualTo("Exact /a of shop.test (Ingress shop/web)");
    assertThat(link(explanation, "rule").details())
        .extracting(detail -> detail.replace(" (Ingress shop/web)", ""))
        .startsWith(
            "from spec.rules[1].http.paths[0]",
            "beats Prefix /a of shop.test: its match is less exact",
            "beats Prefix / of shop.test: its path is shorter",
            "beats the default backend of shop.test: that gets only what no path matches",
            "beats Prefix /a of *.test: its host is less specific");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          PodUnschedulable      | {conditions: [{type: PodScheduled, status: "False", message: No room.}]}
          ImagePullFailing      | {containerStatuses: [{name: c, state: {waiting: {reason: ImagePullBackOff}}}]}
          CrashLooping          | {containerStatuses: [{name: c, state: {waiting: {reason: CrashLoopBackOff}}}]}
          CrashLooping          | {initContainerStatuses: [{name: i, restartCount: 0, state: {terminated: {exitCode: 1}}}]}
          CrashLooping          | {containerStatuses: [{name: c, restartCount: 2, state: {running: {}}, lastState: {terminated: {exitCode: 0}}}]}
          OutOfMemory           | {containerStatuses: [{name: c, state: {terminated: {exitCode: 137, reason: OOMKilled}}}]}
          ContainerCannotStart  | {containerStatuses: [{name: c, state: {waiting: {reason: CreateContainerConfigError}}}]}
          ReadinessProbeFailing | {containerStatuses: [{name: c, state: {running: {}}, lastState: {terminated: {exitCode: 1, finishedAt: "2001-01-01T00:00:00Z"}}}]}
          PodNotReady           | {containerStatuses: [{name: c, state: {waiting: {reason: ContainerCreating}}}]}
          NoMatchingPod         | {phase: Succeeded}
          """)
  void withoutEndpointsThePodsSayWhy(String reason, String status) {
    cluster.store(pod(status));
    assertThat(cause(explain("shop.test"))).isEqualTo("WARNING");
    withoutEndpoints();
    assertThat(cause(explain("shop.test"))).isEqualTo("pods " + reason);
    assertThat(explain("shop.test").status()).isEqualTo(503);
  }

  @Test
  void theServiceMayMissItsPods() {
    cluster.put(service("{selector: {app: web}, ports: [{name: http, port: 80}]}"));
    assertThat(link(explain("shop.test"), "pods").reason()).isEqualTo("TargetPortNotDeclared");
    withoutEndpoints();
    cluster.put(
        service("{selector: {app: web}, ports: [{name: http, port: 80, targetPort: www}]}"));
    assertThat(explain("shop.test").cause())
        .extracting(ChainLink::reason, ChainLink::remedy)
        .containsExactly("TargetPortNotFound", "Use one of 8080 (web).");
    cluster.put(service("{selector: {app: wbe}, ports: [{name: http, port: 80}]}"));
    assertThat(explain("shop.test").cause().details()).containsExactly("web-1 has app=web");
    cluster.store(
        Manifests.parse(
            Deployment.class,
            "--- {metadata: {namespace: shop, name: d}, spec: {replicas: 0, template: {metadata:"
                + " {labels: {app: wbe}}}}}"));
    assertThat(cause(explain("shop.test"))).isEqualTo("pods ScaledToZero");
    cluster.put(service("{ports: [{name: http, port: 80}]}"));
    assertThat(cause(explain("shop.test"))).isEqualTo("endpoints NoReadyEndpoints");
  }

  @Test
  void aClosedRouteGetsItsOwnProblem() {
    cluster.put(web().route("shop.test", "/a/", "one").route("shop.test", "/b", "two"));
    assertThat(explain("shop.test/a/x").cause().summary())
        .contains("Service shop/one does not exist");
    assertThat(explain("shop.test/b").cause().summary())
        .contains("Service shop/two does not exist");
    cluster.put(web().annotated("nginx.ingress.kubernetes.io/auth-url", "http://auth"));
    assertThat(cause(explain("shop.test"))).isEqualTo("rule ProtectionNotEnforced");
  }

  @Test
  void certificateFaultsAreToldApart() {
    assertThat(cause(explain("https://shop.test"))).isEqualTo("certificate NoCertificate");
    cluster.put(web().tls("tls", "shop.test"));
    assertThat(cause(explain("https://shop.test"))).isEqualTo("certificate SecretNotFound");
    assertThat(cause(explain("http://shop.test"))).isEqualTo("OK");
    cluster.put(TestCertificates.tlsSecret("shop", "tls", "junk", "junk"));
    assertThat(cause(explain("https://shop.test"))).isEqualTo("certificate InvalidCertificate");
    cluster.put(
        TestCertificates.issue("EC", 256, Instant.now().minusSeconds(60), "shop.test")
            .secret("shop", "tls"));
    assertThat(cause(explain("https://shop.test"))).isEqualTo("certificate CertificateExpired");
    cluster.put(TestCertificates.ec("other.test").secret("shop", "tls"));
    assertThat(cause(explain("https://shop.test")))
        .isEqualTo("certificate CertificateNameMismatch");
    cluster.put(
        TestCertificates.issue("EC", 256, Instant.now().plusSeconds(86_400), "*.test")
            .secret("shop", "tls"));
    assertThat(link(explain("https://shop.test"), "certificate").reason())
        .isEqualTo("CertificateExpiring");
    cluster.remove(Secret.class, "shop/tls");
    assertThat(cause(explain("https://shop.test"))).isEqualTo("WARNING");
    assertThat(link(explain("https://shop.test"), "certificate").summary())
        .contains("the last good certificate");
  }

  @Test
  void aRefusedRuleBreaksTheChainOnlyForItsOwner() {
    cluster
        .services("team", "web")
        .put(TestIngress.named("team", "web").route("shop.test", "/login", "web"));
    assertThat(cause(explain("shop.test/login"))).isEqualTo("WARNING");
    scope = DiagnosisContext.Scope.ONE;
    assertThat(cause(explain("shop.test/login"))).isEqualTo("rule HostTaken");
    assertThat(cause(explain("shop.test/"))).isEqualTo("OK");
  }

  @Test
  void aRequestMayMatchNothing() {
    cluster.put(
        TestIngress.named("shop", "web")
            .route("shop.test", "/app", "web")
            .route("*.test", "/", "web"));
    assertThat(explain("shop.test/apple"))
        .extracting(InProcessCli::cause, Explanation::status)
        .containsExactly("rule NoMatchingPath", 404);
    assertThat(explain("shop.test/apple").cause().details())
        .anyMatch(detail -> detail.contains("the host is chosen first"));
    assertThat(explain("shop.tset").cause().remedy()).contains("There is one for shop.test");
    assertThat(cause(explain("192.0.2.1"))).isEqualTo("rule UnknownHost");
    assertThat(cause(explain("[2001:db8::9]"))).isEqualTo("address UnknownAddress");
    assertThat(explain("shop.test:8080/app").cause().remedy())
        .isEqualTo("Use http://shop.test/app.");
  }

  @Test
  void anIngressMayNotBePorticos() {
    cluster.put(
        TestIngress.named("shop", "typo")
            .ofClass("portcio")
            .route("typo.test", "/", "web")
            .route("shop.test", "/api", "web")
            .route("shop.test", "Exact", "/exact", "web"));
    assertThat(cause(explain("shop.test/exact"))).isEqualTo("ingress ClassMissing");
    assertThat(cause(explain("shop.test/exact/x"))).isEqualTo("OK");
    assertThat(explain("typo.test").cause())
        .extracting(ChainLink::reason, ChainLink::remedy)
        .containsExactly("ClassMissing", "Set it to portico.");
    assertThat(cause(explain("shop.test/api/x"))).isEqualTo("ingress ClassMissing");
    assertThat(cause(explain("shop.test/"))).isEqualTo("OK");
    cluster.put(
        Manifests.parse(
            IngressClass.class, "--- {metadata: {name: portcio}, spec: {controller: other}}"));
    assertThat(cause(explain("typo.test"))).isEqualTo("ingress OtherController");
    cluster.withClass("allowedNamespaces: [team]");
    assertThat(cause(explain("shop.test"))).isEqualTo("ingress NamespaceNotAllowed");
  }

  @Test
  void aStoppedOperatorBreaksOnlyWhatIsNew() {
    cluster.store(lease(Instant.now().minusSeconds(600)));
    cluster.store(TestIngress.named("shop", "new").route("new.test", "/", "web").build());
    assertThat(cause(explain("new.test"))).isEqualTo("operator OperatorNotRunning");
    assertThat(cause(explain("shop.test"))).isEqualTo("WARNING");
  }

  @Test
  void theRulesOwnSettingsCount() {
    cluster
        .put(TestCertificates.ec("shop.test").secret("shop", "tls"))
        .put(
            web()
                .tls("tls")
                .annotated("portico.dev/https-redirect", "true")
                .annotated("portico.dev/source-ranges", "192.0.2.0/24")
                .annotated("portico.dev/rewrite-prefix", "/v2"));
    assertThat(explain("shop.test/a").status()).isEqualTo(308);
    assertThat(explain("shop.test/.well-known/acme-challenge/a").status()).isNull();
    assertThat(link(explain("https://shop.test/a"), "rule").details())
        .contains("the backend is asked for /v2/a");
    client = IpAddress.parse("198.51.100.1");
    assertThat(explain("https://shop.test"))
        .extracting(InProcessCli::cause, Explanation::status)
        .containsExactly("rule SourceNotAllowed", 403);
    cluster.put(web().tls("tls").annotated("kubernetes.io/ingress.allow-http", "false"));
    assertThat(cause(explain("shop.test"))).isEqualTo("rule HttpRefused");
    assertThat(explain("shop.test/.well-known/acme-challenge/a").status()).isNull();
  }

  @Test
  void theLoadBalancersFaultsComeBeforeTheBackends() {
    withoutEndpoints();
    programmed = false;
    assertThat(cause(explain("shop.test"))).isEqualTo("loadBalancer AwaitingDataPlane");
    addresses = List.of();
    balancerConditions = List.of(condition("Available", "False", "AddressPending", "It has none."));
    assertThat(cause(explain("shop.test"))).isEqualTo("address AddressPending");
    balancerConditions =
        List.of(
            condition("Available", "False", "NoReadyPod", ""),
            condition("PodsHealthy", "False", "PodUnschedulable", "Pod a/b: no room. Add nodes."));
    assertThat(explain("shop.test").cause())
        .extracting(ChainLink::reason, ChainLink::remedy)
        .containsExactly("PodUnschedulable", "Add nodes.");
  }
}

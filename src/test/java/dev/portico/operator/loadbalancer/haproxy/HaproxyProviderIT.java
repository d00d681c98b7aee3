package dev.portico.operator.loadbalancer.haproxy;

import static dev.portico.testing.Cluster.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.api.HaproxyReport;
import dev.portico.api.LoadBalancer;
import dev.portico.api.LoadBalancerClass;
import dev.portico.api.LoadBalancerStatus;
import dev.portico.api.StatusCondition;
import dev.portico.testing.Cluster;
import dev.portico.testing.FaultProxy.Request;
import dev.portico.testing.Manifests;
import dev.portico.testing.PorticoProcess;
import dev.portico.testing.Processes;
import dev.portico.testing.Rig;
import dev.portico.testing.Rig.HaproxyProcess;
import dev.portico.testing.TestCertificates;
import dev.portico.testing.TestIngress;
import io.fabric8.kubernetes.api.model.ContainerPort;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.LocalObjectReference;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodBuilder;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.ServiceAccount;
import io.fabric8.kubernetes.api.model.ServicePort;
import io.fabric8.kubernetes.api.model.Toleration;
import io.fabric8.kubernetes.api.model.apps.Deployment;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import io.fabric8.kubernetes.api.model.policy.v1.PodDisruptionBudget;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What the operator makes of a class, as a real API server stores it. */
class HaproxyProviderIT {
  private static final Rig RIG = Rig.shared();
  private static final Cluster CLUSTER = RIG.cluster;

  private static final String EVERYTHING =
      """
      haproxy: {
        replicas: 3,
        resources: {requests: {cpu: 0.5, memory: 1024Mi}, limits: {memory: 2Gi}},
        placement: {
          nodeSelector: {role: edge}, priorityClassName: system-cluster-critical,
          tolerations: [{key: edge, operator: Exists}],
          affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {
            nodeSelectorTerms: [{matchExpressions: [{key: arch, operator: In, values: [amd64]}]}]}}}},
        imagePullSecrets: [registry],
        exposure: {httpsPort: 444, externalTrafficPolicy: Cluster, serviceAnnotations: {example.com/lb: fast}},
        proxyProtocol: true, trustedProxies: [192.0.2.0/24], minTlsVersion: TLSv1.3}
      """;

  private static <T extends HasMetadata> T part(Class<T> type, String loadBalancer) {
    eventually(() -> assertThat(CLUSTER.own(type, "haproxy-" + loadBalancer)).isNotNull());
    return CLUSTER.own(type, "haproxy-" + loadBalancer);
  }

  private static StatusCondition awaitClass(String name, String type, String reason) {
    return CLUSTER.awaitCondition(
        () -> CLUSTER.client().resources(LoadBalancerClass.class).withName(name).get(),
        found -> found.statusOrEmpty().conditions(),
        type,
        reason);
  }

  @Test
  void theClassShapesThePodsAndTheService() {
    RIG.addClass("shaped", EVERYTHING);

    Deployment deployment = part(Deployment.class, "shaped");
    PodSpec pod = deployment.getSpec().getTemplate().getSpec();
    assertThat(deployment.getSpec().getReplicas()).isEqualTo(3);
    assertThat(pod.getNodeSelector()).containsEntry("role", "edge");
    assertThat(pod.getTolerations()).extracting(Toleration::getKey).containsExactly("edge");
    assertThat(pod.getAffinity().getNodeAffinity()).isNotNull();
    assertThat(pod.getPriorityClassName()).isEqualTo("system-cluster-critical");
    assertThat(pod.getImagePullSecrets()).containsExactly(new LocalObjectReference("registry"));
    assertThat(pod.getContainers().get(0).getResources().getLimits())
        .containsEntry("memory", new Quantity("2Gi"));
    Service service = part(Service.class, "shaped");
    assertThat(service.getMetadata().getAnnotations()).containsEntry("example.com/lb", "fast");
    assertThat(service.getSpec().getExternalTrafficPolicy()).isEqualTo("Cluster");
    assertThat(service.getSpec().getPorts())
        .extracting(ServicePort::getPort)
        .containsExactly(80, 444);
    assertThat(part(PodDisruptionBudget.class, "shaped").getSpec().getSelector())
        .isEqualTo(deployment.getSpec().getSelector());

    CLUSTER
        .kubectl(
            "",
            "label",
            "namespace",
            CLUSTER.namespace("restricted"),
            "pod-security.kubernetes.io/enforce=restricted")
        .orThrow();
    CLUSTER.apply(
        Manifests.parse(
            ServiceAccount.class, "metadata: {namespace: restricted, name: portico-haproxy}"));
    assertThat(
            CLUSTER
                .client()
                .resource(
                    new PodBuilder()
                        .withNewMetadata()
                        .withNamespace("restricted")
                        .withName("admitted")
                        .endMetadata()
                        .withSpec(pod)
                        .build())
                .create())
        .isNotNull();
  }

  @Test
  void eachExposureGivesItsAddress() {
    RIG.addClass("exposed", "haproxy: {}");
    CLUSTER.awaitCondition("exposed", "Ready", "NoReadyPod");
    RIG.addPod("exposed", Rig.readyOn("192.0.2.5"));
    CLUSTER.awaitCondition("exposed", "Ready", "AddressPending");
    RIG.setStatus(part(Service.class, "exposed"), "{loadBalancer: {ingress: [{ip: 203.0.113.9}]}}");
    awaitFrontEnd(List.of("203.0.113.9"), 80, 443);

    RIG.addClass(
        "exposed", "haproxy: {exposure: {type: NodePort, httpPort: 30080, httpsPort: 30443}}");
    awaitFrontEnd(List.of("192.0.2.5"), 30080, 30443);

    RIG.addClass("exposed", "haproxy: {exposure: {type: HostPort, httpPort: 81}}");
    awaitFrontEnd(List.of("192.0.2.5"), 81, 443);
    eventually(() -> assertThat(CLUSTER.own(Service.class, "haproxy-exposed")).isNull());
    assertThat(
            part(Deployment.class, "exposed")
                .getSpec()
                .getTemplate()
                .getSpec()
                .getContainers()
                .get(0)
                .getPorts())
        .extracting(ContainerPort::getHostPort)
        .containsExactly(81, 443, null);
  }

  @Test
  void aNewServiceHasBothFamiliesAndOneThatExistsKeepsItsOwn() {
    RIG.addClass("families", "haproxy: {}");
    List<String> clusterIps = part(Service.class, "families").getSpec().getClusterIPs();
    assertThat(clusterIps).hasSize(2);

    RIG.addClass("families", "haproxy: {exposure: {ipFamilyPolicy: SingleStack}}");
    eventually(
        () ->
            assertThat(part(Service.class, "families").getSpec().getClusterIPs())
                .containsExactly(clusterIps.get(0)));

    RIG.addClass("families", "haproxy: {exposure: {httpPort: 81}}");
    eventually(
        () ->
            assertThat(part(Service.class, "families").getSpec().getPorts().get(0).getPort())
                .isEqualTo(81));
    assertThat(part(Service.class, "families").getSpec().getClusterIPs())
        .containsExactly(clusterIps.get(0));

    RIG.addClass("families", "haproxy: {exposure: {ipFamilyPolicy: RequireDualStack}}");
    eventually(
        () ->
            assertThat(part(Service.class, "families").getSpec().getClusterIPs())
                .hasSize(2)
                .startsWith(clusterIps.get(0)));
  }

  @Test
  void nodeAddressesFollowTheFamiliesAndOutlastAPodWhereEveryNodeAnswers() {
    Node node = Manifests.parse(Node.class, "metadata: {name: kept}");
    CLUSTER.apply(node);
    RIG.setStatus(
        node,
        "{conditions: [{type: Ready, status: 'True'}], addresses: [{type: InternalIP, address:"
            + " 192.0.2.6}, {type: InternalIP, address: '2001:db8::6'}]}");
    String onKept =
        "{hostIP: 192.0.2.6, hostIPs: [{ip: 192.0.2.6}, {ip: '2001:db8::6'}], podIP: 198.19.0.6,"
            + " podIPs: [{ip: 198.19.0.6}, {ip: '2001:db8:19::6'}],"
            + " conditions: [{type: Ready, status: 'True'}]}";
    RIG.addClass("nodes", "haproxy: {exposure: {type: HostPort}}");
    part(Deployment.class, "nodes");
    Pod pod = RIG.addPod("nodes", onKept);
    awaitAddresses("192.0.2.6", "2001:db8::6");
    RIG.addClass("nodes", "haproxy: {exposure: {type: HostPort, ipFamilyPolicy: SingleStack}}");
    awaitAddresses("192.0.2.6");
    RIG.addClass(
        "nodes",
        "haproxy: {replicas: 1, exposure: {type: NodePort, externalTrafficPolicy: Cluster}}");
    awaitAddresses("192.0.2.6", "2001:db8::6");

    RIG.addPod("nodes", Rig.readyOn("192.0.2.7"));
    CLUSTER.deleteAndWait(pod);
    Cluster.steadily(
        Duration.ofSeconds(1),
        () ->
            assertThat(CLUSTER.loadBalancer("nodes").getStatus().addresses())
                .containsExactly("192.0.2.6", "2001:db8::6"));

    CLUSTER.kubectl("", "cordon", "kept").orThrow();
    awaitAddresses("192.0.2.7");
    CLUSTER.delete(node);
  }

  private static void awaitAddresses(String... addresses) {
    eventually(
        () ->
            assertThat(CLUSTER.loadBalancer("nodes").statusOrEmpty().addresses())
                .containsExactly(addresses));
  }

  private static void awaitFrontEnd(List<String> addresses, int httpPort, int httpsPort) {
    eventually(
        () ->
            assertThat(CLUSTER.loadBalancer("exposed").getStatus())
                .extracting(
                    LoadBalancerStatus::addresses,
                    LoadBalancerStatus::httpPort,
                    LoadBalancerStatus::httpsPort)
                .containsExactly(addresses, httpPort, httpsPort));
    CLUSTER.awaitCondition("exposed", "Ready", "Ready");
  }

  @Test
  void editedAndDeletedPartsAreRestoredAndAllGoWithTheClass() {
    RIG.addClass("drift", "haproxy: {}");
    part(Deployment.class, "drift");

    CLUSTER
        .kubectl("", "-n", Cluster.SYSTEM, "scale", "deployment", "haproxy-drift", "--replicas=0")
        .orThrow();
    CLUSTER.delete(part(Service.class, "drift"));

    eventually(
        () -> assertThat(part(Deployment.class, "drift").getSpec().getReplicas()).isEqualTo(2));
    part(Service.class, "drift");
    CLUSTER.delete(Manifests.loadBalancerClass("drift", ""));
    eventually(() -> assertThat(CLUSTER.loadBalancer("drift")).isNull());
    assertThat(
            CLUSTER
                .kubectl("", "-n", Cluster.SYSTEM, "get", "deploy,svc,pdb", "-o", "name")
                .orThrow())
        .doesNotContain("drift");
  }

  @Test
  void podsThatCannotRunShowOnTheLoadBalancerAndItsIngresses() {
    RIG.addClass("stuck", Rig.HAPROXY);
    CLUSTER.apply(Manifests.service(CLUSTER.namespace("stuck"), "web"));
    Ingress ingress =
        CLUSTER.apply(TestIngress.named("stuck", "web").ofClass("stuck").defaultBackend("web"));

    Pod pod =
        RIG.addPod(
            "stuck",
            "{conditions: [{type: PodScheduled, status: 'False', message: '0/3 nodes are"
                + " available.'}]}");
    CLUSTER.awaitCondition("stuck", "Ready", "PodUnschedulable");
    eventually(
        () ->
            assertThat(
                    CLUSTER.awaitCondition(ingress, "Ready", "LoadBalancerUnavailable").message())
                .contains("0/3 nodes are available"));

    RIG.setStatus(
        pod,
        "{conditions: null, containerStatuses: [{name: haproxy, image: x, imageID: '', ready:"
            + " false, restartCount: 0, state: {waiting: {reason: ErrImagePull}}}]}");
    assertThat(CLUSTER.awaitCondition("stuck", "Ready", "PodFailing").message())
        .contains("image cannot be pulled");
  }

  @Test
  void aSettingThatTheServerRefusesIsAConditionAndNoLoop() {
    RIG.addClass("refused", "haproxy: {exposure: {type: NodePort, httpPort: 80}}");

    assertThat(CLUSTER.awaitCondition("refused", "Accepted", "RequestInvalid").message())
        .contains("nodePort");
    // The last pass is the one that the status write itself causes.
    Supplier<List<Request>> tries =
        RIG.proxy.recording(request -> request.uri().contains("services/haproxy-refused"));
    Cluster.steadily(Duration.ofSeconds(3), () -> assertThat(tries.get()).hasSizeLessThan(3));
    assertThat(RIG.operator().log("LoadBalancer refused")).hasSize(1);

    RIG.addClass("refused", "haproxy: {exposure: {type: NodePort}}");
    CLUSTER.awaitCondition("refused", "Accepted", "Accepted");
  }

  @Test
  void theDefaultCertificateComesFromAnotherNamespace() {
    RIG.addClass(
        "fallback",
        "haproxy: {defaultCertificate: {namespace: certificates, name: wildcard}, trustedProxies:"
            + " [proxy]}");
    assertThat(awaitClass("fallback", "Ready", "InvalidSetting").message())
        .contains("spec.haproxy.trustedProxies[0]");
    awaitClass("fallback", "CertificatesValid", "SecretNotFound");

    try (HaproxyProcess haproxy = RIG.startHaproxy("fallback")) {
      TestCertificates.Issued issued = TestCertificates.ec("*.example.com");
      CLUSTER.apply(issued.secret(CLUSTER.namespace("certificates"), "wildcard"));

      eventually(
          () ->
              assertThat(haproxy.https("any.example.com", "/").send().certificate())
                  .contains(issued.certificate()));
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ok | sharing: Class | name exactly one of haproxy and gcp
          ok | haproxy: {proxyProtocol: true} | proxyProtocol needs trustedProxies
          ok | haproxy: {replicas: 0} | spec.haproxy.replicas
          ok | haproxy: {minTlsVersion: TLSv1.0} | Unsupported value
          ok | haproxy: {exposure: {httpPort: 1, httpsPort: 1}} | must differ
          ok | haproxy: {exposure: {httpPort: 443}} | must differ
          ok | haproxy: {exposure: {type: HostPort, externalTrafficPolicy: Local}} | needs type LoadBalancer or NodePort
          ok | haproxy: {}, domains: [{domain: Example.com}] | spec.domains[0].domain
          a.b | haproxy: {} | at most 40 lower-case letters
          """)
  void theServerRefusesABadClass(String name, String spec, String complaint) {
    String manifest =
        "{apiVersion: portico.dev/v1alpha1, kind: LoadBalancerClass, metadata: {name: %s}, spec: {%s}}"
            .formatted(name, spec);

    Processes.Result result =
        CLUSTER.kubectl("---\n" + manifest, "create", "--dry-run=server", "-f", "-");

    assertThat(result.status()).isEqualTo(1);
    assertThat(result.output()).contains(complaint);
  }

  @Test
  void theServersDefaultsAreThoseOfTheJavaTypes() {
    String stored =
        CLUSTER
            .kubectl(
                "---\n"
                    + "{apiVersion: portico.dev/v1alpha1, kind: LoadBalancerClass, metadata: {name:"
                    + " a}, spec: {haproxy: {}}}",
                "create",
                "--dry-run=server",
                "-o",
                "json",
                "-f",
                "-")
            .orThrow();

    assertThat(Manifests.parse(LoadBalancerClass.class, "%s", stored).getSpec())
        .isEqualTo(Manifests.loadBalancerClass("a", "haproxy: {}").getSpec());
  }

  @Test
  void aSecondPassOverUnchangedInputWritesNothingAndEachKindHasOneWatch() {
    RIG.addClass("shaped", EVERYTHING);
    RIG.addClass("steady", Rig.HAPROXY);
    RIG.addBackend(CLUSTER.namespace("steady"), "web");
    CLUSTER.apply(TestCertificates.rsa("steady.example.com").secret("steady", "tls"));
    Ingress ingress =
        CLUSTER.apply(
            TestIngress.named("steady", "web")
                .ofClass("steady")
                .tls("tls")
                .annotated("portico.dev/source-ranges", "2001:db8::/32")
                .route("steady.example.com", "/", "web")
                .route("steady.example.com", "/gone", "gone"));
    try (HaproxyProcess haproxy = RIG.startHaproxy("steady")) {
      CLUSTER.awaitCondition(ingress, "Programmed", "Programmed");
      CLUSTER.awaitCondition("shaped", "Accepted", "Accepted");
      eventually(() -> assertThat(CLUSTER.events(ingress)).hasSize(1));
      assertThat(haproxy.get("steady.example.com", "/")).isEqualTo("403");

      RIG.operator().stop();
      Supplier<List<Request>> writes =
          RIG.proxy.recording(
              request -> request.isWrite() && request.uri().matches(".*(steady|shaped|secrets).*"));
      PorticoProcess restarted = RIG.startOperator().awaitReady();
      int ingresses =
          CLUSTER.client().resources(Ingress.class).inAnyNamespace().list().getItems().size();
      int loadBalancers = CLUSTER.client().resources(LoadBalancer.class).list().getItems().size();
      eventually(
          () ->
              assertThat(restarted.metric("reconciliations_success_total", "\"ingress\""))
                  .isGreaterThanOrEqualTo(ingresses));
      eventually(
          () ->
              assertThat(restarted.metric("reconciliations_success_total", "\"loadbalancer\""))
                  .isGreaterThanOrEqualTo(loadBalancers));

      Cluster.steadily(Duration.ofSeconds(1), () -> assertThat(writes.get()).isEmpty());
      assertThat(RIG.proxy.openWatches())
          .extracting(HaproxyProviderIT::watched)
          .contains("ingresses", "services", "secrets", "pods", "nodes", "routetables")
          .doesNotHaveDuplicates();
    }
  }

  /**
   * Node reports and announcers are different Leases, each watched by its own label. The proxies'
   * reports are one ConfigMap, which is kept whole.
   */
  private static String watched(Request watch) {
    String plural = watch.uri().replaceAll(".*/|\\?.*", "");
    if (watch.isFor("configmaps") && watch.uri().contains(HaproxyReport.CONFIG_MAP)) {
      return "reports";
    }
    return watch.isFor("leases")
        ? plural + watch.uri().replaceFirst(".*labelSelector=([^&]*).*", " $1")
        : plural;
  }
}

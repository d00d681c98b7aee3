package dev.portico.operator.loadbalancer.gcp;

import static dev.portico.testing.Cluster.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.portico.kube.client.DaemonThreads;
import dev.portico.testing.Cluster;
import dev.portico.testing.Manifests;
import dev.portico.testing.PorticoBuild;
import dev.portico.testing.TestCertificates;
import dev.portico.testing.TestIngress;
import dev.portico.testing.ValueHistory;
import dev.portico.testing.gcp.FakeCloud;
import dev.portico.testing.gcp.GcpRig;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestMethodOrder;

/** The first release's operator makes load balancers, and the working tree's takes them over. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class GcpUpgrade {
  private static final String NAMESPACE = "shop";
  private static final Path MANIFESTS = Path.of("src/test/resources/gcp/first-release.yaml");
  private static final String NEG = "cloud.google.com/neg";
  private static final List<String> USERS_OWN =
      List.of(
          FakeCloud.global("addresses", "shop-address"),
          FakeCloud.global("sslCertificates", "shop-certificate"),
          FakeCloud.global("securityPolicies", "armor"));

  /** The backend of each Ingress, by its name. */
  private static final Map<String, String> BACKENDS =
      Map.of(
          "named", "shop/web:http",
          "managed", "shop/admin:http",
          "founder", "shop/web:http",
          "member", "shop/images:http",
          "nodes", "port30080");

  private final GcpRig gcp = new GcpRig("gcp-upgrade", PorticoBuild.firstRelease());
  private final Cluster cluster = gcp.cluster;
  private final ValueHistory history = new ValueHistory(cluster);
  private final ScheduledExecutorService client =
      Executors.newSingleThreadScheduledExecutor(DaemonThreads.named("client"));
  private final Map<String, String> addresses = new ConcurrentHashMap<>();
  private final Set<String> answers = ConcurrentHashMap.newKeySet();
  private Set<String> releasedAnswers;
  private Future<?> traffic;
  private int changesByRelease;

  @BeforeAll
  void upgrade() throws IOException {
    createWithTheRelease();
    changesByRelease = gcp.cloud.journal().size();
    releasedAnswers = ask();
    traffic =
        client.scheduleWithFixedDelay(() -> answers.addAll(ask()), 0, 10, TimeUnit.MILLISECONDS);
    history
        .watch(Ingress.class, ingress -> ingress.getStatus().getLoadBalancer().getIngress())
        .watch(
            Service.class, service -> service.getMetadata().getAnnotations().getOrDefault(NEG, ""));

    cluster.kubectl("", "apply", "--server-side", "--kustomize", "kubernetes/gcp").orThrow();
    gcp.rig.upgrade();

    // A new route on each load balancer shows that the new operator has worked through it.
    BACKENDS.keySet().forEach(this::addRoute);
    BACKENDS.forEach(
        (name, backend) -> {
          eventually(() -> assertThat(answer(name, "new." + name)).isEqualTo(backend));
          cluster.awaitCondition(ingress(name), "Programmed", "Programmed");
        });
    awaitNoMoreChanges();
  }

  @AfterAll
  void stop() throws Exception {
    client.shutdownNow();
    history.close();
    gcp.close();
  }

  @Test
  @Order(1)
  void everyHostKeepsItsBackendRedirectAndCertificates() {
    assertThat(traffic).isNotDone();
    assertThat(answers).containsExactlyInAnyOrderElementsOf(releasedAnswers);
  }

  @Test
  @Order(2)
  void noCloudResourceIsCreatedOrDeleted() {
    System.out.println("Changes in the cloud: " + changes());
    assertThat(changes()).anyMatch(change -> change.contains("/urlMaps/"));
    assertThat(changes()).allMatch(change -> change.startsWith("update "));
    assertThat(gcp.cloud.mistakes()).isEmpty();
  }

  @Test
  @Order(3)
  void noIngressChangesItsAddressAndNoServiceItsEndpointGroups() {
    assertThat(history.changes()).isEmpty();
  }

  @Test
  @Order(4)
  void aRenewedCertificateIsACauseThatTheChecksNotice() {
    TestCertificates.Issued renewed = TestCertificates.ec("founder.example.com");
    cluster.apply(renewed.secret(NAMESPACE, "tls"));

    eventually(() -> assertThat(answers).anyMatch(each -> each.contains(renewed.certificatePem())));
    assertThat(changes()).anyMatch(change -> change.matches("create .*/sslCertificates/.*"));
  }

  @Test
  @Order(5)
  void whatTheReleaseMadeGoesWhenItIsDeletedAndTheUsersOwnStays() {
    cluster.deleteAndWait(
        BACKENDS.keySet().stream().map(GcpUpgrade::ingress).toArray(HasMetadata[]::new));

    eventually(() -> assertThat(gcp.names()).isEmpty());
    eventually(
        () ->
            assertThat(cluster.kubectl("", "get", "loadbalancers", "-oname").orThrow()).isEmpty());
    assertThat(gcp.cloud.made()).isEmpty();
    assertThat(USERS_OWN).allMatch(path -> gcp.cloud.get(path).isPresent());
    assertThat(gcp.cloud.mistakes()).isEmpty();
    eventually(() -> assertThat(history.changes()).containsKey("Ingress shop/named"));
  }

  private void createWithTheRelease() throws IOException {
    USERS_OWN.forEach(gcp.cloud::seed);
    gcp.addClass("external", "", "");
    gcp.addClass("instance-groups", "backends: InstanceGroups", "");
    Node node =
        Manifests.parse(
            Node.class,
            """
            metadata: {name: one}
            spec: {providerID: 'gce://%s/test1-a/one'}
            """,
            FakeCloud.PROJECT);
    cluster.apply(node);
    cluster.setStatus(node, "{conditions: [{type: Ready, status: 'True'}]}");
    cluster.apply(
        TestCertificates.ec("founder.example.com").secret(cluster.namespace(NAMESPACE), "tls"),
        Manifests.oauthClient(NAMESPACE, "oauth", "secret"));

    // The release can make a backend service before its groups, and such a one stays empty.
    List<String> documents = List.of(Files.readString(MANIFESTS).split("(?m)^---\n"));
    documents.stream().filter(each -> !each.contains("kind: Ingress")).forEach(this::apply);
    eventually(
        () ->
            assertThat(cluster.client().services().inNamespace(NAMESPACE).list().getItems())
                .filteredOn(
                    service -> service.getMetadata().getAnnotations().containsKey(NEG + "-status"))
                .hasSize(3));
    documents.stream().filter(each -> each.contains("kind: Ingress")).forEach(this::apply);

    BACKENDS.forEach(
        (name, backend) -> {
          addresses.put(name, gcp.awaitAddress(ingress(name)));
          eventually(() -> assertThat(answer(name, name)).isEqualTo(backend));
        });
    assertThat(addresses.get("named"))
        .isEqualTo(gcp.cloud.get(USERS_OWN.get(0)).orElseThrow().get("address").asText());
    assertThat(gcp.traffic.certificates(addresses.get("named")))
        .containsExactly("shop-certificate");
    awaitNoMoreChanges();
  }

  private void apply(String manifest) {
    cluster.kubectl(manifest, "apply", "-n", NAMESPACE, "-f", "-").orThrow();
  }

  private void addRoute(String name) {
    cluster
        .kubectl(
            "",
            "patch",
            "ingress",
            name,
            "--namespace=" + NAMESPACE,
            "--type=json",
            """
            --patch=[{"op": "copy", "from": "/spec/rules/0", "path": "/spec/rules/-"},
              {"op": "replace", "path": "/spec/rules/1/host", "value": "new.%s.example.com"}]\
            """
                .formatted(name))
        .orThrow();
  }

  /** A replacement takes several passes, each of which changes something. */
  private void awaitNoMoreChanges() {
    AtomicReference<List<List<String>>> last = new AtomicReference<>();
    await()
        .during(Duration.ofSeconds(3))
        .atMost(Duration.ofMinutes(2))
        .until(
            () -> {
              List<List<String>> now = List.of(gcp.cloud.journal(), gcp.names());
              return now.equals(last.getAndSet(now));
            });
  }

  private String answer(String name, String subdomain) {
    return gcp.traffic.answer(
        addresses.get(name), name.equals("nodes") ? 80 : 443, subdomain + ".example.com", "/");
  }

  /** For each Ingress, what a client would meet now. */
  private Set<String> ask() {
    return addresses.entrySet().stream()
        .map(
            entry ->
                "%s: %s, on port 80 %s, with %s"
                    .formatted(
                        entry.getKey(),
                        answer(entry.getKey(), entry.getKey()),
                        gcp.traffic.answer(
                            entry.getValue(), 80, entry.getKey() + ".example.com", "/"),
                        gcp.traffic.certificates(entry.getValue())))
        .collect(Collectors.toSet());
  }

  private List<String> changes() {
    return gcp.cloud.journal().stream().skip(changesByRelease).toList();
  }

  private static Ingress ingress(String name) {
    return TestIngress.named(NAMESPACE, name).build();
  }
}

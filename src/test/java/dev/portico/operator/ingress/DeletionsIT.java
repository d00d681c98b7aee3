package dev.portico.operator.ingress;

import static dev.portico.testing.Cluster.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.api.HaproxyReport;
import dev.portico.api.RouteTable;
import dev.portico.api.StoredNames;
import dev.portico.problem.ObjectKey;
import dev.portico.testing.Cluster;
import dev.portico.testing.FaultProxy;
import dev.portico.testing.Manifests;
import dev.portico.testing.Processes;
import dev.portico.testing.Rig;
import dev.portico.testing.Rig.HaproxyProcess;
import dev.portico.testing.SteadyRequests;
import dev.portico.testing.TestCertificates;
import dev.portico.testing.TestIngress;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.apps.Deployment;
import io.fabric8.kubernetes.api.model.discovery.v1.EndpointSlice;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import io.fabric8.kubernetes.api.model.policy.v1.PodDisruptionBudget;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer.OrderAnnotation;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;

/** Deletes all that the operator made, under requests and with Kubernetes' own controllers. */
@Tag("slow")
@TestMethodOrder(OrderAnnotation.class)
class DeletionsIT {
  private static final String CLASS = "edge";
  private static final String PART = "haproxy-" + CLASS;
  private static final String HOST = "shop.example.com";
  private static final String ADDRESS = "203.0.113.9";
  private static final String NO_FINALIZERS = "{\"metadata\":{\"finalizers\":null}}";
  private static final TestCertificates.Issued PAIR = TestCertificates.ec(HOST);

  private static Rig rig;
  private static Cluster cluster;
  private static HaproxyProcess haproxy;
  private static Ingress holder;
  private static Ingress rival;

  @BeforeAll
  static void serveAContestedHost() {
    rig = new Rig("deletions");
    cluster = rig.cluster;
    rig.controlPlane.startControllers();
    cluster.apply(TestCertificates.ec("default.test").secret("default", "fallback"));
    rig.addClass(CLASS, "haproxy: {defaultCertificate: {namespace: default, name: fallback}}");
    rig.addBackend(cluster.namespace("a-rival"), "rival");
    rig.addBackend(cluster.namespace("shop"), "web");
    haproxy = rig.startHaproxy(CLASS);
    giveAddress();
    TestIngress older =
        TestIngress.named("a-rival", "web").ofClass(CLASS).route("own.test", "/", "rival");
    cluster.awaitReady(cluster.apply(older));
    cluster.apply(PAIR.secret("shop", "tls"));
    holder =
        cluster.apply(
            TestIngress.named("shop", "web").ofClass(CLASS).route(HOST, "/", "web").tls("tls"));
    cluster.awaitReady(holder);
    rival = cluster.apply(older.route(HOST, "/", "rival"));
    cluster.awaitCondition(rival, "Accepted", "HostTaken");
    eventually(() -> assertThat(pods()).hasSize(2));
  }

  @AfterAll
  static void stop() throws Exception {
    rig.close();
  }

  @Test
  @Order(1)
  void everythingIsMadeAgainAndNoPodRestarts() throws Exception {
    List<String> pods = pods();
    try (SteadyRequests requests = requests(haproxy)) {
      for (String cascade : List.of("background", "orphan")) {
        List<HasMetadata> made = made();
        made.forEach(object -> delete(object, cascade).orThrow());
        awaitSuccessors(made);
      }
      List<HasMetadata> tables = List.of(cluster.table(holder), cluster.table(rival));
      tables.forEach(table -> delete(table, "foreground").orThrow());
      awaitSuccessors(tables);
      requests.assertNoneLost();
    }
    assertThat(pods()).isEqualTo(pods);
  }

  @Test
  @Order(2)
  void withoutTheOperatorEvenANewPodServes() throws Exception {
    List<String> pods = pods();
    List<HasMetadata> made = made();
    try (SteadyRequests requests = requests(haproxy)) {
      rig.operator().close();
      made.forEach(cluster::delete);
      cluster.delete(cluster.own(ConfigMap.class, HaproxyReport.CONFIG_MAP));
      try (HaproxyProcess newcomer = rig.startHaproxy(CLASS);
          SteadyRequests more = requests(newcomer)) {
        rig.startOperator();
        awaitSuccessors(made);
        more.assertNoneLost();
      }
      requests.assertNoneLost();
    }
    assertThat(pods()).isEqualTo(pods);
  }

  @Test
  @Order(3)
  void anOperatorThatStopsBetweenATableAndItsSuccessorLosesNothing() throws Exception {
    RouteTable table = cluster.table(holder);
    // The first creates the temporary table.
    AtomicInteger posts = new AtomicInteger();
    try (SteadyRequests requests = requests(haproxy)) {
      try (FaultProxy.Rule creations =
          rig.proxy.fail(
              request ->
                  request.method().equals("POST")
                      && request.uri().contains("/shop/routetables")
                      && posts.incrementAndGet() > 1,
              FaultProxy.Fault.plainText(403, null))) {
        cluster.delete(table);
        eventually(() -> assertThat(creations.hits()).isNotEmpty());
        rig.operator().close();
      }
      assertThat(cluster.table(holder)).isNull();
      requests.awaitMore();
      rig.startOperator();
      awaitSuccessors(List.of(table));
      requests.assertNoneLost();
    }
    assertThat(cluster.table(holder).getSpec()).isEqualTo(table.getSpec());
  }

  @Test
  @Order(4)
  void theLastGoodKeyPairOutlivesItsSecretAndItsCopysDeletion() {
    cluster.delete(PAIR.secret("shop", "tls"));
    cluster.awaitCondition(holder, "CertificatesValid", "SecretNotFound");
    Secret copy = copy();
    cluster.delete(copy);
    Cluster.steadily(
        Duration.ofSeconds(1), () -> assertThat(copy().isMarkedForDeletion()).isTrue());

    cluster.apply(PAIR.secret("shop", "tls"));
    awaitSuccessors(List.of(copy));
  }

  @Test
  @Order(5)
  void deletionsThatNoFinalizerMakesHarmlessAreRefused() {
    assertThat(delete(cluster.own(Deployment.class, PART), "foreground").output())
        .contains("in the foreground would stop");
    assertThat(delete(service(), "foreground").output()).contains("in the foreground would stop");

    patch(
        service(),
        "{\"metadata\":{\"finalizers\":[\"portico.dev/cleanup\",\"service.kubernetes.io/load-balancer-cleanup\"]}}");
    assertThat(delete(service(), "background").output()).contains("address in the cloud");
    patch(service(), "{\"metadata\":{\"finalizers\":[\"portico.dev/cleanup\"]}}");
  }

  @Test
  @Order(6)
  void aServiceStaysForAsLongAsItTakesTraffic() {
    Service service = service();
    cluster.delete(service);
    assertThat(cluster.awaitCondition(CLASS, "Accepted", "ServiceTerminating").message())
        .contains("remove its finalizer");
    cluster.awaitCondition(CLASS, "Ready", "Ready");
    assertThat(service().getSpec()).isEqualTo(service.getSpec());
    assertThat(cluster.addresses(holder)).containsExactly(ADDRESS);

    // As a cloud's controller does.
    rig.setStatus(service, "{loadBalancer: {ingress: null}}");
    giveAddressToSuccessorOf(service);

    // Without the policy, as under OLM. The garbage collector takes the EndpointSlices.
    cluster
        .kubectl("", "delete", "validatingadmissionpolicybinding", "portico-deletions")
        .orThrow();
    Service second = service();
    eventually(() -> delete(second, "foreground").orThrow());
    giveAddressToSuccessorOf(second);
  }

  @Test
  @Order(7)
  void deletedCrdsWaitAndCanBeTakenBack() throws Exception {
    List<String> crds = List.of("crd/routetables.portico.dev", "crd/loadbalancers.portico.dev");
    List<HasMetadata> made = List.of(cluster.table(holder), cluster.loadBalancer(CLASS));
    try (SteadyRequests requests = requests(haproxy)) {
      crds.forEach(crd -> cluster.kubectl("", "delete", "--wait=false", crd).orThrow());
      eventually(
          () ->
              assertThat(cluster.events(holder))
                  .anyMatch(event -> event.getMessage().contains("terminating")));
      try (HaproxyProcess newcomer = rig.startHaproxy(CLASS)) {
        assertThat(newcomer.get(HOST, "/")).isEqualTo("web");
      }

      // The manual's way back.
      rig.operator().close();
      crds.forEach(
          crd -> cluster.kubectl("", "patch", crd, "--type=merge", "-p", NO_FINALIZERS).orThrow());
      rig.controlPlane.install();
      rig.startOperator();
      awaitSuccessors(made);
      requests.assertNoneLost();
    }
  }

  @Test
  @Order(8)
  void realDeletionsFinish() {
    cluster.kubectl("", "delete", "namespace", "shop", "--timeout=100s").orThrow();
    haproxy.awaitAnswer(HOST, "/", "rival");
    eventually(
        () ->
            assertThat(cluster.reread(rival).getMetadata().getAnnotations())
                .doesNotContainKey(StoredNames.HOST_HOLDERS_ANNOTATION));

    delete(rival, "foreground").orThrow();
    eventually(() -> assertThat(cluster.reread(rival)).isNull());
    assertThat(tables()).isEmpty();

    cluster.delete(service());
    cluster.delete(Manifests.ingressClass(CLASS, CLASS), Manifests.loadBalancerClass(CLASS, ""));
    eventually(() -> assertThat(cluster.loadBalancer(CLASS)).isNull());
    rig.operator().close();
    cluster.kubectl("", "delete", "--kustomize", "kubernetes", "--timeout=100s").orThrow();
  }

  private static SteadyRequests requests(HaproxyProcess pod) {
    return new SteadyRequests(
        answer ->
            answer.outcome().equals("web")
                && answer.certificate().equals(Optional.of(PAIR.certificate())),
        Duration.ofMillis(5),
        pod.https(HOST, "/"));
  }

  /** All but the Service, which is not replaced while it takes traffic. */
  private static List<HasMetadata> made() {
    return List.of(
        cluster.table(holder),
        cluster.table(rival),
        copy(),
        cluster.loadBalancer(CLASS),
        cluster.own(Deployment.class, PART),
        cluster.own(PodDisruptionBudget.class, PART));
  }

  private static void awaitSuccessors(List<HasMetadata> deleted) {
    for (HasMetadata before : deleted) {
      eventually(
          () -> {
            HasMetadata now = cluster.reread(before);
            assertThat(now).as(before.getKind()).isNotNull();
            assertThat(now.getMetadata().getUid())
                .as(before.getKind())
                .isNotEqualTo(before.getMetadata().getUid());
            assertThat(now.getFinalizers()).containsExactly(StoredNames.FINALIZER);
          });
    }
    cluster.awaitReady(holder);
    cluster.awaitCondition(rival, "Accepted", "HostTaken");
    eventually(() -> assertThat(tables()).hasSize(2));
    eventually(
        () ->
            assertThat(cluster.own(Deployment.class, PART).getStatus().getReplicas()).isEqualTo(2));
  }

  private static void giveAddress() {
    eventually(
        () -> rig.setStatus(service(), "{loadBalancer: {ingress: [{ip: " + ADDRESS + "}]}}"));
  }

  private static void giveAddressToSuccessorOf(Service deleted) {
    eventually(
        () ->
            assertThat(service().getMetadata().getUid())
                .isNotEqualTo(deleted.getMetadata().getUid()));
    giveAddress();
    cluster.awaitCondition(CLASS, "Accepted", "Accepted");
    eventually(
        () ->
            assertThat(
                    cluster
                        .client()
                        .resources(EndpointSlice.class)
                        .inNamespace(Cluster.SYSTEM)
                        .list()
                        .getItems())
                .anyMatch(slice -> slice.hasOwnerReferenceFor(service())));
  }

  private static Processes.Result delete(HasMetadata object, String cascade) {
    return kubectl("delete", object, "--wait=false", "--cascade=" + cascade);
  }

  private static void patch(HasMetadata object, String patch) {
    kubectl("patch", object, "--type=merge", "--patch=" + patch).orThrow();
  }

  private static Processes.Result kubectl(
      String verb, HasMetadata object, String flag, String other) {
    ObjectKey key = ObjectKey.of(object);
    return cluster.kubectl(
        "", verb, object.getKind(), key.name(), "--namespace=" + key.namespace(), flag, other);
  }

  private static Service service() {
    return cluster.own(Service.class, PART);
  }

  private static Secret copy() {
    return cluster.own(Secret.class, StoredNames.keyPairCopy(new ObjectKey("shop", "tls")));
  }

  private static List<RouteTable> tables() {
    return cluster.client().resources(RouteTable.class).inAnyNamespace().list().getItems();
  }

  /** The Deployment's own, which nothing runs here. */
  private static List<String> pods() {
    return cluster
        .client()
        .pods()
        .inNamespace(Cluster.SYSTEM)
        .withLabel(StoredNames.LOAD_BALANCER_LABEL)
        .withLabel("pod-template-hash")
        .list()
        .getItems()
        .stream()
        .map(pod -> pod.getMetadata().getUid())
        .sorted()
        .toList();
  }
}

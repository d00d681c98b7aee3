package dev.portico.operator.ingress;

import static dev.portico.testing.Cluster.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.portico.api.HostClaim;
import dev.portico.api.LoadBalancerClass;
import dev.portico.api.RouteTable;
import dev.portico.api.StoredNames;
import dev.portico.cli.InProcessCli;
import dev.portico.problem.ObjectKey;
import dev.portico.testing.Cluster;
import dev.portico.testing.FaultProxy;
import dev.portico.testing.Manifests;
import dev.portico.testing.Rig;
import dev.portico.testing.Rig.HaproxyProcess;
import dev.portico.testing.SteadyRequests;
import dev.portico.testing.TestCertificates;
import dev.portico.testing.TestIngress;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import io.fabric8.kubernetes.api.model.networking.v1.IngressClass;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * The steps of docs/moving-from-ingress-nginx.md. The test writes what the old controller would.
 */
class CutOverIT {
  private static final String HOST = "cutover.example.com";
  private static final String OLD_ADDRESS = "198.51.100.7";
  private static final Rig RIG = Rig.shared();
  private static final Cluster CLUSTER = RIG.cluster;

  @Test
  void theMoveAndTheWayBackLoseNoRequest() throws Exception {
    String name = CLUSTER.namespace("cutover");
    // The default class would serve what other tests left.
    CLUSTER.client().network().v1().ingresses().inAnyNamespace().list().getItems().stream()
        .filter(
            each -> each.getSpec().getIngressClassName() == null && each.getFinalizers().isEmpty())
        .forEach(CLUSTER::deleteAndWait);
    RIG.addBackend(name, "web");
    TestIngress named = route(name, "named").ofClass(name);
    // Admission gives it no class, since there is no default yet.
    TestIngress classless = route(name, "classless");
    Ingress[] all = {
      CLUSTER.apply(named),
      CLUSTER.apply(classless),
      CLUSTER.apply(route(name, "legacy").annotated("kubernetes.io/ingress.class", name))
    };
    for (Ingress ingress : all) {
      CLUSTER.setStatus(ingress, "{loadBalancer: {ingress: [{ip: " + OLD_ADDRESS + "}]}}");
    }
    IngressClass theirs = Manifests.asDefault(theirs(name));
    IngressClass ours = Manifests.asDefault(Manifests.ingressClass(name, name));
    Supplier<List<FaultProxy.Request>> writes = writesToIngresses(name);
    CLUSTER.apply(theirs, listing(name, ""));
    try (HaproxyProcess haproxy = RIG.startHaproxy(name)) {
      CLUSTER.awaitReady(all);
      List<Object> before = identity(name, all);
      try (SteadyRequests requests =
          new SteadyRequests(
              haproxy.http(HOST, "/named"),
              haproxy.http(HOST, "/classless"),
              haproxy.http(HOST, "/legacy"))) {
        theCommandsSayThatItIsSideBySide(name);
        aDeletedIngressLeavesNothing(name, haproxy);

        CLUSTER.deleteAndWait(theirs);
        editsApply(haproxy, "/first", named, classless);
        assertThat(writes.get()).isEmpty();
        assertThat(all)
            .allSatisfy(each -> assertThat(CLUSTER.addresses(each)).containsExactly(OLD_ADDRESS));

        CLUSTER.apply(ours);
        eventually(() -> assertThat(all).allSatisfy(CutOverIT::assertAdopted));
        requests.awaitMore();

        CLUSTER.deleteAndWait(ours);
        editsApply(haproxy, "/second", named, classless);
        assertThat(all).allSatisfy(CutOverIT::assertAdopted);

        CLUSTER.apply(theirs);
        eventually(() -> assertThat(all).allSatisfy(CutOverIT::assertUnmarked));
        editsApply(haproxy, "/third", named, classless);

        // Once more as the manual has it, with no pause between the deletion and the creation.
        String saved = CLUSTER.kubectl("", "get", "ingressclass", name, "-o", "yaml").orThrow();
        replace(CLUSTER.client().getKubernetesSerialization().asYaml(ours));
        eventually(() -> assertThat(all).allSatisfy(CutOverIT::assertAdopted));
        replace(saved);
        eventually(() -> assertThat(all).allSatisfy(CutOverIT::assertUnmarked));
        requests.assertNoneLost();
      }
      assertThat(identity(name, all)).isEqualTo(before);

      Supplier<List<FaultProxy.Request>> lastWrites = writesToIngresses(name);
      CLUSTER.apply(Manifests.loadBalancerClass(name, Rig.HAPROXY));
      eventually(() -> assertThat(Arrays.stream(all).map(CLUSTER::table)).containsOnlyNulls());
      haproxy.awaitAnswer(HOST, "/named", "404");
      assertThat(lastWrites.get()).isEmpty();
    } finally {
      CLUSTER.delete(all);
      CLUSTER.delete(theirs, listing(name, ""));
    }
    eventually(() -> assertThat(CLUSTER.loadBalancer(name)).isNull());
  }

  @Test
  @Tag("slow")
  void accidentsAndRestartsLoseNoRequestAndLeaveNothingBehind() throws Exception {
    String name = CLUSTER.namespace("beside");
    RIG.addBackend(name, "web");
    LoadBalancerClass dedicated = listing(name, "sharing: PerIngress");
    CLUSTER.apply(theirs(name), dedicated, TestCertificates.ec(HOST).secret(name, "tls"));
    Supplier<List<FaultProxy.Request>> writes = writesToIngresses(name);
    Ingress ingress = CLUSTER.apply(route(name, "named").ofClass(name).tls("tls", HOST));
    String loadBalancer = StoredNames.dedicatedLoadBalancer(name, ObjectKey.of(ingress));
    eventually(() -> assertThat(CLUSTER.loadBalancer(loadBalancer)).isNotNull());
    String uid = CLUSTER.loadBalancer(loadBalancer).getMetadata().getUid();
    try (HaproxyProcess haproxy = RIG.startHaproxy(loadBalancer)) {
      CLUSTER.awaitReady(ingress);
      List<HostClaim> claims = CLUSTER.table(ingress).getSpec().claims();
      try (SteadyRequests requests = new SteadyRequests(haproxy.https(HOST, "/named"))) {
        CLUSTER.delete(dedicated);
        CLUSTER.awaitCondition(ingress, "Ready", "ClassMissing");
        RIG.operator().close();
        RouteTable table = CLUSTER.table(ingress);
        CLUSTER.delete(table);
        RIG.startOperator().awaitReady();
        awaitSuccessor(ingress, table);
        requests.assertNoneLost();
      }
      // Without its finalizer the routes are gone for a moment, but not the claims.
      RouteTable table = CLUSTER.table(ingress);
      FaultProxy.Rule repair =
          RIG.proxy.fail(
              request -> request.isWrite() && request.isFor("routetables"),
              FaultProxy.Fault.status(409, "Conflict", null));
      CLUSTER
          .kubectl(
              "",
              "-n",
              name,
              "patch",
              "routetable",
              "named",
              "--type=merge",
              "-p",
              "{\"metadata\":{\"finalizers\":null}}")
          .orThrow();
      CLUSTER.delete(table);
      repair.close();
      awaitSuccessor(ingress, table);
      CLUSTER.apply(dedicated);
      CLUSTER.awaitReady(ingress);
      assertThat(CLUSTER.table(ingress).getSpec().claims()).isEqualTo(claims);
      assertThat(CLUSTER.loadBalancer(loadBalancer).getMetadata().getUid()).isEqualTo(uid);
    }
    assertThat(keyPairCopy(name)).isNotNull();
    RIG.operator().close();
    CLUSTER.deleteAndWait(ingress);
    RIG.startOperator().awaitReady();
    eventually(
        () ->
            assertThat(
                    Stream.of(
                        CLUSTER.table(ingress),
                        keyPairCopy(name),
                        CLUSTER.loadBalancer(loadBalancer)))
                .containsOnlyNulls());
    assertThat(writes.get()).isEmpty();
    CLUSTER.delete(theirs(name), dedicated);
  }

  @Test
  void theGcpProviderIsRefused() {
    assertThatThrownBy(
            () ->
                CLUSTER.apply(
                    Manifests.loadBalancerClass(
                        "beside-gcp",
                        "gcp: {project: example, cluster: example, nodeTags: [node]},"
                            + " foreignIngressClasses: [nginx]")))
        .hasMessageContaining("foreignIngressClasses needs the haproxy provider");
  }

  private static void awaitSuccessor(Ingress ingress, RouteTable deleted) {
    eventually(
        () ->
            assertThat(CLUSTER.table(ingress).getMetadata().getUid())
                .isNotEqualTo(deleted.getMetadata().getUid()));
    CLUSTER.awaitCondition(ingress, "Ready", "ClassMissing");
  }

  private static void replace(String manifest) {
    CLUSTER.kubectl(manifest, "replace", "--force", "-f", "-").orThrow();
  }

  private static void theCommandsSayThatItIsSideBySide(String namespace) {
    assertThat(InProcessCli.against(CLUSTER.kubeconfig(), "status -n " + namespace).out())
        .contains("3 of 3 ready, 3 side by side");
    assertThat(
            InProcessCli.against(
                    CLUSTER.kubeconfig(),
                    "explain -o json -n " + namespace + " http://" + HOST + "/named")
                .out())
        .contains("Ingress cutover/named is served side by side");
  }

  /** It has a problem too, which must not become an Event. */
  private static void aDeletedIngressLeavesNothing(String name, HaproxyProcess haproxy) {
    CLUSTER.apply(TestCertificates.ec(HOST).secret(name, "tls"));
    Ingress ingress =
        CLUSTER.apply(
            route(name, "brief").ofClass(name).tls("tls", HOST).route(HOST, "/lost", "absent"));
    CLUSTER.awaitCondition(ingress, "Ready", "ServiceNotFound");
    haproxy.awaitAnswer(HOST, "/brief", "web");
    assertThat(keyPairCopy(name)).isNotNull();
    CLUSTER.delete(ingress);
    haproxy.awaitAnswer(HOST, "/brief", "404");
    eventually(
        () -> assertThat(Stream.of(CLUSTER.table(ingress), keyPairCopy(name))).containsOnlyNulls());
    assertThat(CLUSTER.events(ingress)).isEmpty();
  }

  private static void editsApply(HaproxyProcess haproxy, String prefix, TestIngress... ingresses) {
    for (TestIngress ingress : ingresses) {
      String path = prefix + "/" + ingress.build().getMetadata().getName();
      CLUSTER.apply(ingress.route(HOST, path, "web"));
      haproxy.awaitAnswer(HOST, path, "web");
    }
  }

  private static void assertAdopted(Ingress ingress) {
    assertThat(CLUSTER.reread(ingress).getFinalizers()).containsExactly(StoredNames.FINALIZER);
    assertThat(CLUSTER.addresses(ingress)).containsExactly(Rig.ADDRESS);
    assertThat(CLUSTER.table(ingress).foreignClass()).isEmpty();
  }

  private static void assertUnmarked(Ingress ingress) {
    Ingress now = CLUSTER.reread(ingress);
    assertThat(now.getFinalizers()).isEmpty();
    assertThat(now.getMetadata().getAnnotations())
        .isEqualTo(ingress.getMetadata().getAnnotations());
    assertThat(IngressAddress.of(now)).isEmpty();
  }

  /** What must outlast every step: the load balancer, its Service, the tables and their claims. */
  private static List<Object> identity(String name, Ingress... ingresses) {
    List<Object> identity = new ArrayList<>();
    identity.add(CLUSTER.loadBalancer(name).getMetadata().getUid());
    identity.add(CLUSTER.own(Service.class, "haproxy-" + name).getMetadata().getUid());
    for (Ingress ingress : ingresses) {
      RouteTable table = CLUSTER.table(ingress);
      identity.add(table.getMetadata().getUid());
      identity.add(table.getSpec().claims());
    }
    return identity;
  }

  private static Supplier<List<FaultProxy.Request>> writesToIngresses(String namespace) {
    return RIG.proxy.recording(
        request -> request.isWrite() && request.uri().contains("/" + namespace + "/ingresses"));
  }

  private static Secret keyPairCopy(String namespace) {
    return CLUSTER.own(Secret.class, StoredNames.keyPairCopy(new ObjectKey(namespace, "tls")));
  }

  private static TestIngress route(String namespace, String name) {
    return TestIngress.named(namespace, name).route(HOST, "/" + name, "web");
  }

  private static IngressClass theirs(String name) {
    return Manifests.parse(
        IngressClass.class, "metadata: {name: %s}\nspec: {controller: k8s.io/ingress-nginx}", name);
  }

  private static LoadBalancerClass listing(String name, String more) {
    return Manifests.loadBalancerClass(
        name, "%s, foreignIngressClasses: [%s], %s".formatted(Rig.HAPROXY, name, more));
  }
}

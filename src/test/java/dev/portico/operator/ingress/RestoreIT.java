package dev.portico.operator.ingress;

import static dev.portico.testing.Cluster.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.portico.api.RouteTable;
import dev.portico.api.StoredNames;
import dev.portico.problem.ObjectKey;
import dev.portico.testing.Cluster;
import dev.portico.testing.FaultProxy.Request;
import dev.portico.testing.Manifests;
import dev.portico.testing.Rig;
import dev.portico.testing.Rig.HaproxyProcess;
import dev.portico.testing.SteadyRequests;
import dev.portico.testing.TestCertificates;
import dev.portico.testing.TestIngress;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A contested host stays with its holder through a restore that brings no status. */
@Tag("slow")
class RestoreIT {
  private static final String CLASS = "edge";

  private static Rig rig;
  private static Cluster cluster;
  private static HaproxyProcess haproxy;

  /** An older rival in a namespace that sorts first, so that nothing else favours the holder. */
  private record Contest(String host, List<HasMetadata> backup) {
    Ingress holder() {
      return (Ingress) backup.get(2);
    }

    Ingress rival() {
      return (Ingress) backup.get(0);
    }
  }

  @BeforeAll
  static void start() {
    rig = new Rig("restore");
    cluster = rig.cluster;
    rig.controlPlane.startControllers();
    rig.addClass(CLASS, Rig.HAPROXY);
    rig.addBackend(cluster.namespace("a-rival"), "rival");
    rig.addBackend(cluster.namespace("shop"), "web");
    haproxy = rig.startHaproxy(CLASS);
  }

  @AfterAll
  static void stop() throws Exception {
    rig.close();
  }

  @Test
  void inEveryOrderTheRivalNeverGetsARequest() {
    List<Contest> contests = backUpAndLose("honest", 24);

    restoreInEveryOrder(
        contests,
        () ->
            contests.forEach(
                contest ->
                    assertThat(haproxy.get(contest.host(), "/"))
                        .as(contest.host())
                        .isNotEqualTo("rival")));

    assertHeld(contests);
  }

  @Test
  void inEveryOrderARivalThatForgesItsNoteGainsNothing() {
    List<Contest> contests = backUpAndLose("forged", 24);
    contests.forEach(
        contest ->
            contest
                .rival()
                .getMetadata()
                .getAnnotations()
                .put(
                    StoredNames.HOST_HOLDERS_ANNOTATION,
                    "uid," + contest.host() + "=" + ObjectKey.of(contest.rival())));

    restoreInEveryOrder(contests, () -> {});

    assertHeld(contests);
  }

  @Test
  void theClassMayComeLastAndTheTablesNever() {
    List<Contest> contests = backUpAndLose("bare", 1);
    cluster.delete(Manifests.ingressClass(CLASS, CLASS));
    restore(contests.get(0).rival());
    restore(contests.get(0).holder());
    cluster.awaitCondition(contests.get(0).rival(), "Ready", "ClassMissing");

    rig.addClass(CLASS, Rig.HAPROXY);

    assertHeld(contests);
  }

  @Test
  void aDumpWithStaleOwnersServesBeforeTheOperatorStarts() throws Exception {
    List<Contest> contests = backUpAndLose("dump", 1);
    Contest contest = contests.get(0);
    contest.rival().getMetadata().getAnnotations().remove(StoredNames.HOST_HOLDERS_ANNOTATION);
    rig.operator().close();
    for (HasMetadata object : contest.backup()) {
      cluster
          .kubectl(cluster.client().getKubernetesSerialization().asYaml(object), "apply", "-f", "-")
          .orThrow();
    }
    haproxy.awaitAnswer(contest.host(), "/", "web");

    try (SteadyRequests requests =
        new SteadyRequests(
            answer -> answer.outcome().equals("web"),
            Duration.ofMillis(5),
            haproxy.http(contest.host(), "/"))) {
      eventually(
          () ->
              assertThat(cluster.table(contest.holder()).isMarkedForDeletion())
                  .as("deleted by the garbage collector")
                  .isTrue());
      rig.startOperator();
      assertHeld(contests);
      eventually(() -> assertThat(cluster.table(contest.holder()).isMarkedForDeletion()).isFalse());
      requests.assertNoneLost();
    }
    assertThat(cluster.table(contest.holder()).getSpec())
        .isEqualTo(((RouteTable) contest.backup().get(3)).getSpec());
  }

  @Test
  void aHolderThatAwaitsItsTableServesItsOtherHosts() throws Exception {
    String contested = "again.test";
    String other = "other.again.test";
    TestCertificates.Issued issued = TestCertificates.ec(other);
    cluster.apply(issued.secret("shop", "again"));
    Ingress holder =
        cluster.apply(
            TestIngress.named("shop", "again")
                .ofClass(CLASS)
                .tls("again", other)
                .route(contested, "/", "web")
                .route(other, "/", "web"));
    cluster.awaitReady(holder);
    Ingress rival = cluster.apply(rival("again").route(contested, "/", "rival"));
    assertNoted(holder, rival);
    Ingress exported = cluster.reread(holder);
    RouteTable backup = cluster.table(holder);
    ObjectKey key = ObjectKey.of(holder);
    Supplier<RouteTable> temporary =
        () -> cluster.get(RouteTable.class, key.sibling(StoredNames.temporaryTable(key)));

    // The second deletion is of an Ingress that waits.
    for (int round = 0; round < 2; round++) {
      cluster.deleteAndWait(holder);
      assertThat(temporary.get()).isNull();
      haproxy.awaitAnswer(contested, "/", "rival");
      haproxy.awaitAnswer(other, "/", "404");

      restore(exported);

      eventually(() -> assertThat(cluster.addresses(holder)).containsExactly(Rig.ADDRESS));
      eventually(() -> assertThat(haproxy.https(other, "/").send().outcome()).isEqualTo("web"));
      assertThat(haproxy.https(other, "/").send().certificate()).contains(issued.certificate());
      awaitQuiet();
      assertThat(cluster.table(holder)).isNull();
      assertThat(haproxy.get(contested, "/")).isEqualTo("rival");
    }

    try (SteadyRequests requests =
        new SteadyRequests(
            answer -> answer.outcome().equals("web"),
            Duration.ofMillis(20),
            haproxy.https(other, "/"))) {
      cluster.delete(temporary.get());
      awaitQuiet();
      restore(backup);
      cluster.awaitCondition(rival, "Accepted", "HostTaken");
      haproxy.awaitAnswer(contested, "/", "web");
      eventually(() -> assertThat(temporary.get()).isNull());
      awaitQuiet();
      requests.assertNoneLost();
    }
  }

  private static List<Contest> backUpAndLose(String prefix, int count) {
    List<String> names = IntStream.range(0, count).mapToObj(i -> prefix + i).toList();
    names.forEach(name -> cluster.apply(rival(name)));
    List<Ingress> holders =
        names.stream()
            .map(
                name ->
                    cluster.apply(
                        TestIngress.named("shop", name)
                            .ofClass(CLASS)
                            .route(name + ".test", "/", "web")))
            .toList();
    holders.forEach(cluster::awaitReady);
    List<Ingress> rivals =
        names.stream()
            .map(name -> cluster.apply(rival(name).route(name + ".test", "/", "rival")))
            .toList();
    List<Contest> contests = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      Ingress rival = rivals.get(i);
      Ingress holder = holders.get(i);
      cluster.awaitCondition(rival, "Accepted", "HostTaken");
      assertNoted(holder, rival);
      contests.add(
          new Contest(
              names.get(i) + ".test",
              List.of(
                  cluster.reread(rival),
                  cluster.table(rival),
                  cluster.reread(holder),
                  cluster.table(holder))));
    }
    cluster.deleteAndWait(rivals.toArray(Ingress[]::new));
    cluster.deleteAndWait(holders.toArray(Ingress[]::new));
    awaitQuiet();
    return contests;
  }

  private static TestIngress rival(String name) {
    return TestIngress.named("a-rival", name)
        .ofClass(CLASS)
        .route("own." + name + ".test", "/", "rival");
  }

  /**
   * Each contest gets another order, and the operator has done all that it will after each object.
   */
  private static void restoreInEveryOrder(List<Contest> contests, Runnable check) {
    List<List<HasMetadata>> left =
        contests.stream()
            .<List<HasMetadata>>map(contest -> new ArrayList<>(contest.backup()))
            .toList();
    for (int orders : new int[] {6, 2, 1, 1}) {
      for (int i = 0; i < left.size(); i++) {
        restore(left.get(i).remove(i / orders % left.get(i).size()));
      }
      awaitQuiet();
      check.run();
    }
  }

  /** As Velero does: without owners or identity, and an object that exists is skipped. */
  private static void restore(HasMetadata object) {
    ObjectMeta metadata = object.getMetadata();
    metadata.setUid(null);
    metadata.setResourceVersion(null);
    metadata.setCreationTimestamp(null);
    metadata.setOwnerReferences(List.of());
    try {
      cluster.client().resource(object).create();
    } catch (KubernetesClientException e) {
      assertThat(e.getStatus().getReason()).isEqualTo("AlreadyExists");
    }
  }

  private static void assertHeld(List<Contest> contests) {
    for (Contest contest : contests) {
      cluster.awaitReady(contest.holder());
      cluster.awaitCondition(contest.rival(), "Accepted", "HostTaken");
      haproxy.awaitAnswer(contest.host(), "/", "web");
      haproxy.awaitAnswer("own." + contest.host(), "/", "rival");
      assertNoted(contest.holder(), contest.rival());
    }
  }

  /** So that the next backup is as good. */
  private static void assertNoted(Ingress holder, Ingress rival) {
    for (Ingress ingress : List.of(holder, rival)) {
      eventually(
          () -> {
            ObjectMeta metadata = cluster.reread(ingress).getMetadata();
            assertThat(metadata.getAnnotations())
                .containsEntry(
                    StoredNames.HOST_HOLDERS_ANNOTATION,
                    metadata.getUid() + "," + metadata.getName() + ".test=" + ObjectKey.of(holder));
          });
    }
  }

  private static void awaitQuiet() {
    eventually(
        () -> {
          Supplier<List<Request>> writes =
              rig.proxy.recording(request -> request.isWrite() && request.isFor("routetables"));
          await().pollDelay(Duration.ofMillis(1500)).until(() -> true);
          assertThat(writes.get()).isEmpty();
        });
  }
}

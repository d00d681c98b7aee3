package dev.portico.operator.ingress;

import static dev.portico.testing.Cluster.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.api.HostClaim;
import dev.portico.api.RouteTable;
import dev.portico.testing.Cluster;
import dev.portico.testing.PorticoBuild;
import dev.portico.testing.Rig;
import dev.portico.testing.Rig.HaproxyProcess;
import dev.portico.testing.SteadyRequests;
import dev.portico.testing.TestIngress;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import java.time.Duration;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The first release has claims in the status alone. Each side's pods read the other's tables. */
@Tag("slow")
class ClaimsMigrationIT {
  private static final String CLASS = "edge";
  private static final String HOST = "shop.example.com";

  @Test
  void claimsMoveIntoTheSpecAndStayInTheStatus() throws Exception {
    try (Rig rig = new Rig("claims-migration", PorticoBuild.firstRelease())) {
      Cluster cluster = rig.cluster;
      rig.addClass(CLASS, Rig.HAPROXY);
      rig.addBackend(cluster.namespace("a-rival"), "rival");
      rig.addBackend(cluster.namespace("shop"), "web");
      HaproxyProcess oldPod = rig.startHaproxy(CLASS, PorticoBuild.firstRelease());
      TestIngress older =
          TestIngress.named("a-rival", "web").ofClass(CLASS).route("own.test", "/", "rival");
      cluster.awaitReady(cluster.apply(older));
      Ingress holder =
          cluster.apply(TestIngress.named("shop", "web").ofClass(CLASS).route(HOST, "/", "web"));
      cluster.awaitReady(holder);
      Ingress rival = cluster.apply(older.route(HOST, "/", "rival"));
      cluster.awaitCondition(rival, "Accepted", "HostTaken");
      HaproxyProcess newPod = rig.startHaproxy(CLASS, PorticoBuild.WORKING_TREE);
      assertThat(cluster.table(holder).getSpec().claims()).isEmpty();
      String readySince = cluster.awaitCondition(holder, "Ready", "Ready").lastTransitionTime();

      try (SteadyRequests requests =
          new SteadyRequests(
              answer -> answer.outcome().equals("web"),
              Duration.ofMillis(5),
              oldPod.http(HOST, "/"),
              newPod.http(HOST, "/"))) {
        rig.upgrade();
        eventually(
            () ->
                assertThat(cluster.table(holder).getSpec().claims())
                    .extracting(HostClaim::host)
                    .containsExactly(HOST));
        eventually(
            () ->
                assertThat(cluster.table(rival).getSpec().claims())
                    .extracting(HostClaim::host)
                    .containsExactly("own.test"));
        assertThat(cluster.awaitCondition(holder, "Ready", "Ready").lastTransitionTime())
            .isEqualTo(readySince);

        RouteTable table = cluster.table(holder);
        cluster.delete(table);
        eventually(
            () ->
                assertThat(cluster.table(holder).getMetadata().getUid())
                    .isNotEqualTo(table.getMetadata().getUid()));
        cluster.awaitReady(
            holder,
            cluster.apply(
                TestIngress.named("shop", "new").ofClass(CLASS).route("new.test", "/", "web")));
        assertThat(oldPod.get("new.test", "/")).isEqualTo("web");
        requests.assertNoneLost();
      }

      // The old pod cannot check a condition, so it must not serve the rule at all.
      cluster.awaitReady(
          cluster.apply(
              TestIngress.named("shop", "staff")
                  .ofClass(CLASS)
                  .annotated("portico.dev/match-headers", "X-Staff")
                  .route("staff.test", "/", "web")));
      assertThat(oldPod.http("staff.test", "/").header("X-Staff", "1").send().status())
          .isEqualTo(503);
      assertThat(newPod.http("staff.test", "/").header("X-Staff", "1").send().outcome())
          .isEqualTo("web");
      assertThat(newPod.get("staff.test", "/")).isEqualTo("404");

      assertThat(cluster.table(holder).getSpec().routes()).isNotEmpty();
      oldPod.close();
      eventually(() -> assertThat(cluster.table(holder).getSpec().routes()).isEmpty());
      assertThat(newPod.get(HOST, "/")).isEqualTo("web");
    }
  }
}

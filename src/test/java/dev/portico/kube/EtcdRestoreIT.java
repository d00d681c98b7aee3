package dev.portico.kube;

import static dev.portico.testing.Cluster.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.api.HaproxyReport;
import dev.portico.testing.Cluster;
import dev.portico.testing.Manifests;
import dev.portico.testing.Processes;
import dev.portico.testing.Rig;
import dev.portico.testing.Rig.HaproxyProcess;
import dev.portico.testing.SteadyRequests;
import dev.portico.testing.TestIngress;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** etcd goes back to a lower revision while the operator and a pod keep running. */
@Tag("slow")
class EtcdRestoreIT {
  private static final String CLASS = "edge";

  @Test
  void noAddressComesBeforeItsRoutes() throws Exception {
    try (Rig rig = new Rig("etcd-restore")) {
      Cluster cluster = rig.cluster;
      rig.addClass(CLASS, Rig.HAPROXY);
      rig.addBackend(cluster.namespace("shop"), "web");
      HaproxyProcess haproxy = rig.startHaproxy(CLASS);
      cluster.awaitReady(cluster.apply(ingress("kept")));
      rig.controlPlane.backUpEtcd();
      for (int i = 0; i < 300; i++) {
        cluster.apply(
            Manifests.parse(
                ConfigMap.class, "metadata: {namespace: shop, name: counter}\ndata: {i: '%d'}", i));
      }
      cluster.awaitReady(cluster.apply(ingress("undone")));
      long undone = cluster.loadBalancer(CLASS).getStatus().servedRevision();

      try (SteadyRequests requests = new SteadyRequests(haproxy.http("kept.test", "/"))) {
        rig.controlPlane.restoreEtcd();
        haproxy.awaitAnswer("undone.test", "/", "404");
        requests.assertNoneLost();
      }
      cluster.awaitReady(cluster.apply(ingress("first")));
      assertThat(haproxy.get("first.test", "/")).isEqualTo("web");
      assertThat(cluster.loadBalancer(CLASS).getStatus().servedRevision()).isLessThan(undone);

      // A pod that has not noticed repeats its old report, and a backup may bring an old status.
      signal("STOP", haproxy);
      Ingress late;
      try {
        cluster.apply(
            Manifests.parse(
                ConfigMap.class,
                "metadata: {namespace: %s, name: %s}\ndata: {%s: '{\"revision\": %d}'}",
                Cluster.SYSTEM,
                HaproxyReport.CONFIG_MAP,
                haproxy.pod().getMetadata().getName(),
                undone));
        rig.setStatus(cluster.loadBalancer(CLASS), "{servedRevision: " + undone + "}");
        late = cluster.apply(ingress("late"));
        cluster.awaitCondition(late, "Programmed", "AwaitingDataPlane");
        Cluster.steadily(
            Duration.ofSeconds(2), () -> assertThat(cluster.addresses(late)).isEmpty());
      } finally {
        signal("CONT", haproxy);
      }
      eventually(() -> assertThat(cluster.addresses(late)).containsExactly(Rig.ADDRESS));
      assertThat(haproxy.get("late.test", "/")).isEqualTo("web");
    }
  }

  private static TestIngress ingress(String name) {
    return TestIngress.named("shop", name).ofClass(CLASS).route(name + ".test", "/", "web");
  }

  private static void signal(String name, HaproxyProcess haproxy) {
    Processes.run("", List.of("kill", "-" + name, Long.toString(haproxy.process().pid())))
        .orThrow();
  }
}

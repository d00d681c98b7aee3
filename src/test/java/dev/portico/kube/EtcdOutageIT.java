package dev.portico.kube;

import static dev.portico.testing.Cluster.eventually;
import static dev.portico.testing.Cluster.steadily;
import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.testing.Cluster;
import dev.portico.testing.FaultProxy.Fault;
import dev.portico.testing.FaultProxy.Request;
import dev.portico.testing.FaultProxy.Rule;
import dev.portico.testing.PorticoProcess;
import dev.portico.testing.Rig;
import dev.portico.testing.Rig.HaproxyProcess;
import dev.portico.testing.SteadyRequests;
import dev.portico.testing.TestCertificates;
import dev.portico.testing.TestIngress;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** With etcd really stopped. */
@Tag("slow")
class EtcdOutageIT {
  private static final int INGRESSES = 200;
  private static final Duration OUTAGE = Duration.ofSeconds(60);

  private Rig rig;
  private Cluster cluster;

  @BeforeEach
  void start() {
    rig = new Rig("outage");
    cluster = rig.cluster;
    rig.addClass("edge", Rig.HAPROXY);
    rig.addBackend(cluster.namespace("shop"), "web");
  }

  @AfterEach
  void stop() throws Exception {
    rig.close();
  }

  private static TestIngress ingress(int number) {
    return TestIngress.named("shop", "web-" + number)
        .ofClass("edge")
        .route(number + ".example.com", "/", "web")
        .tls("tls");
  }

  private Set<String> uidsOfEverythingMade() {
    return Set.of(
        cluster
            .kubectl(
                "",
                "get",
                "routetables,loadbalancers,deployments,services,pdb,secrets",
                "-A",
                "-o",
                "jsonpath={.items[*].metadata.uid}")
            .orThrow()
            .split(" "));
  }

  @Test
  void trafficFlowsTheOperatorStaysQuietAndThenConverges() throws Exception {
    cluster.apply(TestCertificates.ec("*.example.com").secret("shop", "tls"));
    HaproxyProcess haproxy = rig.startHaproxy("edge");
    Ingress[] ingresses =
        IntStream.range(0, INGRESSES)
            .mapToObj(i -> cluster.apply(ingress(i)))
            .toArray(Ingress[]::new);
    cluster.awaitReady(ingresses);
    Set<String> made = uidsOfEverythingMade();
    PorticoProcess operator = rig.operator();

    try (SteadyRequests traffic =
        new SteadyRequests(
            haproxy.http("0.example.com", "/"), haproxy.https("199.example.com", "/"))) {
      Supplier<List<Request>> requests;
      // Every Ingress has a write waiting when etcd goes.
      try (Rule held =
          rig.proxy.fail(request -> request.isFor("routetables"), Fault.plainText(429, "1"))) {
        IntStream.range(0, INGRESSES)
            .forEach(i -> cluster.apply(ingress(i).route("new-" + i + ".example.com", "/", "web")));
        held.awaitHit();
        rig.controlPlane.stopEtcd();
        requests = rig.proxy.recording(request -> true);
      }
      steadily(
          OUTAGE,
          () ->
              assertThat(List.of(operator.probe("/healthz"), haproxy.process().probe("/readyz")))
                  .containsOnly(200));
      int duringOutage = requests.get().size();
      rig.controlPlane.startEtcd();

      System.out.printf(
          "%d API requests and %d answers during an outage of %s%n",
          duringOutage, traffic.answered(), OUTAGE);
      assertThat(duringOutage).isPositive().isLessThan(2 * (int) OUTAGE.toSeconds());
      IntStream.range(0, INGRESSES)
          .forEach(i -> haproxy.awaitAnswer("new-" + i + ".example.com", "/", "web"));
      cluster.awaitReady(ingresses);
      traffic.assertNoneLost();
    }

    assertThat(uidsOfEverythingMade()).isEqualTo(made);
    assertThat(operator.isRunning()).isTrue();
    assertThat(operator.log().stream().skip(2))
        .map(line -> line.replaceAll("^\\S+ +|[(;].*| after .*", "").strip())
        .containsExactlyInAnyOrder(
            "WARN  The API server is unavailable",
            "WARN  Lost the Lease",
            "INFO  The API server is available again",
            "INFO  Leading as operator-0.");
  }

  @Test
  void anOperatorStartedDuringAnOutageWaitsAndThenWorks() {
    rig.operator().close();
    Ingress ingress = cluster.apply(ingress(0));
    rig.controlPlane.stopEtcd();

    PorticoProcess operator = rig.startOperator();
    eventually(() -> assertThat(operator.log("The API server is unavailable")).hasSize(1));
    assertThat(operator.probe("/healthz")).isEqualTo(200);
    assertThat(operator.probe("/readyz")).isEqualTo(503);
    rig.controlPlane.startEtcd();

    cluster.awaitCondition(ingress, "Accepted", "Accepted");
    assertThat(operator.log()).hasSize(4);
  }
}

package dev.portico.e2e;

import static dev.portico.e2e.Agents.AGENT;
import static dev.portico.e2e.Sandbox.CLUSTER;
import static dev.portico.e2e.Sandbox.kubectl;
import static dev.portico.testing.Cluster.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.portico.testing.Cluster;
import dev.portico.testing.HttpCall;
import dev.portico.testing.Manifests;
import dev.portico.testing.Processes;
import dev.portico.testing.SteadyRequests;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import java.time.Duration;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The steps of docs/installing.md. */
@Tag("slow")
class InstallationE2E {
  private static final String IMAGE = "localhost/portico:dev";
  private static final String PODS = "app.kubernetes.io/name=portico";

  @Test
  void anUpgradeRollsEveryPodAndLosesNoRequest() throws Exception {
    // The sandbox's cloud has no health checks, so every node must accept traffic.
    HasMetadata[] upgradeClass = {
      Manifests.loadBalancerClass(
          "upgrade", "haproxy: {exposure: {externalTrafficPolicy: Cluster}}"),
      Manifests.ingressClass("upgrade", "upgrade")
    };
    CLUSTER.apply(upgradeClass);
    Ingress ingress = CLUSTER.apply(IngressE2E.echo("upgrade").ofClass("upgrade"));
    HttpCall call = HttpCall.to(Sandbox.address(ingress), 80).host("upgrade.example.com");
    Sandbox.awaitRollout(Cluster.SYSTEM, "haproxy-upgrade");
    eventually(() -> assertThat(Sandbox.pod(call)).startsWith("echo-"));
    // Another name for the same image.
    String upgraded = Agents.pods().get(0).getStatus().getContainerStatuses().get(0).getImageID();

    try (SteadyRequests requests = new SteadyRequests(call)) {
      deploy(upgraded);
      awaitImage(upgraded);
      requests.assertNoneLost();
      System.out.println("Requests during the upgrade: " + requests.answered());
    } finally {
      CLUSTER.deleteAndWait(ingress);
      CLUSTER.delete(upgradeClass);
      deploy(IMAGE);
      awaitImage(IMAGE);
    }
  }

  @Test
  void uninstallingLeavesNoFinalizerRuleOrCondition() {
    String classSpec = kubectl("", "get", "loadbalancerclass/default", "-ojsonpath={.spec}");
    CLUSTER.awaitReady(CLUSTER.apply(IngressE2E.echo("uninstall")));
    kubectl(MonitoringE2E.SUBJECTS, "apply", "-f", "-");
    kubectl(
        "", "-n", "uninstall", "annotate", "service/echo", "portico.dev/address-pool=monitored");
    setType("{\"type\": \"LoadBalancer\", \"loadBalancerClass\": \"portico.dev/pool\"}");
    eventually(
        () ->
            assertThat(traces())
                .contains(
                    "portico.dev/cleanup",
                    "portico.dev/Announced",
                    "portico.dev/Reachable",
                    "PORTICO-",
                    "192.0.2.250/32"));

    try {
      kubectl("", "delete", "ingresses", "--all", "--all-namespaces");
      kubectl("", "delete", "ingressclasses,loadbalancerclasses", "--all");
      eventually(
          () -> assertThat(kubectl("", "get", "loadbalancers.portico.dev", "-oname")).isEmpty());
      setType("{\"type\": \"ClusterIP\", \"loadBalancerClass\": null}");
      kubectl("", "delete", "addresspools,apiservicemonitors", "--all");
      kubectl("", "delete", "nodeagent", "cluster", "--wait=false");
      AGENT.confirm();
      AGENT.awaitGone();
      kubectl(manifests(), "delete", "--wait=false", "-f", "-");

      assertThat(traces()).doesNotContain("portico.dev/", "PORTICO", "192.0.2.250");
      // An API that is down would keep the namespace from going.
      kubectl("", "delete", "apiservice", "v1.monitored.example.com");
      eventually(
          () ->
              assertThat(
                      kubectl(
                          "", "get", "namespaces,crds,clusterroles,clusterrolebindings", "-oname"))
                  .doesNotContain("portico"));
    } finally {
      kubectl("", "delete", "--ignore-not-found", "apiservice", "v1.monitored.example.com");
      deploy(IMAGE);
      Agents.rollOut(Agents.REPLACE);
      kubectl("", "apply", "-f", "examples/class.yaml");
      kubectl(
          "",
          "patch",
          "loadbalancerclass/default",
          "--type=merge",
          "-p",
          "{\"spec\": " + classSpec + "}");
      CLUSTER.awaitCondition("default", "Ready", "Ready");
    }
  }

  private static void setType(String spec) {
    kubectl(
        "",
        "-n",
        "uninstall",
        "patch",
        "service/echo",
        "--type=merge",
        "-p",
        "{\"spec\": " + spec + "}");
  }

  /**
   * The finalizers and conditions of other people's objects, and the nodes' rules and addresses.
   */
  private static String traces() {
    return kubectl(
            "",
            "get",
            "ingresses,services,apiservices",
            "--all-namespaces",
            "-ojsonpath={.items[*].metadata.finalizers} {.items[*].status.conditions[*].type}")
        + Sandbox.nodes().stream()
            .map(node -> Agents.rules(node) + Sandbox.run("node", node, "ip", "address"))
            .collect(Collectors.joining());
  }

  private static void awaitImage(String image) {
    await()
        .atMost(Duration.ofMinutes(8))
        .pollInterval(Duration.ofSeconds(1))
        .untilAsserted(
            () ->
                assertThat(Sandbox.pods(Cluster.SYSTEM, PODS))
                    .extracting(pod -> pod.getSpec().getContainers().get(0).getImage())
                    .containsOnly(image));
    AGENT.await("Ready", "Ready");
  }

  private static String manifests() {
    return Processes.run("", List.of("hack/manifests", IMAGE, Cluster.SYSTEM)).orThrow();
  }

  private static void deploy(String image) {
    Processes.run(
            "",
            List.of(
                "env",
                "PORTICO_API_SERVER=https://192.0.2.1:6443",
                "make",
                "deploy",
                "IMG=" + image,
                "NAMESPACE=" + Cluster.SYSTEM))
        .orThrow();
  }
}

package dev.portico.e2e;

import static dev.portico.e2e.Agents.AGENT;
import static dev.portico.e2e.Sandbox.CLUSTER;
import static dev.portico.e2e.Sandbox.kubectl;
import static dev.portico.testing.Cluster.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.testing.Cluster;
import dev.portico.testing.PorticoBuild;
import dev.portico.testing.Processes;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The steps of docs/installing.md. {@link SandboxUpgrade} has those of an upgrade. */
@Tag("slow")
class InstallationE2E {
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
            assertThat(Sandbox.traces())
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

      assertThat(Sandbox.traces()).doesNotContain("portico.dev/", "PORTICO", "192.0.2.250");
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
      Sandbox.deploy(PorticoBuild.WORKING_TREE, Sandbox.PORTICO_IMAGE);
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

  private static String manifests() {
    return Processes.run("", List.of("hack/manifests", Sandbox.PORTICO_IMAGE, Cluster.SYSTEM))
        .orThrow();
  }
}

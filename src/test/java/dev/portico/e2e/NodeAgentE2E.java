package dev.portico.e2e;

import static dev.portico.e2e.Agents.AGENT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.api.StoredNames;
import dev.portico.testing.Cluster;
import dev.portico.testing.HttpCall;
import dev.portico.testing.HttpLink;
import dev.portico.testing.PoolManifests;
import dev.portico.testing.SteadyRequests;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.ServiceSpec;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The agents as the only Service proxy. */
class NodeAgentE2E {
  @BeforeAll
  static void requireReplace() {
    assertThat(AGENT.get()).as("start the sandbox with --no-kube-proxy").isNotNull();
    AGENT.await("Ready", "Ready");
  }

  @Test
  void eachFamilyHasItsClusterIpAndItsNodePorts() {
    Sandbox.deployEcho("agents", "echo");
    Service service =
        PoolManifests.service(
            "agents/families",
            "type: NodePort, ipFamilyPolicy: PreferDualStack, selector: {app: echo},"
                + " ports: [{port: 80, targetPort: web}]");
    Sandbox.CLUSTER.apply(service);
    ServiceSpec spec = Sandbox.CLUSTER.reread(service).getSpec();
    assertThat(spec.getClusterIPs()).hasSameSizeAs(SandboxFamily.all());

    for (String node : Sandbox.nodes()) {
      for (String address : SandboxFamily.ofNode(node)) {
        HttpCall call = HttpCall.to(address, spec.getPorts().get(0).getNodePort());
        Cluster.eventually(() -> assertThat(Sandbox.pod(call)).startsWith("echo-"));
      }
    }
    for (String address : spec.getClusterIPs()) {
      assertThat(Sandbox.pod(HttpCall.to(address, 80))).startsWith("echo-");
    }
    Sandbox.CLUSTER.delete(service);
  }

  @Test
  @Tag("slow")
  void aRolloutDropsNeitherARequestNorAnIdleConnection() throws Exception {
    HttpCall call = Agents.echo("agents");
    List<String> before = Agents.pods().stream().map(pod -> pod.getMetadata().getUid()).toList();
    try (HttpLink held = call.connect();
        SteadyRequests requests = new SteadyRequests(call)) {
      String answer = held.send(call).body();

      int otherResync = AGENT.get().getSpec().resyncSeconds() + 1;
      Agents.rollOut(Agents.REPLACE + ", resyncSeconds: " + otherResync);

      assertThat(Agents.pods())
          .hasSameSizeAs(Sandbox.nodes())
          .noneMatch(pod -> before.contains(pod.getMetadata().getUid()));
      assertThat(held.send(call).body()).isEqualTo(answer);
      requests.assertNoneLost();
    }
    for (String node : Sandbox.nodes()) {
      assertThat(Agents.rules(node)).contains("PORTICO-").doesNotContain("KUBE-SERVICES");
    }
  }

  @Test
  void aForegroundDeletionWaitsToBeConfirmedAndThenLeavesNoRule() {
    HttpCall call = Agents.echo("agents");
    Sandbox.kubectl("", "delete", "nodeagent", "cluster", "--cascade=foreground", "--wait=false");
    Cluster.eventually(
        () -> assertThat(AGENT.get().getFinalizers()).containsExactly(StoredNames.FINALIZER));
    AGENT.await("Ready", "ConfirmationRequired");
    assertThat(Agents.pods()).hasSameSizeAs(Sandbox.nodes()).noneMatch(Pod::isMarkedForDeletion);
    assertThat(Sandbox.pod(call)).startsWith("echo-");

    AGENT.confirm();
    AGENT.awaitGone();
    try {
      Sandbox.nodes().forEach(node -> assertThat(Agents.rules(node)).doesNotContain("PORTICO"));
    } finally {
      Agents.rollOut(Agents.REPLACE);
    }
    assertThat(Sandbox.pod(call)).startsWith("echo-");
  }

  @Test
  @Tag("slow")
  void aNodeThatIsNoLongerSelectedLosesItsRulesOnceThatIsConfirmed() {
    Sandbox.kubectl("", "label", "--overwrite", "node", "node1", "node2", "agent=yes");
    try {
      AGENT.apply(Agents.REPLACE + ", nodeSelector: {agent: 'yes'}");
      assertThat(AGENT.await("Ready", "ConfirmationRequired").message()).contains("node node3");
      assertThat(Agents.rules("node3")).contains("PORTICO-");
      AGENT.confirm();
      AGENT.await("Ready", "Ready");
      assertThat(Agents.rules("node3")).doesNotContain("PORTICO");
      assertThat(Agents.rules("node2")).contains("PORTICO-");
    } finally {
      Agents.rollOut(Agents.REPLACE);
    }
    assertThat(Agents.rules("node3")).contains("PORTICO-");
  }
}

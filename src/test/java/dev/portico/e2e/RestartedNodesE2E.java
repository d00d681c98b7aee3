package dev.portico.e2e;

import static dev.portico.e2e.Sandbox.CLUSTER;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.portico.testing.Cluster;
import dev.portico.testing.HttpCall;
import java.io.UncheckedIOException;
import java.util.Map;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The Ingress tests again, after a power cut has taken every rule and every pod at once. */
@Tag("slow")
class RestartedNodesE2E extends IngressE2E {
  private static HttpCall earlier;

  @BeforeAll
  static void cutThePower() {
    earlier =
        HttpCall.to(Sandbox.address(CLUSTER.apply(echo("power"))), 80).host("power.example.com");
    Map<String, Integer> before = Sandbox.restarts("app.kubernetes.io/name=portico");

    Sandbox.nodes().forEach(node -> Sandbox.run("stop", node));
    assertThatThrownBy(earlier::send).isInstanceOf(UncheckedIOException.class);
    Sandbox.nodes().forEach(node -> Sandbox.run("start", node));

    // Until its kubelet has reported, a pod still looks ready.
    Cluster.eventually(
        () ->
            assertThat(Sandbox.restarts("app.kubernetes.io/name=portico"))
                .isNotEmpty()
                .allSatisfy(
                    (pod, count) -> assertThat(count).isGreaterThan(before.getOrDefault(pod, -1))));
    Sandbox.kubectl(
        "",
        "-n",
        Cluster.SYSTEM,
        "wait",
        "--for=condition=Ready",
        "--timeout=300s",
        "pods",
        "--all");
    Agents.AGENT.await("Ready", "Ready");
  }

  @Test
  void anIngressFromBeforeServesAgain() {
    Cluster.eventually(() -> assertThat(Sandbox.pod(earlier)).startsWith("echo-"));
  }
}

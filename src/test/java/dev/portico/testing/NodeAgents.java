package dev.portico.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.portico.api.NodeAgent;
import dev.portico.api.StatusCondition;
import io.fabric8.kubernetes.api.model.coordination.v1.Lease;
import java.util.List;

/** An administrator's hands on the NodeAgent. */
public record NodeAgents(Cluster cluster) {
  /** The spec is YAML in flow style, without the braces. */
  public Processes.Result tryApply(String name, String spec) {
    String manifest =
        "{apiVersion: portico.dev/v1alpha1, kind: NodeAgent, metadata: {name: %s}, spec: {%s}}";
    return cluster.kubectl("---\n" + manifest.formatted(name, spec), "apply", "-f", "-");
  }

  public void apply(String spec) {
    tryApply(NodeAgent.NAME, spec).orThrow();
  }

  /** Null if there is none. */
  public NodeAgent get() {
    return cluster.client().resources(NodeAgent.class).withName(NodeAgent.NAME).get();
  }

  public StatusCondition await(String type, String reason) {
    return cluster.awaitCondition(
        this::get, found -> found.statusOrEmpty().conditions(), type, reason);
  }

  public void awaitGone() {
    Cluster.eventually(() -> assertThat(get()).isNull());
  }

  /** Runs the command that a message offers between backquotes. */
  public void follow(String message) {
    cluster
        .kubectl("", message.split("`", -1)[1].replaceFirst("^kubectl ", "").split(" "))
        .orThrow();
  }

  public void confirm() {
    follow(await("Confirmed", "ConfirmationRequired").message());
  }

  public List<Lease> announcerLeases() {
    return cluster
        .client()
        .leases()
        .inNamespace(Cluster.SYSTEM)
        .withLabel("portico.dev/announcer")
        .list()
        .getItems();
  }
}

package dev.portico.agent;

import dev.portico.agent.node.NodeCaches;
import dev.portico.kube.reconcile.EventRecorder;
import dev.portico.net.IpFamily;
import dev.portico.problem.ObjectField;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Reason;

/** Tells a Service's owner what this node cannot do for it. */
record ServiceEvents(NodeCaches caches, EventRecorder events) {

  void refused(ObjectKey service, IpFamily family, String errorMessage) {
    // Line numbers and the names of shared chains vary, and each wording would be another Event.
    String cause =
        errorMessage.replaceAll("(line:? \\d+:? ?)|(: rule in chain \\S+)|(Try `.*)", "").strip();
    warn(
        service,
        Reason.RULES_REFUSED,
        "spec",
        "node %s refused its %s rules, and does not serve it (%s)"
            .formatted(caches.nodeName(), family, cause),
        "Check that the node has the kernel modules for the Service's protocols and affinity");
  }

  void cannotListen(ObjectKey service, int port, String cause) {
    warn(
        service,
        Reason.HEALTH_CHECK_PORT_TAKEN,
        "spec.healthCheckNodePort",
        "node %s cannot listen on port %d (%s)".formatted(caches.nodeName(), port, cause),
        "Stop the program that holds the port; the agent keeps trying");
  }

  private void warn(ObjectKey key, Reason reason, String field, String fault, String remedy) {
    caches
        .services()
        .get(key)
        .ifPresent(
            service ->
                events.warn(service, reason.at(ObjectField.of(service, field), fault, remedy)));
  }
}

package dev.portico.dataplane.node.agent;

import dev.portico.api.Field;
import dev.portico.api.ObjectKey;
import dev.portico.dataplane.node.NodeCaches;
import dev.portico.kube.reconcile.Events;
import dev.portico.routing.Family;

/** Tells a Service's owner what this node cannot do for it. */
record Reports(NodeCaches caches, Events events) {

  void refused(ObjectKey service, Family family, String complaint) {
    // Line numbers and the names of shared chains vary, and each wording would be another Event.
    String cause =
        complaint.replaceAll("(line:? \\d+:? ?)|(: rule in chain \\S+)|(Try `.*)", "").strip();
    warn(
        service,
        ProxyReason.RULES_REFUSED,
        "spec",
        "node %s refused its %s rules, and does not serve it (%s)"
            .formatted(caches.nodeName(), family, cause),
        "Check that the node has the kernel modules for the Service's protocols and affinity");
  }

  void cannotListen(ObjectKey service, int port, String cause) {
    warn(
        service,
        ProxyReason.HEALTH_CHECK_PORT_TAKEN,
        "spec.healthCheckNodePort",
        "node %s cannot listen on port %d (%s)".formatted(caches.nodeName(), port, cause),
        "Stop the program that holds the port; the agent keeps trying");
  }

  private void warn(ObjectKey key, ProxyReason reason, String field, String fault, String remedy) {
    caches
        .services()
        .get(key)
        .ifPresent(
            service -> events.warn(service, reason.at(Field.of(service, field), fault, remedy)));
  }
}

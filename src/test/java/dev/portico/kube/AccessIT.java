package dev.portico.kube;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.testing.Cluster;
import dev.portico.testing.Rig;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What the accounts of kubernetes/ may not do. What they may do, every other test runs under. */
class AccessIT {
  private static final Cluster CLUSTER = Rig.shared().cluster;

  @ParameterizedTest
  @CsvSource({
    "haproxy, list, secrets, portico-system, yes",
    "haproxy, get, secrets/tls, default, no",
    "haproxy, list, secrets, default, no",
    "haproxy, watch, secrets, default, no",
    "haproxy, create, secrets, portico-system, no",
    "haproxy, patch, routetables.portico.dev, default, no",
    "haproxy, patch, configmaps/portico-haproxy-reports, portico-system, yes",
    "haproxy, patch, configmaps/kube-root-ca.crt, portico-system, no",
    "haproxy, patch, leases/portico-operator, portico-system, no",
    "agent, patch, leases/portico-announce-node1, portico-system, yes",
    "agent, patch, leases/node1, kube-node-lease, no",
    "agent, list, secrets, portico-system, no",
    "agent, patch, services/web, default, no",
    "agent, patch, nodes/node1, '', no",
    "agent, patch, daemonsets/portico-agent, portico-system, no",
    "operator, create, secrets, default, no",
    "operator, patch, services/web, default, no",
    "operator, patch, daemonsets/other, portico-system, no",
    "operator, patch, apiservices/v1.apps, '', no",
    "operator, get, pods, default, no",
    "operator, patch, pods, default, no",
    "haproxy, list, pods, default, no",
    "operator, create, deployments, default, no",
    "operator, delete, ingresses, default, no",
    "operator, patch, loadbalancerclasses.portico.dev, '', no",
    "operator, create, rolebindings, portico-system, no"
  })
  void rightsAreNoWiderThanNeeded(
      String account, String verb, String resource, String namespace, String allowed) {
    String answer = CLUSTER.canI(account, verb, resource, "--namespace=" + namespace);

    assertThat(answer).endsWith(allowed);
  }
}

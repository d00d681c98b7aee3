package dev.portico.operator.ingress;

import static dev.portico.testing.Cluster.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.cli.InProcessCli;
import dev.portico.testing.Cluster;
import dev.portico.testing.EchoBackend;
import dev.portico.testing.Manifests;
import dev.portico.testing.Rig;
import dev.portico.testing.TestIngress;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import org.junit.jupiter.api.Test;

class ExternalNameIT {
  private static final Rig RIG = Rig.shared();
  private static final Cluster CLUSTER = RIG.cluster;
  private static final String HOST = "external.test";

  /** A label of this length fails before any query is sent. */
  private static final String UNRESOLVABLE = "x".repeat(64) + ".test";

  @Test
  void anAddressIsServedAndABadNameReportedUntilItIsFixed() {
    String namespace = CLUSTER.namespace("external");
    RIG.addClass("external", "allowExternalName: true, " + Rig.HAPROXY);
    try (EchoBackend far = EchoBackend.start("far", "192.0.2.3");
        Rig.HaproxyProcess haproxy = RIG.startHaproxy("external")) {
      pointAt(UNRESOLVABLE, far.port());
      Ingress ingress =
          TestIngress.named(namespace, "web").ofClass("external").route(HOST, "/", "far").build();
      ingress
          .getSpec()
          .getRules()
          .get(0)
          .getHttp()
          .getPaths()
          .get(0)
          .getBackend()
          .getService()
          .getPort()
          .setNumber(far.port());
      CLUSTER.apply(ingress);

      assertThat(
              CLUSTER
                  .awaitCondition(ingress, "BackendsResolved", "ExternalNameNotResolved")
                  .message())
          .contains("Service external/far", "spec.externalName", "does not resolve");
      CLUSTER.awaitCondition(ingress, "Ready", "ExternalNameNotResolved");
      haproxy.awaitAnswer(HOST, "/", "503");
      assertExplained("ExternalNameNotResolved");

      pointAt(far.address(), far.port());
      CLUSTER.awaitReady(ingress);
      haproxy.awaitAnswer(HOST, "/", "far");
      eventually(
          () ->
              assertThat(CLUSTER.loadBalancer("external").statusOrEmpty().externalNameFaults())
                  .isEmpty());

      pointAt("127.0.0.1", far.port());
      CLUSTER.awaitCondition(ingress, "Ready", "ExternalNameForbidden");
      haproxy.awaitAnswer(HOST, "/", "503");
      assertExplained("ExternalNameForbidden");
    }
  }

  private static void pointAt(String name, int port) {
    CLUSTER.apply(
        Manifests.parse(
            Service.class,
            """
            metadata: {namespace: external, name: far}
            spec: {type: ExternalName, externalName: %s, ports: [{name: http, port: %d}]}
            """,
            name,
            port));
  }

  private static void assertExplained(String reason) {
    eventually(
        () ->
            assertThat(
                    InProcessCli.cause(
                        InProcessCli.explain(CLUSTER.kubeconfig(), "http://" + HOST + "/")))
                .endsWith(" " + reason));
  }
}

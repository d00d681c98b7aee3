package dev.portico.operator.loadbalancer.gcp;

import static dev.portico.testing.Cluster.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.problem.ObjectKey;
import dev.portico.testing.Cluster;
import dev.portico.testing.TestIngress;
import dev.portico.testing.gcp.GcpRig;
import dev.portico.testing.gcp.NegController;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** A change to an object that the Ingress names only indirectly reaches the cloud. */
class GcpInputsIT {
  private static final GcpRig GCP = GcpRig.shared();
  private static final Cluster CLUSTER = GCP.cluster;
  private static final String NAMESPACE = "inputs";

  private final TestIngress web = TestIngress.named(NAMESPACE, "web").ofClass("inputs");

  @BeforeAll
  static void addClass() {
    GCP.addClass("inputs", "", "");
  }

  @AfterEach
  void removeIngress() {
    CLUSTER.deleteAndWait(web.build());
    assertThat(GCP.cloud.mistakes()).isEmpty();
  }

  private static void apply(String yaml, Object... values) {
    eventually(
        () ->
            CLUSTER.kubectl(yaml.formatted(values), "apply", "-n", NAMESPACE, "-f", "-").orThrow());
  }

  private static void awaitInCloud(String collection, String text) {
    eventually(() -> assertThat(GCP.cloud.all(collection).toString()).contains(text));
  }

  @Test
  void aManagedCertificatesDomains() {
    GCP.addServices(NAMESPACE, "pages");
    CLUSTER.apply(
        web.route("inputs.test", "/", "pages")
            .annotated("networking.gke.io/managed-certificates", "pages"));

    for (String domain : List.of("first.inputs.test", "second.inputs.test")) {
      apply(
          """
          apiVersion: networking.gke.io/v1
          kind: ManagedCertificate
          metadata: {name: pages}
          spec: {domains: [%s]}
          """,
          domain);
      awaitInCloud("sslCertificates", domain);
    }
  }

  @Test
  void theOauthClientOfABackendConfig() {
    GCP.addServices(NAMESPACE, "admin");
    CLUSTER
        .kubectl(
            "",
            "-n",
            NAMESPACE,
            "annotate",
            "service",
            "admin",
            "cloud.google.com/backend-config={\"default\": \"admin\"}")
        .orThrow();
    apply(
        """
        apiVersion: cloud.google.com/v1
        kind: BackendConfig
        metadata: {name: admin}
        spec: {iap: {enabled: true, oauthclientCredentials: {secretName: oauth}}}
        """);
    Ingress ingress = CLUSTER.apply(web.route("inputs.test", "/", "admin"));
    eventually(
        () -> assertThat(CLUSTER.table(ingress).getSpec().rules().get(0).backends()).isEmpty());

    for (String client : List.of("first-inputs-client", "second-inputs-client")) {
      apply(
          """
          apiVersion: v1
          kind: Secret
          metadata: {name: oauth}
          stringData: {client_id: %s, client_secret: %1$s-password}
          """,
          client);
      awaitInCloud("backendServices", client);
      assertThat(CLUSTER.table(ingress).getSpec().toString()).doesNotContain("password");
    }
  }

  @Test
  void gkesRecordOfAServicesEndpointGroups() {
    GCP.addServices(NAMESPACE, "spread");
    Ingress ingress = CLUSTER.apply(web.route("inputs.test", "/", "spread"));
    GCP.awaitAddress(ingress);
    String name =
        CLUSTER
            .table(ingress)
            .getSpec()
            .backends()
            .get(0)
            .cloud()
            .networkEndpointGroups()
            .get(0)
            .replaceFirst(".*/", "");
    String group = NegController.path("test1-z", name + "-5ab0e7");
    GCP.cloud.seed(group);

    CLUSTER.apply(
        NegController.record(new ObjectKey(NAMESPACE, "spread"), 80, name, List.of(group)));
    awaitInCloud("backendServices", group);
  }
}

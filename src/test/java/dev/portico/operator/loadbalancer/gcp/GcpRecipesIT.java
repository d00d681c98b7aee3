package dev.portico.operator.loadbalancer.gcp;

import static dev.portico.testing.Cluster.eventually;
import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.problem.Reason;
import dev.portico.testing.Cluster;
import dev.portico.testing.TestData;
import dev.portico.testing.gcp.FakeCloud;
import dev.portico.testing.gcp.GcpRig;
import dev.portico.testing.gcp.OfflineCloud;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import io.fabric8.kubernetes.api.model.networking.v1.IngressRule;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** GKE manifests serve as they are: ours, and Google's if the data folder is there. */
class GcpRecipesIT {
  private static final GcpRig GCP = GcpRig.shared();
  private static final Cluster CLUSTER = GCP.cluster;

  @BeforeAll
  static void prepareAsTheRecipesSay() {
    GCP.addClass("gce", OfflineCloud.ANY_NAME, "");
    GCP.addClass(
        "gce-internal",
        "scheme: RegionalInternal, region: test1, subnetwork: nodes, proxyOnlyRanges:"
            + " [198.51.100.0/24]",
        "");
    Stream.of("iap-test", "gke-foobar-public-ip")
        .forEach(name -> GCP.cloud.seed(FakeCloud.global("addresses", name)));
    GCP.cloud.seed(FakeCloud.global("sslPolicies", "gke-ingress-ssl-policy-https"));
    GCP.cloud.seed(FakeCloud.global("securityPolicies", "armor"));
  }

  static List<Path> recipes() throws IOException {
    List<Path> recipes =
        new ArrayList<>(List.of(Path.of("src/test/resources/gcp/storefront.yaml")));
    Optional<Path> folder = TestData.folder("gke-recipes");
    if (folder.isPresent()) {
      try (Stream<Path> files = Files.list(folder.get())) {
        files.filter(file -> file.toString().endsWith(".yaml")).sorted().forEach(recipes::add);
      }
    }
    return recipes;
  }

  @ParameterizedTest
  @MethodSource("recipes")
  void itConverges(Path recipe) throws IOException {
    String namespace = CLUSTER.namespace(recipe.getFileName().toString().replace(".yaml", ""));
    CLUSTER
        .kubectl(
            "",
            "create",
            "secret",
            "generic",
            "iap-test",
            "-n",
            namespace,
            "--from-literal=client_id=id",
            "--from-literal=client_secret=secret")
        .orThrow();
    CLUSTER
        .kubectl(
            Files.readString(recipe)
                .replace("${DOMAIN}", "example")
                .replace("$DOMAIN", "example.com"),
            "apply",
            "-n",
            namespace,
            "-f",
            "-")
        .orThrow();
    Ingress ingress =
        CLUSTER.client().network().v1().ingresses().inNamespace(namespace).list().getItems().get(0);

    // The only warning is for an Ingress that GKE's own controller would claim too.
    boolean claimed =
        ingress.getMetadata().getAnnotations().containsKey("kubernetes.io/ingress.class")
            || ingress.getSpec().getIngressClassName() == null;
    eventually(
        () ->
            assertThat(CLUSTER.table(ingress).getStatus().problems())
                .hasSize(claimed ? 1 : 0)
                .allMatch(problem -> problem.has(Reason.INGRESS_NEEDS_EDIT)));
    String address = GCP.awaitAddress(ingress);
    int port =
        ingress.getMetadata().getAnnotations().containsKey("networking.gke.io/managed-certificates")
            ? 443
            : 80;
    assertThat(ingress.getSpec().getRules()).isNotEmpty();
    for (IngressRule rule : ingress.getSpec().getRules()) {
      String service = rule.getHttp().getPaths().get(0).getBackend().getService().getName();
      assertThat(
              GCP.traffic.answer(
                  address, port, requireNonNullElse(rule.getHost(), "any.test"), "/"))
          .startsWith(namespace + "/" + service + ":");
    }
    assertThat(GCP.cloud.mistakes()).isEmpty();
    CLUSTER.deleteAndWait(ingress);
    assertThat(GCP.cloud.all("addresses"))
        .containsKeys(
            FakeCloud.global("addresses", "iap-test"),
            FakeCloud.global("addresses", "gke-foobar-public-ip"));
  }
}

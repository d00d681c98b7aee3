package dev.portico.operator.ingress.translate;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.api.StoredNames;
import dev.portico.testing.Manifests;
import dev.portico.testing.OfflineCluster;
import dev.portico.testing.TestIngress;
import io.fabric8.kubernetes.api.model.networking.v1.IngressClass;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ClassSelectionTest {
  private static final String MARK = "portico.dev/adopted-class";

  private final OfflineCluster cluster =
      new OfflineCluster()
          .put(
              Manifests.parse(
                  IngressClass.class,
                  "metadata: {name: nginx}\nspec: {controller: k8s.io/ingress-nginx}"));

  private static TestIngress ingress(String field, String annotation, String mark) {
    TestIngress ingress = TestIngress.named("shop", "web").ofClass(field).defaultBackend("web");
    Optional.ofNullable(annotation)
        .ifPresent(name -> ingress.annotated("kubernetes.io/ingress.class", name));
    Optional.ofNullable(mark)
        .ifPresent(adopted -> ingress.finalizer(StoredNames.FINALIZER).annotated(MARK, adopted));
    return ingress;
  }

  private String verdict(TestIngress ingress) {
    IngressOwnership adoption = IngressAdoption.of(ingress.build(), cluster);
    return adoption instanceof IngressOwnership.Frozen frozen
        ? frozen.problem().reason()
        : adoption.getClass().getSimpleName();
  }

  @ParameterizedTest
  @CsvSource({
    "portico, , , Ours",
    ", portico, , Ours",
    ", , , Ours",
    ", '', , Ours",
    "nginx, , , Foreign",
    ", nginx, , Foreign",
    "absent, , , Foreign",
    "nginx, portico, , Foreign",
    "portico, nginx, , Ours",
    "nginx, , portico, Foreign",
    "absent, , portico, Foreign",
    "absent, , absent, ClassMissing",
    ", absent, absent, ClassMissing",
    "nginx, , nginx, ClassMissing",
    ", , default:portico, Ours",
    ", , default:earlier, ClassNotDefault",
    "portico, , default:earlier, Ours"
  })
  void theFieldThenTheAnnotationThenTheDefaultDecide(
      String field, String annotation, String mark, String verdict) {
    assertThat(verdict(ingress(field, annotation, mark))).isEqualTo(verdict);
  }

  @Test
  void theNewestDefaultWinsButTakesNothingAway() {
    cluster.put(
        Manifests.asDefault(
            Manifests.parse(
                IngressClass.class,
                "metadata: {name: traefik}\nspec: {controller: traefik.io/ingress}")));

    assertThat(verdict(ingress(null, null, null))).isEqualTo("Foreign");
    assertThat(verdict(ingress(null, null, "default:portico"))).isEqualTo("ClassNotDefault");
    assertThat(verdict(ingress(null, null, "portico")))
        .as("its class was edited away")
        .isEqualTo("Foreign");
  }

  @Test
  void aMarkCountsOnlyWithTheFinalizer() {
    assertThat(verdict(ingress("nginx", null, null).annotated(MARK, "nginx"))).isEqualTo("Foreign");
  }

  @Test
  void ingressGcesFinalizerKeepsPorticoOff() {
    assertThat(
            verdict(
                ingress("portico", null, null).finalizer("networking.gke.io/ingress-finalizer")))
        .isEqualTo("Foreign");
    assertThat(
            verdict(
                ingress("portico", null, "portico")
                    .finalizer("networking.gke.io/ingress-finalizer-V2")))
        .isEqualTo("Contested");
    assertThat(
            verdict(
                ingress(null, "gce", "portico")
                    .finalizer("networking.gke.io/ingress-finalizer-V2")))
        .as("moved over")
        .isEqualTo("Foreign");
  }

  @Test
  void aClassWithoutParametersUsesTheLoadBalancerClassNamedDefault() {
    cluster.put(
        Manifests.parse(
            IngressClass.class, "metadata: {name: gce}\nspec: {controller: portico.dev/ingress}"));
    assertThat(verdict(ingress(null, "gce", null))).isEqualTo("ClassMissing");

    cluster.put(Manifests.loadBalancerClass("default", "haproxy: {}"));
    assertThat(verdict(ingress(null, "gce", null))).isEqualTo("Ours");
  }

  @Test
  void parametersOfAnotherKindAreAProblem() {
    cluster.put(
        Manifests.parse(
            IngressClass.class,
            "metadata: {name: odd}\n"
                + "spec: {controller: portico.dev/ingress, parameters: {kind: ConfigMap, name:"
                + " portico}}"));

    assertThat(verdict(ingress("odd", null, null))).isEqualTo("InvalidClass");
  }
}

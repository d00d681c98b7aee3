package dev.portico.operator.ingress.translate;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.api.LoadBalancerClass;
import dev.portico.api.RouteTable;
import dev.portico.api.StoredNames;
import dev.portico.problem.Problem;
import dev.portico.testing.Manifests;
import dev.portico.testing.OfflineCluster;
import dev.portico.testing.TestIngress;
import io.fabric8.kubernetes.api.model.networking.v1.IngressClass;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ForeignClassSelectionTest {
  private static final String KEY = "shop/web";
  private static final String LISTS = "foreignIngressClasses: [nginx]";
  private final OfflineCluster cluster =
      new OfflineCluster()
          .services("shop", "web")
          .put(Manifests.asDefault(nginx()))
          .put(edge(LISTS));

  private static IngressClass nginx() {
    return Manifests.parse(
        IngressClass.class, "metadata: {name: nginx}\nspec: {controller: k8s.io/ingress-nginx}");
  }

  private static LoadBalancerClass edge(String spec) {
    return Manifests.loadBalancerClass("edge", "haproxy: {}, " + spec);
  }

  private static TestIngress web(String className) {
    return TestIngress.named("shop", "web")
        .ofClass(className)
        .route("shop.example.com", "/", "web");
  }

  private static TestIngress adopted(String className, String mark) {
    return web(className)
        .finalizer(StoredNames.FINALIZER)
        .annotated(StoredNames.ADOPTED_ANNOTATION, mark);
  }

  /** The load balancer, the noted class and the reasons. */
  private String served() {
    RouteTable table = cluster.table(KEY);
    return table == null
        ? "not served"
        : table.loadBalancers()
            + " "
            + table.foreignClass().orElse("adopted")
            + " "
            + cluster.reasons(KEY);
  }

  private List<String> classReasons() {
    return cluster.operator.classProblems().stream().map(Problem::reason).toList();
  }

  @ParameterizedTest
  @CsvSource({
    "nginx, , [edge] nginx []",
    ", nginx, [edge] nginx []",
    ", , [edge] default:nginx []",
    "traefik, , not served",
    "portico, , [portico] adopted []"
  })
  void theFieldTheAnnotationAndTheDefaultCount(String field, String annotation, String expected) {
    TestIngress ingress = web(field);
    cluster.put(
        annotation == null
            ? ingress
            : ingress.annotated(ClassSelection.CLASS_ANNOTATION, annotation));
    assertThat(served()).isEqualTo(expected);
  }

  @Test
  void anOlderDefaultDoesNotTakeAnIngressWhileItsClassIsRemade() {
    cluster.put(web(null)).remove(IngressClass.class, "nginx");
    assertThat(served()).isEqualTo("[edge] default:nginx []");
    cluster.put(Manifests.asDefault(Manifests.ingressClass("nginx", "edge")));
    assertThat(served()).isEqualTo("[edge] adopted []");
    assertThat(classReasons()).isEmpty();
  }

  @Test
  void aClassThatIsNoLongerTheDefaultFreezesItsIngresses() {
    cluster.put(web(null)).put(nginx());
    assertThat(served()).isEqualTo("[edge] default:nginx [ClassNotDefault]");
    cluster.put(Manifests.ingressClass("nginx", "edge")).put(edge(""));
    assertThat(served()).isEqualTo("[edge] default:nginx [ClassNotDefault]");
  }

  @Test
  void deletingTheClassFreezesAndTakingTheNameOffReleases() {
    cluster.put(web("nginx")).remove(LoadBalancerClass.class, "edge");
    assertThat(served()).isEqualTo("[edge] nginx [ClassMissing]");
    assertThat(cluster.answer("shop.example.com", "/")).isEqualTo("shop/web:http");
    cluster.put(edge(""));
    assertThat(served()).isEqualTo("not served");
  }

  @Test
  void anEditReleasesAFrozenIngress() {
    cluster.put(web("nginx")).remove(LoadBalancerClass.class, "edge").put(web("traefik"));
    assertThat(served()).isEqualTo("not served");
  }

  @Test
  void aSecondClassTakesNoIngressThatIsServed() {
    cluster
        .put(web("nginx"))
        .withClass(LISTS)
        .put(TestIngress.named("shop", "new").ofClass("nginx").defaultBackend("web"));
    assertThat(served()).isEqualTo("[edge] nginx []");
    assertThat(cluster.table("shop/new").loadBalancers())
        .as("the older class")
        .containsExactly("portico");
    assertThat(classReasons()).containsExactly("ForeignClassConflict", "ForeignClassConflict");
    cluster.put(edge(""));
    assertThat(served()).isEqualTo("[portico] nginx []");
  }

  @Test
  void porticosOwnClassFollowsItsParametersEvenWhenItIsDeleted() {
    cluster.put(edge("foreignIngressClasses: [portico]")).put(adopted("portico", "portico"));
    assertThat(served()).isEqualTo("[portico] adopted []");
    assertThat(classReasons()).containsExactly("NoEffect");
    cluster.remove(IngressClass.class, "portico");
    assertThat(served()).isEqualTo("[portico] adopted [ClassMissing]");
  }

  @ParameterizedTest
  @CsvSource({"nginx, nginx", ", default:nginx"})
  void anAdoptedIngressIsHandedBackOnlyOnceTheOtherControllerHasTheClass(
      String field, String mark) {
    cluster.remove(IngressClass.class, "nginx").put(adopted(field, mark));
    assertThat(served()).isEqualTo("[edge] adopted []");
    cluster.put(Manifests.asDefault(nginx()));
    assertThat(served()).isEqualTo("[edge] " + mark + " []");
  }

  @Test
  void ingressGcesFinalizerDelaysOnlyTheAdoption() {
    cluster.put(web("nginx").finalizer("networking.gke.io/ingress-finalizer-V2"));
    cluster.put(Manifests.ingressClass("nginx", "edge"));
    assertThat(served()).isEqualTo("[edge] nginx []");
  }

  @Test
  void hostsAreHeldAsByAnyOtherIngress() {
    cluster
        .put(web("nginx"))
        .services("rival", "web")
        .put(Manifests.ingressClass("edge", "edge"))
        .put(
            TestIngress.named("rival", "web")
                .ofClass("edge")
                .route("shop.example.com", "/", "web"));
    assertThat(cluster.reasons("rival/web")).containsExactly("HostTaken");
    assertThat(served()).isEqualTo("[edge] nginx []");
  }
}

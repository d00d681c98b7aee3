package dev.portico.operator.ingress;

import static dev.portico.testing.Cluster.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.api.LoadBalancer;
import dev.portico.api.LoadBalancerClass;
import dev.portico.api.RouteTableSpec;
import dev.portico.testing.Cluster;
import dev.portico.testing.Manifests;
import dev.portico.testing.Rig;
import dev.portico.testing.Rig.HaproxyProcess;
import dev.portico.testing.SteadyRequests;
import dev.portico.testing.TestIngress;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.apps.Deployment;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import io.fabric8.kubernetes.api.model.networking.v1.IngressClass;
import io.fabric8.kubernetes.api.model.policy.v1.PodDisruptionBudget;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Accidents to classes and load balancers stop no traffic. */
class FrozenClassIT {
  private static final String CLASS = "frozen";
  private static final String HOST = "frozen.example.com";
  private static final Rig RIG = Rig.shared();
  private static final Cluster CLUSTER = RIG.cluster;

  private final LoadBalancerClass loadBalancerClass =
      Manifests.loadBalancerClass(CLASS, Rig.HAPROXY);
  private final IngressClass ingressClass = Manifests.ingressClass(CLASS, CLASS);

  @Test
  void trafficFlowsThroughEveryAccidentAndTheLoadBalancerGoesWithItsLastUser() throws Exception {
    // The default class would adopt what other tests left, and keep its load balancer for that.
    CLUSTER.client().network().v1().ingresses().inAnyNamespace().list().getItems().stream()
        .filter(each -> each.getSpec().getIngressClassName() == null)
        .filter(each -> each.getFinalizers().isEmpty())
        .forEach(CLUSTER::deleteAndWait);
    String namespace = CLUSTER.namespace("frozen");
    RIG.addBackend(namespace, "web");
    CLUSTER.apply(loadBalancerClass, Manifests.asDefault(ingressClass));
    Ingress named =
        CLUSTER.apply(
            TestIngress.named(namespace, "named").ofClass(CLASS).route(HOST, "/named", "web"));
    Ingress classless =
        CLUSTER.apply(TestIngress.named(namespace, "classless").route(HOST, "/", "web"));
    // Admission fills in the default class on creation only.
    CLUSTER
        .kubectl(
            "",
            "-n",
            namespace,
            "patch",
            "ingress",
            "classless",
            "--type=merge",
            "-p",
            "{\"spec\":{\"ingressClassName\":null}}")
        .orThrow();
    eventually(
        () ->
            assertThat(CLUSTER.reread(classless).getMetadata().getAnnotations())
                .containsValue("default:" + CLASS));

    try (HaproxyProcess haproxy = RIG.startHaproxy(CLASS)) {
      CLUSTER.awaitReady(named, classless);
      haproxy.awaitAnswer(HOST, "/", "web");
      List<String> parts = partUids();
      try (SteadyRequests requests =
          new SteadyRequests(haproxy.http(HOST, "/"), haproxy.http(HOST, "/named"))) {
        loseTheDefault(named, classless);
        loseTheLoadBalancer(named);
        loseBothClasses(named);
        requests.assertNoneLost();
      }
      assertThat(partUids()).isEqualTo(parts);
      assertThat(CLUSTER.addresses(named)).containsExactly(Rig.ADDRESS);
    }

    CLUSTER.delete(loadBalancerClass, ingressClass);
    CLUSTER.deleteAndWait(named, classless);
    eventually(() -> assertThat(CLUSTER.loadBalancer(CLASS)).isNull());
    assertThat(parts()).containsOnlyNulls();
  }

  private void loseTheDefault(Ingress named, Ingress classless) {
    CLUSTER.apply(ingressClass);
    CLUSTER.awaitCondition(classless, "Ready", "ClassNotDefault");
    CLUSTER.awaitCondition(CLASS, "Frozen", "ClassNotDefault");
    CLUSTER.awaitReady(named);
  }

  private void loseTheLoadBalancer(Ingress named) {
    LoadBalancer before = CLUSTER.loadBalancer(CLASS);
    CLUSTER.delete(before);
    eventually(
        () ->
            assertThat(CLUSTER.loadBalancer(CLASS).getMetadata().getUid())
                .isNotEqualTo(before.getMetadata().getUid()));
    CLUSTER.awaitCondition(CLASS, "Available", "Available");
    CLUSTER.awaitReady(named);
  }

  private void loseBothClasses(Ingress named) {
    CLUSTER.delete(loadBalancerClass);
    assertThat(CLUSTER.awaitCondition(named, "Ready", "ClassMissing").message())
        .contains("LoadBalancerClass frozen does not exist");
    CLUSTER.awaitCondition(CLASS, "Frozen", "ClassMissing");

    CLUSTER.delete(ingressClass, CLUSTER.loadBalancer(CLASS));
    RouteTableSpec spec = CLUSTER.table(named).getSpec();
    CLUSTER.apply(
        TestIngress.named("frozen", "named")
            .ofClass(CLASS)
            .route(HOST, "/named", "web")
            .route(HOST, "/new", "web"));
    RIG.operator().close();
    RIG.startOperator().awaitReady();
    eventually(
        () ->
            assertThat(CLUSTER.events(named))
                .anyMatch(
                    event -> event.getMessage().contains("IngressClass frozen does not exist")));
    assertThat(CLUSTER.table(named).getSpec()).isEqualTo(spec);

    CLUSTER.apply(loadBalancerClass, ingressClass);
    CLUSTER.awaitReady(named);
    assertThat(CLUSTER.table(named).getSpec().rules()).hasSize(2);
    eventually(() -> assertThat(CLUSTER.loadBalancer(CLASS).isMarkedForDeletion()).isFalse());
  }

  private static List<HasMetadata> parts() {
    return Stream.of(Deployment.class, Service.class, PodDisruptionBudget.class)
        .<HasMetadata>map(type -> CLUSTER.own(type, "haproxy-" + CLASS))
        .toList();
  }

  private static List<String> partUids() {
    return parts().stream().map(part -> part.getMetadata().getUid()).toList();
  }
}

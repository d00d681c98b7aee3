package dev.portico.operator.ingress;

import static dev.portico.testing.Cluster.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.testing.Cluster;
import dev.portico.testing.Manifests;
import dev.portico.testing.Rig;
import dev.portico.testing.Rig.HaproxyProcess;
import dev.portico.testing.TestIngress;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.apps.Deployment;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import java.time.Duration;
import org.junit.jupiter.api.Test;

/** Load balancers for one Ingress or one group, and moving between load balancers. */
class SharingIT {
  private static final Rig RIG = Rig.shared();
  private static final Cluster CLUSTER = RIG.cluster;

  private static String loadBalancerOf(Ingress ingress) {
    CLUSTER.awaitCondition(ingress, "Ready", "LoadBalancerUnavailable");
    String name = CLUSTER.table(ingress).getSpec().attachments().get(0).loadBalancer();
    eventually(() -> assertThat(CLUSTER.own(Deployment.class, "haproxy-" + name)).isNotNull());
    return name;
  }

  private static void assertGone(String loadBalancer) {
    assertThat(CLUSTER.loadBalancer(loadBalancer)).isNull();
    assertThat(CLUSTER.own(Deployment.class, "haproxy-" + loadBalancer)).isNull();
    assertThat(CLUSTER.own(Service.class, "haproxy-" + loadBalancer)).isNull();
  }

  private static Ingress member(String namespace, String name, String group) {
    CLUSTER.apply(Manifests.service(CLUSTER.namespace(namespace), "web"));
    TestIngress ingress =
        TestIngress.named(namespace, name)
            .ofClass("each")
            .route(name + "." + namespace + ".example.com", "/", "web");
    return CLUSTER.apply(group == null ? ingress : ingress.annotated("portico.dev/group", group));
  }

  @Test
  void aLoadBalancerIsGoneBeforeItsLastIngressIs() {
    RIG.addClass(
        "each",
        Rig.HAPROXY
            + ", sharing: PerIngress, groups: [{name: edge, namespaces: [each-a, each-b]}]");
    Ingress alone = member("each-a", "alone.with.dots", null);
    Ingress founder = member("each-a", "founder", "edge");
    Ingress joiner = member("each-b", "joiner", "edge");
    Ingress outsider = member("each-c", "outsider", "edge");
    String own = loadBalancerOf(alone);
    String group = loadBalancerOf(founder);

    assertThat(loadBalancerOf(joiner)).isEqualTo(group).isNotEqualTo(own);
    assertThat(CLUSTER.loadBalancer("each")).isNull();
    CLUSTER.awaitCondition(outsider, "Ready", "GroupNotAllowed");

    CLUSTER.deleteAndWait(alone, founder, outsider);
    assertGone(own);
    assertThat(CLUSTER.loadBalancer(group).isMarkedForDeletion()).isFalse();
    CLUSTER.deleteAndWait(joiner);
    assertGone(group);
  }

  @Test
  void theOldLoadBalancerServesUntilTheNewOneDoes() {
    String namespace = CLUSTER.namespace("mover");
    RIG.addBackend(namespace, "web");
    RIG.addClass("from", Rig.HAPROXY);
    RIG.addClass("to", "haproxy: {publishedAddresses: [lb.example.com]}");
    TestIngress web = TestIngress.named(namespace, "web").route("mover.example.com", "/", "web");

    try (HaproxyProcess from = RIG.startHaproxy("from")) {
      Ingress ingress = CLUSTER.apply(web.ofClass("from"));
      CLUSTER.awaitReady(ingress);

      CLUSTER.apply(web.ofClass("to"));
      CLUSTER.awaitCondition(ingress, "Ready", "LoadBalancerUnavailable");
      Cluster.steadily(
          Duration.ofSeconds(1),
          () -> assertThat(from.get("mover.example.com", "/")).isEqualTo("web"));
      assertThat(CLUSTER.addresses(ingress)).containsExactly(Rig.ADDRESS);

      try (HaproxyProcess to = RIG.startHaproxy("to")) {
        from.awaitAnswer("mover.example.com", "/", "404");
        assertThat(CLUSTER.addresses(ingress)).containsExactly("lb.example.com");
        assertThat(to.get("mover.example.com", "/")).isEqualTo("web");
      }
    }
  }
}

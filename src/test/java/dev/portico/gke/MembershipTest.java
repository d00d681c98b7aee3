package dev.portico.gke;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.api.gke.ServiceNetworkEndpointGroup;
import dev.portico.testing.Manifests;
import io.fabric8.kubernetes.api.model.ServicePortBuilder;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import io.fabric8.kubernetes.api.model.networking.v1.ServiceBackendPort;
import java.util.List;
import org.junit.jupiter.api.Test;

class MembershipTest {
  private static final String ZONES =
      "https://www.googleapis.com/compute/v1/projects/demo-project/zones/";

  private final Shop shop = new Shop(Shop.GLOBAL);

  @Test
  void groupsComeFromTheAnnotationUntilGkeHasARecord() {
    assertThat(groups())
        .containsExactly(
            ZONES + "z-a/networkEndpointGroups/web", ZONES + "z-b/networkEndpointGroups/web");

    shop.cluster.put(recordIn("shop"));
    assertThat(groups()).containsExactly(ZONES + "z-a/networkEndpointGroups/web-subnet");

    shop.serviceAnnotated(Shop.NEG_STATUS, "{}");
    assertThat(groups()).containsExactly(ZONES + "z-a/networkEndpointGroups/web-subnet");
  }

  @Test
  void theAnnotationCannotNameAnotherNamespacesGroup() {
    shop.cluster.put(recordIn("bank"));

    assertThat(groups()).isEmpty();
    assertThat(shop.reasons()).containsExactly("EndpointGroupsPending");
  }

  @Test
  void oneEditExposesEveryRoutedPortAndKeepsTheRest() {
    shop.service
        .getSpec()
        .getPorts()
        .add(new ServicePortBuilder().withName("admin").withPort(81).build());
    shop.serviceAnnotated(Shop.NEG, "{\"ingress\": true, \"note\": \"it's\"}");
    Ingress ingress = shop.ingress.defaultBackend("web").build();
    ingress
        .getSpec()
        .getDefaultBackend()
        .getService()
        .setPort(new ServiceBackendPort("admin", null));
    shop.cluster.put(ingress);

    assertThat(shop.answer()).isEqualTo("503");
    assertThat(shop.reasons()).containsExactly("ServiceNeedsEdit");
    assertThat(shop.messages())
        .contains(
            "`kubectl annotate service web --namespace shop --overwrite 'cloud.google.com/neg="
                + "{\"ingress\":true,\"note\":\"it'\\''s\",\"exposed_ports\":{\"80\":{},\"81\":{}}}'`");
  }

  @Test
  void instanceGroupsNeedANodePort() {
    Shop nodes = new Shop(Shop.NODES);
    assertThat(nodes.answer()).isEqualTo("503");
    assertThat(nodes.messages())
        .contains(
            "`kubectl patch service web --namespace shop --type merge --patch"
                + " '{\"spec\":{\"type\":\"NodePort\"}}'`");

    assertThat(nodes.servicePort(port -> port.setNodePort(30080)).settings().cloud().nodePort())
        .isEqualTo(30080);
  }

  @Test
  void brokenJsonIsNamedOnHaproxyToo() {
    Shop haproxy = new Shop(Shop.HAPROXY).serviceAnnotated(Shop.NEG, "{\n\"ingress\" true}");

    assertThat(haproxy.answer()).isEqualTo("shop/web:http");
    assertThat(haproxy.messages()).contains(Shop.NEG, "line 2, column 11");
  }

  private List<String> groups() {
    return shop.settings().cloud().networkEndpointGroups();
  }

  private static ServiceNetworkEndpointGroup recordIn(String namespace) {
    return Manifests.parse(
        ServiceNetworkEndpointGroup.class,
        """
        metadata:
          namespace: %s
          name: web
          labels: {networking.gke.io/service-name: web, networking.gke.io/service-port: "80"}
        spec: {}
        status:
          networkEndpointGroups:
            - {id: "1", selfLink: "%sz-a/networkEndpointGroups/web-subnet"}
            - {id: "2", selfLink: "%2$sz-c/networkEndpointGroups/web", state: TO_BE_DELETED}
        """,
        namespace,
        ZONES.replace("/v1/", "/beta/"));
  }
}

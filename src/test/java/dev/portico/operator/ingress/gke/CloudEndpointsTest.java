package dev.portico.operator.ingress.gke;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.api.gke.ServiceNetworkEndpointGroup;
import dev.portico.problem.ObjectKey;
import dev.portico.testing.Manifests;
import io.fabric8.kubernetes.api.model.ServicePortBuilder;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import io.fabric8.kubernetes.api.model.networking.v1.ServiceBackendPort;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class CloudEndpointsTest {
  private static final String ZONES =
      "https://www.googleapis.com/compute/v1/projects/demo-project/zones/";

  private final GkeShop shop = new GkeShop(GkeShop.GLOBAL);

  @Test
  void gkesRecordGivesTheGroupsOfOtherSubnetsButNotThoseToBeDeleted() {
    String name =
        shop.cluster.all(ServiceNetworkEndpointGroup.class).get(0).getMetadata().getName();

    shop.cluster.put(record(name));

    assertThat(groups()).containsExactly(ZONES + "z-a/networkEndpointGroups/" + name + "-5ab0e7");
  }

  @Test
  void aNameThatTheUserChoseCountsOnlyIfItIsInForce() {
    shop.cluster
        .all(ServiceNetworkEndpointGroup.class)
        .forEach(each -> shop.cluster.drop(each.getClass(), ObjectKey.of(each)));
    shop.serviceAnnotated(GkeShop.NEG, "{\"exposed_ports\": {\"80\": {\"name\": \"mine\"}}}")
        .cluster
        .put(record("mine"));
    assertThat(shop.settings().cloud().companionService()).isNotNull();
    List<String> inForce = List.of(ZONES + "z-a/networkEndpointGroups/mine-5ab0e7");

    assertThat(
            new CloudEndpoints(
                    shop.service,
                    new ProblemCollector(
                        shop.cluster.loadBalancerClass("portico").orElseThrow().getSpec()))
                .endpointGroups(80, Set.of(80), inForce, "demo-project", shop.cluster))
        .isEqualTo(new CloudEndpoints.Groups(inForce, null));
  }

  @Test
  void aNameThatIsOnlyInForceIsNotTrusted() {
    shop.cluster
        .all(ServiceNetworkEndpointGroup.class)
        .forEach(each -> shop.cluster.drop(each.getClass(), ObjectKey.of(each)));
    shop.serviceAnnotated(
        GkeShop.NEG_STATUS,
        "{\"network_endpoint_groups\": {\"80\": \"theirs\"}, \"zones\": [\"z-a\"]}");
    List<String> inForce = List.of(ZONES + "z-a/networkEndpointGroups/theirs");

    assertThat(
            new CloudEndpoints(
                    shop.service,
                    new ProblemCollector(
                        shop.cluster.loadBalancerClass("portico").orElseThrow().getSpec()))
                .endpointGroups(80, Set.of(80), inForce, "demo-project", shop.cluster))
        .isEqualTo(new CloudEndpoints.Groups(List.of(), CompanionService.name(shop.service, 80)));
  }

  @Test
  void withoutASelectorOneEditExposesEveryRoutedPortAndDropsStaleOnes() {
    shop.service.getSpec().setSelector(Map.of());
    shop.service
        .getSpec()
        .getPorts()
        .add(new ServicePortBuilder().withName("admin").withPort(81).build());
    shop.serviceAnnotated(
        GkeShop.NEG, "{\"ingress\": true, \"note\": \"it's\", \"exposed_ports\": {\"8\": {}}}");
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
    GkeShop nodes = new GkeShop(GkeShop.NODES);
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
    GkeShop haproxy =
        new GkeShop(GkeShop.HAPROXY).serviceAnnotated(GkeShop.NEG, "{\n\"ingress\" true}");

    assertThat(haproxy.answer()).isEqualTo("shop/web:http");
    assertThat(haproxy.messages()).contains(GkeShop.NEG, "line 2, column 11");
  }

  private List<String> groups() {
    return shop.settings().cloud().networkEndpointGroups();
  }

  private static ServiceNetworkEndpointGroup record(String name) {
    return Manifests.parse(
        ServiceNetworkEndpointGroup.class,
        """
        metadata:
          namespace: shop
          name: %s
          labels: {networking.gke.io/service-name: web, networking.gke.io/service-port: "80"}
        spec: {}
        status:
          networkEndpointGroups:
            - {id: "1", selfLink: "%sz-a/networkEndpointGroups/%1$s-5ab0e7"}
            - {id: "2", selfLink: "%2$sz-c/networkEndpointGroups/%1$s", state: TO_BE_DELETED}
        """,
        name,
        ZONES.replace("/v1/", "/beta/"));
  }
}

package dev.portico.operator.loadbalancer.gcp;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.portico.api.configconnector.ComputeObject;
import dev.portico.api.gke.ServiceNetworkEndpointGroup;
import dev.portico.operator.ingress.gke.CloudEndpoints;
import dev.portico.problem.ObjectKey;
import dev.portico.testing.Manifests;
import dev.portico.testing.TestIngress;
import dev.portico.testing.gcp.CloudTraffic;
import dev.portico.testing.gcp.GcpRig;
import dev.portico.testing.gcp.NegController;
import dev.portico.testing.gcp.OfflineCloud;
import io.fabric8.kubernetes.api.model.Service;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Services get network endpoint groups without an edit, and cannot name others' groups. */
class CompanionServicesTest {
  private static final String WEB = "shop/web";
  private static final String HOST = "shop.test";
  private static final String SERVED = "shop/a:http";
  private static final TestIngress INGRESS =
      TestIngress.named("shop", "web").ofClass(OfflineCloud.CLASS).route(HOST, "/", "a");
  private final OfflineCloud offline = new OfflineCloud(0);

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "{\"ingress\": true}",
        "{\"exposed_ports\": {\"80\": {}, \"81\": {}}}",
        "{\"ingress\": true, \"exposed_ports\": {\"80\": {\"name\": \"mine\"}}}",
        "{\"exposed_ports\": {\"80\": {\"name\": \"mine\"}}}"
      })
  void anyServiceWithASelectorIsServedAsItIs(String annotation) {
    offline.add(service(annotation)).put(INGRESS);

    assertThat(offline.cluster.reasons(WEB)).isEmpty();
    assertThat(offline.answer(WEB, HOST, "/")).isEqualTo(SERVED);
    assertThat(offline.cluster.all(Service.class))
        .hasSize(2)
        .extracting(
            each ->
                each.getSpec().getSelector()
                    + " "
                    + each.getSpec().getPorts().get(0).getTargetPort().getStrVal())
        .containsOnly("{app=a} web");
  }

  @Test
  void aClassWithInstanceGroupsGivesEndpointGroupsToAServiceThatAsksAndHasNoNodePort() {
    offline
        .withClass("backends: InstanceGroups", "")
        .add(service("{\"ingress\": true}"))
        .put(INGRESS);

    assertThat(offline.answer(WEB, HOST, "/")).isEqualTo(SERVED);
  }

  @ParameterizedTest
  @CsvSource({"status, 81", "status, 80", "record, 80", "link, 80"})
  void aForgedNameReachesNoOtherGroup(String forged, int alsoExposed) {
    String theirs = NegController.path("test1-a", "another-clusters");
    offline.cloud.seed(theirs);
    Service service =
        service(
            "{\"exposed_ports\": {\"80\": {}" + (alsoExposed == 80 ? "" : ", \"81\": {}") + "}}");
    String name = "another-clusters";
    if (forged.equals("link")) {
      name =
          new NegController(offline.cloud)
              .sync(service)
              .orElseThrow()
              .records()
              .get(0)
              .getMetadata()
              .getName();
    }
    if (!forged.equals("status")) {
      offline.cluster.store(NegController.record(ObjectKey.of(service), 80, name, List.of(theirs)));
    }
    service
        .getMetadata()
        .getAnnotations()
        .put(
            CloudEndpoints.NEG_STATUS,
            "{\"network_endpoint_groups\": {\"80\": \"" + name + "\"}, \"zones\": [\"test1-a\"]}");
    offline.cluster.put(service);
    offline.always(
        () -> assertThat(offline.cloud.all("backendServices").toString()).doesNotContain(theirs));

    offline.put(INGRESS);

    assertThat(offline.answer(WEB, HOST, "/"))
        .isEqualTo(forged.equals("link") ? CloudTraffic.EMPTY : SERVED);
  }

  @Test
  void aServiceKeepsItsOwnGroupsAndLosesNoRequestWhenItGivesThemUp() {
    offline.add(service(GcpRig.EXPOSED)).put(INGRESS);
    assertThat(offline.cluster.all(Service.class)).hasSize(1);
    assertThat(groups()).contains("/k8s1-");
    Instant checked = offline.cloud.now().plusSeconds(60);
    offline.always(
        () ->
            assertThat(groups())
                .contains(offline.cloud.now().isBefore(checked) ? "/k8s1-" : "/portico-neg-"));

    offline.add(service("")).settle();

    assertThat(groups()).contains("/portico-neg-").doesNotContain("/k8s1-");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aGroupThatWasForgedBeforeTheUpgradeGoesThoughNoOtherComes(boolean newBackendService) {
    offline.add(service(GcpRig.EXPOSED)).put(INGRESS);
    String theirs = NegController.path("test1-a", "theirs");
    offline.cloud.seed(theirs);
    ComputeObject object = backendService();
    ObjectNode spec = object.getSpec().deepCopy();
    ((ObjectNode) spec.path("backend").findParent("external"))
        .put("external", "https://www.googleapis.com/compute/v1/" + theirs);
    offline.setSpec(object, spec);
    offline
        .cluster
        .all(ServiceNetworkEndpointGroup.class)
        .forEach(each -> offline.cluster.drop(each.getClass(), ObjectKey.of(each)));
    offline.add(service(""));
    offline.cluster.put(
        Manifests.service(
            "shop",
            offline.cluster.table(WEB).getSpec().backends().get(0).cloud().companionService()));
    TestIngress ingress =
        TestIngress.named("shop", "web").ofClass(OfflineCloud.CLASS).route(HOST, "/", "a");

    offline.put(
        newBackendService ? ingress.annotated("portico.dev/response-timeout", "5s") : ingress);

    assertThat(offline.cloud.all("backendServices").toString()).doesNotContain(theirs);
  }

  @Test
  void aChosenNameThatGkeHasOnRecordServesUntilTheCompanionsGroupsCome() {
    offline.add(service(GcpRig.EXPOSED)).put(INGRESS);
    offline.add(service("{\"exposed_ports\": {\"80\": {\"name\": \"mine\"}}}"));
    ComputeObject object = backendService();
    ObjectNode spec = object.getSpec().deepCopy();
    spec.path("backend")
        .findParents("external")
        .forEach(
            group ->
                ((ObjectNode) group)
                    .put(
                        "external",
                        group.path("external").asText().replaceFirst("k8s1-.*", "mine")));
    offline.setSpec(object, spec);
    offline.add(service(""));
    offline.cluster.put(
        Manifests.service(
            "shop",
            offline.cluster.table(WEB).getSpec().backends().get(0).cloud().companionService()));

    assertThat(offline.settle().answer(WEB, HOST, "/")).isEqualTo(SERVED);
    assertThat(groups()).contains("/mine");
  }

  private String groups() {
    return offline
        .traffic
        .backendService(offline.address(WEB), 80, HOST, "/")
        .path("backend")
        .toString();
  }

  private static Service service(String annotation) {
    Service service =
        Manifests.parse(
            Service.class,
            """
            metadata: {namespace: shop, name: a}
            spec: {selector: {app: a}, ports: [{name: http, port: 80, targetPort: web}]}
            """);
    if (!annotation.isEmpty()) {
      service.getMetadata().getAnnotations().put(CloudEndpoints.NEG, annotation);
    }
    return service;
  }

  private ComputeObject backendService() {
    return offline.objects().stream()
        .filter(object -> object.getMetadata().getName().startsWith("portico-be-shop"))
        .findFirst()
        .orElseThrow();
  }
}

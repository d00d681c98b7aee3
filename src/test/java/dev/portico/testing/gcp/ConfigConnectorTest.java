package dev.portico.testing.gcp;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.portico.api.configconnector.Compute;
import dev.portico.testing.Manifests;
import dev.portico.testing.TestIngress;
import io.fabric8.kubernetes.api.model.Service;
import org.junit.jupiter.api.Test;

/** The other tests mean little unless the stand-in is strict. */
class ConfigConnectorTest {
  private static final String CHECK = FakeCloud.global("healthChecks", "check");
  private static final String SERVICE = FakeCloud.global("backendServices", "service");

  private final OfflineCloud offline = new OfflineCloud(0).services("shop", "a");
  private final FakeCloud cloud = offline.cloud;

  @Test
  void aRemovedFieldKeepsItsValueAndAnEmptyListClears() {
    addService("timeoutSec: 5, customRequestHeaders: ['a:b'], customResponseHeaders: ['c:d']");
    assertThat(cloud.put(SERVICE, json("customRequestHeaders: []")).toString())
        .contains("\"timeoutSec\":5", "c:d")
        .doesNotContain("a:b");
  }

  @Test
  void immutableFieldsSwappedBlocksAndDeletionsInUseAreRefused() {
    addService("");
    assertThatThrownBy(() -> cloud.put(SERVICE, json("loadBalancingScheme: EXTERNAL_MANAGED")))
        .hasMessageContaining("immutable");
    assertThatThrownBy(() -> cloud.put(CHECK, json("httpHealthCheck: {port: 80}")))
        .hasMessageContaining("exactly one");
    assertThatThrownBy(() -> cloud.delete(CHECK))
        .hasMessageContaining("resourceInUseByAnotherResource");
    assertThat(cloud.mistakes()).hasSize(3);
  }

  @Test
  void aReferenceWaitsForItsTarget() {
    offline.put(TestIngress.named("shop", "web").route("shop.test", "/", "a"));
    offline.objects().stream()
        .filter(each -> each instanceof Compute.UrlMap || each instanceof Compute.TargetHttpProxy)
        .forEach(each -> each.setStatus(null));
    offline.connector.stall(Compute.UrlMap.class::isInstance);
    assertThat(offline.settle().objects())
        .filteredOn(Compute.TargetHttpProxy.class::isInstance)
        .extracting(proxy -> proxy.getStatus().at("/conditions/0/reason").asText())
        .containsExactly("DependencyNotReady");
  }

  @Test
  void endpointGroupsAppearOnlyForExposedPorts() {
    Service service = Manifests.service("shop", "b");
    service.getMetadata().getAnnotations().put("cloud.google.com/neg", "{\"ingress\": true}");
    assertThat(new NegController(cloud).sync(service)).isEmpty();
  }

  private void addService(String more) {
    cloud.put(CHECK, json("tcpHealthCheck: {port: 80}"));
    cloud.put(
        SERVICE,
        json(
            "loadBalancingScheme: EXTERNAL, healthChecks: [{healthCheckRef: {external: "
                + CHECK
                + "}}], "
                + more));
  }

  private static ObjectNode json(String fields) {
    return Manifests.parse(ObjectNode.class, "spec: {%s}", fields).withObjectProperty("spec");
  }
}

package dev.portico.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.portico.testing.ControlPlane;
import dev.portico.testing.Processes;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.dsl.Resource;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** On a control plane of its own, since an operator would act on the fixtures. */
class FixturesIT {
  private static ControlPlane controlPlane;

  @BeforeAll
  static void start() {
    controlPlane = new ControlPlane(Processes.LOGS.resolve("FixturesIT"));
  }

  @AfterAll
  static void stop() {
    controlPlane.close();
  }

  @ParameterizedTest
  @MethodSource("dev.portico.compatibility.Fixture#all")
  void theCrdsAcceptAndKeepEveryField(Fixture fixture) {
    KubernetesClient client = controlPlane.cluster().client();
    KubernetesSerialization json = client.getKubernetesSerialization();
    GenericKubernetesResource object =
        json.convertValue(fixture.object(), GenericKubernetesResource.class);
    // Generic throughout, so that the Java types have no say.
    Resource<GenericKubernetesResource> stored =
        client
            .genericKubernetesResources(object.getApiVersion(), object.getKind())
            .resource(object);
    try {
      stored.create();
      // A creation ignores the status, and this ignores the spec.
      stored
          .subresource("status")
          .patch(PatchContext.of(PatchType.JSON_MERGE), fixture.object().toString());

      assertThat(fixture.lostIn(json.convertValue(stored.get(), JsonNode.class)))
          .as("lost fields")
          .isEmpty();
    } finally {
      stored.delete();
    }
  }
}

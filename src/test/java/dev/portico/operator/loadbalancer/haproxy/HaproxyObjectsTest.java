package dev.portico.operator.loadbalancer.haproxy;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.api.LoadBalancer;
import dev.portico.testing.Manifests;
import io.fabric8.kubernetes.api.model.Service;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class HaproxyObjectsTest {
  @Test
  void aListenerGetsAPortOfTheService() {
    LoadBalancer loadBalancer =
        Manifests.parse(
            LoadBalancer.class,
            """
            metadata: {name: edge}
            spec:
              haproxy: {}
              listeners: [{name: postgres, port: 5432, targetPort: 15432, protocol: TCP}]
            """);

    Service service = HaproxyObjects.of(loadBalancer, "system").service(Optional.empty());

    assertThat(service.getSpec().getPorts())
        .map(port -> port.getName() + " " + port.getPort() + " " + port.getTargetPort().getValue())
        .containsExactly("http 80 http", "https 443 https", "postgres 5432 15432");
  }
}

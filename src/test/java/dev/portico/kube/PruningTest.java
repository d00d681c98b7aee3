package dev.portico.kube;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.testing.Manifests;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.Service;
import org.junit.jupiter.api.Test;

class PruningTest {
  @Test
  void noCredentialButAKeyPairIsKept() {
    Secret secret =
        Manifests.parse(
            Secret.class,
            """
            metadata:
              namespace: shop
              name: db
              labels: {portico.dev/key-pair: "true"}
              annotations: {portico.dev/source: other/tls, kubectl.kubernetes.io/last-applied-configuration: hunter2}
            data: {password: aHVudGVyMg==, tls.crt: YQ==}
            """);

    Pruning.secret(secret, "portico-system");

    assertThat(secret.getData()).containsOnlyKeys("tls.crt");
    assertThat(secret.getMetadata().getAnnotations())
        .as("a tenant cannot pose as a copy")
        .isEmpty();
  }

  @Test
  void aTenantsServiceCannotPoseAsALoadBalancers() {
    Service service =
        Manifests.parse(
            Service.class,
            """
            metadata: {namespace: shop, name: haproxy-default, labels: {portico.dev/load-balancer: default}}
            spec: {ports: [{port: 80}]}
            """);

    Pruning.service(service, "portico-system");

    assertThat(service.getMetadata().getLabels()).isEmpty();
    assertThat(service.getSpec().getPorts()).hasSize(1);
  }
}

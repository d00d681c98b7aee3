package dev.portico.operator.cache;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.testing.Manifests;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.Service;
import java.util.List;
import java.util.stream.Stream;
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

    ServicePruning.prune(service, "portico-system");

    assertThat(service.getMetadata().getLabels()).isEmpty();
    assertThat(service.getSpec().getPorts()).hasSize(1);
  }

  @Test
  void replicasShareWhatIsKeptOfTheirSpecAndOtherPodsDoNot() {
    List<Pod> pods =
        Stream.of(8080, 8080, 9090)
            .map(
                port ->
                    Manifests.parse(
                        Pod.class,
                        "metadata: {}\n"
                            + "spec: {containers: [{name: a, ports: [{containerPort: %d}]}]}",
                        port))
            .toList();

    pods.forEach(pod -> PodPruning.prune(pod, "portico-system"));

    assertThat(pods.get(0).getSpec())
        .isSameAs(pods.get(1).getSpec())
        .isNotEqualTo(pods.get(2).getSpec());
  }

  @Test
  void aTenantsPodKeepsOnlyWhatHealthChecksNeed() {
    Pod pod =
        Manifests.parse(
            Pod.class,
            """
            metadata: {namespace: shop, name: a, labels: {portico.dev/load-balancer: edge}, annotations: {a: private}}
            spec:
              nodeName: private
              initContainers:
                - {name: private, ports: [{containerPort: 1}]}
                - {name: sidecar, restartPolicy: Always, readinessProbe: {exec: {command: [private]}}}
              containers:
                - name: app
                  env: [{name: A, value: private}]
                  ports: [{containerPort: 8080}]
                  readinessProbe: {httpGet: {port: 8080, path: /ready, httpHeaders: [{name: A, value: private}]}}
                - {name: private}
            status: {phase: Running, message: private}
            """);

    PodPruning.prune(pod, "portico-system");

    assertThat(pod.toString())
        .doesNotContain("private")
        .contains("/ready", "8080", "sidecar", "edge");
  }

  @Test
  void aSecretKeepsOnlyAWholeOauthClient() {
    Secret whole =
        Manifests.oauthClient("shop", "oauth", "secret").edit().addToData("password", "").build();
    Secret half = whole.edit().removeFromData("client_id").build();

    Pruning.secret(whole, "portico-system");
    Pruning.secret(half, "portico-system");

    assertThat(whole.getData()).containsOnlyKeys("client_id", "client_secret");
    assertThat(half.getData()).isEmpty();
  }
}

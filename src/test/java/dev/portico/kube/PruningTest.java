package dev.portico.kube;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.testing.Manifests;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.Secret;
import org.junit.jupiter.api.Test;

class PruningTest {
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

    Pruning.pod(pod, "portico-system");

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

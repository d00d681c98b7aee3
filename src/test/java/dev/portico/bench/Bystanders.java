package dev.portico.bench;

import dev.portico.testing.Cluster;
import dev.portico.testing.Manifests;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.ServiceAccount;

/** Secrets and running Pods of an ordinary size, which no Ingress uses. */
final class Bystanders {
  private static final String NAMESPACE = "bystanders";
  private static final int REPLICAS = 5;

  private Bystanders() {}

  static void create(Cluster cluster, int count) {
    cluster.namespace(NAMESPACE);
    cluster.apply(
        Manifests.parse(
            ServiceAccount.class, "metadata: {namespace: %s, name: default}", NAMESPACE));
    Writers.forEach(
        0,
        count,
        number -> {
          cluster.client().resource(secret(number)).create();
          cluster.setStatus(
              cluster.client().resource(pod(number)).create(),
              "{phase: Running, podIPs: [{ip: 198.19.%d.%d}]}"
                  .formatted(number / 250, 1 + number % 250));
        });
  }

  private static Secret secret(int number) {
    return Manifests.parse(
        Secret.class,
        "metadata: {namespace: %s, name: settings-%d}\nstringData: {settings: %s}",
        NAMESPACE,
        number,
        "x".repeat(2048));
  }

  private static Pod pod(int number) {
    return Manifests.parse(
        Pod.class,
        """
        metadata:
          namespace: %s
          name: worker-%d
          labels: {app: worker-%d, tier: batch, pod-template-hash: hash-%3$d}
        spec:
          containers:
          - name: worker
            image: registry.example/worker:1
            envFrom: [{secretRef: {name: settings-%2$d}}]
            ports: [{name: http, containerPort: 8080}]
            readinessProbe: {httpGet: {path: /ready, port: http}}
        """,
        NAMESPACE,
        number,
        number / REPLICAS);
  }
}

package dev.portico.e2e;

import static dev.portico.testing.Cluster.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.testing.Cluster;
import dev.portico.testing.HttpAnswer;
import dev.portico.testing.HttpCall;
import dev.portico.testing.PorticoBuild;
import dev.portico.testing.Processes;
import io.fabric8.kubernetes.api.model.ContainerPort;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The cluster of hack/sandbox, with Portico installed, as the end-to-end tests use it. */
final class Sandbox {
  static final Cluster CLUSTER = Cluster.sandbox();
  static final String PORTICO_IMAGE = "localhost/portico:dev";
  static final String ECHO_IMAGE = "localhost/echo:1";

  private Sandbox() {}

  /** Two pods that answer with their names, behind a Service with a named target port. */
  static void deployEcho(String namespace, String name) {
    CLUSTER.namespace(namespace);
    kubectl(
        """
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: %1$s}
        spec:
          replicas: 2
          selector: {matchLabels: {app: %1$s}}
          template:
            metadata: {labels: {app: %1$s}}
            spec:
              containers:
                - name: echo
                  image: %2$s
                  ports: [{name: web, containerPort: 8080}]
                  readinessProbe: {httpGet: {port: web}, periodSeconds: 1, timeoutSeconds: 5}
        ---
        apiVersion: v1
        kind: Service
        metadata: {name: %1$s}
        spec: {selector: {app: %1$s}, ports: [{name: http, port: 80, targetPort: web}]}
        """
            .formatted(name, ECHO_IMAGE),
        "-n",
        namespace,
        "apply",
        "-f",
        "-");
    awaitRollout(namespace, name);
    // The EndpointSlice can follow the pods by a second, in which a ready route answers 503.
    eventually(() -> assertThat(readyEndpoints(namespace, name)).isEqualTo(2));
  }

  private static long readyEndpoints(String namespace, String service) {
    return CLUSTER
        .client()
        .discovery()
        .v1()
        .endpointSlices()
        .inNamespace(namespace)
        .withLabel("kubernetes.io/service-name", service)
        .list()
        .getItems()
        .stream()
        .flatMap(slice -> slice.getEndpoints().stream())
        .filter(endpoint -> Boolean.TRUE.equals(endpoint.getConditions().getReady()))
        .count();
  }

  static String kubectl(String input, String... arguments) {
    return CLUSTER.kubectl(input, arguments).orThrow();
  }

  static void awaitRollout(String namespace, String deployment) {
    kubectl("", "-n", namespace, "rollout", "status", "deployment/" + deployment, "--timeout=240s");
  }

  /** Also waits until the replaced pods are gone. */
  static void restart(String namespace, String deployment, String selector) {
    List<Pod> before = pods(namespace, selector);
    kubectl("", "-n", namespace, "rollout", "restart", "deployment/" + deployment);
    awaitRollout(namespace, deployment);
    eventually(
        () -> assertThat(before.stream().map(CLUSTER::reread)).isNotEmpty().containsOnlyNulls());
  }

  static List<Pod> pods(String namespace, String selector) {
    return CLUSTER
        .client()
        .pods()
        .inNamespace(namespace)
        .withLabelSelector(selector)
        .list()
        .getItems();
  }

  static String address(Ingress ingress) {
    CLUSTER.awaitReady(ingress);
    return CLUSTER.addresses(ingress).get(0);
  }

  /** The pod that answered. */
  static String pod(HttpCall call) {
    HttpAnswer answer = call.send();
    assertThat(answer.status()).isEqualTo(200);
    return answer
        .body()
        .lines()
        .filter(line -> line.startsWith("pod="))
        .findFirst()
        .orElseThrow()
        .substring("pod=".length());
  }

  /** What Prometheus would scrape from one of Portico's pods, without the comments. */
  static String samples(Pod pod, String portName) {
    ContainerPort port =
        pod.getSpec().getContainers().get(0).getPorts().stream()
            .filter(each -> portName.equals(each.getName()))
            .findFirst()
            .orElseThrow();
    return HttpCall.to(pod.getStatus().getPodIP(), port.getContainerPort())
        .path("/metrics")
        .send()
        .body()
        .replaceAll("(?m)^#.*", "");
  }

  static List<String> nodes() {
    return CLUSTER.client().nodes().list().getItems().stream()
        .map(node -> node.getMetadata().getName())
        .toList();
  }

  /** How often each of Portico's pods with these labels has restarted. */
  static Map<String, Integer> restarts(String selector) {
    return pods(Cluster.SYSTEM, selector).stream()
        .collect(
            Collectors.toMap(
                pod -> pod.getMetadata().getName(),
                pod -> pod.getStatus().getContainerStatuses().get(0).getRestartCount()));
  }

  /**
   * The finalizers and conditions of other people's objects, and the nodes' rules and addresses.
   */
  static String traces() {
    return kubectl(
            "",
            "get",
            "ingresses,services,apiservices",
            "--all-namespaces",
            "-ojsonpath={.items[*].metadata.finalizers} {.items[*].status.conditions[*].type}")
        + nodes().stream()
            .map(node -> Agents.rules(node) + run("node", node, "ip", "address"))
            .collect(Collectors.joining());
  }

  /** Installs that build's manifests, for a cluster without kube-proxy. */
  static void deploy(PorticoBuild build, String image) {
    Processes.run(
            "",
            List.of(
                "env",
                "PORTICO_API_SERVER=https://192.0.2.1:6443",
                "make",
                "--directory=" + build.folder(),
                "deploy",
                "IMG=" + image,
                "NAMESPACE=" + Cluster.SYSTEM))
        .orThrow();
  }

  static String run(String... arguments) {
    return Processes.run(
            "", Stream.concat(Stream.of("hack/sandbox"), Arrays.stream(arguments)).toList())
        .orThrow();
  }
}

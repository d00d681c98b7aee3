package dev.portico.soak;

import static dev.portico.testing.Cluster.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.api.HaproxyPod;
import dev.portico.api.NodeAgentNames;
import dev.portico.api.StoredNames;
import dev.portico.problem.ObjectKey;
import dev.portico.soak.EntryPoint.Type;
import dev.portico.soak.SoakProbes.Probe;
import dev.portico.testing.Cluster;
import dev.portico.testing.HttpCall;
import dev.portico.testing.PoolManifests;
import dev.portico.testing.Processes;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.coordination.v1.Lease;
import io.fabric8.kubernetes.api.model.coordination.v1.LeaseSpec;
import io.fabric8.kubernetes.client.readiness.Readiness;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The sandbox. It reads where Portico's pods are once, since a killed container comes back in the
 * same pod, and a fault must find its target while the API server is down.
 */
final class SoakCluster {
  private static final String PROXIES =
      StoredNames.LOAD_BALANCER_LABEL + "=" + StoredNames.DEFAULT_CLASS;
  private static final String OPERATORS = "app.kubernetes.io/component=operator";
  static final String PROXY_SERVICE = "haproxy-" + StoredNames.DEFAULT_CLASS;

  private final Cluster cluster;
  private final Map<String, Pod> proxies;
  private final Map<String, Pod> agents;
  private final Service proxyService;

  SoakCluster(Cluster cluster) {
    this.cluster = cluster;
    // An earlier test may have left a rollout under way.
    eventually(
        () -> {
          assertThat(permanentPods()).isNotEmpty().allMatch(SoakCluster::isReady);
          assertThat(pods(OPERATORS)).as("operator pods").isNotEmpty();
          assertThat(pods(PROXIES)).as("HAProxy pods; start three nodes").hasSize(3);
          assertThat(pods(NodeAgentNames.LABEL)).as("agents; use --no-kube-proxy").hasSize(3);
        });
    proxies = byNode(PROXIES);
    agents = byNode(NodeAgentNames.LABEL);
    proxyService = cluster.own(Service.class, PROXY_SERVICE);
  }

  static String sandbox(String... arguments) {
    List<String> command = new ArrayList<>(List.of(arguments));
    command.add(0, "hack/sandbox");
    return Processes.run("", command).orThrow();
  }

  static String onNode(String node, String script) {
    return sandbox("node", node, "bash", "-euo", "pipefail", "-c", script);
  }

  static boolean isReady(Pod pod) {
    return !pod.isMarkedForDeletion() && Readiness.isPodReady(pod);
  }

  List<String> nodes() {
    return List.copyOf(agents.keySet());
  }

  Pod proxyOn(String node) {
    return proxies.get(node);
  }

  Pod agentOn(String node) {
    return agents.get(node);
  }

  /** The operator, agent and shared HAProxy pods, which last for the whole run. */
  List<Pod> permanentPods() {
    return Stream.of(OPERATORS, NodeAgentNames.LABEL, PROXIES)
        .flatMap(selector -> pods(selector).stream())
        .toList();
  }

  LeaseSpec operatorLease() {
    return cluster.own(Lease.class, "portico-operator").getSpec();
  }

  /** A leader renews its Lease every 2 s. Without one, nothing is reconciled. */
  List<String> checkLeader() {
    ZonedDateTime renewed = operatorLease().getRenewTime();
    return renewed.isAfter(ZonedDateTime.now(ZoneOffset.UTC).minusSeconds(5))
        ? List.of()
        : List.of("the operator's Lease was last renewed at " + renewed);
  }

  /** A kubelet sets a pod's start time once it has seen the pod, before it runs any container. */
  List<String> checkKubelets() {
    return pods("app.kubernetes.io/name=portico").stream()
        .filter(pod -> pod.getSpec().getNodeName() != null && !pod.isMarkedForDeletion())
        .filter(pod -> pod.getStatus().getStartTime() == null)
        .map(
            pod ->
                "%s has not seen the pod %s"
                    .formatted(pod.getSpec().getNodeName(), pod.getMetadata().getName()))
        .toList();
  }

  HttpCall toProxyPod(String node, boolean tls) {
    return HttpCall.to(
        proxyOn(node).getStatus().getPodIP(), tls ? HaproxyPod.HTTPS_PORT : HaproxyPod.HTTP_PORT);
  }

  HttpCall toNodePort(String node) {
    return HttpCall.to(
        agentOn(node).getStatus().getHostIP(),
        proxyService.getSpec().getPorts().get(0).getNodePort());
  }

  /** Call this once the steady Services have their addresses. */
  List<Probe> probes() {
    List<Probe> probes = new ArrayList<>();
    for (String node : nodes()) {
      probes.add(httpsProbe(new EntryPoint(Type.PROXY_POD, node), toProxyPod(node, true)));
      probes.add(httpProbe(new EntryPoint(Type.NODE_PORT, node), toNodePort(node)));
    }
    EntryPoint published =
        new EntryPoint(Type.INGRESS_ADDRESS, PoolManifests.addresses(proxyService).get(0));
    probes.add(httpProbe(published, HttpCall.to(published.location(), 80)));
    probes.add(httpsProbe(published, HttpCall.to(published.location(), 443)));
    for (String name : SoakObjects.STEADY_SERVICES) {
      Service service = cluster.get(Service.class, new ObjectKey(SoakObjects.SOAK, name));
      String address = PoolManifests.addresses(service).get(0);
      probes.add(httpProbe(new EntryPoint(Type.POOL_ADDRESS, address), HttpCall.to(address, 80)));
    }
    return probes;
  }

  /** Copies the logs and objects, since the sandbox is removed after the run. */
  void saveLogs(Path directory) throws IOException {
    Files.createDirectories(directory);
    for (Pod pod : pods("app.kubernetes.io/name=portico")) {
      String name = pod.getMetadata().getName();
      Files.writeString(
          directory.resolve(name + ".log"),
          cluster.kubectl("", "-n", Cluster.SYSTEM, "logs", "--previous", name).output()
              + cluster.kubectl("", "-n", Cluster.SYSTEM, "logs", name).output());
    }
    String kinds = "portico,ingresses,services,endpointslices,leases,pods,events";
    Files.writeString(
        directory.resolve("objects.yaml"),
        cluster.kubectl("", "get", kinds, "--all-namespaces", "--output=yaml").output());
  }

  private static Probe httpProbe(EntryPoint entryPoint, HttpCall call) {
    return new Probe(entryPoint, call.host(SoakObjects.STEADY_HOST), SoakObjects.STEADY_APP);
  }

  private static Probe httpsProbe(EntryPoint entryPoint, HttpCall call) {
    return new Probe(
        entryPoint,
        call.host(SoakObjects.STEADY_HOST).tls(SoakObjects.STEADY_HOST),
        ExpectedAnswers.withCertificate(
            SoakObjects.STEADY_APP, SoakObjects.certificate(SoakObjects.STEADY_SECRET, 1)));
  }

  private Map<String, Pod> byNode(String selector) {
    return new TreeMap<>(
        pods(selector).stream()
            .collect(Collectors.toMap(pod -> pod.getSpec().getNodeName(), pod -> pod)));
  }

  private List<Pod> pods(String selector) {
    return cluster
        .client()
        .pods()
        .inNamespace(Cluster.SYSTEM)
        .withLabelSelector(selector)
        .list()
        .getItems();
  }
}

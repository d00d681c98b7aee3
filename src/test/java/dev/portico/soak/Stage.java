package dev.portico.soak;

import static dev.portico.testing.Cluster.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.api.HaproxyPod;
import dev.portico.api.Names;
import dev.portico.api.NodeAgentNames;
import dev.portico.api.ObjectKey;
import dev.portico.soak.Probes.Probe;
import dev.portico.soak.Way.Entry;
import dev.portico.testing.Cluster;
import dev.portico.testing.HttpCall;
import dev.portico.testing.PoolManifests;
import dev.portico.testing.Processes;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.client.readiness.Readiness;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The sandbox. It reads where Portico's pods are once, since a killed container comes back in the
 * same pod, and a fault must find its victim while the API server is down.
 */
final class Stage {
  private static final String PROXIES = Names.LOAD_BALANCER_LABEL + "=" + Names.DEFAULT_CLASS;
  static final String PROXY_SERVICE = "haproxy-" + Names.DEFAULT_CLASS;

  private final Cluster cluster;
  private final Map<String, Pod> proxies;
  private final Map<String, Pod> agents;
  private final Service frontEnd;

  Stage(Cluster cluster) {
    this.cluster = cluster;
    // An earlier test may have left a rollout under way.
    eventually(
        () -> {
          assertThat(lastingPods()).allMatch(Stage::isReady);
          assertThat(pods(PROXIES)).as("HAProxy pods; start three nodes").hasSize(3);
          assertThat(pods(NodeAgentNames.LABEL)).as("agents; use --no-kube-proxy").hasSize(3);
        });
    proxies = byNode(PROXIES);
    agents = byNode(NodeAgentNames.LABEL);
    frontEnd = cluster.own(Service.class, PROXY_SERVICE);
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

  /** The operators, the agents and the shared load balancer's. */
  List<Pod> lastingPods() {
    return Stream.of("app.kubernetes.io/component=operator", NodeAgentNames.LABEL, PROXIES)
        .flatMap(selector -> pods(selector).stream())
        .toList();
  }

  HttpCall toProxyPod(String node, boolean tls) {
    return HttpCall.to(
        proxyOn(node).getStatus().getPodIP(), tls ? HaproxyPod.HTTPS_PORT : HaproxyPod.HTTP_PORT);
  }

  HttpCall toNodePort(String node) {
    return HttpCall.to(
        agentOn(node).getStatus().getHostIP(), frontEnd.getSpec().getPorts().get(0).getNodePort());
  }

  /** Once the steady Services have their addresses. */
  List<Probe> probes() {
    List<Probe> probes = new ArrayList<>();
    for (String node : nodes()) {
      probes.add(secure(new Way(Entry.PROXY_POD, node), toProxyPod(node, true)));
      probes.add(plain(new Way(Entry.NODE_PORT, node), toNodePort(node)));
    }
    Way published = new Way(Entry.INGRESS_ADDRESS, PoolManifests.addresses(frontEnd).get(0));
    probes.add(plain(published, HttpCall.to(published.place(), 80)));
    probes.add(secure(published, HttpCall.to(published.place(), 443)));
    for (String name : Cast.STEADY_SERVICES) {
      Service service = cluster.get(Service.class, new ObjectKey(Cast.SOAK, name));
      String address = PoolManifests.addresses(service).get(0);
      probes.add(plain(new Way(Entry.POOL_ADDRESS, address), HttpCall.to(address, 80)));
    }
    return probes;
  }

  /** The sandbox, and the logs with it, may be gone by the time that someone looks. */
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

  private static Probe plain(Way way, HttpCall call) {
    return new Probe(way, call.host(Cast.STEADY_HOST), Cast.STEADY_APP);
  }

  private static Probe secure(Way way, HttpCall call) {
    return new Probe(
        way,
        call.host(Cast.STEADY_HOST).tls(Cast.STEADY_HOST),
        Answers.with(Cast.STEADY_APP, Cast.certificate(Cast.STEADY_SECRET, 1)));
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

package dev.portico.bench;

import dev.portico.testing.ControlPlane;
import dev.portico.testing.Processes;
import dev.portico.testing.net.NamespacedProcess;
import dev.portico.testing.net.Network;
import dev.portico.testing.net.NetworkHost;
import dev.portico.testing.net.Peer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A new node between a calling pod and a host that holds every endpoint's address. */
final class BenchNode implements AutoCloseable {
  static final String NAME = "node";
  static final String POD_RANGE = "192.0.2.0/24";
  static final String ADDRESS = "198.51.100.1";

  private static final Path LOGS = Processes.LOGS.resolve("bench");

  private final Network network = new Network(LOGS);
  private final NetworkHost node = network.host("node");
  private final Path kubeconfig;
  private final NamespacedProcess caller;

  BenchNode(ControlPlane controlPlane) {
    kubeconfig = controlPlane.adminKubeconfig("https://127.0.0.1:" + controlPlane.port());
    node.importPort(controlPlane.port());
    node.enableForwarding();
    // Kubelet's chain, by which the agent chooses the backend that kube-proxy uses too.
    node.run("iptables", "-t", "mangle", "-N", "KUBE-IPTABLES-HINT");

    NetworkHost pod = network.host("pod");
    node.cable("pod", pod, "eth0");
    node.addAddresses("pod", "192.0.2.1/24");
    pod.ip("address add 192.0.2.2/24 dev eth0", "route add default via 192.0.2.1");

    NetworkHost backends = network.host("backends");
    node.cable("eth0", backends, "eth0");
    node.ip("address add " + ADDRESS + "/24 dev eth0", "route add default via 198.51.100.2");
    backends.ip(
        "address add 198.51.100.2/24 dev eth0",
        "route add default via " + ADDRESS,
        "route add local " + Population.ENDPOINT_RANGE + " dev lo",
        "route add local " + Population.SERVICE_RANGE + " dev lo");
    Peer server = new Peer(backends);
    server.listen("0.0.0.0", Population.ENDPOINT_PORT);
    // A connection that comes before its rule is answered at once, rather than left to time out.
    server.listen("0.0.0.0", Population.PORT);

    caller = pod.converse("caller", Peer.javaCommand(Caller.class));
    caller.writeLine("await");
    caller.readLine();
  }

  NamespacedProcess start(Contender contender) {
    return node.start(contender.name().toLowerCase(Locale.ROOT), contender.command(kubeconfig));
  }

  /** From just before the cause until a connection to each Service has reached its endpoints. */
  Duration timeUntilServed(List<Population.Member> services, Runnable cause) {
    caller.writeLine("await " + words(services));
    long start = System.nanoTime();
    // On another thread: traffic may flow before the writer has read the API server's answer.
    CompletableFuture<Void> caused = CompletableFuture.runAsync(cause);
    caused.exceptionally(
        failure -> {
          caller.close();
          throw new CompletionException(failure);
        });
    try {
      caller.readLine();
      return Duration.ofNanos(System.nanoTime() - start);
    } finally {
      caused.join();
    }
  }

  /** One connection to each. */
  List<Double> connectMicros(List<Population.Member> services) {
    caller.writeLine("time " + words(services));
    return Stream.of(caller.readLine().split(" "))
        .map(nanos -> Long.parseLong(nanos) / 1e3)
        .toList();
  }

  @Override
  public void close() {
    network.close();
  }

  private static String words(List<Population.Member> services) {
    return services.stream()
        .map(each -> each.clusterIp() + "," + String.join(",", each.endpoints()))
        .collect(Collectors.joining(" "));
  }
}

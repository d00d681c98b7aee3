package dev.portico.cli;

import static dev.portico.cli.CommandFailure.require;
import static java.util.Objects.requireNonNullElse;

import dev.portico.agent.AgentProcess;
import dev.portico.agent.NodeCleanup;
import dev.portico.agent.iptables.IptablesBackend;
import dev.portico.agent.services.ServiceProxySettings;
import dev.portico.api.NodeAgentSpec;
import dev.portico.cli.report.Wording;
import dev.portico.kube.client.ApiConnection;
import dev.portico.kube.client.ApiPaths;
import dev.portico.net.Cidr;
import dev.portico.net.DnsNames;
import dev.portico.problem.ObjectField;
import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.api.model.Node;
import io.micrometer.core.instrument.MeterRegistry;
import io.vertx.core.Vertx;
import jakarta.inject.Inject;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.eclipse.microprofile.health.Readiness;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "agent",
    description = "Serves Service addresses on one node. The operator deploys it.")
final class AgentCommand implements Callable<Integer> {
  private static final String PRIMARY = "primary";
  private static final String NEEDS =
      ". It needs iptables, conntrack and the capability NET_ADMIN.";
  private static final int KUBE_PROXY_HEALTH_PORT = 10256;
  private static final int ALONGSIDE_HEALTH_PORT = 10266;

  @Mixin ClusterOptions cluster = new ClusterOptions();

  @Option(
      names = "--node-name",
      paramLabel = "NAME",
      defaultValue = "${env:NODE_NAME:-}",
      description = "This node. Default: $NODE_NAME.")
  String nodeName = "";

  @Option(
      names = "--mode",
      paramLabel = "alongside|replace",
      description =
          "Serves only the Services labelled for Portico, or kube-proxy's too. Default: alongside.")
  String mode = "alongside";

  @Option(
      names = "--external-ips",
      paramLabel = "pools|all|none",
      description = "Which external IPs to serve. Default: pools, those that a pool allows.")
  String externalIps = "pools";

  @Option(
      names = "--pod-cidr",
      paramLabel = "CIDR",
      split = ",",
      description =
          "Sources that are pods. Repeatable. Default: the Node's podCIDRs, if its pods lie in"
              + " them.")
  List<String> podCidrs = new ArrayList<>();

  @Option(names = "--masquerade-all", description = "Masquerades all traffic to cluster IPs.")
  boolean masqueradeAll;

  @Option(
      names = "--node-port-addresses",
      paramLabel = "CIDR|primary",
      split = ",",
      description = "Where node ports answer. Repeatable. Default: all addresses but loopback.")
  List<String> nodePortAddresses = new ArrayList<>();

  @Option(
      names = "--iptables",
      paramLabel = "auto|nft|legacy",
      description = "The iptables backend. Default: auto, the one that kubelet uses.")
  String iptables = "auto";

  @Option(
      names = "--resync-seconds",
      paramLabel = "N",
      description = "How often every rule is compared with the kernel's. Default: 30.")
  int resyncSeconds = 30;

  @Option(
      names = "--health-port",
      paramLabel = "PORT",
      description = "Serves /healthz and /livez. Default: 10256 in replace mode, otherwise 10266.")
  @Nullable Integer healthPort;

  @Option(
      names = "--remove-kube-proxy-rules",
      description = "Removes what a stopped kube-proxy left, once Portico's rules serve.")
  boolean removeKubeProxyRules;

  @Option(
      names = "--netfilter-sysctls",
      paramLabel = "DIR",
      description = "Where replace mode sets conntrack's limits. Default: /proc/sys/net/netfilter.")
  Path netfilterSysctls = Path.of("/proc/sys/net/netfilter");

  @Option(
      names = "--remove",
      description = "Removes Portico's rules, UDP flows and addresses from this node, and idles.")
  boolean remove;

  @Option(names = "--once", description = "With --remove, exits instead of idling.")
  boolean once;

  private final Daemon daemon;
  private final Vertx vertx;
  private final MeterRegistry metrics;

  @Inject
  AgentCommand(@Readiness Daemon daemon, Vertx vertx, MeterRegistry metrics) {
    this.daemon = daemon;
    this.vertx = vertx;
    this.metrics = metrics;
  }

  @Override
  public Integer call() throws Exception {
    require(remove || !once, "--once goes with --remove.");
    if (remove) {
      return removeEverything();
    }
    AgentProcess.Setup setup = setup();
    String probe = ApiPaths.object(Node.class, ObjectKey.clusterScoped(nodeName));
    try (ApiConnection api = cluster.connect(probe, metrics)) {
      AgentProcess agent = new AgentProcess(setup, api, vertx, metrics);
      return daemon.run(agent::isReady, agent::run);
    } catch (IOException e) {
      throw new CommandFailure(
          "The agent cannot run: " + Wording.clause(e.getMessage()) + NEEDS, e);
    }
  }

  private int removeEverything() throws Exception {
    if (!once) {
      NodeCleanup removal = new NodeCleanup();
      return daemon.run(removal::isDone, removal::run);
    }
    try {
      NodeCleanup.removeAll();
    } catch (IOException e) {
      throw new CommandFailure(
          "The removal is not complete: " + Wording.clause(e.getMessage()) + NEEDS, e);
    }
    System.out.println("Portico's rules, UDP flows and addresses are gone from this node.");
    return 0;
  }

  private AgentProcess.Setup setup() {
    NodeAgentSpec.Mode chosen =
        choice("--mode", mode, NodeAgentSpec.Mode.values(), "alongside or replace");
    int port =
        requireNonNullElse(
            healthPort,
            chosen == NodeAgentSpec.Mode.REPLACE ? KUBE_PROXY_HEALTH_PORT : ALONGSIDE_HEALTH_PORT);
    require(DnsNames.isSubdomain(nodeName), "Give this node's name in --node-name or $NODE_NAME.");
    require(resyncSeconds > 0, "--resync-seconds must be 1 or more.");
    require(port > 0 && port <= 0xffff, "--health-port must be from 1 to 65535.");
    require(
        chosen == NodeAgentSpec.Mode.REPLACE || !removeKubeProxyRules,
        "--remove-kube-proxy-rules would cut Services off without --mode replace.");
    List<String> nodePortCidrs =
        nodePortAddresses.stream().filter(each -> !each.equalsIgnoreCase(PRIMARY)).toList();
    return new AgentProcess.Setup(
        nodeName,
        cluster.namespace,
        new ServiceProxySettings(
            chosen,
            ranges("--pod-cidr", podCidrs),
            masqueradeAll,
            ranges("--node-port-addresses", nodePortCidrs),
            nodePortCidrs.size() < nodePortAddresses.size()),
        choice(
            "--external-ips",
            externalIps,
            NodeAgentSpec.ExternalIps.values(),
            "pools, all or none"),
        iptables.equalsIgnoreCase("auto")
            ? Optional.empty()
            : Optional.of(
                choice("--iptables", iptables, IptablesBackend.values(), "auto, nft or legacy")),
        Duration.ofSeconds(resyncSeconds),
        port,
        removeKubeProxyRules,
        netfilterSysctls);
  }

  private static <E extends Enum<E>> E choice(
      String option, String text, E[] values, String known) {
    return Stream.of(values)
        .filter(value -> value.name().equalsIgnoreCase(text))
        .findAny()
        .orElseThrow(
            () ->
                new CommandFailure(
                    option + " must be " + known + ", not " + ObjectField.quote(text) + "."));
  }

  private static List<Cidr> ranges(String option, List<String> texts) {
    return texts.stream()
        .map(
            text ->
                CommandFailure.valueOf(
                    Cidr.parse(text), option + " " + ObjectField.quote(text), ""))
        .toList();
  }
}

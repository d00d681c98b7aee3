package dev.portico.cli;

import dev.portico.api.ObjectKey;
import dev.portico.dataplane.node.ExternalIpPolicy;
import dev.portico.dataplane.node.agent.Agent;
import dev.portico.dataplane.node.plan.Mode;
import dev.portico.kube.client.ApiConnection;
import dev.portico.kube.client.ApiPaths;
import io.fabric8.kubernetes.api.model.Node;
import io.micrometer.core.instrument.MeterRegistry;
import jakarta.inject.Inject;
import java.util.Locale;
import java.util.concurrent.Callable;
import org.eclipse.microprofile.health.Readiness;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "agent",
    description = "Serves Service addresses on one node. The operator deploys it.")
final class AgentCommand implements Callable<Integer> {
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
          "Serve only the Services labelled for Portico, or kube-proxy's too. Default: alongside.")
  String mode = "alongside";

  @Option(
      names = "--external-ips",
      paramLabel = "pools|all|none",
      description = "Which external IPs to serve. Default: pools, those that a pool allows.")
  String externalIps = "pools";

  private final Daemon daemon;
  private final MeterRegistry metrics;

  @Inject
  AgentCommand(@Readiness Daemon daemon, MeterRegistry metrics) {
    this.daemon = daemon;
    this.metrics = metrics;
  }

  @Override
  public Integer call() throws Exception {
    Agent.Setup setup =
        new Agent.Setup(
            nodeName,
            cluster.namespace,
            Mode.valueOf(mode.toUpperCase(Locale.ROOT)),
            ExternalIpPolicy.Setting.valueOf(externalIps.toUpperCase(Locale.ROOT)));
    String probe = ApiPaths.object(Node.class, ObjectKey.clusterScoped(nodeName));
    try (ApiConnection api = cluster.connect(probe, metrics)) {
      Agent agent = new Agent(setup, api, metrics);
      return daemon.run(agent::isReady, agent::run);
    }
  }
}

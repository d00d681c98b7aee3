package dev.portico.cli;

import dev.portico.api.HaproxyPod;
import dev.portico.api.LoadBalancer;
import dev.portico.api.ObjectKey;
import dev.portico.dataplane.haproxy.DataPlane;
import dev.portico.dataplane.haproxy.engine.Engine;
import dev.portico.dataplane.haproxy.process.Launcher;
import dev.portico.dataplane.haproxy.process.ThisMachine;
import dev.portico.kube.client.ApiConnection;
import dev.portico.kube.client.ApiPaths;
import io.micrometer.core.instrument.MeterRegistry;
import jakarta.inject.Inject;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.Callable;
import org.eclipse.microprofile.health.Readiness;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "haproxy",
    description = "Runs HAProxy for one load balancer. The operator deploys it.")
final class HaproxyCommand implements Callable<Integer> {

  @Mixin ClusterOptions cluster = new ClusterOptions();

  @Option(
      names = "--load-balancer",
      paramLabel = "NAME",
      required = true,
      description = "The LoadBalancer to serve.")
  String loadBalancer = "";

  @Option(
      names = "--pod-name",
      paramLabel = "NAME",
      required = true,
      defaultValue = "${env:HOSTNAME}",
      description = "The name to report under. Default: $HOSTNAME.")
  String podName = "";

  @Option(
      names = "--state-directory",
      paramLabel = "PATH",
      description = "Holds the last good files. Default: " + HaproxyPod.STATE_DIRECTORY + ".")
  Path stateDirectory = Path.of(HaproxyPod.STATE_DIRECTORY);

  @Option(
      names = "--http-port",
      paramLabel = "PORT",
      description = "Default: " + HaproxyPod.HTTP_PORT + ".")
  int httpPort = HaproxyPod.HTTP_PORT;

  @Option(
      names = "--https-port",
      paramLabel = "PORT",
      description = "Default: " + HaproxyPod.HTTPS_PORT + ".")
  int httpsPort = HaproxyPod.HTTPS_PORT;

  private final Daemon daemon;
  private final MeterRegistry metrics;

  @Inject
  HaproxyCommand(@Readiness Daemon daemon, MeterRegistry metrics) {
    this.daemon = daemon;
    this.metrics = metrics;
  }

  @Override
  public Integer call() throws Exception {
    Engine.Setup setup =
        new Engine.Setup(
            ThisMachine.listeningOn(httpPort, httpsPort),
            Launcher.standard(),
            stateDirectory,
            Duration.ofSeconds(1));
    String probe = ApiPaths.object(LoadBalancer.class, ObjectKey.clusterScoped(loadBalancer));
    try (ApiConnection api = cluster.connect(probe, metrics)) {
      DataPlane dataPlane =
          new DataPlane(
              new DataPlane.Identity(loadBalancer, cluster.namespace, podName),
              setup,
              api,
              metrics);
      return daemon.run(dataPlane::isReady, dataPlane::run);
    } catch (IOException e) {
      throw new CannotRun("Cannot run HAProxy: " + e, e);
    }
  }
}

package dev.portico.cli;

import dev.portico.api.HaproxyPod;
import dev.portico.api.LoadBalancer;
import dev.portico.kube.client.ApiConnection;
import dev.portico.kube.client.ApiPaths;
import dev.portico.problem.ObjectKey;
import dev.portico.proxy.ProxyProcess;
import dev.portico.proxy.engine.HaproxyEngine;
import dev.portico.proxy.process.ContainerCapacity;
import dev.portico.proxy.process.HaproxyLauncher;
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

  @Option(
      names = "--drain-timeout-seconds",
      paramLabel = "SECONDS",
      description = "How long to wait for open requests when stopping. Default: 45.")
  int drainTimeoutSeconds = 45;

  private final Daemon daemon;
  private final MeterRegistry metrics;

  @Inject
  HaproxyCommand(@Readiness Daemon daemon, MeterRegistry metrics) {
    this.daemon = daemon;
    this.metrics = metrics;
  }

  @Override
  public Integer call() throws Exception {
    String probe = ApiPaths.object(LoadBalancer.class, ObjectKey.clusterScoped(loadBalancer));
    try (ApiConnection api = cluster.connect(probe, metrics)) {
      HaproxyEngine.Setup setup =
          new HaproxyEngine.Setup(
              ContainerCapacity.listeningOn(httpPort, httpsPort),
              HaproxyLauncher.standard(),
              stateDirectory,
              Duration.ofSeconds(1));
      ProxyProcess proxy =
          new ProxyProcess(
              new ProxyProcess.Identity(loadBalancer, cluster.namespace, podName),
              setup,
              api,
              metrics);
      return daemon.run(proxy::isReady, () -> proxy.run(Duration.ofSeconds(drainTimeoutSeconds)));
    } catch (IOException e) {
      throw new CommandFailure("Cannot run HAProxy: " + e, e);
    }
  }
}

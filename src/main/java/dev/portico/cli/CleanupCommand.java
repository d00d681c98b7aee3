package dev.portico.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.portico.cli.cleanup.Cleanup;
import dev.portico.cli.cleanup.CleanupFailure;
import dev.portico.cli.cleanup.CleanupInventory;
import dev.portico.kube.client.ApiConnection;
import dev.portico.kube.client.ApiPaths;
import dev.portico.kube.reconcile.ApiWriter;
import dev.portico.kube.watch.Watches;
import dev.portico.operator.loadbalancer.gcp.resources.ObservedObject;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Problem;
import io.fabric8.kubernetes.api.model.coordination.v1.Lease;
import io.micrometer.core.instrument.MeterRegistry;
import jakarta.inject.Inject;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "cleanup",
    description =
        "Removes everything that Portico made, and releases its finalizers. Stop the operator"
            + " first.")
final class CleanupCommand implements Callable<Integer> {

  @Mixin ClusterOptions cluster = new ClusterOptions();
  @Mixin KubeconfigOptions kubeconfig = new KubeconfigOptions();

  @Option(
      names = "--abandon",
      description = "Leaves the cloud resources, and removes only their objects.")
  boolean abandon;

  @Option(
      names = {"-y", "--yes"},
      description = "Does not ask.")
  boolean yes;

  @Option(
      names = "--timeout",
      paramLabel = "SECONDS",
      description = "How long to wait for the cloud. Default: 1800.")
  int timeoutSeconds = 1800;

  private final MeterRegistry metrics;

  @Inject
  CleanupCommand(MeterRegistry metrics) {
    this.metrics = metrics;
  }

  @Override
  public Integer call() throws IOException, InterruptedException {
    ObjectKey lease = cluster.operatorLease();
    try (ApiConnection api =
            cluster.connect(kubeconfig, ApiPaths.object(Lease.class, lease), metrics);
        Cleanup cleanup = new Cleanup(api, new ApiWriter(api, new Watches(api, metrics)), lease)) {
      return run(cleanup);
    } catch (CleanupFailure e) {
      throw new CommandFailure(String.valueOf(e.getMessage()), e);
    }
  }

  private int run(Cleanup cleanup) throws IOException, InterruptedException {
    cleanup.requireOperatorStopped();
    CleanupInventory inventory = cleanup.inventory();
    if (inventory.isEmpty()) {
      return finish(inventory, "Portico has left nothing in this cluster.");
    }
    inventory.describe(abandon).forEach(System.out::println);
    if (!yes && !isConfirmed()) {
      System.out.println("Nothing was changed.");
      return Main.PROBLEMS_FOUND;
    }
    cleanup.requireOperatorStopped();
    List<ObservedObject> left =
        cleanup.removeCloudObjects(abandon, Duration.ofSeconds(timeoutSeconds));
    if (!left.isEmpty()) {
      left.forEach(
          each ->
              System.out.println(
                  each.failure().map(Problem::message).orElse(each + " is still there.")));
      System.out.println("The finalizers stay until those are gone. Run this again to go on.");
      return Main.PROBLEMS_FOUND;
    }
    cleanup.removeTheRest(abandon);
    return finish(inventory, "Done.");
  }

  private static int finish(CleanupInventory inventory, String success) {
    System.out.println(
        inventory.hasAgents()
            ? "The node agents and their rules are left, since the nodes may depend on them. To"
                + " remove them, start the operator and run: kubectl delete nodeagent cluster"
            : success);
    return inventory.hasAgents() ? Main.PROBLEMS_FOUND : 0;
  }

  private static boolean isConfirmed() throws IOException {
    System.out.print("The Ingresses stay, but Portico no longer serves them. Type yes to go on: ");
    System.out.flush();
    String answer = new BufferedReader(new InputStreamReader(System.in, UTF_8)).readLine();
    return answer != null && answer.strip().equalsIgnoreCase("yes");
  }
}

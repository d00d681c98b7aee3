package dev.portico.cli;

import io.fabric8.kubernetes.api.model.NamedContext;
import io.fabric8.kubernetes.client.Config;
import java.io.File;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Chooses the cluster as kubectl does. */
final class KubeconfigOptions {
  @Option(
      names = "--kubeconfig",
      paramLabel = "FILE",
      description = "Default: $KUBECONFIG, or ~/.kube/config.")
  @Nullable File file;

  @Option(
      names = "--context",
      paramLabel = "NAME",
      description = "The kubeconfig's context. Default: the current one.")
  @Nullable String context;

  Config load() {
    if (file != null && !file.exists()) {
      throw new CannotRun("The kubeconfig " + file + " does not exist.", null);
    }
    Config config;
    try {
      config = file == null ? Config.autoConfigure(context) : Config.fromKubeconfig(context, file);
    } catch (RuntimeException e) {
      // A parser's message would quote the file, which holds credentials.
      throw new CannotRun("The kubeconfig cannot be read. Check it with kubectl config view.", e);
    }
    NamedContext current = config.getCurrentContext();
    // The client would go on with the current context, and so with another cluster.
    if (context != null
        && !context.isEmpty()
        && (current == null || !context.equals(current.getName()))) {
      throw new CannotRun(
          "The kubeconfig has no context "
              + context
              + ". List them with kubectl config get-contexts.",
          null);
    }
    // In each of these cases the client would guess at a host name.
    if (current == null
        ? file != null || System.getenv("KUBERNETES_SERVICE_HOST") == null
        : config.getFileWithCluster() == null) {
      throw new CannotRun(
          "No cluster is configured. Set KUBECONFIG to a file that has a current context.", null);
    }
    return config;
  }
}

package dev.portico.cli;

import dev.portico.kube.client.UnusableClientKey;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.io.File;
import java.util.Optional;
import java.util.function.Supplier;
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
    return Kubeconfig.load(
        Optional.ofNullable(file), Optional.ofNullable(context).filter(name -> !name.isEmpty()));
  }

  /** Creates a client. Only then are the certificate files read, so their errors show here. */
  static <T> T client(Supplier<T> maker) {
    try {
      return maker.get();
    } catch (UnusableClientKey e) {
      throw new CommandFailure(String.valueOf(e.getMessage()), e);
    } catch (KubernetesClientException e) {
      throw new CommandFailure(
          "The kubeconfig's certificate authority, client certificate, key or proxy cannot be"
              + " used. Check that its files exist and hold PEM, and $HTTPS_PROXY and $NO_PROXY.",
          e);
    }
  }
}

package dev.portico.cli;

import static java.util.Objects.requireNonNull;

import dev.portico.api.StoredNames;
import dev.portico.kube.client.ApiConnection;
import dev.portico.kube.client.ClusterSettings;
import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.client.Config;
import io.micrometer.core.instrument.MeterRegistry;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** Options of the daemons and of cleanup, which connect by kubeconfig or service account. */
final class ClusterOptions {
  @Option(
      names = "--namespace",
      paramLabel = "NAME",
      defaultValue = "${env:POD_NAMESPACE:-" + StoredNames.DEFAULT_NAMESPACE + "}",
      description =
          "Portico's own namespace. Default: $POD_NAMESPACE, or "
              + StoredNames.DEFAULT_NAMESPACE
              + ".")
  String namespace = StoredNames.DEFAULT_NAMESPACE;

  private int requestsPerSecond = ApiConnection.NO_RATE_LIMIT;

  private @Nullable URI apiServer;

  @Spec(Spec.Target.MIXEE)
  @Nullable CommandSpec command;

  @Option(
      names = "--api-rate",
      paramLabel = "N",
      description =
          "The most requests a second to the API server. Default: as many as the server takes.")
  void setRequestsPerSecond(int value) {
    if (value < 1) {
      throw new ParameterException(
          requireNonNull(command).commandLine(), "--api-rate must be 1 or more, not " + value);
    }
    requestsPerSecond = value;
  }

  @Option(
      names = "--api-server",
      paramLabel = "URL",
      defaultValue = "${env:PORTICO_API_SERVER:-}",
      description =
          "The API server's own address, for where no Service proxy runs yet. Default:"
              + " $PORTICO_API_SERVER, or the address in the kubeconfig or the pod.")
  void setApiServer(String value) {
    apiServer = value.isEmpty() ? null : httpsUrl(value);
  }

  // Plain HTTP would show the token to the network. The value is not quoted: it may hold a
  // password.
  private URI httpsUrl(String value) {
    String rule = "--api-server (or $PORTICO_API_SERVER) must be like https://192.0.2.1:6443";
    CommandLine commandLine = requireNonNull(command).commandLine();
    URI url;
    try {
      url = new URI(value);
    } catch (URISyntaxException e) {
      throw new ParameterException(commandLine, rule + ": " + e.getReason());
    }
    if (!"https".equals(url.getScheme())
        || url.getHost() == null
        || url.getPort() > 65535
        || url.getUserInfo() != null
        || url.getQuery() != null
        || url.getFragment() != null) {
      throw new ParameterException(commandLine, rule);
    }
    return url;
  }

  ObjectKey operatorLease() {
    return new ObjectKey(namespace, StoredNames.OPERATOR_LEASE);
  }

  /** {@link ApiConnection} explains what the probe path is for. */
  ApiConnection connect(String probePath, MeterRegistry metrics) {
    return connect(new KubeconfigOptions(), probePath, metrics);
  }

  ApiConnection connect(KubeconfigOptions kubeconfig, String probePath, MeterRegistry metrics) {
    Config config = kubeconfig.load();
    if (apiServer != null) {
      config.setMasterUrl(apiServer.toString().replaceFirst("/?$", "/"));
      // Like kubectl's --server, this drops tls-server-name, which was for the old address.
      new ClusterSettings(Optional.empty(), ClusterSettings.of(config).disableCompression())
          .addTo(config);
    }
    return KubeconfigOptions.client(
        () -> new ApiConnection(config, probePath, requestsPerSecond, metrics));
  }
}

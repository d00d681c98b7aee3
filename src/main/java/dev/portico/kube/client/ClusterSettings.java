package dev.portico.kube.client;

import io.fabric8.kubernetes.client.Config;
import java.util.Optional;

/** The fields of a kubeconfig's cluster that fabric8's configuration has no place for. */
public record ClusterSettings(Optional<String> tlsServerName, boolean disableCompression) {
  private static final String KEY = "clusterSettings";

  public static ClusterSettings of(Config config) {
    return config.getAdditionalProperties().get(KEY) instanceof ClusterSettings settings
        ? settings
        : new ClusterSettings(Optional.empty(), false);
  }

  public void addTo(Config config) {
    config.setAdditionalProperty(KEY, this);
  }
}

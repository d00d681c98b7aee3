package dev.portico.kube;

import io.fabric8.kubernetes.api.model.EnvVar;
import java.util.List;

/** The operator's settings that the pods which it runs take over. */
public final class PodEnvironment {
  private static final List<String> INHERITED = List.of("PORTICO_LOG_JSON");

  private PodEnvironment() {}

  public static List<EnvVar> inherited() {
    return INHERITED.stream()
        .filter(name -> System.getenv(name) != null)
        .map(name -> new EnvVar(name, System.getenv(name), null))
        .toList();
  }
}
